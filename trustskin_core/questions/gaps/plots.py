"""Metrics and gaps by group, as figures."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.evidence import Evidence
from trustskin_core.cohorts.uncertainty import Uncertainty
from trustskin_core.errors import counted
from trustskin_core.output.sections import Plot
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
from trustskin_core.stats.gaps import GAP_TITLES, GROUP_SCORES
from trustskin_core.stats.metrics import METRIC_TITLES, Metrics

GROUPS_ACROSS = 4
SHADES = {"difference": "Difference from everyone", "value": "Value"}
# See-through, so that thin cells recede on a dark page as on a light one.
_FADED = {
    "colorscale": [[0, translucent(GUIDE_COLOUR, 0.06)], [1, translucent(GUIDE_COLOUR, 0.22)]],
    "textfont": {"size": 12, "color": "#7a858a", "style": "italic"},
}
_GAP_AXIS = "Gap (0 to 1)"

GapsByMethod = Mapping[str, Mapping[str, Evidence]]


def has_many_groups(method: MethodAudit) -> bool:
    """Whether its figures need the page's whole width."""
    return len(method.grouping.compared) > GROUPS_ACROSS


def metric_heatmap(method: MethodAudit, metric: str, shade: str = "difference") -> go.Figure:
    """Classes down and groups across, with the macro mean at the foot. `shade` is one of `SHADES`.

    Many groups go down instead, where there is always room for another.
    """
    groups, metrics = method.grouping.compared, method.metrics
    at = [method.grouping.names.index(group) for group in groups]
    per_class = getattr(metrics, metric)
    values = np.vstack([per_class.T, metrics.macro(per_class)])[:, at]
    sizes = np.vstack([metrics.behind(metric).T, metrics.n])[:, at]
    shades, about = values, counted(int(metrics.n[at].sum()), "face")
    solid: dict[str, Any] = {"colorscale": SHARE_SCALE, "textfont": {"size": 12}}
    if shade == "difference":
        everyone = Metrics(method.cube.sum(axis=0))
        usual = getattr(everyone, metric)
        shades = values - np.append(usual, everyone.macro(usual))[:, None]
        about += f". Orange is below everyone's, blue above, up to {DIFFERENCE_REACH}"
        solid = {"colorscale": DIFFERENCE_SCALE, "textfont": {"size": 12, "color": "#0c1a1d"}}
        solid |= {"zmin": -DIFFERENCE_REACH, "zmax": DIFFERENCE_REACH}
    across, down = named_axis(groups), named_axis(method.classes)
    down["tickvals"].append(len(method.classes))
    down["ticktext"].append("<b>macro mean</b>")
    between, row_height = "  ", 30
    if has_many_groups(method):
        values, shades, sizes, across, down = values.T, shades.T, sizes.T, down, across
        between, row_height = "<br>", 42
    traces = [
        share_cells(
            name=name,
            z=np.where(cells, shaded, np.array(None)).tolist(),
            customdata=np.where(cells, values, np.array(None)).tolist(),
            text=[
                [
                    f"{value:.2f}{between}(n = {n:,})" if shown else ""
                    for value, n, shown in zip(*row, strict=True)
                ]
                for row in zip(values, sizes, cells, strict=True)
            ],
            **look,
        )
        for name, cells, shaded, look in (
            ("solid", ~np.isnan(values) & (sizes >= THIN_CELL), shades, solid),
            ("thin", ~np.isnan(values) & (sizes < THIN_CELL), values, _FADED),
        )
    ]
    return figure(
        traces,
        f"{METRIC_TITLES[metric]} by {method.grouping.title} group",
        about,
        100 + row_height * len(values),
        margin={"l": 10, "r": 10, "t": 85, "b": 5},
        xaxis=across | {"side": "top"},
        yaxis=down | {"autorange": "reversed"},
    )


def gap_plots(result: CohortAudit, gaps: GapsByMethod | None = None) -> list[Plot]:
    return [
        Plot("gaps", partial(gap_bars, result, gaps)),
        Plot("equal-opportunity", partial(class_gap_bars, result, gaps)),
    ]


def gap_bars(result: CohortAudit, gaps: GapsByMethod | None = None) -> go.Figure:
    """Each method's. `gaps` stands in for the audit's own, while those are still to come."""
    traces, labels, tops = [], [], [0.1]
    for place, (name, found) in enumerate(_of_each_method(result, gaps).items()):
        shown = [found[gap] for gap in GROUP_SCORES]
        at, width = side_by_side(len(shown), place, len(result.swept))
        traces += [
            _bars(result, name, at, [each.gap.value for each in shown], width),
            whiskers(at, [each.ci for each in shown], width / 8),
            go.Scatter(
                name="A fair model's median",
                x=at.tolist(),
                y=[each.chance for each in shown],
                mode="markers",
                marker={"symbol": "diamond", "size": 9, "color": CHANCE_COLOUR}
                | {"line": {"color": "#ffffff", "width": 1}},
                showlegend=place == len(result.swept) - 1,
                hovertemplate="By chance: %{y:.3f}<extra></extra>",
            ),
        ]
        for x, each in zip(at.tolist(), shown, strict=True):
            top = max(each.ci[1], each.chance or 0) if each.ci else 0
            text = "undefined"
            if each.p_value is not None:
                p = p_text(each.p_value)
                text = f"<b>{each.gap.value:.3f}</b><br>{p.replace(' ', '') if result.rated else p}"
            labels.append(words(text, x, top, 10 if result.rated else 11, yanchor="bottom"))
            tops.append(top)
    return figure(
        traces,
        "Gaps between the best and the worst group",
        _subtitle(result, gaps),
        360,
        barmode="overlay",
        annotations=labels,
        xaxis=named_axis([GAP_TITLES[gap] for gap in GROUP_SCORES], range=[-0.5, 2.5]),
        yaxis={"title": _GAP_AXIS, "range": [0, 1.25 * max(tops)]},
        **WITH_LEGEND,
    )


