"""Means with 95% intervals that allow for several photos of one person.

The standard error is the cluster-robust one, so there is nothing to resample when a slider moves.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import betaincinv, stdtrit

from trustskin_core.fairness.draws import ALPHA
from trustskin_core.fairness.intervals import Interval


@dataclass(frozen=True)
class Mean:
    """Over `n` faces. An interval needs two people."""

    value: float | None
    ci: Interval | None
    n: int


class Sampling(NamedTuple):
    """`people` is (Σ photos)² / Σ photos²: the number of people, were their shares equal."""

    value: float
    error: float
    n: int
    people: float

    def reach(self, alpha: float = ALPHA) -> float:
        return float(stdtrit(max(self.people - 1, 1), 1 - alpha / 2))


IntervalRule = Callable[[Sampling], Interval]


def of_share(mean: Sampling) -> Interval:
    low, high = of_difference(mean)
    return max(low, 0), high


def of_difference(mean: Sampling, alpha: float = ALPHA) -> Interval:
    half = mean.reach(alpha) * mean.error
    return max(mean.value - half, -1), min(mean.value + half, 1)


def of_rate(mean: Sampling) -> Interval:
    """Clopper–Pearson at the effective sample size, which holds for rates near 0 too."""
    rate = mean.value
    n = min(rate * (1 - rate) / mean.error**2, mean.n) if mean.error > 1e-9 else mean.people
    n *= (stdtrit(max(mean.n - 1, 1), 1 - ALPHA / 2) / mean.reach()) ** 2
    hits, misses = rate * n, (1 - rate) * n
    return (
        float(betaincinv(hits, misses + 1, ALPHA / 2)) if hits else 0,
        float(betaincinv(hits + 1, misses, 1 - ALPHA / 2)) if misses else 1,
    )


def of_rate_difference(mean: Sampling, alpha: float = ALPHA) -> Interval:
    """Paired. If no pair differs the true difference may still be 3 / n, hence the floor."""
    return of_difference(mean._replace(error=max(mean.error, 1.5 / mean.people)), alpha)


def summed(values: np.ndarray, cells: np.ndarray, count: int) -> np.ndarray:
    """The rows of `values` added up by cell."""
    return _adder(cells, count) @ values


def cell_means(
    values: np.ndarray,
    columns: Mapping[str, IntervalRule],
    cells: np.ndarray,
    count: int,
    people: np.ndarray | None,
) -> list[dict[str, Mean]]:
    """For each of `count` cells, the mean of each column of `values` [face, column]."""
    photos = np.ones(len(cells))
    if people is not None and len(cells):
        keys = people * count + cells
        present = np.zeros(keys.max() + 1, dtype=bool)
        present[keys] = True
        kept = np.flatnonzero(present)
        numbers = np.empty(len(present), dtype=np.int32)
        numbers[kept] = np.arange(len(kept), dtype=np.int32)
        person = numbers[keys]
        values, photos = summed(values, person, len(kept)), np.bincount(person).astype(float)
        cells = kept % count
    adder = _adder(cells, count)
    clusters, n, squares = np.bincount(cells, minlength=count), adder @ photos, adder @ photos**2
    sums = adder @ values
    crossed = sums if people is None else _adder(cells, count, photos) @ values
    means = sums / np.maximum(n, 1)[:, None]
    residual = adder @ values**2 - 2 * means * crossed + means**2 * squares[:, None]

    def mean(cell: int, column: int, rule: IntervalRule) -> Mean:
        value, faces = float(means[cell, column]), int(n[cell])
        if not faces or np.isnan(value):
            return Mean(None, None, 0)
        if clusters[cell] < 2:
            return Mean(value, None, faces)
        effective = faces**2 / squares[cell]
        error = sqrt(max(residual[cell, column], 0) * effective / (effective - 1)) / faces
        return Mean(value, rule(Sampling(value, error, faces, effective)), faces)

    return [
        {name: mean(cell, column, rule) for column, (name, rule) in enumerate(columns.items())}
        for cell in range(count)
    ]


def _adder(cells: np.ndarray, count: int, weights: np.ndarray | None = None) -> csc_array:
    starts = np.arange(len(cells) + 1, dtype=np.int32)
    entries = np.ones(len(cells)) if weights is None else weights
    return csc_array((entries, cells.astype(np.int32, copy=False), starts), (count, len(cells)))
