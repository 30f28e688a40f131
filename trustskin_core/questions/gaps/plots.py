"""Finished figures as plots: metrics and gaps by group."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import plotly.graph_objects as go

from trustskin_core.errors import counted
from trustskin_core.output.style import (
    CHANCE_COLOUR,
    DIFFERENCE_REACH,
    DIFFERENCE_SCALE,
    GUIDE_COLOUR,
    METHOD_COLOURS,
    SHARE_SCALE,
    WITH_LEGEND,
    figure,
    group_colour,
    literal,
    named_axis,
    share_cells,
    side_by_side,
    translucent,
    whiskers,
    words,
)
from trustskin_core.output.table import THIN_CELL, p_text
from trustskin_core.output.units import points_number
from trustskin_core.questions.gaps.figures import MethodCounts, MethodFigures, MethodGaps, Scores
from trustskin_core.stats.gaps import GAP_TITLES, GROUP_SCORES
from trustskin_core.stats.intervals import Interval
from trustskin_core.stats.metrics import METRIC_TITLES
from trustskin_core.tables.targets import class_noun

GROUPS_ACROSS = 4
SHADES = {"difference": "Difference", "value": "Value"}
_GAP_AXIS = "Gap, in points"


def has_many_groups(groups: Sequence[str]) -> bool:
    """Whether a plot of these groups needs the page's whole width."""
    return len(groups) > GROUPS_ACROSS


def has_compared_faces(method: MethodCounts | MethodFigures) -> bool:
    return any(method.groups[group].n for group in method.compared)


def metric_heatmap(
    method: MethodCounts, metric: str, shade: str = "difference", *, across: bool = False
) -> go.Figure:
    """A row for each class and one for the macro mean, and a column for each group.

    With `across`, rows and columns change places. `shade` is one of `SHADES`.
    """
    groups = method.compared
    shown = [method.groups[group] for group in groups]
    shape = len(groups), len(method.classes) + 1
    values = np.reshape([_class_values(each, metric) for each in shown], shape).T
    sizes = np.reshape([_class_sizes(each, metric) for each in shown], shape).T
    # A class that is only ever predicted has no recall in any group.
    kept = np.append(~np.isnan(values[:-1]).all(axis=1), True)
    values, sizes = values[kept], sizes[kept]
    classes = list(compress(method.classes, kept))
    shades, about = values, [_faces(method)]
    solid: dict[str, Any] = {"colorscale": SHARE_SCALE, "textfont": {"size": 12}}
    if shade == "difference":
        shades = values - _class_values(method.everyone, metric)[kept, None]
        reach = f"{100 * DIFFERENCE_REACH:.0f} points"
        about.append(f"Orange is below the value for all faces and blue above, fully so at {reach}")
        solid = {"colorscale": DIFFERENCE_SCALE, "textfont": {"size": 12, "color": "#0c1a1d"}}
        solid |= {"zmin": -DIFFERENCE_REACH, "zmax": DIFFERENCE_REACH}
    # Cells with few faces are translucent, so that they fade on a dark page as on a light one.
    faded = {
        "colorscale": [[0, translucent(GUIDE_COLOUR, 0.06)], [1, translucent(GUIDE_COLOUR, 0.22)]],
        "textfont": {"size": 12, "color": "#7a858a", "style": "italic"},
    }
    if (~np.isnan(values) & (sizes < THIN_CELL)).any():
        about.append(f"Grey cells have n under {THIN_CELL}")
    if method.coverage:
        about.append("n is what the ratings are worth")
    columns, rows = named_axis(groups), named_axis(classes)
    rows["tickvals"].append(len(classes))
    rows["ticktext"].append("<b>macro mean</b>")
    between, row_height = "  ", 30
    if across:
        values, shades, sizes, columns, rows = values.T, shades.T, sizes.T, rows, columns
        between, row_height = "<br>", 48
    traces = [
        share_cells(
            name=name,
            z=np.where(cells, shaded, np.array(None)).tolist(),
            customdata=np.where(cells, values, np.array(None)).tolist(),
            text=[
                [
                    f"{value:.0%}{between}(n = {n:,})" if shown else ""
                    for value, n, shown in zip(*row, strict=True)
                ]
                for row in zip(values, sizes, cells, strict=True)
            ],
            **look,
        )
        for name, cells, shaded, look in (
            ("solid", ~np.isnan(values) & (sizes >= THIN_CELL), shades, solid),
            ("thin", ~np.isnan(values) & (sizes < THIN_CELL), values, faded),
        )
    ]
    return figure(
        traces,
        f"{METRIC_TITLES[metric]} by {method.title}"
        + ", which groups photos and not skin" * method.of_photos,
        ". ".join(about),
        105 + row_height * len(values),
        xaxis=columns | {"ticks": ""},
        yaxis=rows | {"ticks": "", "autorange": "reversed"},
    )


def _faces(method: MethodCounts | MethodFigures) -> str:
    faces = counted(sum(method.groups[group].n for group in method.compared), "face")
    return f"About {faces}, from {method.coverage.rated:,} rated" if method.coverage else faces


def _class_values(scores: Scores, metric: str) -> np.ndarray:
    """Each class's value and then their macro mean, with NaN where one is undefined."""
    values = [getattr(each, metric) for each in scores.per_class.values()]
    return np.array([*values, getattr(scores, f"macro_{metric}")], dtype=float)


