"""Thresholds that are chosen without looking at the predictions."""

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from tests.fairness.faces import audited, random_faces
from trustskin_core.questions.thresholds.suggested import suggestions


@pytest.fixture(scope="module")
def table():
    """The photos are 8 L* darker than the reference colours."""
    faces = random_faces(900).assign(lab_a=10.0, lab_b=16.0, ref_a=10, ref_b=16)
    faces["lab_l"] = np.random.default_rng(1).uniform(15, 78, len(faces))
    return faces.assign(ref_l=faces["lab_l"] + 8, image=[f"{at}.jpg" for at in faces.index])


def sizes(table, suggestion):
    result = audited(table, rules=ts.Rules().set(*suggestion.settings))
    return list(result.methods[suggestion.method].grouping.sizes.values())[:3]


@pytest.mark.parametrize(("method", "other"), [("hl", "ita"), ("ita", "hl")])
def test_thirds_and_matching_give_the_sizes_that_they_name(table, method, other):
    result = audited(table)
    found = suggestions(result, method)
    assert sizes(table, found["thirds"]) == pytest.approx([300] * 3, abs=4)
    theirs = list(result.methods[other].grouping.sizes.values())[:3]
    assert sizes(table, found["match"]) == pytest.approx(theirs, abs=4)


def test_the_fit_finds_a_known_shift_and_no_prediction_moves_it(table):
    found = suggestions(audited(table, rules="paper"), "hl")
    fitted = found["reference"]
    assert (fitted.dark, fitted.light) == (37 - 8, 67 - 8)
    assert fitted.kappa > 0.97 > 0.8 > fitted.kappa_of_paper
    assert suggestions(audited(table.assign(prediction="sad"), rules="paper"), "hl") == found


def test_a_fit_to_ratings_that_are_noise_is_judged_as_no_agreement(table, tmp_path):
    few, kappas = table.head(40), []
    for seed in range(12):
        steps = np.random.default_rng(seed).integers(1, 11, len(few))
        study = ts.import_table(few, tmp_path / str(seed))
        ts.add_labels(study, pd.DataFrame({"image": few["image"], "monk": steps, "rater": "a"}))
        kappas.append(suggestions(ts.audit(study), "hl")["ratings"].kappa)
    assert np.mean(kappas) < 0.05


def test_a_verdict_says_when_its_thresholds_are_a_suggestions(table, tmp_path, trustskin):
    ts.import_table(table, tmp_path / "study")
    for dark, said in ((29, True), (30, False)):
        moved = ("--rules", "paper", "--set", f"hl.dark={dark}", "--set", "hl.light=59")
        printed = trustskin("audit", tmp_path / "study", *moved).out
        assert ("the predictions were not used" in printed) == said
