"""What the browser's tuning view is sent. Its size does not grow with the study."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trustskin_core.fairness.cohort import Cohort
from trustskin_core.output.thinning import drawn_faces
from trustskin_core.tone.groups import NO_OVERRIDE, SWEPT_MEASURES, Groups, measure_of
from trustskin_core.tone.regions import override_outline, plotted_hue
from trustskin_core.tone.rules import Rules

STEP = 0.5


def slider_steps(cohort: Cohort, rules: Rules, method: str) -> tuple[float, ...]:
    """Over the faces and the paper's thresholds, and taking in the current ones exactly."""
    values = measure_of(cohort.colours, SWEPT_MEASURES[method], rules)
    paper, own = getattr(Rules(), method), getattr(rules, method)
    low = min(np.floor(min(values.min(), paper.dark) / 5 - 0.5) * 5, own.dark)
    high = max(np.ceil(max(values.max(), paper.light) / 5 + 0.5) * 5, own.light)
    low, high = np.clip((low, high), *((0, 100) if method == "hl" else (-180, 180)))
    grid = np.arange(np.ceil(low / STEP), np.floor(high / STEP) + 1) * STEP
    return tuple(np.union1d(grid, (own.dark, own.light)).tolist())


def tuning_data(
    cohort: Cohort, groups: Groups, steps: dict[str, tuple[float, ...]]
) -> dict[str, Any]:
    """All that no threshold changes. The points are only drawn: every number is from the counts."""
    methods = {}
    for name, own in steps.items():
        counts = step_counts(cohort, groups, name, np.array(own))
        filled = np.flatnonzero(counts.free[:, 0])
        methods[name] = {
            "title": groups.methods[name].title,
            "groups": list(groups.methods[name].names),
            "steps": list(own),
            "free": np.column_stack([filled, counts.free[filled]]).tolist(),
            "held": counts.held.tolist(),
        }
    shown = drawn_faces(cohort.colours)
    colours = cohort.colours[shown]
    return {
        "faces": len(cohort.rows),
        "implausible": int(groups.implausible.sum()),
        "classes": list(cohort.classes),
        "methods": methods,
        "points": {
            "row": cohort.rows[shown].tolist(),
            "hue": plotted_hue(colours.hue).round(2).tolist(),
            "lightness": colours.lightness.round(2).tolist(),
            "colour": colours.hex(),
            "caught": np.flatnonzero(groups.override[shown] != NO_OVERRIDE).tolist(),
            "implausible": np.flatnonzero(groups.implausible[shown]).tolist(),
        },
        "overrides": [
            {
                "name": override.name,
                "caught": groups.caught[override.name],
                "outline": np.round(override_outline(override, groups.rules), 2).tolist(),
            }
            for override in groups.rules.overrides
            if override.enabled
        ],
    }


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
