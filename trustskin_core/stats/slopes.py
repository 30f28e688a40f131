"""Regression slopes within each class, whose tests count people and not photos."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.intervals import Interval
from trustskin_core.stats.people import tally

FEWEST_PEOPLE = 5
_NOTHING = 1e-12


@dataclass(frozen=True)
class Slope:
    """The slope over `n` readings of `people`. It is None if the data cannot bound it."""

    slope: float | None = None
    ci: Interval | None = None
    p_value: float | None = None
    n: int = 0
    people: int = 0

    @property
    def significant(self) -> bool:
        return self.p_value is not None and self.p_value < ALPHA


def slope_along(
    z: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    classes: np.ndarray,
    people: np.ndarray,
    *,
    tests: int = 1,
) -> Slope:
    """The slope of `y` on the part of `x` that goes with the instrument `z`, within each class.

    Its interval and p-value allow for so many `tests`, by Bonferroni's method.
    """
    z, x, y = (less_means(each, classes) for each in (z, x, y))
    return _tested(z, x, y, people, tests)


def slope_within(x: np.ndarray, y: np.ndarray, classes: np.ndarray, people: np.ndarray) -> Slope:
    """The slope of `y` on `x` within people, with a fixed effect for each person and class."""
    several = np.bincount(people)[people] > 1
    x, y, classes, people = (each[several] for each in (x, y, classes, people))
    if not len(x):
        return Slope()
    counts = tally(people, classes, (people.max() + 1, classes.max() + 1))
    shares = counts.multiply(1 / np.maximum(counts.sum(axis=1), 1)[:, None])
    # The normal equations of the class indicators, once each person's mean is out of them.
    normal = np.diag(counts.sum(axis=0)) - (counts.T @ shares).toarray()
    spread, axes = np.linalg.eigh(normal)
    axes, spread = axes[:, spread > 1e-6], spread[spread > 1e-6]

    def residual(values: np.ndarray) -> np.ndarray:
        values = less_means(values, people)
        effects = axes @ (np.bincount(classes, values) @ axes / spread)
        return values - less_means(effects[classes], people)

    x = residual(x)
    return _tested(x, x, residual(y), people)


def less_means(values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    return values - (np.bincount(cells, values) / np.maximum(np.bincount(cells), 1))[cells]


def _tested(
    z: np.ndarray, x: np.ndarray, y: np.ndarray, people: np.ndarray, tests: int = 1
) -> Slope:
    """With a = Σ z·y and b = Σ z·x for each person, a slope β passes if a − β·b has a mean of 0.

    The interval is all that pass that t-test (Fieller's), which holds however weak `z` is.
    """
    from scipy.special import stdtr, stdtrit

    present = np.bincount(people) > 0
    a, b = (np.bincount(people, z * each)[present] for each in (y, x))
    count = len(a)
    unknown = Slope(n=len(z), people=count)
    # Answers that are all right, or all wrong, would give an interval of no width.
    if count < FEWEST_PEOPLE or min(np.abs(a).max(), np.abs(b).max()) < _NOTHING:
        return unknown
    means, spread = np.array([a.mean(), b.mean()]), np.cov(a, b) / count
    critical = stdtrit(count - 1, 1 - ALPHA / tests / 2)
    (constant, linear), (_, square) = np.outer(means, means) - critical**2 * spread
    if square <= 0:
        return unknown
    half = sqrt(max(linear**2 - square * constant, 0))
    ci = (float((linear - half) / square), float((linear + half) / square))
    statistic = abs(means[0]) / sqrt(max(spread[0, 0], _NOTHING**2))
    p_value = min(float(2 * tests * stdtr(count - 1, -statistic)), 1.0)
    return Slope(float(means[0] / means[1]), ci, p_value, len(z), count)
