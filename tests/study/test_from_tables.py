"""`import`, `labels`, `predict --table` and `export`."""

import csv

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trustskin_core as ts

COLOURS = pd.DataFrame(
    {
        "image": ["x\\a.jpg", "b.jpg", "c.jpg"],
        "hex": ["#f3e7db", "#3a312a", None],
        "label": ["Happiness", "contempt", "sad"],
    }
)
SCORES = pd.DataFrame({"file": ["b.jpg", "a.jpg"], "sad": [0.9, 0.25], "happy": [0.1, 0.75]})


@pytest.fixture
def study(tmp_path):
    return ts.import_table(COLOURS, tmp_path / "study")


def column(study, name):
    return ts.export(study)[name].astype(object).fillna("").tolist()


def test_export_has_the_documented_columns_and_keeps_a_row_with_no_colour(study):
    documented = "image status r g b lab_l lab_a lab_b ita hue ita_group hl_group override label"
    assert list(ts.export(study))[:16] == [*documented.split(), "prediction", "split"]
    assert column(study, "image") == ["x/a.jpg", "b.jpg", "c.jpg"]
    assert column(study, "status") == ["ok", "ok", "no_skin"]
    assert column(study, "hl_group") == ["Light", "Dark", ""]
    assert column(study, "label") == ["happy", "contempt", "sad"]


def test_duplicates_count_once_and_conflicts_stop_the_import(capsys):
    assert len(ts.Study.from_table(COLOURS.iloc[[0, 1, 0]])) == 2
    assert "1 duplicate row counted once" in capsys.readouterr().err
    with pytest.raises(ts.InputError, match="disagree"):
        ts.Study.from_table(COLOURS.assign(image="a.jpg"))


def test_a_row_of_means_is_not_a_face():
    table = pd.DataFrame({"image": ["a.jpg", "b.jpg", "Average"], "r": 90, "g": 60, "b": 50})
    assert column(ts.Study.from_table(table), "image") == ["a.jpg", "b.jpg"]


def test_import_never_replaces_a_study_unasked(study):
    with pytest.raises(ts.InputError, match="--overwrite"):
        ts.import_table(COLOURS[:1], study.folder.path)
    assert len(ts.import_table(COLOURS[:1], study.folder.path, overwrite=True)) == 1


def test_labels_correct_and_add_but_an_empty_cell_erases_nothing(study, capsys):
    table = pd.DataFrame({"file": ["a", "b"], "emotion": ["fear", None], "age": [30, None]})
    updated = ts.add_labels(study, table)
    assert column(updated, "label") == ["fear", "contempt", "sad"]
    assert column(updated, "age") == [30, "", ""]
    assert "Changed 'label' for 1 image" in capsys.readouterr().err


@pytest.mark.parametrize(("choice", "n", "accuracy"), [("drop", 1, 1), ("keep", 2, 0.5)])
def test_a_label_that_the_model_lacks_waits_for_a_decision(study, choice, n, accuracy):
    with pytest.raises(ts.InputError, match=r"cannot predict 'contempt'.*--unknown-labels"):
        ts.add_predictions(study, SCORES)
    assert ts.Study.open(study.folder.path).models == ()
    overall = ts.audit(ts.add_predictions(study, SCORES, unknown_labels=choice)).to_dict()[
        "overall"
    ]
    assert (overall["n"], overall["accuracy"]) == (n, accuracy)


def test_rows_about_other_images_do_not_change_how_scores_are_read(study):
    others = pd.DataFrame({"file": ["y.jpg", "z.jpg"], "sad": [-3, 8], "happy": [5, 2]})
    updated = ts.add_predictions(study, pd.concat([SCORES, others]), unknown_labels="keep")
    assert column(updated, "prediction") == ["happy", "sad", ""]
    assert column(updated, "confidence") == [0.75, 0.9, ""]


def test_a_table_of_predictions_never_changes_the_study_s_labels(study, capsys):
    table = pd.DataFrame({"image": ["a.jpg"], "y_true": ["fear"], "y_pred": ["fear"]})
    assert column(ts.add_predictions(study, table), "label")[0] == "happy"
    assert "The study's is kept" in capsys.readouterr().err


def test_a_spreadsheet_runs_no_cell_of_an_export(tmp_path, trustskin):
    table = pd.DataFrame({"image": ["=1+1.jpg"], "l": 60, "a": 9, "b": -2.5, "note": "@x", "t": -4})
    ts.import_table(table, tmp_path / "study")
    assert trustskin("export", tmp_path / "study", "-o", tmp_path / "out.csv").code == 0
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines())
    assert [row[name] for name in ("image", "note", "lab_b", "t")] == [
        "'=1+1.jpg",
        "'@x",
        "-2.5",
        "-4",
    ]


CHANNEL = st.integers(2, 255)
FACES = st.dictionaries(
    st.text("ab07=-é", min_size=1, max_size=4).map("{}.jpg".format),
    st.tuples(
        CHANNEL, CHANNEL, CHANNEL, st.sampled_from(["sad", "pain"]), st.sampled_from(["07", "a"])
    ),
    min_size=1,
    max_size=5,
)


@settings(max_examples=12)
@given(FACES)
def test_every_image_is_exported_once_and_an_export_imports_as_itself(faces):
    names = ["r", "g", "b", "label", "subject"]
    table = pd.DataFrame(faces.values(), columns=names).assign(image=list(faces))
    exported = ts.export(ts.Study.from_table(table))
    assert exported["image"].tolist() == list(faces)
    assert list(exported[names].itertuples(index=False, name=None)) == list(faces.values())
    pd.testing.assert_frame_equal(ts.export(ts.Study.from_table(exported)), exported)
