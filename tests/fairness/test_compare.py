import json
from dataclasses import replace

import numpy as np
import pytest

from tests.fairness.faces import audited, counted_faces, happy, random_faces, repeated
from trustskin_core import InputError, Rules, Study, compare


def predictions(table):
    """The model was not run on the faces whose cell is empty."""
    return replace(Study.from_table(table).predictions(), failed=None)


def two_models(table, answers, trained_on=None):
    study, other = Study.from_table(table), predictions(table.assign(prediction=answers))
    models = {"old": predictions(table), "new": replace(other, trained_on=trained_on)}
    named = {name: replace(m, info=replace(m.info, name=name)) for name, m in models.items()}
    return replace(study, _predictions=named)


def test_both_models_are_audited_on_the_faces_that_both_may_be():
    table, answers = random_faces(), random_faces(seed=1).prediction.replace("sad", "fear")
    answers[:50], table.loc[50:99, "prediction"] = None, None
    study = two_models(table, answers, trained_on=np.arange(600) >= 500)
    found = compare(study, "old", "new", draws=99)
    old, new = (
        audited(each[100:500]).methods["hl"].gaps["f1"].value
        for each in (table, table.assign(prediction=answers))
    )
    assert found.first.overall.n == found.second.overall.n == 400
    assert found.gaps("hl")["f1"].change == pytest.approx(new - old)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["models"] == ["old", "new"]


def test_compared_models_hold_their_faces_once_and_their_answers_apart():
    table, answers = random_faces(), random_faces(seed=1).prediction
    found = compare(two_models(table, answers), "old", "new", draws=99)
    old, new = found.first.cohort, found.second.cohort
    assert old.rows is new.rows and old.true is new.true and old.subjects is new.subjects
    assert not old.true.flags.writeable
    assert np.array(new.classes)[new.predicted].tolist() == answers.tolist()


def test_pairing_sees_a_change_that_the_separate_intervals_would_hide():
    table = counted_faces(Light=happy(700, 1000), Dark=happy(500, 1000))
    answers = table.prediction.copy()
    answers[-40:] = "happy"
    found = compare(two_models(table, answers), "old", "new")
    old, new = (
        each.methods["hl"].uncertainty.gaps["accuracy"] for each in (found.first, found.second)
    )
    assert new.ci[1] > old.ci[0]
    change, margin = found.gaps("hl")["accuracy"], 1.96 * np.sqrt(0.04 * 0.96 / 1000)
    assert change.ci == pytest.approx((-0.04 - margin, -0.04 + margin), abs=0.001)
    assert "falls" in change.verdict and "rises" in found.accuracy.verdict


def test_a_gap_that_only_changes_sides_has_not_changed():
    table = counted_faces(Light=happy(400, 500), Dark=happy(200, 500))
    study = two_models(table, np.roll(table.prediction, 500))
    change = compare(study, "old", "new").gaps("hl")["accuracy"]
    assert -0.12 < change.ci[0] < change.change == 0 < change.ci[1] < 0.12


def test_copies_of_a_persons_photo_do_not_narrow_the_interval():
    table = random_faces().assign(other=lambda t: np.roll(t.prediction, 1))
    once, copies = (
        compare(two_models(each, each.other), "old", "new").gaps("hl")["accuracy"].ci
        for each in (table, repeated(table, 10))
    )
    assert copies == pytest.approx(once, abs=0.03)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n", [1, 2, 5, 12])
def test_a_tiny_study_gives_intervals_that_hold_their_change(n):
    table = repeated(random_faces(n), 2)
    plain = compare(two_models(table, table.label), "old", "new", draws=39).to_dict()
    for method in plain["methods"].values():
        for gap in (method["gaps"] | method["other_gaps"]).values():
            assert gap["ci"] is None or -1 <= gap["ci"][0] <= gap["change"] <= gap["ci"][1] <= 1


def test_models_with_no_face_in_common_or_the_same_name_are_refused():
    table = random_faces(20)
    study = two_models(table, table.label, trained_on=np.ones(20, dtype=bool))
    with pytest.raises(InputError, match="known to have been trained on"):
        compare(study, "old", "new")
    with pytest.raises(InputError, match="two different"):
        compare(study, "old", "old")


def test_an_exploratory_comparison_has_the_papers_beside_it():
    demo = Study.open("demo")
    paper = compare(demo, *demo.models[:2], rules="paper", draws=99)
    tuned = compare(demo, *demo.models[:2], rules=Rules().set("hl.dark=50"), draws=99)
    assert paper.to_dict()["under_paper_rules"] is None
    assert tuned.to_dict()["under_paper_rules"]["methods"] == paper.to_dict()["methods"]
    beside = [row[-1] for row in tuned.tables["two-models-hl"].rows]
    assert beside == [row[-1] for row in paper.tables["two-models-hl"].rows]
    assert beside != [row[-2] for row in tuned.tables["two-models-hl"].rows]


def test_a_verdict_names_the_better_and_the_worse_group_under_each_model():
    table = counted_faces(Light=happy(400, 500), Dark=happy(200, 500))
    for answers, ending in (
        (table.prediction, "Under both models Light does better than Dark."),
        (table.label, "Light does better than Dark, and under the second the groups are level."),
        (np.roll(table.prediction, 500), "and under the second Dark does better than Light."),
    ):
        change = compare(two_models(table, answers), "old", "new", draws=99).gaps("hl")["accuracy"]
        assert change.verdict.endswith(ending) and "too few" not in change.verdict


