"""The share of each group that was left out, by reason."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from trustskin_core.figures.style import figure, guide, literal

_COLOURS = ("#0072b2", "#999999", "#e69f00", "#d55e00", "#56b4e9", "#cc79a7")


def exclusion_bars(counts: pd.DataFrame, column: str, reasons: Mapping[str, str]) -> go.Figure:
    """`counts` has groups down and statuses across; `reasons` titles those that are exclusions."""
    images, lost = counts.sum(axis=1), counts[list(reasons)].sum(axis=1)
    groups = [
        f"{literal(str(group))}  ({lost[group]:,} of {images[group]:,})" for group in counts.index
    ]
    traces = [
        go.Bar(
            x=counts[status] / images,
            y=groups,
            customdata=counts[status],
            name=title,
            orientation="h",
            marker_color=colour,
            hovertemplate="%{customdata:,} images, %{x:.1%}",
        )
        for (status, title), colour in zip(reasons.items(), _COLOURS, strict=True)
        if counts[status].any()
    ]
    overall = lost.sum() / images.sum()
    return figure(
        traces,
        f"Share left out, by {column}",
        f"The dashed line is the share of all images, {overall:.1%}",
        150 + 30 * len(groups),
        barmode="stack",
        showlegend=True,
        legend={"traceorder": "normal"},
        xaxis={"tickformat": ".1~%", "rangemode": "tozero"},
        yaxis={"autorange": "reversed", "type": "category"},
        shapes=[guide("x", overall)],
    )
