"""What the browser is sent, and the heatmap's colours."""

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from tests.fairness.faces import audited, counted_faces, happy
from trustskin_core.cohorts.cohort import select_cohort
from trustskin_core.questions.gaps.figures import method_counts
from trustskin_core.questions.gaps.plots import metric_heatmap
from trustskin_core.questions.thresholds.tuning import face_columns, odd_cuts
from trustskin_core.report import tuner


def test_a_slots_value_lies_on_the_same_side_of_every_bound_as_its_faces():
    bounds = np.array([0, 36.5, 36.77, 37, 100])
    beside = np.concatenate([np.nextafter(bounds, side) for side in (-1, 101)]).clip(0, 100)
    lightness = np.concatenate([bounds, beside, np.random.default_rng(0).uniform(36, 38, 500)])
    table = pd.DataFrame({"lab_l": lightness, "lab_a": 10, "lab_b": 12})
    cohort, rules = select_cohort(ts.Study.from_table(table)), ts.Rules().set("hl.dark=36.77")
    assert odd_cuts(rules) == (("lightness", 36.77),)
    sent = face_columns(cohort, np.arange(len(table)), "atan2", odd_cuts(rules))
    values = sent["lightness.values"][sent["lightness"]]
    true = cohort.colours.lightness
    assert np.array_equal(np.sign(values[:, None] - bounds), np.sign(true[:, None] - bounds))


def test_a_heatmap_is_coloured_by_the_difference_from_everyone_unless_asked():
    right = {75: 18, 50: 15, 30: 9}
    table = pd.DataFrame(
        {"lab_l": lightness, "lab_a": 12, "lab_b": 30, "label": "happy"}
        | {"prediction": "happy" if face < n else "sad"}
        for lightness, n in right.items()
        for face in range(20)
    )
    method = method_counts(ts.audit(ts.Study.from_table(table)), "hl")
    cells = metric_heatmap(method, "recall").data[0]
    assert cells.z[0] == pytest.approx([0.2, 0.05, -0.25]) and cells.zmin == -cells.zmax
    assert cells.text[0][2].startswith("45%")
    assert metric_heatmap(method, "recall", "value").data[0].z[0] == pytest.approx(
        [0.9, 0.75, 0.45]
    )


def test_the_words_under_a_gap_are_never_those_of_another_pair():
    """The widest gap rests on four faces, and the one beyond chance is a smaller one."""
    faces = counted_faces(Light=happy(400, 500), Medium=happy(350, 500), Dark=happy(2, 4))
    words, verdict = tuner.tested(audited(faces))["verdicts"]["hl"]["accuracy"]
    assert words == "10.0 pts stands out" and "10.0 points" in verdict
