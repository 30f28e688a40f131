"""Running a model from elsewhere, on photos that can move and change."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import trustskin_core as ts
from trustskin_core.models.backend import keras

COLOURS = {"red": (200, 60, 50), "green": (60, 200, 50), "blue": (50, 60, 200)}
STATED = ("--classes", "red,green,blue", "--scale", "0,1")


@pytest.fixture
def model(tmp_path):
    """Its logits are the mean of each channel."""
    mean = keras.layers.Conv2D(3, 1, use_bias=False)
    network = keras.Sequential(
        [keras.Input((8, 8, 3)), mean, keras.layers.GlobalAveragePooling2D()]
    )
    mean.set_weights([np.eye(3)[None, None]])
    network.save(tmp_path / "channels.keras")
    return tmp_path / "channels.keras"


@pytest.fixture
def study(tmp_path):
    (tmp_path / "photos").mkdir()
    for name, colour in COLOURS.items():
        Image.new("RGB", (64, 80), colour).save(tmp_path / "photos" / f"{name}.png")
    labels = pd.DataFrame({"image": [f"{name}.png" for name in COLOURS], "label": [*COLOURS]})
    ts.measure(tmp_path / "photos", tmp_path / "study", labels=labels, detector="none")
    return tmp_path / "study"


def test_the_model_gets_rgb_at_the_stated_scale(study, model):
    table = ts.export(ts.predict(study, model, classes=[*COLOURS], scale=(-1, 1)))
    assert table["prediction"].equals(table["label"])
    logits = np.array([200, 60, 50]) / 127.5 - 1
    assert table["confidence"].tolist() == pytest.approx(
        [np.exp(logits[0]) / np.exp(logits).sum()] * 3, abs=1e-5
    )


def test_class_order_and_scale_are_never_guessed(study, model, trustskin):
    predict = ("predict", study, "--model", model)
    assert trustskin(*predict).refused("3 outputs", "--classes")
    assert trustskin(*predict, "--classes", "a,b").refused("3 outputs")
    assert trustskin(*predict, *STATED[:2]).refused("--scale")
    assert trustskin(*predict, "--classes", "red,green,pink", *STATED[2:]).refused(
        "'blue'", "--unknown-labels"
    )
    assert ts.Study.open(study).models == ()
    assert trustskin(*predict, *STATED).code == 0
    assert trustskin(*predict).code == 0
    assert trustskin(*predict, "--scale", "0,255").refused("--overwrite")


def test_a_changed_photo_loses_its_prediction_and_map_until_they_are_made_again(
    study, model, trustskin
):
    trustskin("predict", study, "--model", model, *STATED)
    ts.explain(study)
    Image.new("RGB", (64, 64), COLOURS["blue"]).save(study.parent / "photos" / "red.png")
    stale = ts.measure(study.parent / "photos", study)
    assert stale.predictions().predicted.notna().tolist() == [True, True, False]
    assert stale.maps().available.tolist() == [True, True, False]
    fresh = ts.explain(ts.predict(study, model), model)
    assert [heat.target for heat in fresh.maps().fetch(np.arange(3))] == ["blue", "green", "blue"]
    of_labels = fresh.maps(of_label=True).fetch(np.arange(3))
    assert [heat.target for heat in of_labels] == ["blue", "green", "red"]


def test_moved_photos_and_models_are_asked_for_and_found_again(study, model, trustskin):
    moved = (study.parent / "photos").rename(study.parent / "elsewhere")
    assert trustskin("predict", study, "--model", model, *STATED).refused("--photos")
    (moved / "red.png").unlink()
    outcome = trustskin("predict", study, "--model", model, *STATED, "--photos", moved)
    assert "2 of 3" in outcome.out and "'red.png'" in outcome.err
    renamed = model.rename(model.with_name("renamed.keras"))
    assert trustskin("explain", study, "--photos", moved).refused("--model")
    assert trustskin("explain", study, "--photos", moved, "--model", renamed).code == 0


@pytest.mark.parametrize(("factor", "says"), [(1 / 255, True), (1 / 127.5, True), (2, False)])
def test_only_a_rescaling_from_bytes_says_what_the_scale_is(study, factor, says):
    layers = [keras.layers.Rescaling(factor), keras.layers.GlobalAveragePooling2D()]
    network = keras.Sequential([keras.Input((8, 8, 3)), *layers])
    if says:
        predicted = ts.predict(study, network, classes=[*COLOURS])
        assert predicted.model_store().info.input.scale == (0, 255)
    else:
        with pytest.raises(ts.InputError, match="--scale"):
            ts.predict(study, network, classes=[*COLOURS])


def test_a_damaged_card_is_named(study, model, trustskin):
    with zipfile.ZipFile(model, "a") as archive:
        archive.writestr("trustskin.json", '{"format": 1}')
    assert trustskin("predict", study, "--model", model).refused(model, "damaged")
