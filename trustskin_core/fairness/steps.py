"""Counts per slider step, from which a browser gets exact metrics at any two thresholds."""

from dataclasses import dataclass

import numpy as np

from trustskin_core.fairness.cohort import Cohort
from trustskin_core.fairness.sweep import SWEPT_MEASURES
from trustskin_core.tone.groups import Groups, measure_of


@dataclass(frozen=True, eq=False)
class StepCounts:
    """A tally is: the faces, then per class the labelled, the predicted, and the correct.

    `free[2 * i + 1]` tallies the faces exactly on `steps[i]`, and `free[2 * i]` those between it
    and the step before. `held[group]` tallies the faces that no threshold moves.
    """

    steps: np.ndarray
    free: np.ndarray
    held: np.ndarray


def step_counts(cohort: Cohort, groups: Groups, method: str, steps: np.ndarray) -> StepCounts:
    grouping = groups.methods[method]
    values = measure_of(cohort.colours, SWEPT_MEASURES[method], groups.rules)
    slots = np.searchsorted(steps, values, "left") + np.searchsorted(steps, values, "right")
    n_free = 2 * len(steps) + 1
    held = groups.held(method)
    slots[held] = n_free + grouping.codes[held]

    size, n_classes = n_free + len(grouping.names), len(cohort.classes)
    audited, right = slots[cohort.audited] * n_classes, cohort.true == cohort.predicted
    cells = (audited + cohort.true, audited + cohort.predicted, (audited + cohort.true)[right])
    tallies = np.column_stack(
        [np.bincount(slots, minlength=size)]
        + [np.bincount(each, minlength=size * n_classes).reshape(size, n_classes) for each in cells]
    )
    return StepCounts(steps, tallies[:n_free], tallies[n_free:])
