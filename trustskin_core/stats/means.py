"""Means with 95% intervals that allow for several photos of one person.

The standard error is the cluster-robust one, so there is nothing to resample when a slider moves.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import sqrt
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.intervals import Interval

if TYPE_CHECKING:
    from scipy.sparse import csc_array

# A handful of events cannot show how they cluster, so limits allow for a person who was not seen,
# with an event in this share of their photos.
_UNSEEN_SHARE = 0.1


@dataclass(frozen=True)
class Mean:
    """The mean over `n` faces. An interval needs two people."""

    value: float | None
    ci: Interval | None
    n: int


class Sampling(NamedTuple):
    """`people` is (Σ photos)² / Σ photos²: the effective number of people.

    `square` is the mean of the faces' squared values.
    """

    value: float
    error: float
    n: int
    people: float
    square: float


IntervalRule = Callable[[Sampling], Interval]


def of_share(mean: Sampling) -> Interval:
    low, high = of_difference(mean)
    return max(low, 0), high


def of_difference(mean: Sampling, alpha: float = ALPHA) -> Interval:
    from scipy.special import stdtrit

    half = float(stdtrit(max(mean.people - 1, 1), 1 - alpha / 2)) * mean.error
    return max(mean.value - half, -1), min(mean.value + half, 1)


def of_rate(mean: Sampling) -> Interval:
    """The interval for values that are 0 or 1. With one photo each, it is Clopper–Pearson's."""
    highest = _highest_rate(mean, ALPHA)
    return 1 - highest(1 - mean.value), highest(mean.value)


def of_rate_difference(mean: Sampling, alpha: float = ALPHA) -> Interval:
    """The interval for values of -1, 0 or 1 (gains less losses), by Newcombe's square-and-add."""
    highest = _highest_rate(mean, alpha)
    gains, losses = (max(mean.square + sign * mean.value, 0) / 2 for sign in (1, -1))
    # No face is both, so the more there are of one, the fewer of the other.
    opposed = sqrt(gains * losses / ((1 - gains) * (1 - losses))) if gains and losses else 0

    def reach(rising: float, falling: float) -> float:
        up, down = highest(rising) - rising, highest(1 - falling) - (1 - falling)
        return sqrt(up**2 + down**2 + 2 * opposed * up * down)

    low, high = mean.value - reach(losses, gains), mean.value + reach(gains, losses)
    return max(low, -1), min(high, 1)


def _highest_rate(mean: Sampling, alpha: float) -> Callable[[float], float]:
    """The upper limit for a rate among these faces.

    Clopper–Pearson's allows for one more event than was seen. Here events come in bursts: those
    seen are as large as the design effect, and the one more is that of a further person.
    """
    from scipy.special import betaincinv, stdtrit

    variance = mean.square - mean.value**2
    found = mean.error**2 * (mean.n - 1) / variance if variance > 1e-12 else 1
    photos = mean.n / mean.people
    stretch = stdtrit(max(mean.people - 1, 1), alpha / 2) / stdtrit(mean.n - 1, alpha / 2)
    seen = min(max(found, 1) * float(stretch) ** 2, photos)
    unseen = max(seen, 1 + (photos - 1) * _UNSEEN_SHARE)

    def highest(rate: float) -> float:
        hits, misses = rate * mean.n, (1 - rate) * mean.n
        if misses < 0.5:
            return 1
        burst = (hits * seen + unseen**2) / (hits + unseen)
        return float(betaincinv((hits + unseen) / burst, misses / burst, 1 - alpha / 2))

    return highest


def summed(values: np.ndarray, cells: np.ndarray, count: int) -> np.ndarray:
    """The rows of `values` added up by cell."""
    return _adder(cells, count) @ values


def cell_means(
    values: np.ndarray,
    columns: Mapping[str, IntervalRule],
    cells: np.ndarray,
    count: int,
    people: np.ndarray | None,
    weights: np.ndarray | None = None,
) -> list[dict[str, Mean]]:
    """For each of `count` cells, the mean of each column of `values` [face, column].

    `weights` say how many faces each one stands for. Those with none are left out.
    """
    photos: np.ndarray = np.ones(len(cells))
    if weights is not None:
        kept = np.flatnonzero(weights)
        values, cells, photos = values[kept], cells[kept], weights[kept]
        people = kept if people is None else people[kept]
    adder, counts = _adder(cells, count, photos), np.bincount(cells, minlength=count)
    by_face = by_person = adder @ values**2
    uneven = adder @ photos
    if weights is not None:
        values = values * photos[:, None]
    if people is not None and len(cells):
        keys = people * count + cells
        present = np.zeros(keys.max() + 1, dtype=bool)
        present[keys] = True
        kept = np.flatnonzero(present)
        numbers = np.empty(len(present), dtype=np.int32)
        numbers[kept] = np.arange(len(kept), dtype=np.int32)
        person = numbers[keys]
        values, photos = summed(values, person, len(kept)), np.bincount(person, photos)
        cells = kept % count
        adder = _adder(cells, count)
        by_person = adder @ values**2
    clusters, n, squares = np.bincount(cells, minlength=count), adder @ photos, adder @ photos**2
    sums = adder @ values
    crossed = sums if people is None else _adder(cells, count, photos) @ values
    means = sums / np.maximum(n, 1)[:, None]
    residual = by_person - 2 * means * crossed + means**2 * squares[:, None]

    def mean(cell: int, column: int, rule: IntervalRule) -> Mean:
        value, faces, total = float(means[cell, column]), int(counts[cell]), float(n[cell])
        if not faces or np.isnan(value):
            return Mean(None, None, 0)
        if clusters[cell] < 2:
            return Mean(value, None, faces)
        effective = total**2 / squares[cell]
        error = sqrt(max(residual[cell, column], 0) * effective / (effective - 1)) / total
        square, worth = float(by_face[cell, column]) / total, round(total**2 / uneven[cell])
        if weights is not None and error > 1e-9:
            # Events among the heaviest faces leave more doubt than the weights alone suggest.
            effective = min(effective, max((square - value**2) / error**2, 1))
        return Mean(value, rule(Sampling(value, error, max(worth, 2), effective, square)), faces)

    return [
        {name: mean(cell, column, rule) for column, (name, rule) in enumerate(columns.items())}
        for cell in range(count)
    ]


def _adder(cells: np.ndarray, count: int, weights: np.ndarray | None = None) -> "csc_array":
    from scipy.sparse import csc_array

    starts = np.arange(len(cells) + 1, dtype=np.int32)
    entries = np.ones(len(cells)) if weights is None else weights
    return csc_array((entries, cells.astype(np.int32, copy=False), starts), (count, len(cells)))
