"""The paper's four gaps: the highest value among the groups, minus the lowest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from trustskin_core.fairness.metrics import Metrics

GROUP_SCORES: dict[str, Callable[[Metrics], np.ndarray]] = {
    "f1": lambda metrics: metrics.macro(metrics.f1),
    "accuracy": lambda metrics: metrics.accuracy,
    "tpr": lambda metrics: metrics.macro(metrics.recall),
}
GAP_TITLES = {
    "f1": "Macro F1",
    "accuracy": "Accuracy",
    "tpr": "TPR (macro recall)",
    "eod": "Equal opportunity",
}


@dataclass(frozen=True)
class Gap:
    """`value` is None with fewer than two groups. `eod` also names its class and has every class's."""

    value: float | None = None
    best: str | None = None
    worst: str | None = None
    class_name: str | None = None
    per_class: dict[str, float | None] = field(default_factory=dict)


def gap_between(scores: np.ndarray, groups: Sequence[str]) -> Gap:
    """The gap among the groups whose score is defined."""
    defined = np.flatnonzero(~np.isnan(scores))
    if len(defined) < 2:
        return Gap()
    worst, *_, best = defined[np.argsort(scores[defined], kind="stable")]
    return Gap(float(scores[best] - scores[worst]), groups[best], groups[worst])


def find_gaps(cube: np.ndarray, groups: Sequence[str], classes: Sequence[str]) -> dict[str, Gap]:
    metrics = Metrics(cube)
    gaps = {name: gap_between(score(metrics), groups) for name, score in GROUP_SCORES.items()}
    by_class = {
        name: replace(gap_between(recalls, groups), class_name=name)
        for name, recalls in zip(classes, metrics.recall.T, strict=True)
    }
    defined = [gap for gap in by_class.values() if gap.value is not None]
    largest = max(defined, key=lambda gap: gap.value or 0, default=Gap())
    gaps["eod"] = replace(largest, per_class={name: gap.value for name, gap in by_class.items()})
    return gaps
