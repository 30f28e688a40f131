"""The test of a gap against a fair model.

The statistic is the largest studentised difference between two groups. The raw gap would not do:
the smallest group's noise would hide a real gap between the large ones.

`scores[draw, ..., group, column]` holds what was observed at draw 0, and a fair model's after it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from trustskin_core.stats.gaps import comparable, widest

# Equal statistics must count as ties, whatever the order in which their sums were rounded.
_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Significance:
    """`deviations[group, other, column]` is the observed lead, and `largest` each draw's statistic.

    `adjusted` has a p-value for each column, which allows for having tested them all.
    """

    chance: float
    adjusted: np.ndarray
    deviations: np.ndarray
    largest: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray) -> Self:
        by_column = np.zeros((len(scores), scores.shape[-1]))
        observed = np.zeros((scores.shape[-2], *scores.shape[-2:]))
        for group, deviations in _studentised(scores):
            by_column = np.maximum(by_column, np.abs(deviations).max(axis=-2))
            observed[group, group + 1 :] = deviations[0]
            observed[group + 1 :, group] = -deviations[0]
        largest = by_column.max(axis=1)
        return cls(
            min(float(np.median(widest(scores[1:]))), 1.0),
            np.where(comparable(scores[0]), share_at_least(largest, by_column[0]), np.nan),
            observed,
            largest,
        )

    @property
    def p_value(self) -> float:
        return float(np.nanmin(self.adjusted))

    def among(self, pairs: np.ndarray) -> np.ndarray:
        """Each column's p-value for the clearest of these pairs, still allowing for all pairs."""
        return share_at_least(self.largest, (np.abs(self.deviations) * pairs).max(axis=(0, 1)))


def statistic(scores: np.ndarray) -> np.ndarray:
    """The largest deviation over pairs of groups and columns, as `[draw, ...]`."""
    return np.max([np.abs(each).max(axis=(-2, -1)) for _, each in _studentised(scores)], axis=0)


def share_at_least(statistics: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """The p-value of each observed value. Draw 0 is among `statistics`, so none is 0."""
    return (statistics >= observed[..., None] - _TIE).mean(axis=-1)


def holm(p_values: np.ndarray) -> np.ndarray:
    """P-values that allow for one another, however their tests are related.

    >>> holm(np.array([0.04, 0.01, 0.03])).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """Each test's least false discovery rate at which it would be a discovery.

    >>> benjamini_hochberg(np.array([0.04, 0.01, 0.5])).round(2).tolist()
    [0.06, 0.03, 0.5]
    """
    order = np.argsort(p_values)[::-1]
    stepped = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return stepped[np.argsort(order)]


def _studentised(scores: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each group's lead over the later ones, less its mean, over its SD. 0 where undefined."""
    known = ~np.isnan(scores[0])
    centred = np.where(known, scores - scores.mean(axis=0), 0)
    for group in range(scores.shape[-2] - 1):
        leads = centred[..., group, None, :] - centred[..., group + 1 :, :]
        sd = np.sqrt(np.einsum("d...,d...->...", leads, leads) / len(leads))
        varies = known[..., group, None, :] & known[..., group + 1 :, :] & (sd > _TIE)
        leads *= varies / np.maximum(sd, _TIE)
        yield group, leads