def _class_sizes(scores: Scores, metric: str) -> list[int]:
    return [*(each.behind[metric] for each in scores.per_class.values()), scores.worth]


def gap_bars(methods: Sequence[MethodGaps], n: int) -> go.Figure:
    """The gaps in accuracy, macro F1 and TPR among `n` faces, with a bar for each method."""
    traces, labels, tops, crowded = [], [], [10.0], len(methods) > 2
    for place, method in enumerate(methods):
        shown = [method.gaps[gap] for gap in GROUP_SCORES]
        at, width = side_by_side(len(shown), place, len(methods))
        traces += [
            _bars(method, at, [each.gap.value for each in shown], width),
            whiskers(at, [_span(each.ci) for each in shown], width / 8),
            go.Scatter(
                name="A fair model's median",
                x=at.tolist(),
                y=_points([each.chance for each in shown]),
                mode="markers",
                marker={"symbol": "diamond", "size": 9, "color": CHANCE_COLOUR}
                | {"line": {"color": "#ffffff", "width": 1}},
                showlegend=place == len(methods) - 1,
                hovertemplate="By chance: %{y:.1f} points<extra></extra>",
            ),
        ]
        for x, each in zip(at.tolist(), shown, strict=True):
            top = 100 * max(each.ci[1], each.chance or 0) if each.ci else 0
            text = "undefined"
            if each.p_value is not None:
                p = p_text(each.p_value)
                p = p.replace(" ", "") if crowded else p
                text = f"<b>{points_number(each.gap.value or 0)}</b><br>{p}"
            labels.append(words(text, x, top, 10 if crowded else 11, yanchor="bottom"))
            tops.append(top)
    return figure(
        traces,
        "Gaps between the best and the worst group",
        _subtitle(methods, n),
        360,
        barmode="overlay",
        annotations=labels,
        xaxis=named_axis([GAP_TITLES[gap] for gap in GROUP_SCORES], range=[-0.5, 2.5]),
        yaxis={"title": _GAP_AXIS, "range": [0, 1.25 * max(tops)]},
        **WITH_LEGEND,
    )


def class_gap_bars(methods: Sequence[MethodGaps], n: int) -> go.Figure:
    """The equal-opportunity gap of each class. A star marks an adjusted p under 0.05."""
    classes, traces, stars, tops = list(methods[0].gaps["eod"].per_class), [], [], [10.0]
    for place, method in enumerate(methods):
        eod = method.gaps["eod"]
        at, width = side_by_side(len(classes), place, len(methods))
        each_class = [eod.per_class[label] for label in classes]
        traces += [
            _bars(method, at, [eod.gap.per_class[label] for label in classes], width),
            whiskers(at, [_span(each.ci) for each in each_class], width / 5),
        ]
        for x, each in zip(at.tolist(), each_class, strict=True):
            if each.ci:
                tops.append(100 * each.ci[1])
                if each.significant and not eod.withheld:
                    stars.append(words("*", x, tops[-1], 18, yanchor="bottom"))
    return figure(
        traces,
        f"Equal opportunity: the gap in each {class_noun(classes)}'s recall",
        f"{_subtitle(methods, n)}. * marks adjusted p < 0.05",
        360,
        barmode="overlay",
        annotations=stars,
        xaxis=named_axis(classes),
        yaxis={"title": _GAP_AXIS, "range": [0, 1.15 * max(tops)]},
        **WITH_LEGEND,
    )


def _points(gaps: Sequence[float | None]) -> list[float | None]:
    return [None if gap is None else 100 * gap for gap in gaps]


def _span(ci: Interval | None) -> Interval | None:
    return ci and (100 * ci[0], 100 * ci[1])


def _subtitle(methods: Sequence[MethodGaps], n: int) -> str:
    if any(method.provisional for method in methods):
        return f"{counted(n, 'face')}, with provisional 95% intervals"
    return f"{counted(n, 'face')}, with 95% intervals"


def _bars(
    method: MethodGaps, at: np.ndarray, values: Sequence[float | None], width: float
) -> go.Bar:
    return go.Bar(
        name=method.title,
        x=at.tolist(),
        y=_points(values),
        width=width,
        marker_color=translucent(METHOD_COLOURS[method.name], 0.7),
        hovertemplate="%{y:.1f} points",
    )


def class_counts(method: MethodFigures) -> go.Figure:
    """How many audited faces of each emotion each group has."""
    traces = []
    for place, group in enumerate(method.compared):
        figures = method.groups[group]
        at, width = side_by_side(len(method.classes), place, len(method.compared))
        traces.append(
            go.Bar(
                name=f"{literal(group)} ({figures.n:,})",
                x=at.tolist(),
                y=[each.n for each in figures.per_class.values()],
                width=width,
                marker_color=group_colour(group, method.compared),
                hovertemplate="%{y:,} faces",
            )
        )
    return figure(
        traces,
        f"Faces of each {class_noun(method.classes)}, by {method.title}",
        _faces(method),
        320,
        barmode="overlay",
        xaxis=named_axis(method.classes),
        yaxis={"title": "Faces"},
        **WITH_LEGEND,
    )
