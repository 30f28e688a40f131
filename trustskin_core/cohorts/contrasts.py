"""Which two groups, and which class, a verdict speaks of."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trustskin_core.cohorts.evidence import Contrast
from trustskin_core.compute import lazy
from trustskin_core.output.table import THIN_CELL
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.gaps import CLASS_RATES, gap_scores, higher_is_better
from trustskin_core.stats.metrics import Metrics
from trustskin_core.stats.significance import Significance


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Every two groups under one gap. Arrays are `[group, group, column]`.

    `bounds` are the lower and the upper one on each difference. Only what all `tests` support is
    claimed.
    """

    name: str
    observed: Metrics
    groups: Sequence[str]
    classes: Sequence[str]
    tests: Sequence[Significance]
    bounds: np.ndarray

    def clearest(self) -> Contrast:
        """The pair with the largest statistic, however few its faces."""
        p_values = self._p_values(self._faces > 0)
        return self._in_column(self._faces > 0, int(p_values.argmin()), p_values)

    def headline(self) -> Contrast | None:
        """The widest gap that is more than chance, or else the widest. Never a thin cell's."""
        among = self._faces >= (THIN_CELL if self.name in CLASS_RATES else 1)
        p_values = self._p_values(among)
        found = [
            self._in_column(among, int(column), p_values)
            for column in np.flatnonzero(among.any(axis=(0, 1)))
        ]
        return max(found, key=lambda each: (each.p_value < ALPHA, each.value), default=None)

    @lazy
    def _signs(self) -> np.ndarray:
        return np.where(higher_is_better(self.name, len(self.classes)), 1, -1)

    @lazy
    def _leads(self) -> np.ndarray:
        """How much better the first group does than the second."""
        scores = gap_scores(self.name, self.observed) * self._signs
        return scores[:, None] - scores

    @lazy
    def _faces(self) -> np.ndarray:
        """Behind the thinner of the two, and 0 for a group against itself."""
        behind = self.observed.n[:, None]
        if self.name in CLASS_RATES:
            behind = CLASS_RATES[self.name](self.observed)[1]
        return np.minimum(behind[:, None], behind) * ~np.eye(len(behind), dtype=bool)[..., None]

    def _p_values(self, among: np.ndarray) -> np.ndarray:
        by_column = np.max([test.among(among) for test in self.tests], axis=0)
        return np.where(among.any(axis=(0, 1)), by_column, np.inf)

    def _in_column(self, among: np.ndarray, column: int, p_values: np.ndarray) -> Contrast:
        """The clearest pair if it differs by more than chance, or else the two furthest apart."""
        p_value, sign = float(p_values[column]), self._signs[column]
        ranked = self._leads[..., column]
        if p_value < ALPHA:
            ranked = np.min([sign * test.deviations[..., column] for test in self.tests], axis=0)
        ranked = np.where(among[..., column], ranked, -np.inf)
        better, worse = divmod(int(ranked.argmax()), len(ranked))
        value, step = float(self._leads[better, worse, column]), len(self.classes)
        bounds = self.bounds[:, [better, worse], [worse, better], column]
        if value == np.nanmax(self._leads[..., column % step :: step]):
            # It is its class's whole gap, and so has the interval that the tables give for that.
            bounds = self.bounds[..., column % step :: step]
        low, high = np.nanmax(bounds.reshape(2, -1), axis=1).tolist()
        return Contrast(
            self.groups[better],
            self.groups[worse],
            self.classes[column % step] if self.name in CLASS_RATES else None,
            value,
            (low, high),
            p_value,
            int(self._faces[better, worse, column]),
            bool(sign < 0),
        )
