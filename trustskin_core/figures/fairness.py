"""Metric heatmaps and gaps: the paper's tables II to IV and figures 6 and 7."""

import numpy as np
import plotly.graph_objects as go

from trustskin_core.errors import counted
from trustskin_core.fairness.audit import Audit, MethodAudit
from trustskin_core.fairness.gaps import GAP_TITLES
from trustskin_core.figures.style import METHOD_COLOURS, SHARE_SCALE, figure, literal

METRIC_TITLES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
THIN_CELL = 10
_FADED_SCALE = [[0, "#f7f7f7"], [1, "#c9d3d5"]]


def metric_heatmap(method: MethodAudit, metric: str) -> go.Figure:
    """Classes down and groups across, on one scale from 0 to 1, with the macro mean at the foot."""
    groups = method.grouping.compared
    at = [method.grouping.names.index(group) for group in groups]
    metrics = method.metrics
    per_class = getattr(metrics, metric)
    # Precision rests on the faces predicted as a class, the others on those labelled with it.
    behind = metrics.predicted if metric == "precision" else metrics.support
    values = np.vstack([per_class.T, metrics.macro(per_class)])[:, at]
    sizes = np.vstack([behind.T, metrics.n])[:, at]
    traces = [
        go.Heatmap(
            name=name,
            z=np.where(cells, values, None).tolist(),
            text=[
                [
                    f"{value:.2f}  (n = {n:,})" if shown else ""
                    for value, n, shown in zip(*row, strict=True)
                ]
                for row in zip(values, sizes, cells, strict=True)
            ],
            texttemplate="%{text}",
            textfont={"size": 12} | font,
            colorscale=scale,
            zmin=0,
            zmax=1,
            showscale=False,
            xgap=3,
            ygap=3,
            hoverinfo="skip",
        )
        for name, cells, scale, font in (
            ("solid", ~np.isnan(values) & (sizes >= THIN_CELL), SHARE_SCALE, {}),
            (
                "thin",
                ~np.isnan(values) & (sizes < THIN_CELL),
                _FADED_SCALE,
                {"color": "#5d686c", "style": "italic"},
            ),
        )
    ]
    rows = [*map(literal, method.classes), "<b>macro mean</b>"]
    return figure(
        traces,
        f"{METRIC_TITLES[metric]} by {method.grouping.title} group",
        counted(int(metrics.n[at].sum()), "face"),
        100 + 30 * len(rows),
        margin={"l": 10, "r": 10, "t": 85, "b": 5},
        xaxis=_axis([literal(group) for group in groups]) | {"side": "top"},
        yaxis=_axis(rows) | {"autorange": "reversed"},
    )


def _axis(names: list[str]) -> dict[str, object]:
    ticks = {"tickvals": list(range(len(names))), "ticktext": names}
    return ticks | {"showgrid": False, "zeroline": False, "fixedrange": True, "automargin": True}


def gap_bars(result: Audit) -> go.Figure:
    traces = []
    for name, colour in METHOD_COLOURS.items():
        gaps = [result.methods[name].gaps[gap] for gap in GAP_TITLES]
        traces.append(
            go.Bar(
                name=result.methods[name].grouping.title,
                x=list(GAP_TITLES.values()),
                y=[gap.value or 0 for gap in gaps],
                text=[
                    "undefined"
                    if gap.value is None
                    else f"<b>{gap.value:.3f}</b>"
                    + (f"<br>worst: {gap.worst}" if gap.value else "")
                    for gap in gaps
                ],
                textposition="outside",
                marker_color=colour,
                hoverinfo="skip",
            )
        )
    highest = max(0.1, *(max(trace.y) for trace in traces))
    return figure(
        traces,
        "Gaps between the best and the worst group",
        counted(int(result.overall.n), "face"),
        330,
        showlegend=True,
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
        yaxis={"title": "Gap (0 to 1)", "range": [0, 1.3 * highest]},
    )