def test_with_false_positives_the_better_group_is_the_one_with_fewer():
    table = counted_faces(
        Light={"happy>happy": 50, "sad>sad": 50},
        Dark={"happy>happy": 50, "sad>sad": 30, "sad>happy": 20},
    )
    found = compare(two_models(table, table.prediction), "old", "new", draws=99).gaps(
        "hl", others=True
    )
    assert found["fpr"].verdict.endswith("Light does better than Dark on false happy.")
    parity = found["demographic_parity"]
    assert "is given" in parity.ends[0].ranking and "has no verdict" in parity.verdict


@pytest.mark.parametrize(("dark", "thin"), [(29, True), (30, False)])
def test_a_thin_group_has_too_few_faces_whether_or_not_a_change_is_shown(dark, thin):
    table = counted_faces(Light=happy(500, 500), Dark=happy(0, dark))
    for answers, words in ((table.prediction, "tell"), (table.label, "rely on that")):
        plain = compare(two_models(table, answers), "old", "new", draws=99).to_dict()
        gap = plain["methods"]["hl"]["gaps"]["accuracy"]
        assert (gap["n"], gap["too_few_faces"]) == (dark, thin)
        assert (f"too few faces to {words}: Dark has 29 faces." in gap["verdict"]) == thin


def test_a_gap_on_a_class_of_one_face_says_so():
    table = counted_faces(
        Light={"happy>happy": 100, "sad>sad": 100}, Dark={"happy>happy": 100, "sad>happy": 1}
    )
    gaps = compare(two_models(table, table.label), "old", "new", draws=99).gaps("hl")
    assert "too few faces to tell: Dark has 1 face labelled sad." in gaps["eod"].verdict
    assert "Light does better than Dark on sad" in gaps["eod"].verdict


def test_people_are_counted_and_photos_with_no_subject_are_not_among_them():
    table = counted_faces(Light=happy(30, 40), Dark=happy(10, 20))
    table["subject"] = [f"p{row // 4}" for row in range(40)] + [None] * 20
    both = compare(two_models(table, table.label), "old", "new", draws=99)
    assert both.to_dict()["subjects"] == {"people": 10, "without_subject": 20}
    assert "60 faces (10 known people, and 20 faces with no subject)" in both.accuracy.verdict
    assert (
        both.sizes("hl")
        == "Light has 40 faces of 10 people; Medium has 0 faces; Dark has 20 faces."
    )


def test_many_models_are_set_against_the_first_on_the_faces_that_all_predicted():
    table = counted_faces(Light=happy(400, 500), Dark=happy(250, 500))
    right = {"old": table.prediction == "happy", "fair": np.arange(1000) % 2 == 0}
    right |= {"worse": right["old"] & (np.arange(1000) < 600), "same": right["old"]}
    models = {}
    for name, each in right.items():
        answers = np.where(each, "happy", "sad").astype(object)
        answers[: 100 * (name == "same")] = None
        model = predictions(table.assign(prediction=answers))
        models[name] = replace(model, info=replace(model.info, name=name))
    study = replace(Study.from_table(table), _predictions=models)
    found = compare(study, *right, gap="accuracy", draws=199)

    rows = {each.model: each for each in found.standings("hl", "accuracy")}
    assert [each.gap.value for each in rows.values()] == pytest.approx([0.25, 0, 0.55, 0.25])
    assert [each.accuracy.value * 900 for each in rows.values()] == pytest.approx(
        [550, 450, 400, 550]
    )
    assert found.sections[0].items[0].sentences[-1] == (
        "Beside 'old', the gap is narrower for 'fair'; wider for 'worse'; not shown to differ for "
        "'same'."
    )
    stored = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    worse = stored["by_model"]["worse"]["methods"]["hl"]["accuracy"]
    assert (stored["n"], stored["models"]) == (900, list(right))
    assert worse["change"]["change"] == pytest.approx(0.3) and worse["ci"][0] < 0.55
    assert found.sections[0].items[0].sentences[0] == (
        "'fair' has a narrower accuracy gap by H*-L* than 'old', but does worse overall. "
        "These groups describe the photos, not the skin."
    )
    plot = found.figures["gap-by-model-hl"]
    assert plot.layout.yaxis.ticktext == tuple(right)
    assert [it.x[0] for it in plot.data if it.mode == "markers"] == pytest.approx([25, 0, 55, 25])


@pytest.mark.parametrize(
    ("light", "dark", "said"),
    [
        (400, 400, "'new' has a narrower accuracy gap by H*-L* than 'old'."),
        (400, 250, "No other model is shown to have a narrower accuracy gap by H*-L* than 'old'."),
        (500, 250, "than 'old', and 'new' has a wider one, but does better overall."),
    ],
)
def test_two_models_open_with_whether_the_second_does_better(light, dark, said):
    table = counted_faces(Light=happy(400, 500), Dark=happy(250, 500))
    answers = counted_faces(Light=happy(light, 500), Dark=happy(dark, 500)).prediction
    found = compare(two_models(table, answers), "old", "new", draws=99)
    assert said in found.sections[0].items[0].sentences[0]
    assert f"from 65.0% to {(light + dark) / 10:.1f}% on" in found.accuracy.verdict
    assert f"from 30.0 to {(light - dark) / 5:.1f} points" in found.gaps("hl")["accuracy"].verdict
