import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from tests.fairness.faces import random_faces
from tests.training.runs import CLASSES, RECIPE, answers, study_with_runs
from trustskin_core.questions.mitigation.mitigation import Mitigation, mitigation_section
from trustskin_core.questions.mitigation.stored_runs import StoredRuns
from trustskin_core.study.mitigation import Experiment, MitigationStore
from trustskin_core.tone.colour import Colours
from trustskin_core.training.recipe import Recipe

TRUTH = {
    "none": (0.6, 0.85),
    "undersample": (0.5, 0.5),
    "reweight": (0.6, 0.85),
    "dro": (0.85, 0.85),
}


@pytest.fixture
def study(tmp_path):
    return study_with_runs(tmp_path / "study", 3000, TRUTH, seeds=5)


def test_the_verdict_names_what_works_and_what_only_levels_down(study):
    answer, _, undersample, dro, nothing = Mitigation(StoredRuns.read(study), ts.Rules()).verdicts(
        "hl", "accuracy"
    )
    assert answer.startswith(
        "Undersample (at a cost in accuracy) and Group DRO narrow the accuracy"
    )
    assert "lowers" in undersample and "overall accuracy" in undersample
    assert "raises" not in undersample
    assert "raises overall accuracy" in dro and "Dark faces' accuracy" in dro
    assert nothing.endswith("is shown for Reweight.")


def test_the_verdict_names_the_better_and_the_worse_group_and_counts_people(study):
    result = Mitigation(StoredRuns.read(study), ts.Rules(), draws=99)
    answer, start, _, dro, _ = result.verdicts("hl", "accuracy")
    assert "does better than Dark" in answer and "does better than Dark" in start
    assert "With it, " in dro and "does better than" in dro
    assert "3,000 faces of 1,500 people" in result.sections[0].items[0].asides[0]


def test_a_thin_class_is_counted_in_faces_and_not_once_for_each_seed(tmp_path):
    study = study_with_runs(tmp_path / "study", 180, {"none": (0.3, 0.9), "dro": (0.3, 0.9)})
    result = Mitigation(StoredRuns.read(study), ts.Rules(), draws=99)
    name = result.outcome("hl", "none").ends["eod"].class_name
    faces = ((study.colours.lightness < 37) & (study.labels["label"] == name)).sum()
    assert result.verdicts("hl", "eod")[0].startswith(
        f"Too few test faces to tell (Dark has {faces} faces labelled {name})"
    )
    assert "Too few" not in result.verdicts("hl", "accuracy")[0]


def test_the_figures_are_those_of_the_stored_answers_under_any_rules(trustskin, study):
    rules = ("--rules", "paper", "--set", "hl.dark=45")
    shown = trustskin("mitigate", study.folder.path, "--show", "--json", *rules)
    method = json.loads(shown.out)["methods"]["hl"]
    groups = pd.cut(study.colours.lightness, [0, 45, 67, 100])
    store, labels = MitigationStore(study.folder.mitigation), study.labels["label"]
    right = pd.DataFrame(
        {at: np.array(CLASSES)[store.read("dro", at)] == labels for at in range(5)}
    )
    by_group, dro = right.groupby(groups).mean(), method["strategies"]["dro"]
    assert dro["accuracy"]["by_seed"] == pytest.approx(right.mean().tolist())
    assert dro["groups"]["Dark"]["value"] == pytest.approx(by_group.iloc[0].mean())
    assert dro["gaps"]["accuracy"]["value"] == pytest.approx(np.ptp(by_group.mean(axis=1)))
    assert method["exploratory"] and "regroup the test faces only" in method["caveats"][0]


def test_unfinished_seeds_and_changed_labels_are_left_out_and_said(study):
    (study.folder.mitigation / "dro-4.parquet").unlink()
    ts.add_labels(study, pd.DataFrame({"image": ["7"], "label": ["fear"]}))
    result = Mitigation(StoredRuns.read(study), ts.Rules())
    assert (result.runs.seeds, len(result.runs.true)) == ((0, 1, 2, 3), 2999)
    assert [note[:21] for note in result.caveats("hl")] == [
        "Only 4 of 5 seeds are",
        "Left out: 1 test face",
    ]


def test_one_group_and_one_seed_give_no_gap(trustskin, tmp_path):
    study = study_with_runs(tmp_path / "study", 40, TRUTH, seeds=1)
    one_group = ("--set", "hl.dark=0", "--set", "hl.light=100")
    shown = trustskin("mitigate", study.folder.path, "--show", *one_group).out
    assert "gap is undefined" in shown and "With one seed" in shown
    assert trustskin("mitigate", study.folder.path, "--show", "--json", *one_group).code == 0


