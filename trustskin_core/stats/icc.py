"""How much of a measurement's variance lies between people, and how often their groups recur."""

from dataclasses import dataclass, replace
from math import sqrt
from typing import Self

import numpy as np

from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.intervals import Interval

FEWEST_PEOPLE = 3
_NO_VARIANCE = 1e-12


@dataclass(frozen=True)
class Icc:
    """The one-way intraclass correlation, ICC(1), over the `people` with several `readings`."""

    value: float
    ci: Interval
    people: int
    readings: int
    within_sd: float
    between_sd: float

    def averaged(self, left: float) -> Self:
        """For a summary of readings that has the share `left` of one's error variance.

        This is the Spearman–Brown formula.
        """

        def stepped(value: float) -> float:
            value = max(value, 0)
            return value / (value + (1 - value) * left)

        ci = (stepped(self.ci[0]), stepped(self.ci[1]))
        within_sd = self.within_sd * sqrt(left)
        return replace(self, value=stepped(self.value), ci=ci, within_sd=within_sd)


def icc(values: np.ndarray, people: np.ndarray) -> Icc | None:
    """None where too few people have two readings, or nobody's differ. `people` count from 0.

    The 95% interval spans both the F interval and a jackknife over people. The first assumes
    normal values, and is too narrow where a few people lie far from the rest.

    >>> round(icc(np.array([1, 3, 5, 7, 9, 11]), np.array([0, 0, 1, 1, 2, 2])).value, 3)
    0.882
    """
    from scipy.special import fdtri, stdtrit

    values = values - values.mean() if len(values) else values
    sizes = np.bincount(people)
    means = np.bincount(people, values) / np.maximum(sizes, 1)
    squares = np.bincount(people, (values - means[people]) ** 2)
    sizes, means, squares = sizes[sizes > 1], means[sizes > 1], squares[sizes > 1]
    count, readings = len(sizes), int(sizes.sum())
    if count < FEWEST_PEOPLE or squares.sum() < _NO_VARIANCE * readings:
        return None

    own = np.array([np.ones(count), sizes, sizes**2, sizes * means, sizes * means**2, squares])
    totals = own.sum(axis=1)
    between, within, typical = _mean_squares(totals)
    ratio, freedom = between / within, (count - 1, readings - count)
    left_out = _mean_squares(totals[:, None] - own)
    logs = np.log(np.fmax(left_out[0], _NO_VARIANCE) / np.fmax(left_out[1], _NO_VARIANCE))
    reach = np.exp(min(stdtrit(count - 1, 1 - ALPHA / 2) * sqrt((count - 1) * logs.var()), 50))
    low = ratio / max(fdtri(*freedom, 1 - ALPHA / 2), reach)
    high = ratio * max(1 / fdtri(*freedom, ALPHA / 2), reach)
    value, low, high = (float((each - 1) / (each + typical - 1)) for each in (ratio, low, high))
    between_sd = sqrt(max(between - within, 0) / typical)
    return Icc(value, (low, high), count, readings, sqrt(within), between_sd)


def _mean_squares(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Between people and within them, and the readings a person has as the first weighs them."""
    people, readings, sizes_squared, total, between, within = totals
    return (
        np.fmax(between - total**2 / readings, 0) / (people - 1),
        within / (readings - people),
        (readings - sizes_squared / readings) / (people - 1),
    )


@dataclass(frozen=True, eq=False)
class Recurrence:
    """For each group, its `readings`, and the share of their owners' others that are in it `again`.

    `kappa` is Fleiss's, with every reading weighing the same. What is undefined is NaN.
    `changed` people are not always in one group. `pairs_differing` is the chance that two readings
    of one person are in different groups, with every person weighing the same.
    """

    readings: np.ndarray
    again: np.ndarray
    kappa: float
    changed: int
    pairs_differing: float


def recurrence(codes: np.ndarray, groups: int, people: np.ndarray) -> Recurrence:
    """Everyone must have two readings or more, or else none."""
    sizes = np.bincount(people)
    cells = codes.astype(np.int64) * len(sizes) + people
    counts = np.bincount(cells, minlength=groups * len(sizes)).reshape(groups, -1)
    readings = counts.sum(axis=1)
    pairs = counts * (counts - 1)
    agreeing = pairs @ (1 / np.maximum(sizes - 1, 1))
    chance = ((readings / len(codes)) ** 2).sum()
    kappa = (agreeing.sum() / len(codes) - chance) / (1 - chance) if chance < 1 else np.nan
    again = agreeing / np.where(readings, readings, np.nan)
    changed = int((counts.max(axis=0) < sizes).sum())
    alike = pairs.sum(axis=0)[sizes > 1] / (sizes * (sizes - 1))[sizes > 1]
    return Recurrence(readings, again, float(kappa), changed, float(1 - alike.mean()))
