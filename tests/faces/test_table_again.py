"""Running the same `measure --labels` again, after the study, the photos or the table changed."""

import pandas as pd
import pytest
from PIL import Image

import trustskin_core as ts

HEADER = "image,label,prediction\n"
ROWS = "a.png,happy,happy\nb.png,happy,sad\n"


@pytest.fixture
def measure(tmp_path):
    (tmp_path / "photos").mkdir()

    def run(rows, **photos):
        for name, red in photos.items():
            Image.new("RGB", (64, 64), (red, 100, 80)).save(tmp_path / "photos" / f"{name}.png")
        table = tmp_path / "model.csv"
        table.write_text(HEADER + rows)
        return ts.measure(tmp_path / "photos", tmp_path / "study", labels=table, detector="none")

    return run


def test_it_adds_what_is_new_keeps_corrections_and_leaves_a_changed_photo_stale(measure):
    study = measure(ROWS, a=150, b=160)
    ts.add_labels(study, pd.DataFrame({"image": ["b.png"], "label": ["sad"]}))
    table = ts.export(
        measure(ROWS.replace("a.png,happy", "a.png,fear") + "c.png,sad,sad\n", a=200, c=170)
    )
    assert table["label"].tolist() == ["fear", "sad", "sad"]
    assert table["prediction"].fillna("stale").tolist() == ["stale", "sad", "sad"]


def test_a_photo_that_was_missing_gets_its_prediction_when_it_arrives(measure):
    measure(ROWS, a=150)
    assert ts.export(measure(ROWS, b=160))["prediction"].tolist() == ["happy", "sad"]


def test_other_answers_are_not_mixed_into_the_stored_model(measure):
    measure(ROWS, a=150, b=160)
    with pytest.raises(ts.InputError, match=r"'b\.png'.*predict STUDY --table"):
        measure(ROWS.replace("sad", "fear"))


def test_a_bare_name_means_the_photo_that_is_there_and_not_the_place_that_it_left(tmp_path):
    photos, study = tmp_path / "photos", tmp_path / "study"
    (photos / "sad").mkdir(parents=True)
    Image.new("RGB", (64, 64), (150, 100, 80)).save(photos / "sad" / "a.png")
    ts.measure(photos, study, detector="none")
    (photos / "sad").rename(photos / "happy")
    ts.measure(photos, study, detector="none")
    ts.add_labels(study, pd.DataFrame({"image": ["a.png"], "site": ["north"]}))
    ts.add_predictions(study, pd.DataFrame({"image": ["a.png"], "prediction": ["happy"]}))
    assert ts.export(study)[["image", "status", "site", "prediction"]].fillna(
        ""
    ).values.tolist() == [
        ["happy/a.png", "ok", "north", "happy"],
        ["sad/a.png", "missing", "", ""],
    ]
