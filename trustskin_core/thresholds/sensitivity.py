"""How the gaps depend on a method's two thresholds, and what is left of them after a search."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from trustskin_core.errors import InputError, unknown
from trustskin_core.memo import lazy
from trustskin_core.stats.draws import Draws
from trustskin_core.thresholds.search import MAP_POINTS, Search, Searched
from trustskin_core.thresholds.sweep import Sweep, SweptFaces
from trustskin_core.tone.rules import TONES

THRESHOLD_UNITS = {"ita": "ITA (°)", "hl": "L*"}
CURVE_POINTS = 80


@dataclass(frozen=True, eq=False)
class GapSurface:
    """The gaps over thresholds: a curve if `dark` and `light` have one axis, a map if two.

    Every array has their shape. Gaps are NaN where they are undefined or the thresholds cross.
    """

    dark: np.ndarray
    light: np.ndarray
    _sweep: Sweep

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
        placed[self.dark <= self.light] = values
        return placed


@dataclass(frozen=True, eq=False)
class Thresholds:
    """The sensitivity of `ita` or `hl` to its thresholds, which now stand at `dark` and `light`."""

    search: Search
    dark: float
    light: float
    draws: Draws

    @property
    def faces(self) -> SweptFaces:
        return self.search.faces

    def curve(self, threshold: str, at: ArrayLike | None = None) -> GapSurface:
        """Move `dark` or `light`, and hold the other."""
        if threshold not in ("dark", "light"):
            raise unknown("threshold", threshold, ("dark", "light"))
        if at is None:
            at = np.union1d(self.faces.grid(CURVE_POINTS), getattr(self, threshold))
        moved = np.atleast_1d(np.asarray(at, dtype=float))
        if moved.ndim != 1 or not np.isfinite(moved).all():
            raise InputError("A curve's thresholds must be a list of numbers.")
        dark, light = (moved, self.light) if threshold == "dark" else (self.dark, moved)
        return self._surface(threshold, *np.broadcast_arrays(dark, light))

    @lazy
    def curves(self) -> dict[str, GapSurface]:
        """Both curves at their usual points, kept so that their chance bands are drawn once."""
        return {threshold: self.curve(threshold) for threshold in ("dark", "light")}

    @lazy
    def map(self) -> GapSurface:
        """Move both. Rows follow `light` and columns `dark`, and the current pair is among them."""
        grid = self.faces.grid(MAP_POINTS)
        return self._surface(
            "map", *np.meshgrid(np.union1d(grid, self.dark), np.union1d(grid, self.light))
        )

    @lazy
    def searched(self) -> dict[str, Searched]:
        """Hold each gap against the most that a search finds in a fair model."""
        return self.search.at(self.dark, self.light)

    def _surface(self, name: str, dark: np.ndarray, light: np.ndarray) -> GapSurface:
        valid = dark <= light
        sweep = Sweep(self.faces, dark[valid], light[valid], self.draws.of(name))
        return GapSurface(dark, light, sweep)
