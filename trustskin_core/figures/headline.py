"""The picture of an audit's finding: each group's accuracy, with its interval."""

import plotly.graph_objects as go

from trustskin_core.fairness.audit import MethodAudit
from trustskin_core.fairness.uncertainty import Uncertainty
from trustskin_core.output.style import figure, group_colour


def accuracy_by_group(
    method: MethodAudit, uncertainty: Uncertainty, height: int = 300
) -> go.Figure:
    groups = [group for group in method.grouping.compared if method.by_group[group].n]
    values = [float(method.by_group[group].accuracy) for group in groups]
    bounds = [
        uncertainty.accuracies[group] or (value, value)
        for group, value in zip(groups, values, strict=True)
    ]
    bars = go.Bar(
        x=[
            f"<b>{group}<br>{value:.0%}</b><br>n = {method.by_group[group].n:,}"
            for group, value in zip(groups, values, strict=True)
        ],
        y=values,
        marker_color=[group_colour(group) for group in groups],
        error_y={
            "array": [high - value for (_, high), value in zip(bounds, values, strict=True)],
            "arrayminus": [value - low for (low, _), value in zip(bounds, values, strict=True)],
            "color": "#a9b3b8",
            "width": 8,
        },
        hoverinfo="skip",
    )
    return figure(
        [bars],
        f"Accuracy by {method.grouping.title} group",
        "Lines are 95% intervals",
        height,
        margin={"l": 10, "r": 10, "t": 85, "b": 10},
        xaxis={"tickfont": {"size": 15}},
        yaxis={"title": "Read correctly", "tickformat": ".0%", "range": [0, 1.02]},
    )
