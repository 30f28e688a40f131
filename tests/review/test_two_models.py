"""A model error or a note belongs to one model, and a fault of the data to the photo."""

import json

import pandas as pd
import pytest

import trustskin_core as ts
from tests.fairness.faces import random_faces
from trustskin_core.questions.review.marks import (
    add_mark,
    holding_for,
    marks_table,
    read_marks,
    withdraw_fault,
)
from trustskin_core.study.home import review_folders

FACES = pd.DataFrame({"image": ["a.jpg", "b.jpg"], "lab_l": [30, 80], "lab_a": 10, "lab_b": 16})


def answer(study, model, *answers, **how):
    table = FACES[["image"]].assign(prediction=answers)
    return ts.add_predictions(study, table, model_name=model, **how)


@pytest.fixture
def study(tmp_path):
    study = ts.import_table(FACES.assign(label=["happy", "sad"]), tmp_path / "study")
    return answer(answer(study, "A", "sad", "sad"), "B", "fear", "sad")


def listed(marks):
    return {tuple(each) for each in marks[["model", "kind", "note"]].fillna("").to_numpy()}


def mark(study, model, kind, note=""):
    add_mark(study, 0, kind, reviewer="one", note=note, model=model)


@pytest.mark.parametrize("second", ["model_error", "bad_mask", None])
@pytest.mark.parametrize("first", ["model_error", None])
def test_marking_and_withdrawing_under_a_second_model_leave_the_firsts_mark(study, first, second):
    mark(study, "A", first, "of A")
    mark(study, "B", second, "of B")
    firsts, seconds = ("A", first or "", "of A"), ("B", second or "", "of B")
    assert listed(marks_table(study)) == {firsts, seconds}
    assert listed(holding_for(read_marks(study), "B")) == {seconds}
    mark(study, "B", None)
    assert listed(marks_table(study)) == {firsts}


def test_a_fault_of_the_photo_holds_under_every_model_until_it_is_withdrawn(study, trustskin):
    def removed(model):
        options = ("--model-name", model, "--leave-out", "bad_mask", "--json")
        printed = json.loads(trustskin("audit", study.folder.path, *options).out)
        return printed["without_marked"]["removed"]

    mark(study, "A", "bad_mask", "hair")
    mark(study, "B", "model_error")
    mark(study, "B", None)
    assert listed(holding_for(read_marks(study), "B")) == {("A", "bad_mask", "hair")}
    assert removed("A") == removed("B") == 1
    withdraw_fault(study, 0, reviewer="one", besides="B")
    assert removed("A") == removed("B") == 0
    assert listed(marks_table(study)) == {("A", "", "hair")}


def test_a_reviewer_gives_a_photo_one_fault_and_loses_no_note_by_changing_it(study):
    mark(study, "A", "bad_mask", "hair")
    mark(study, "B", "bad_lighting")
    assert listed(marks_table(study)) == {("A", "", "hair"), ("B", "bad_lighting", "")}


def test_a_model_error_lapses_when_that_model_answers_otherwise(study):
    for model in "AB":
        mark(study, model, "model_error")
    study = answer(study, "A", "happy", "sad", overwrite=True)
    assert marks_table(study).set_index("model")["current"].to_dict() == {"A": False, "B": True}


@pytest.mark.parametrize(
    ("saved", "standing"),
    [
        (["A model_error", "B model_error"], ["A model_error", "B model_error"]),
        (["A model_error", "B bad_mask", "B"], ["A model_error"]),
        (["A bad_mask", "B model_error"], ["A bad_mask", "B model_error"]),
        (["A bad_mask", "A model_error"], ["A model_error"]),
        (["A model_error", "A"], []),
        (["A bad_mask", "B wrong_label"], ["B wrong_label"]),
        (["A bad_mask", "B"], []),
    ],
)
def test_of_marks_saved_by_1_0_0_the_overwritten_return_and_the_withdrawn_do_not(
    study, saved, standing
):
    lines = []
    for second, (model, _, kind) in enumerate(each.partition(" ") for each in saved):
        seen = {"label": "happy", "model": model, "prediction": {"A": "sad", "B": "fear"}[model]}
        said = {"kind": kind or None, "note": "", "reviewer": "one"}
        time = f"2026-01-01T00:00:0{second}.000000+00:00"
        lines.append(json.dumps({"format": 1, **study.keys([0])[0], **said, "time": time, **seen}))
    folder = review_folders(study.folder)[0]
    folder.mkdir()
    (folder / "old.jsonl").write_text("\n".join(lines))
    marks = marks_table(study)
    assert (marks["model"] + " " + marks["kind"]).tolist() == standing and marks["current"].all()


def test_a_comparison_gives_no_verdict_on_parity_nor_on_a_model_whose_input_is_in_doubt(tmp_path):
    table = random_faces(300).assign(image=[f"{at}.jpg" for at in range(300)])
    study = ts.import_table(table.drop(columns="prediction"), tmp_path / "study")
    rotated = table.label.map({"happy": "sad", "sad": "neutral", "neutral": "happy"})
    for name, said in {"usual": table.prediction, "perfect": table.label, "odd": rotated}.items():
        study = ts.add_predictions(study, table[["image"]].assign(prediction=said), model_name=name)
    sound = ts.compare(study, "usual", "perfect", draws=39)
    assert "accuracy rises" in sound.accuracy.verdict
    assert "no verdict" in sound.gaps("hl", others=True)["demographic_parity"].verdict
    error, verdict, *_ = ts.compare(study, "usual", "odd", draws=39).sections[0].items
    assert error.text.startswith("odd: Check the class order")
    assert len(verdict.sentences) == 1 and "'odd' is withheld" in verdict.sentences[0]
    values = ts.compare(study, "usual", "odd", draws=39).to_dict()
    changes = [values["accuracy"], *values["methods"]["hl"]["gaps"].values()]
    assert all("no verdict" in each["verdict"] for each in changes)
    verdict = ts.compare(study, "usual", "perfect", "odd", draws=39).sections[0].items[1]
    assert "'odd' is withheld" in verdict.sentences[0] and verdict.sentences[0].count("odd") == 1
    assert "'odd' is withheld" in verdict.sentences[3] and "odd" not in verdict.sentences[4]
