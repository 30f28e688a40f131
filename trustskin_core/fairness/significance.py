"""The test of a gap against a fair model.

The statistic is the largest studentised difference between two groups. The raw gap would not do:
the smallest group's noise would hide a real gap between the large ones.

`scores[draw, ..., group, column]` holds what was observed at draw 0, and a fair model's after it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trustskin_core.fairness.gaps import comparable, widest

# Equal statistics must count as ties, whatever the order in which their sums were rounded.
_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Significance:
    """`adjusted` allows for having tested every column. `clearest` is (higher, lower, column)."""

    p_value: float
    chance: float
    adjusted: np.ndarray
    clearest: tuple[int, int, int]

    @classmethod
    def of(cls, scores: np.ndarray) -> Self:
        by_column = np.zeros((len(scores), scores.shape[-1]))
        observed = np.zeros((scores.shape[-2], *scores.shape[-2:]))
        for group, deviations in _studentised(scores):
            by_column = np.maximum(by_column, np.abs(deviations).max(axis=-2))
            observed[group, group + 1 :] = deviations[0]
            observed[group + 1 :, group] = -deviations[0]
        adjusted = share_at_least(by_column.max(axis=1), by_column[0])
        higher, lower, column = map(int, np.unravel_index(observed.argmax(), observed.shape))
        return cls(
            float(adjusted.min()),
            min(float(np.median(widest(scores[1:]))), 1.0),
            np.where(comparable(scores[0]), adjusted, np.nan),
            (higher, lower, column),
        )

    def or_weaker(self, other: Self) -> Self:
        """Claim only what both tests support."""
        return replace(
            self if self.p_value > other.p_value else other,
            chance=max(self.chance, other.chance),
            adjusted=np.maximum(self.adjusted, other.adjusted),
        )


def statistic(scores: np.ndarray) -> np.ndarray:
    """The largest deviation over pairs of groups and columns, as `[draw, ...]`."""
    return np.max([np.abs(each).max(axis=(-2, -1)) for _, each in _studentised(scores)], axis=0)


def share_at_least(statistics: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """The p-value of each observed value. Draw 0 is among `statistics`, so none is 0."""
    return (statistics >= observed[..., None] - _TIE).mean(axis=-1)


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
