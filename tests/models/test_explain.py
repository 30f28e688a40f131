"""The `explain` command: samples, options, and maps from elsewhere."""

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from trustskin_core.models.backend import keras
from trustskin_core.tone.groups import assign_groups

STATED = {"classes": "red,green,blue", "size": 32, "scale": (0, 1), "crop": "none"}


def strongest(images):
    return 10 * images.mean(axis=(1, 2)) + images[:, :8, :8].mean(axis=(1, 2))


@pytest.fixture
def from_table(noise):
    table = pd.DataFrame({"image": noise.images, "prediction": "red"})
    return ts.add_predictions(noise, table, model_name="theirs", classes="red,green,blue")


def test_minplus_samples_each_group_and_says_how_long_it_will_take(london, tmp_path, capsys):
    def mouth(images):
        return images[:, 20:26, 10:22].mean(axis=(1, 2))[:, :2]

    study = ts.copy_study(london, tmp_path / "study")
    ts.predict(study, mouth, classes="neutral,happy", size=32, scale=(0, 1))
    ts.explain(study, mouth, method="minplus", passes=50, per_group=3)
    assert "This will take about 0:00:" in capsys.readouterr().err
    groups = assign_groups(study.colours, ts.Rules()).methods["hl"].labels()
    sample = study.maps(method="minplus").available
    assert pd.Series(groups[sample]).value_counts().to_dict() == {
        "Light": 3,
        "Medium": 3,
        "Dark": 3,
    }
    assert not study.labels["subject"][sample & (groups == "Dark")].duplicated().any()
    ts.explain(study, mouth, method="minplus", passes=50, per_group=4)
    assert "3 faces to explain" in capsys.readouterr().err


def test_a_table_that_comes_first_points_to_the_model_that_can_be_run(from_table, trustskin):
    path = from_table.folder.path
    assert trustskin("explain", path).refused("came from a table", "predict --model FILE")
    ts.predict(path, strongest, **STATED)
    assert trustskin("explain", path).refused("--model-name strongest")


def test_maps_made_with_other_options_are_never_mixed(noise):
    ts.predict(noise, strongest, **STATED)
    few = {"method": "minplus", "per_group": 1}
    first = ts.explain(noise, strongest, passes=50, **few).maps(method="minplus")
    rows = np.flatnonzero(first.available)[:1]
    before = first.fetch(rows)[0].values
    with pytest.raises(ts.InputError, match=r"made with passes 50.*--overwrite"):
        ts.explain(noise, strongest, passes=100, **few)
    again = ts.explain(noise, strongest, passes=100, overwrite=True, **few).maps(method="minplus")
    assert not np.array_equal(again.fetch(rows)[0].values, before)


@pytest.mark.parametrize("form", ["stacked", "by name"])
def test_maps_from_elsewhere_are_stored_small_and_positive(form, from_table, tmp_path, trustskin):
    maps = np.zeros((3, 56, 56))
    maps[0, :28, 28:], maps[0, 28:], maps[1, 28:, :28] = 4, -9, 0.5
    names = ["/data/photos/07.png", "photos\\03.png", "11.png"]
    arrays = (
        {"images": names, "maps": maps}
        if form == "stacked"
        else dict(zip(names, maps, strict=True))
    )
    np.savez(tmp_path / "maps.npz", **arrays)
    command = ("explain", from_table.folder.path, "--maps", tmp_path / "maps.npz")
    assert trustskin(*command).refused("--crop")
    assert trustskin(*command, "--crop", "none").code == 0
    assert trustskin(*command, "--crop", "none").refused("--overwrite")
    stored = ts.Study.open(from_table.folder.path).maps(method="imported")
    assert np.flatnonzero(stored.available).tolist() == [3, 7, 11]
    right, left, empty = stored.fetch(np.array([7, 3, 11]))
    assert np.array_equal(right.values, np.kron([[0, 1], [0, 0]], np.ones((14, 14))))
    assert np.array_equal(left.values, np.kron([[0, 0], [1, 0]], np.ones((14, 14))))
    assert empty.empty and right.box == (0, 0, 32, 32)


def test_imported_maps_can_name_their_class(from_table, tmp_path, capsys):
    arrays = {
        "images": ["01.png"] * 3,
        "targets": [0, 1, 2],
        "maps": np.eye(12).reshape(-1, 3, 4)[:3],
    }
    np.savez(tmp_path / "maps.npz", **arrays)
    study = ts.explain(from_table, maps=tmp_path / "maps.npz", crop="none")
    assert "Passed over 1 map" in capsys.readouterr().err
    for of_label, name, peak in ((False, "red", 0), (True, "green", 1)):
        heat = study.maps(method="imported", of_label=of_label).fetch(np.array([1]))[0]
        assert (heat.target, heat.values.argmax()) == (name, peak)


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"maps": np.ones((1, 4, 4))}, "`images`"),
        ({"images": ["00.png"], "maps": np.ones((2, 4, 4))}, "1 images but 2 maps"),
        ({"images": ["00.png"] * 2, "maps": np.ones((2, 4, 4))}, "several maps"),
        ({"00.png": np.ones((4, 4)), "01.png": np.ones((4, 4, 3))}, "colour channels"),
        ({"00.png": np.full((4, 4), np.nan)}, "not numbers"),
        ({"images": np.array(["00.png"], dtype=object), "maps": np.ones((1, 4, 4))}, "objects"),
        ({"nobody.png": np.ones((4, 4))}, "nobody.png"),
        ({"paths": ["00.png"], "cams": np.ones((1, 4, 4))}, "`images` and `maps`"),
        ({}, "no maps"),
    ],
)
def test_a_bad_file_of_maps_stores_nothing(arrays, words, from_table, tmp_path, trustskin):
    np.savez(tmp_path / "maps.npz", **arrays)
    path = from_table.folder.path
    assert trustskin("explain", path, "--maps", tmp_path / "maps.npz", "--crop", "none").refused(
        words
    )
    assert ts.Study.open(path).maps(method="imported") is None


def test_overwrite_keeps_the_maps_when_no_new_one_can_be_made(noise, tmp_path):
    keras.Sequential(
        [keras.Input((32, 32, 3)), keras.layers.Conv2D(3, 1), keras.layers.GlobalAveragePooling2D()]
    ).save(tmp_path / "model.keras")
    ts.explain(ts.predict(noise, tmp_path / "model.keras", **STATED))
    (tmp_path / "others").mkdir()
    for image in noise.images:
        (tmp_path / "others" / image).write_bytes(b"another photo")
    with pytest.raises(ts.InputError, match="--photos"):
        ts.explain(noise, photos=tmp_path / "others", overwrite=True)
    assert ts.Study.open(noise.folder.path).maps().available.all()


def test_maps_imported_again_over_another_crop_are_tested_again(london, tmp_path):
    def mouth(images):
        return 20 * images[:, 20:26, 10:22].mean(axis=(1, 2))[:, :2]

    study = ts.copy_study(london, tmp_path / "study")
    ts.predict(study, mouth, classes="neutral,happy", size=32, scale=(0, 1))
    np.savez(tmp_path / "maps.npz", images=study.images[:3].tolist(), maps=[np.eye(4)] * 3)
    found = []
    for crop in ("none", "face"):
        ts.explain(study, maps=tmp_path / "maps.npz", crop=crop, overwrite=True)
        found.append(ts.faithfulness(study, mouth).readings.values)
    assert not np.array_equal(*found, equal_nan=True)
