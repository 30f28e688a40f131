"""Errors by group, and against the true value."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from trustskin_core.cohorts.audit import MethodAudit
from trustskin_core.compute import cached
from trustskin_core.errors import counted
from trustskin_core.output.dots import dots
from trustskin_core.output.style import (
    WITH_LEGEND,
    Figure,
    error_bars,
    figure,
    group_colour,
    guide,
    literal,
    outlined,
    scatter,
)
from trustskin_core.output.table import THIN_CELL
from trustskin_core.questions.continuous.figures import TITLES, MethodErrors, values_of
from trustskin_core.stats.continuous import MEAN_ERROR, RMSE, Values
from trustskin_core.stats.intervals import Interval
from trustskin_core.stats.weighted import Weights

_BANDS = 6


@dataclass(frozen=True)
class Point:
    """A metric among the faces of one group and one band, whose mean true value is `true`."""

    true: float
    value: float
    ci: Interval | None


Curves = Mapping[str, list[Point]]


@cached(slow=lambda method: method.counted.cohort.large)
def error_curves(method: MethodAudit) -> dict[str, Curves]:
    """By metric and group. A band with too few of a group's faces has no point."""
    values, grouping = values_of(method), method.grouping
    faces, groups, weights = values.weights
    cuts = np.quantile(values.true, np.linspace(0, 1, _BANDS + 1)[1:-1])
    cells = groups * _BANDS + np.searchsorted(cuts, values.true)[faces]
    banded = Values(values.true, values.predicted, values.people, Weights(faces, cells, weights))
    enough = np.bincount(cells, weights) ** 2 >= THIN_CELL * np.bincount(cells, weights**2)
    found: dict[str, Curves] = {}
    for metric in (RMSE, MEAN_ERROR):
        curves: dict[str, list[Point]] = {}
        for cell, each in banded.figures(metric).items():
            if enough[cell] and (name := grouping.names[cell // _BANDS]) in grouping.compared:
                point = Point(float(banded.means[cell][0]), each.value, each.ci())
                curves.setdefault(name, []).append(point)
        found[metric] = curves
    return found


def errors_by_group(method: MethodErrors, metric: str, target: str) -> Figure:
    groups = {name: each for name in method.compared if (each := method.groups[name]).n}
    rows = {
        f"{name}\n{counted(each.n, 'face')}": each.estimate(metric) for name, each in groups.items()
    }
    return dots(
        rows,
        [group_colour(name, method.compared) for name in groups],
        f"{TITLES[metric]} of {target} in each group",
        f"Lines are 95% intervals. Groups: {method.title}",
        _axis(metric) if metric == MEAN_ERROR else "",
        line_at=0 if metric == MEAN_ERROR else None,
    )


def errors_against_truth(curves: Curves, metric: str, method: MethodErrors, target: str) -> Figure:
    traces, about = [], "A fair model's curves coincide. Bars are 95% intervals"
    if thin := [name for name in method.compared if name not in curves]:
        about += f". Too few faces to draw: {', '.join(thin)}"
    for name, points in curves.items():
        colour = group_colour(name, method.compared)
        x, y = [each.true for each in points], [each.value for each in points]
        bars = error_bars([(each.value, each.ci) for each in points], colour)
        traces += [
            scatter(x, y, "lines", line={"color": colour}, showlegend=False, hoverinfo="skip"),
            scatter(x, y, "markers", name=literal(name), marker=outlined(colour, 9), error_y=bars),
        ]
    return figure(
        traces,
        f"{TITLES[metric]} by true {target} and {method.title}",
        about,
        340,
        shapes=[guide("y", 0)] if metric == MEAN_ERROR else [],
        xaxis={"title": f"True {target}"},
        yaxis={"title": _axis(metric)},
        **WITH_LEGEND,
    )


def _axis(metric: str) -> str:
    return "Prediction less truth" if metric == MEAN_ERROR else TITLES[metric]