def class_gap_bars(result: CohortAudit, gaps: GapsByMethod | None = None) -> go.Figure:
    """The equal-opportunity gap of each class. A star marks an adjusted p under 0.05."""
    classes, traces, stars, tops = result.cohort.classes, [], [], [0.1]
    for place, (name, found) in enumerate(_of_each_method(result, gaps).items()):
        eod = found["eod"]
        at, width = side_by_side(len(classes), place, len(result.swept))
        each_class = [eod.per_class[label] for label in classes]
        traces += [
            _bars(result, name, at, [eod.gap.per_class[label] for label in classes], width),
            whiskers(at, [each.ci for each in each_class], width / 5),
        ]
        for x, each in zip(at.tolist(), each_class, strict=True):
            if each.ci:
                tops.append(each.ci[1])
                stars += [words("*", x, each.ci[1], 18, yanchor="bottom")] * each.significant
    return figure(
        traces,
        "Equal opportunity: the gap in each emotion's recall",
        f"{_subtitle(result, gaps)}. * marks adjusted p < 0.05",
        360,
        barmode="overlay",
        annotations=stars,
        xaxis=named_axis(classes),
        yaxis={"title": _GAP_AXIS, "range": [0, 1.15 * max(tops)]},
        **WITH_LEGEND,
    )


def _of_each_method(result: CohortAudit, gaps: GapsByMethod | None) -> GapsByMethod:
    return {
        name: gaps[name] if gaps else result.methods[name].uncertainty.gaps for name in result.swept
    }


def _subtitle(result: CohortAudit, gaps: GapsByMethod | None) -> str:
    shown = _of_each_method(result, gaps).values()
    early = any(each.provisional for found in shown for each in found.values())
    return f"{counted(int(result.overall.n), 'face')}, with {'provisional ' * early}95% intervals"


def _bars(
    result: CohortAudit, method: str, at: np.ndarray, values: Sequence[float | None], width: float
) -> go.Bar:
    audited = result.methods[method]
    return go.Bar(
        name=audited.title,
        x=at.tolist(),
        y=list(values),
        width=width,
        marker_color=translucent(METHOD_COLOURS[method], 0.7),
        hovertemplate="%{y:.3f}",
    )


def class_counts(method: MethodAudit) -> go.Figure:
    """How many audited faces of each emotion each group has."""
    groups, support = method.grouping.compared, method.compared_cube.sum(axis=-1)
    traces = []
    for place, (group, counts) in enumerate(zip(groups, support, strict=True)):
        at, width = side_by_side(len(counts), place, len(groups))
        traces.append(
            go.Bar(
                name=f"{literal(group)} ({counts.sum():,})",
                x=at.tolist(),
                y=counts.tolist(),
                width=width,
                marker_color=group_colour(group, method.grouping.names),
                hovertemplate="%{y:,} faces",
            )
        )
    return figure(
        traces,
        f"Emotions in each {method.grouping.title} group",
        counted(int(support.sum()), "face"),
        340,
        barmode="overlay",
        xaxis=named_axis(method.classes),
        yaxis={"title": "Faces"},
        **WITH_LEGEND,
    )


def accuracy_by_group(
    method: MethodAudit, uncertainty: Uncertainty, height: int = 300
) -> go.Figure:
    groups = [group for group in method.grouping.compared if method.by_group[group].n]
    values = [float(method.by_group[group].accuracy) for group in groups]
    at, width = side_by_side(len(groups), 0, 1)
    colours = [group_colour(group) for group in groups]
    names = [
        f"{group}\n{value:.0%}\nn = {method.by_group[group].n:,}"
        for group, value in zip(groups, values, strict=True)
    ]
    return figure(
        [
            go.Bar(x=at.tolist(), y=values, width=width, marker_color=colours, hoverinfo="skip"),
            whiskers(at, [uncertainty.accuracies[group] for group in groups], width / 10),
        ],
        f"Accuracy by {method.title} group",
        "Lines are 95% intervals",
        height,
        margin={"l": 10, "r": 10, "t": 85, "b": 10},
        xaxis=named_axis(names, tickfont={"size": 15}, tickangle=0),
        yaxis={"title": "Read correctly", "tickformat": ".0%", "range": [0, 1.02]},
    )
