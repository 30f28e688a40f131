"""Files that Keras 2 saved. keras2/make.py made them, and took Keras 2's own answers."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import trustskin_core as ts
from trustskin_core.models.origin import Origin

FOLDER = Path(__file__).parent / "keras2"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())


def altered(name, tmp_path, old, new):
    file = shutil.copy(FOLDER / name, tmp_path)
    with h5py.File(file, "r+") as stored:
        assert old in stored.attrs["model_config"]
        stored.attrs["model_config"] = stored.attrs["model_config"].replace(old, new)
    return file


@pytest.mark.parametrize("name", ANSWERS)
def test_a_network_answers_as_it_did_in_keras_2(name):
    images = np.random.default_rng(0).integers(0, 256, (2, 32, 32, 3)).astype(np.float32)
    images[1, ..., 0] = 0
    found = Origin.of(FOLDER / name).load().model(images)
    assert np.asarray(found) == pytest.approx(np.array(ANSWERS[name]), rel=1e-4, abs=1e-5)


def test_an_h5_file_named_keras_is_predicted_and_explained_and_says_its_scale(noise, tmp_path):
    file = shutil.copy(FOLDER / "preprocessing.h5", tmp_path / "old.keras")
    study = ts.explain(ts.predict(noise, file, classes="red,green,blue"))
    assert study.model_store().info.input.scale == (0, 255)
    assert study.maps().available.all()


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("in_lambda.h5", "applications.vgg16", "mine", "a Lambda layer"),
        ("sequential.h5", '"ReLU"', '"MyLayer"', "custom layer MyLayer"),
        ("sequential.h5", '"ReLU"', '"TFSMLayer"', "custom layer TFSMLayer"),
        ("preprocessing.h5", "math.subtract", "io.read_file", "operation io.read_file"),
        ("sequential.h5", '"units": 3', '"units": 4', "weights that do not fit"),
    ],
)
def test_what_cannot_be_rebuilt_is_named_with_a_way_out(name, old, new, said, tmp_path):
    with pytest.raises(ts.InputError, match=f"Keras 2 .*{said}.*SavedModel"):
        Origin.of(altered(name, tmp_path, old, new)).load()


def test_a_file_of_weights_alone_is_called_that(tmp_path):
    Origin.of(FOLDER / "sequential.h5").load().model.save_weights(tmp_path / "new.weights.h5")
    for file in (FOLDER / "weights.h5", tmp_path / "new.weights.h5"):
        with pytest.raises(ts.InputError, match=r"only weights.*model\.save"):
            Origin.of(file).load()


def test_weights_are_never_read_from_another_file(tmp_path):
    file = shutil.copy(FOLDER / "sequential.h5", tmp_path)
    with h5py.File(file, "r+") as stored:
        del stored["model_weights/dense"]
        stored["model_weights/dense"] = h5py.ExternalLink(
            str(FOLDER / "sequential.h5"), "model_weights/dense"
        )
    with pytest.raises(ts.InputError, match="other files"):
        Origin.of(file).load()
