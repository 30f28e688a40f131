"""Predictions that are missing, or that no label matches."""

import pandas as pd
import pytest

import trustskin_core as ts
from tests.fairness.faces import audited, caveats, counted_faces, happy, not_run_on_absent
from trustskin_core.cohorts.cohort import select_cohort
from trustskin_core.output.sections import View
from trustskin_core.questions.answer.finding import compute_finding
from trustskin_core.questions.answer.wording import answer_values
from trustskin_core.questions.gaps.figures import method_counts
from trustskin_core.questions.gaps.gate import check_gaps
from trustskin_core.questions.gaps.sections import funnel_section
from trustskin_core.questions.gaps.tables import confusion_table


def failing_on_dark(mark="no_face"):
    """Right on 80% of the faces that it answers, and with no answer for 60 of 100 Dark faces."""
    answered = {"happy>happy": 16, "happy>sad": 4, "sad>sad": 16, "sad>happy": 4}
    light = {outcome: 3 * n for outcome, n in answered.items()}
    table = counted_faces(Light=light, Dark=answered | {f"happy>{mark}": 30, f"sad>{mark}": 30})
    return table.assign(image=[f"{row}.jpg" for row in table.index])


def with_model(table, folder):
    study = ts.import_table(table.drop(columns="prediction"), folder)
    return ts.add_predictions(study, table[["image", "prediction"]])


@pytest.mark.parametrize("mark", ["no_face", "-1", ""])
@pytest.mark.parametrize(
    "make", [ts.import_table, with_model, lambda table, _: ts.Study.from_table(table)]
)
def test_a_failure_to_answer_is_an_error(make, mark, tmp_path):
    result = ts.audit(make(failing_on_dark(mark), tmp_path / "study"), draws=199)
    answer = answer_values(compute_finding(result))
    assert (answer["verdict"], answer["worse"], answer["metric"]) == ("gap", "Dark", "accuracy")
    assert answer["value"] == pytest.approx(0.8 - 0.32)
    assert "Failures to answer are 60 of its 92 errors (60 Dark, 0 Light)." in answer["sentence"]


def test_no_answer_is_never_shown_as_a_class(tmp_path, trustskin):
    table = failing_on_dark().assign(confidence=0.8)
    result = ts.audit(ts.import_table(table, tmp_path / "study"), draws=39)
    plain = result.to_dict()
    dark = plain["methods"]["hl"]["groups"]["Dark"]
    assert list(dark["per_class"]) == ["happy", "sad"] and dark["calibration"]["n"] == 40
    assert dark["per_class"]["happy"]["precision"] == 0.8 and dark["macro_recall"] == 0.32
    assert plain["funnel"]["no_answer"]["hl"] == {
        "Light": 0,
        "Medium": 0,
        "Dark": 60,
        "Implausible": 0,
    }
    assert not any("no answer" in note or "class order" in note for note in plain["notes"])
    assert confusion_table(method_counts(result, "hl"), "Dark").columns[1:] == [
        *("happy", "sad", "(no answer)", "n")
    ]
    assert trustskin("report", tmp_path / "study", "-o", tmp_path / "report.html").code == 0


@pytest.mark.parametrize(
    ("splits", "blank", "errors"),
    [
        (["test"] * 10, 5, 5),
        (["test"] * 10, 6, 0),
        (["train"] * 2 + ["test"] * 8, 2, 0),
        (["train"] * 6 + ["test"] * 4, 7, 1),
    ],
)
def test_blanks_are_no_errors_where_the_model_was_not_run(splits, blank, errors, tmp_path):
    table = counted_faces(Light={"happy>": blank, "happy>happy": 10 - blank})
    study = with_model(table.assign(split=splits, image=list("abcdefghij")), tmp_path / "study")
    overall = ts.audit(study, split="all").overall
    assert (overall.n, overall.correct.sum()) == (10 - blank + errors, 10 - blank)


def test_an_export_tells_failures_from_faces_that_the_model_was_not_shown(tmp_path):
    table = failing_on_dark()
    study = ts.import_table(table.drop(columns="prediction"), tmp_path / "study")
    exported = ts.export(ts.add_predictions(study, table[["image", "prediction"]][10:]))
    assert (exported["prediction"].isna().sum(), exported["no_answer"].sum()) == (70, 60)
    again = ts.audit(ts.Study.from_table(exported)).method("hl")
    assert (again.unpredicted["Light"], again.no_answers["Dark"]) == (10, 60)


