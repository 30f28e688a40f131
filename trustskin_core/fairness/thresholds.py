"""How the gaps depend on a method's two thresholds, and what is left of them after a search."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from trustskin_core.errors import InputError, unknown
from trustskin_core.fairness.draws import ALPHA, Draws
from trustskin_core.fairness.evidence import p_text
from trustskin_core.fairness.gaps import GAP_TITLES
from trustskin_core.fairness.lazy import lazy
from trustskin_core.fairness.significance import share_at_least
from trustskin_core.fairness.sweep import Sweep, SweptFaces
from trustskin_core.tone.rules import TONES

THRESHOLD_UNITS = {"ita": "ITA (°)", "hl": "L*"}
CURVE_POINTS = 80
MAP_POINTS = 25
_STEPS = (0.5, 1, 2, 2.5, 5, 10, 20)
_TAIL = 0.001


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


@dataclass(frozen=True)
class Searched:
    """P-values that allow for having tried every pair of thresholds.

    `p_value` is for the gap at the current thresholds. `p_anywhere` is for there being a gap at
    any, and the evidence for that is strongest at `dark` and `light`.
    """

    p_value: float | None = None
    p_anywhere: float | None = None
    dark: float | None = None
    light: float | None = None

    @property
    def sentence(self) -> str:
        if self.p_anywhere is None:
            return "No thresholds give two groups with faces to compare."
        if self.p_value is not None and self.p_value < ALPHA:
            return (
                "The groups differ by more than chance even if the thresholds were tuned "
                f"({p_text(self.p_value)} after a search over both)."
            )
        here = "This gap is undefined at these thresholds"
        if self.p_value is not None:
            here = (
                "A search over both thresholds could find this gap in a fair model "
                f"({p_text(self.p_value)})"
            )
        if self.p_anywhere >= ALPHA:
            return f"{here}, and no other thresholds show a gap ({p_text(self.p_anywhere)})."
        return (
            f"{here}, but other thresholds do show a gap ({p_text(self.p_anywhere)}), most clearly "
            f"{self.dark:g} and {self.light:g}."
        )


@dataclass(frozen=True, eq=False)
class Thresholds:
    """The sensitivity of `ita` or `hl` to its thresholds, which now stand at `dark` and `light`."""

    faces: SweptFaces
    dark: float
    light: float
    draws: Draws

    def curve(self, threshold: str, at: ArrayLike | None = None) -> GapSurface:
        """Move `dark` or `light`, and hold the other."""
        if threshold not in ("dark", "light"):
            raise unknown("threshold", threshold, ("dark", "light"))
        if at is None:
            at = np.union1d(self._grid(CURVE_POINTS), getattr(self, threshold))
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
        grid = self._grid(MAP_POINTS)
        return self._surface(
            "map", *np.meshgrid(np.union1d(grid, self.dark), np.union1d(grid, self.light))
        )

    @lazy
    def searched(self) -> dict[str, Searched]:
        """Hold each gap against the most that a search finds in a fair model."""
        grid = self._grid(MAP_POINTS)
        dark, light = (grid[each] for each in np.triu_indices(len(grid)))
        sweep = Sweep(
            self.faces,
            np.append(dark, self.dark),
            np.append(light, self.light),
            self.draws.of("search"),
        )
        return {name: _searched(sweep, name) for name in GAP_TITLES}

    def _surface(self, name: str, dark: np.ndarray, light: np.ndarray) -> GapSurface:
        valid = dark <= light
        sweep = Sweep(self.faces, dark[valid], light[valid], self.draws.of(name))
        return GapSurface(dark, light, sweep)

    def _grid(self, most: int) -> np.ndarray:
        """Round thresholds across the faces, whatever the current ones are."""
        if not len(self.faces.values):
            return np.array([])
        low, high = np.quantile(self.faces.values, [_TAIL, 1 - _TAIL])
        step = next((step for step in _STEPS if high - low <= step * (most - 1)), _STEPS[-1])
        return step * np.arange(np.floor(low / step), np.ceil(high / step) + 1)


def _searched(sweep: Sweep, name: str) -> Searched:
    """The sweep's last position is the current one, and the others are the grid."""
    undefined = np.isnan(sweep.gaps[name])
    if undefined[:-1].all():
        return Searched()
    anywhere = here = 0.0
    for statistics in sweep.statistics[name]:
        most = statistics[:, :-1].max(axis=1)
        # Capped at the grid's best, so that tuning between its points cannot gain anything.
        observed = np.array([most[0], min(most[0], statistics[0, -1])])
        anywhere, here = np.maximum([anywhere, here], share_at_least(most, observed)).tolist()
    best = np.where(undefined, -1, sweep.statistics[name][-1, 0])[:-1].argmax()
    return Searched(
        None if undefined[-1] else here,
        anywhere,
        float(sweep.dark[best]),
        float(sweep.light[best]),
    )
