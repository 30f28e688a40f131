"""The command line's options for a model's input, against arithmetic and Pillow's resizing."""

import numpy as np
import onnx
import pandas as pd
import pytest
from PIL import Image
from scipy.special import softmax

import trustskin_core as ts

CLASSES = ["red", "green", "blue"]
PHOTO = np.random.default_rng(0).integers(0, 256, (24, 24, 3), dtype=np.uint8)
MEAN, STD = np.array([0.1, 0.5, 0.7]), np.array([0.5, 0.25, 2.0])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A study of one photo, and a model whose logits are the pixel at row 5 and column 7."""
    folder = tmp_path_factory.mktemp("options")
    (folder / "photos").mkdir()
    Image.fromarray(PHOTO).save(folder / "photos/noise.png")
    labels = pd.DataFrame({"image": ["noise.png"], "label": ["red"]})
    ts.measure(folder / "photos", folder / "study", labels=labels, detector="none")
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        pixel (float[N, H, W, 3] images) => (float[N, 3] logits) <int64 row = {5}, int64 at = {7}> {
            line = Gather<axis = 1>(images, row)
            logits = Gather<axis = 1>(line, at)
        }
    """)
    onnx.save(model, folder / "pixel.onnx")
    return folder


@pytest.fixture
def predict(folder, tmp_path, trustskin):
    """Run `predict` with these options, and return the stored probabilities."""

    def run(*options, size=24):
        study = tmp_path / "study"
        ts.copy_study(folder / "study", study)
        model = "--model", folder / "pixel.onnx", "--classes", ",".join(CLASSES)
        shown = "--size", size, "--scale", "0,1", "--crop", "none"
        outcome = trustskin("predict", study, *model, *shown, *options)
        assert outcome.code == 0, outcome.err
        return ts.Study.open(study).predictions().probabilities[0]

    return run


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--mean 0.1,0.5,0.7", lambda rgb: rgb - MEAN),
        ("--std 0.5,0.25,2", lambda rgb: rgb / STD),
        ("--std 0.25", lambda rgb: rgb * 4),
        ("--mean 0.1,0.5,0.7 --std 0.5,0.25,2", lambda rgb: (rgb - MEAN) / STD),
        ("--channels bgr", lambda rgb: rgb[::-1]),
        # The mean and the standard deviation are in the model's order of channels.
        ("--channels bgr --mean 0.1,0.5,0.7 --std 0.5,0.25,2", lambda v: (v[::-1] - MEAN) / STD),
        # These are the weights of ITU-R BT.601.
        ("--channels grey --std 0.5,0.25,2", lambda rgb: rgb @ (0.299, 0.587, 0.114) / STD),
    ],
)
def test_the_model_receives_the_stated_channels_and_normalisation(predict, options, expected):
    logits = expected(PHOTO[5, 7] / 255)
    assert predict(*options.split()) == pytest.approx(softmax(logits), abs=1e-5)


@pytest.mark.parametrize("method", ["bilinear", "bicubic", "lanczos", "nearest"])
def test_the_photo_is_resized_as_pillow_does_it(predict, method):
    resized = Image.fromarray(PHOTO).resize((16, 16), Image.Resampling[method.upper()])
    # The mean makes the logits negative, so that they cannot be taken for probabilities.
    logits = np.asarray(resized)[5, 7] / 255 - 1
    found = predict("--resample", method, "--mean", 1, size=16)
    assert found == pytest.approx(softmax(logits), abs=1e-5)


@pytest.mark.parametrize(
    ("option", "value", "advice"),
    [
        ("--mean", "0.1,0.2", "--mean 0.485,0.456,0.406"),
        ("--std", "0", "above 0"),
        ("--channels", "cmyk", "'bgr'"),
        ("--resample", "cubic", "'bicubic'"),
    ],
)
def test_a_bad_value_is_refused_with_a_good_one(folder, trustskin, option, value, advice):
    outcome = trustskin(
        "predict", folder / "study", "--model", folder / "pixel.onnx", option, value
    )
    assert outcome.refused(repr(value), advice)