def test_a_later_table_may_answer_a_failure_but_not_silently_drop_it(tmp_path):
    table = failing_on_dark()[["image", "prediction"]]
    study = with_model(failing_on_dark(), tmp_path / "study")
    assert ts.add_predictions(study, table).predictions().failed.sum() == 60
    table.loc[219, "prediction"] = "sad"
    assert ts.add_predictions(study, table).predictions().failed.sum() == 59
    answered = table.query("prediction != 'no_face'")
    with pytest.raises(ts.InputError, match="other predictions"):
        ts.add_predictions(study, answered)
    assert ts.add_predictions(study, answered, overwrite=True).predictions().failed is None


def test_models_are_compared_on_the_faces_that_one_failed_on_too(tmp_path, trustskin):
    table = failing_on_dark()
    study = with_model(table, tmp_path / "study")
    right = pd.DataFrame({"image": table["image"], "prediction": table["label"]})
    ts.add_predictions(study, right, model_name="right")
    both = select_cohort(study, "right", beside=("table",))
    assert len(both.true) == 220 and (both.true == both.predicted).all()
    assert trustskin("compare", tmp_path / "study").code == 0


def test_a_model_that_answers_nothing_gets_no_verdict():
    result = audited(counted_faces(Light={"happy>error": 40}, Dark={"sad>error": 40}))
    answer = answer_values(compute_finding(result))
    assert answer["verdict"] == "withheld" and "no answer for any" in answer["sentence"]


def test_faces_with_no_prediction_are_counted_by_group(tmp_path, trustskin):
    table = counted_faces(
        Light=happy(8, 10) | {"sad>absent": 1}, Dark=happy(3, 5) | {"happy>absent": 4}
    )
    result = ts.audit(ts.import_table(not_run_on_absent(table), tmp_path / "study"), draws=39)
    found = result.to_dict()["funnel"]["no_prediction"]
    assert found["ita"] == {"Light": 1, "Medium": 0, "Dark": 4, "Implausible": 0}
    for text in (
        funnel_section(result, View())[0].note,
        trustskin("audit", tmp_path / "study").out,
    ):
        assert "by ITA: 1 Light, 4 Dark; by H*-L*: 1 Light, 4 Dark" in text


def test_a_predicted_class_that_is_never_a_label_gets_a_note():
    known = {"happy>happy": 5, "sad>sad": 5}
    notes = caveats(audited(counted_faces(Light=known, Dark=known | {"sad>fear": 3})))
    assert any("predicts 'fear' for 3 faces" in note for note in notes)
    assert not any("predicts" in note for note in caveats(audited(counted_faces(Light=known))))


@pytest.mark.parametrize("policy", [None, "keep", "drop"])
def test_no_accuracy_is_stated_when_no_label_is_a_class_of_the_model(policy, tmp_path, trustskin):
    outcomes = {"front>neutral": 6, "side>happy": 5}
    table = counted_faces(Light=outcomes, Dark=outcomes)
    table.loc[0, ["lab_l", "lab_a", "lab_b"]] = None
    study = ts.import_table(table, tmp_path / "study", unknown_labels=policy)
    result = ts.audit(study, draws=39)
    plain = result.to_dict()
    assert plain["overall"]["accuracy"] is plain["funnel"]["excluded_accuracy"] is None
    assert plain["methods"]["hl"]["gaps"]["accuracy"]["value"] is None
    assert not check_gaps(result, "accuracy=1").passed
    text = trustskin("audit", tmp_path / "study").out
    assert "No label is a class" in text and "'front', 'side'" in text and "0.000" not in text
    assert trustskin("thresholds", tmp_path / "study").refused("No label is a class")


def test_groupings_are_named_in_any_letter_case():
    table = counted_faces(Light=happy(24, 30), Dark=happy(9, 30)).assign(site=["a", "b"] * 30)
    result = audited(table, by=["SITE", "HL + Site", "site"])
    assert result.by == ("site", "hl+site")
    assert check_gaps(result, "Site.accuracy=1").passed
