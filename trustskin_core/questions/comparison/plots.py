"""Two models on the same faces."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import plotly.graph_objects as go

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.errors import counted
from trustskin_core.output.style import (
    WITH_LEGEND,
    figure,
    guide,
    literal,
    named_axis,
    side_by_side,
    translucent,
    whiskers,
)
from trustskin_core.questions.comparison.change import Change
from trustskin_core.stats.gaps import GAP_TITLES
from trustskin_core.stats.metrics import defined

MODEL_COLOURS = ("#cc79a7", "#2a93a4", "#e69f00", "#7a4fc9", "#009e73", "#d55e00", "#56b4e9")


def accuracy_bars(audits: Sequence[CohortAudit], method: str, provisional: bool) -> go.Figure:
    """Each group's accuracy, since a gap also closes when the best group gets worse."""
    traces = []
    for place, (result, colour) in enumerate(zip(audits, cycle(MODEL_COLOURS))):
        audited = result.methods[method]
        groups = audited.grouping.compared
        at, width = side_by_side(len(groups), place, len(audits))
        uncertainty = audited.quick_uncertainty if provisional else audited.uncertainty
        bounds = [uncertainty.accuracies[group] for group in groups]
        traces += [
            go.Bar(
                name=literal(str(result.model)),
                x=at.tolist(),
                y=[defined(audited.by_group[group].accuracy) for group in groups],
                width=width,
                marker_color=translucent(colour, 0.75),
                hovertemplate="%{y:.3f}",
            ),
            whiskers(at, bounds, width / 8),
        ]
    return figure(
        traces,
        f"Accuracy by {audited.grouping.title} group",
        f"{counted(int(audited.compared_cube.sum()), 'face')}, "
        f"with {'provisional ' * provisional}95% intervals",
        340,
        barmode="overlay",
        xaxis=named_axis([f"{group} ({audited.by_group[group].n:,})" for group in groups]),
        yaxis={"title": "Accuracy", "range": [0, 1.02]},
        **WITH_LEGEND,
    )


def change_plot(both: Sequence[CohortAudit], changes: Mapping[str, Change]) -> go.Figure:
    at, _ = side_by_side(len(changes), 0, 1)
    return figure(
        [
            whiskers(at, [each.ci for each in changes.values()], 0.06),
            go.Scatter(
                x=at.tolist(),
                y=[each.change for each in changes.values()],
                mode="markers",
                marker={"color": MODEL_COLOURS[1], "size": 11},
                hovertemplate="%{y:+.3f}<extra></extra>",
            ),
        ],
        f"Change in each gap from {both[0].model} to {both[1].model}",
        f"{counted(int(both[0].overall.n), 'face')}, with paired 95% intervals",
        340,
        xaxis=named_axis([GAP_TITLES[name] for name in changes], range=[-0.5, len(changes) - 0.5]),
        yaxis={"title": "Change (below 0 is narrower)", "zeroline": False},
        shapes=[guide("y", 0)],
    )