def test_reading_the_runs_loads_nothing_heavy(study):
    script = (
        "import sys, atexit; from trustskin_core.cli import main; "
        "atexit.register(lambda: print({'tensorflow', 'cv2', 'torch'} & set(sys.modules))); main()"
    )
    command = [sys.executable, "-c", script, "mitigate", study.folder.path, "--show"]
    assert subprocess.check_output(command, text=True, encoding="utf-8").endswith("\nset()\n")


def covered(trials, luck):
    """How often intervals hold the truth: a gap of 0.1, and a strategy that changes nothing."""
    random, hits = np.random.default_rng(0), []
    dark = np.arange(900) < 150
    colours = Colours.from_rgb(np.where(dark[:, None], (85, 58, 42), (230, 190, 165)))
    experiment = Experiment("", RECIPE, CLASSES, {}, ("none", "dro"), (0, 1, 2, 3, 4))
    for _ in range(trials):
        true, ease = random.integers(3, size=900), random.random(300).repeat(3)
        predicted = {
            name: np.array(
                [
                    answers(random, true, np.where(dark, 0.65 + random.normal(0, luck), 0.75), ease)
                    for _ in experiment.seeds
                ]
            )
            for name in experiment.strategies
        }
        runs = StoredRuns(
            experiment, experiment.seeds, colours, true, predicted, np.arange(900) // 3
        )
        dro = Mitigation(runs, ts.Rules(), draws=200).outcome("hl", "dro")
        gap, group = dro.gaps["accuracy"], dro.groups["Dark"]
        truths = ((gap.ci, 0.1), (gap.change_ci, 0), (group.ci, 0.65), (group.change_ci, 0))
        hits.append([low <= truth <= high for (low, high), truth in truths])
    return np.mean(hits, axis=0)


def test_a_lucky_seed_is_not_taken_for_a_better_strategy():
    assert covered(40, 0.12).min() >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("luck", [0, 0.03, 0.12])
def test_the_intervals_cover_the_truth(luck):
    found = covered(400, luck)
    print(luck, found)
    assert found.min() >= 0.93


def on_the_page(study, **options):
    return mitigation_section.compute(ts.audit(study, draws=39, **options))


def test_the_page_follows_the_filter_and_the_tone(tmp_path):
    study = study_with_runs(tmp_path / "study", 200, {"none": (0.6, 0.9), "dro": (0.8, 0.8)})
    given = study.faces[["image"]].assign(ref_l=100 - study.colours.lightness, ref_a=10, ref_b=25)
    given["site"] = np.where(given.index % 4 < 2, "a", "b")
    given.loc[given.index < 8, ["ref_l", "ref_a", "ref_b"]] = np.nan
    found = on_the_page(ts.add_labels(study, given), where="site=a")
    kept = given[given.site == "a"].dropna()
    assert (found.tone, found.n) == ("reference", len(kept))
    assert found.methods["hl"].sizes["Light"] == (kept.ref_l > 67).sum()
    assert [note[:30] for note in found.methods["hl"].caveats[:2]] == [
        "Left out: 4 test faces with no",
        "These rules regroup the test f",
    ]


def test_a_fault_in_the_input_withholds_the_verdict(tmp_path):
    study = study_with_runs(tmp_path / "study", 200, {"none": (0.3, 0.9), "dro": (0.9, 0.9)})
    wrong = study.labels["label"].map(dict(zip(CLASSES, np.roll(CLASSES, 1), strict=True)))
    study = ts.add_predictions(study, study.faces[["image"]].assign(prediction=wrong))
    for (verdict,) in on_the_page(study).methods["hl"].verdicts.values():
        assert verdict.startswith("There is no verdict on these strategies. Check the class order")


def test_a_recipe_names_the_tone_that_was_used_and_keeps_the_meaning_of_earlier_ones():
    """1.1.0 stored no settings for the paper's rules, and a run with the same must still resume."""

    def stored(table, groups, rules=None):
        study = ts.Study.from_table(table)
        return Recipe.of(study, "handcrafted", None, 0, rules, groups, 9).to_dict()["rules"]

    table = random_faces(40)
    assert stored(table, "hl") == stored(table, "ita", "paper") == []
    assert stored(table, "ita") == ["ita.plausible=true"]
    assert stored(table.assign(ref_l=90 - table.lab_l, ref_a=9, ref_b=9), "hl") == [
        "tone=reference"
    ]
