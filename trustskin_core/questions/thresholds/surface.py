"""The gaps along one threshold, or over both."""

from dataclasses import dataclass

import numpy as np

from trustskin_core.compute import lazy
from trustskin_core.questions.thresholds.sweep import Sweep
from trustskin_core.tone.rules import TONES

THRESHOLD_UNITS = {"ita": "ITA (°)", "hl": "L*", "rated": "Monk steps"}


@dataclass(frozen=True, eq=False)
class GapSurface:
    """The gaps over thresholds: a curve if `dark` and `light` have one axis, a map if two.

    Every array has their shape. Gaps are NaN where they are undefined or the thresholds cross.
    """

    dark: np.ndarray
    light: np.ndarray
    _sweep: Sweep

    @property
    def n(self) -> int:
        return len(self._sweep.faces.values)

    @property
    def valid(self) -> np.ndarray:
        """Where the thresholds do not cross."""
        return self._sweep.faces.uncrossed(self.dark, self.light)

    @lazy
    def gaps(self) -> dict[str, np.ndarray]:
        return {name: self._placed(each) for name, each in self._sweep.gaps.items()}

    @lazy
    def sizes(self) -> dict[str, np.ndarray]:
        return dict(zip(TONES, map(self._placed, self._sweep.sizes.T), strict=True))

    @lazy
    def chance(self) -> dict[str, np.ndarray]:
        """A fair model's median gap. This needs shuffles, unlike `gaps` and `sizes`."""
        return {name: self._placed(band[0]) for name, band in self._sweep.chance.items()}

    @lazy
    def chance_high(self) -> dict[str, np.ndarray]:
        """The top of the chance band. At each point a fair model is under it 95% of the time."""
        return {name: self._placed(band[1]) for name, band in self._sweep.chance.items()}

    def _placed(self, values: np.ndarray) -> np.ndarray:
        placed = np.full(self.dark.shape, np.nan)
        placed[self.valid] = values
        return placed
