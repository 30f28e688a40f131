"""How the gaps depend on a method's two thresholds, and what is left of them after a search."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.rated import NO_RATINGS
from trustskin_core.compute import cached, lazy, remember
from trustskin_core.errors import InputError, unknown
from trustskin_core.output.json_values import plain_values
from trustskin_core.output.sections import Plot, View
from trustskin_core.output.table import Table
from trustskin_core.questions.thresholds.plots import threshold_curve, threshold_map
from trustskin_core.questions.thresholds.search import MAP_POINTS, Search, Searched
from trustskin_core.questions.thresholds.surface import THRESHOLD_UNITS, GapSurface
from trustskin_core.questions.thresholds.sweep import Sweep, SweptFaces
from trustskin_core.stats.draws import Draws
from trustskin_core.stats.gaps import GAP_TITLES
from trustskin_core.tone.rules import RATED, Rules

_CURVE_ROWS = 10

CURVE_POINTS = 80


@dataclass(frozen=True, eq=False)
class Thresholds:
    """The sensitivity of a method to its thresholds, which now stand at `dark` and `light`."""

    method: str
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

    def to_dict(self) -> dict[str, Any]:
        def plain(surface: GapSurface) -> dict[str, Any]:
            names = ("dark", "light", "sizes", "gaps", "chance", "chance_high")
            return {name: getattr(surface, name) for name in names}

        curves = {name: plain(curve) for name, curve in self.curves.items()}
        here = {"dark": self.dark, "light": self.light, "searched": self.searched}
        return plain_values(here | {"curves": curves, "map": plain(self.map)})

    def curve_plots(self, gap: str, view: View) -> Iterator[Plot]:
        chance = view.ready(self, "curves", lambda: [each.chance for each in self.curves.values()])
        now = {"dark": self.dark, "light": self.light}
        for moved, curve in self.curves.items():
            yield Plot(
                f"{gap}-over-{self.method}-{moved}",
                partial(threshold_curve, curve, self.method, now, moved, gap, chance=chance),
                table=partial(self._curve_table, moved, gap),
            )

    def map_plot(self, gap: str, view: View, *, wide: bool = False) -> Plot:
        chance, now = view.ready(self, "map", lambda: self.map.chance), (self.dark, self.light)
        return Plot(
            f"{gap}-map-{self.method}",
            lambda: threshold_map(self.map, self.method, now, gap, chance=chance),
            wide=wide,
        )

    def _curve_table(self, threshold: str, gap: str) -> Table:
        """Some points of a curve, the current one among them."""
        curve, now = self.curves[threshold], getattr(self, threshold)
        moved = getattr(curve, threshold)
        valid = np.flatnonzero(curve.valid)
        shown = np.union1d(valid[:: -(-len(valid) // _CURVE_ROWS)], np.flatnonzero(moved == now))
        return Table(
            f"curve-{self.method}-{threshold}",
            f"{GAP_TITLES[gap]} gap as the {threshold.capitalize()} threshold of "
            f"{THRESHOLD_UNITS[self.method]} moves",
            ["Threshold", *curve.sizes, "Gap", "Chance", "Chance, 95th percentile"],
            [
                [
                    f"{moved[at]:g}" + (" (now)" if moved[at] == now else ""),
                    *(int(sizes[at]) for sizes in curve.sizes.values()),
                    *(
                        float(each[gap][at])
                        for each in (curve.gaps, curve.chance, curve.chance_high)
                    ),
                ]
                for at in shown
            ],
            "Somewhere along a curve even a fair model may pass the 95th percentile.",
        )

    def _surface(self, name: str, dark: np.ndarray, light: np.ndarray) -> GapSurface:
        valid = self.faces.uncrossed(dark, light)
        sweep = Sweep(self.faces, dark[valid], light[valid], self.draws.of(name))
        return GapSurface(dark, light, sweep)


@cached(len(THRESHOLD_UNITS))
def thresholds_of(result: CohortAudit, method: str) -> Thresholds:
    if method == RATED and not result.rated:
        raise InputError(NO_RATINGS)
    if method not in result.swept:
        raise unknown("method with two thresholds", method, result.swept)
    rated = result.rated if method == RATED else None
    rule, usual = getattr(result.rules, method), getattr(Rules(), method)
    draws = result.draws.of(method)
    search = remember(
        result.cohort,
        f"swept by {method}",
        (rated or result.rules.without_thresholds(), draws),
        lambda: Search(
            SweptFaces.of_rated(rated)
            if rated
            else SweptFaces.of(result.cohort, result.groups, method),
            (usual.dark, usual.light),
            draws.of("search"),
        ),
    )
    return Thresholds(method, search, rule.dark, rule.light, draws)


def was_tuned(result: CohortAudit, method: str) -> bool:
    """Whether the grouping has thresholds, and rules that nobody published."""
    return method in result.swept and result.methods[method].exploratory
