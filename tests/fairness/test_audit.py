"""Which faces an audit covers."""

import pandas as pd
import pytest

import trustskin_core as ts
from tests.fairness.faces import random_faces
from trustskin_core.report.audit import Audit

COLUMNS = ["lab_l", "lab_a", "lab_b", "label", "prediction", "split"]
SKIN = (75, 10, 15)


def audited(rows, **options):
    return ts.audit(ts.Study.from_table(pd.DataFrame(rows, columns=COLUMNS)), **options).to_dict()


@pytest.mark.parametrize(
    ("splits", "chosen", "n"),
    [
        (["train", "val", "Test", "test"], "test", 2),
        (["train", "train", "valid"], "validation", 1),
        ([None, None, None], "all", 3),
    ],
)
def test_the_audit_split_is_test_else_validation_else_everything(splits, chosen, n):
    result = audited([(*SKIN, "happy", "happy", split) for split in splits])
    assert (result["split"], result["overall"]["n"]) == (chosen, n)


def test_splits_with_other_names_are_not_guessed_at():
    rows = [(*SKIN, "happy", "happy", split) for split in ("a", "b", "b")]
    with pytest.raises(ts.InputError, match="--split"):
        audited(rows)
    assert audited(rows, split="b")["overall"]["n"] == 2


def test_the_funnel_accounts_for_every_image_and_scores_the_excluded():
    result = audited(
        [
            (*SKIN, "happy", "happy", "train"),
            (*SKIN, None, "happy", "test"),
            (*SKIN, "happy", None, "test"),
            (None, None, None, "sad", "sad", "test"),
            (None, None, None, "sad", "happy", "test"),
            (60, -20, -20, "sad", "happy", "test"),
            (*SKIN, "sad", "sad", "test"),
        ]
    )
    funnel = result["funnel"]
    steps = ("found", "in_split", "labelled", "predicted", "measured")
    # The empty prediction is a failure to answer, and counts as an error.
    assert [funnel[step] for step in steps] == [7, 6, 5, 5, 3]
    assert funnel["grouped"] == {"ita": 2, "hl": 2}
    assert funnel["excluded_accuracy"] == 0.5
    assert result["counts"]["excluded"] == {"no_skin": 2}
    assert result["training_overlap"] == "unknown"


def test_implausible_faces_are_counted_but_stay_out_of_the_gaps():
    rows = [(*SKIN, "sad", "sad", None), (30, 10, 15, "sad", "sad", None)]
    method = audited([*rows, (60, -20, -20, "sad", "happy", None)])["methods"]["hl"]
    assert method["groups"]["Implausible"]["accuracy"] == 0
    assert method["gaps"]["accuracy"]["value"] == 0


def test_without_predictions_only_the_counts_are_filled():
    result = audited([(*SKIN, "sad", None, None), (30, 10, 15, None, None, None)])
    groups = result["methods"]["ita"]["groups"]
    assert {name: group["n"] for name, group in groups.items()} == {
        "Light": 1,
        "Medium": 0,
        "Dark": 1,
        "Implausible": 0,
    }
    assert result["model"] is result["overall"]["accuracy"] is None
    assert all(gap["value"] is None for gap in result["methods"]["ita"]["gaps"].values())


def test_an_audit_does_not_depend_on_the_rules_that_were_tried_before_it():
    study = ts.Study.from_table(random_faces())
    cohort = ts.audit(study).cohort
    for setting in ("hl.dark=45", "hl.dark=50", "ita.dark=10", "hl.dark=37.0"):
        rules = ts.Rules().set(setting)
        after_others = Audit.of(cohort, rules, draws=39)
        assert after_others.to_dict() == ts.audit(study, rules=rules, draws=39).to_dict()
