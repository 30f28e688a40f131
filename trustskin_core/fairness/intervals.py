"""95% intervals for each group's metrics, and for the gaps between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from trustskin_core.fairness.draws import ALPHA
from trustskin_core.fairness.gaps import CLASS_RATES, GROUP_SCORES, gap_scores, true_positives
from trustskin_core.fairness.metrics import Rates
from trustskin_core.fairness.spread import Spread, right_answers

Interval = tuple[float, float]
CLASS_METRICS = ("precision", "recall", "f1")
MEANS = ("macro", "weighted")


@dataclass(frozen=True)
class MetricIntervals:
    """One group's intervals, None where the metric is undefined.

    `summary` has `accuracy`, `macro_f1`, `weighted_recall` and so on. `per_class` is by class and
    then by `precision`, `recall` or `f1`.
    """

    summary: dict[str, Interval | None]
    per_class: dict[str, dict[str, Interval | None]]


def interval(bounds: np.ndarray) -> Interval | None:
    return None if np.isnan(bounds).any() else (float(bounds[0]), float(bounds[1]))


def metric_intervals(spread: Spread, classes: Sequence[str]) -> list[MetricIntervals]:
    """Each group's intervals. Each holds on its own, not all at once."""
    summary = {"accuracy": spread.bounds(right_answers, ALPHA)[..., 0]}
    for mean in MEANS:
        for metric in CLASS_METRICS:
            summary[f"{mean}_{metric}"] = _normal(spread, partial(_mean, mean, metric))
    # Weighted recall is accuracy by another name, so the two must not differ.
    summary["weighted_recall"] = summary["accuracy"]
    by_class = _class_bounds(spread)
    return [
        MetricIntervals(
            {name: interval(bounds[:, group]) for name, bounds in summary.items()},
            {
                label: {name: interval(bounds[:, group, at]) for name, bounds in by_class.items()}
                for at, label in enumerate(classes)
            },
        )
        for group in range(len(spread.cube))
    ]


def gap_bounds(name: str, spread: Spread, compared: np.ndarray) -> np.ndarray:
    """Bounds on each column's gap that hold all at once, as `[side, column]`.

    They follow from simultaneous intervals for the differences between every two groups.
    """
    return np.fmax.reduce(lead_bounds(name, spread, compared), axis=(1, 2))


def lead_bounds(name: str, spread: Spread, compared: np.ndarray) -> np.ndarray:
    """Bounds on how far one group is above another, as `[side, group, other, column]`."""
    scores = gap_scores(name, spread.observed)[compared]
    having = (~np.isnan(scores)).sum(axis=0)
    alpha = ALPHA / (having * (having - 1) / 2).sum()
    if name in GROUP_SCORES:
        below = above = spread.margin(GROUP_SCORES[name], alpha)[compared, None]
    else:
        low, high = spread.bounds(CLASS_RATES[name], alpha)[:, compared]
        below, above = scores - low, high - scores
    leads = np.where(np.eye(len(scores))[..., None], np.nan, scores[:, None] - scores)
    # Newcombe's square-and-add. With both orders of each pair, -U is among the lower bounds.
    lower = leads - np.hypot(below[:, None], above)
    upper = leads + np.hypot(above[:, None], below)
    return np.clip([lower, upper], 0, 1)


def _mean(mean: str, metric: str, rates: Rates) -> np.ndarray:
    return getattr(rates, mean)(getattr(rates, metric))


def _normal(spread: Spread, score: Callable[[Rates], np.ndarray]) -> np.ndarray:
    """Around both the score and its bias-corrected value, as macro F1 runs low in few faces."""
    if not spread.cube.any():
        return np.full((2, len(spread.cube)), np.nan)
    value, margin = score(spread.observed), spread.margin(score, ALPHA)
    low, high = np.sort([value, value - spread.bias(score)], axis=0)
    return np.clip([low - margin, high + margin], 0, 1)


def _class_bounds(spread: Spread) -> dict[str, np.ndarray]:
    observed = spread.observed
    precision = spread.bounds(lambda rates: (rates.correct, rates.predicted), ALPHA)
    # A class that is never predicted has precision 0 by convention, and nothing is known of it.
    precision[:, (observed.predicted == 0) & (observed.support > 0)] = [[0], [1]]
    # F1 is 2J / (1 + J), and J = TP / (TP + FP + FN) is a plain proportion.
    overlap = spread.bounds(
        lambda rates: (rates.correct, rates.support + rates.predicted - rates.correct), ALPHA
    )
    return {
        "precision": precision,
        "recall": spread.bounds(true_positives, ALPHA),
        "f1": np.where(observed.support > 0, 2 * overlap / (1 + overlap), np.nan),
    }
