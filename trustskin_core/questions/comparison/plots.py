"""Two models on the same faces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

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
from trustskin_core.output.table import Estimate
from trustskin_core.questions.comparison.change import Change
from trustskin_core.stats.gaps import GAP_TITLES

if TYPE_CHECKING:
    import plotly.graph_objects as go

MODEL_COLOURS = ("#cc79a7", "#2a93a4", "#e69f00", "#7a4fc9", "#009e73", "#d55e00", "#56b4e9")


@dataclass(frozen=True)
class GroupAccuracies:
    """Each model's accuracy in each group. `sizes` counts the groups' faces, in the same order."""

    grouping: str
    sizes: dict[str, int]
    by_model: dict[str, list[Estimate]]
    provisional: bool


def accuracy_bars(found: GroupAccuracies) -> "go.Figure":
    """Each group's accuracy, since a gap also closes when the best group gets worse."""
    import plotly.graph_objects as go

    traces = []
    for place, (model, accuracies) in enumerate(found.by_model.items()):
        colour = MODEL_COLOURS[place % len(MODEL_COLOURS)]
        at, width = side_by_side(len(found.sizes), place, len(found.by_model))
        traces += [
            go.Bar(
                name=literal(model),
                x=at.tolist(),
                y=[each.value for each in accuracies],
                width=width,
                marker_color=translucent(colour, 0.75),
                hovertemplate="%{y:.3f}",
            ),
            whiskers(at, [each.ci for each in accuracies], width / 8),
        ]
    intervals = "provisional 95% intervals" if found.provisional else "95% intervals"
    return figure(
        traces,
        f"Accuracy by {found.grouping} group",
        f"{counted(sum(found.sizes.values()), 'face')}, with {intervals}",
        340,
        barmode="overlay",
        xaxis=named_axis([f"{group} ({n:,})" for group, n in found.sizes.items()]),
        yaxis={"title": "Accuracy", "range": [0, 1.02]},
        **WITH_LEGEND,
    )


def change_plot(models: Sequence[str], faces: int, changes: Mapping[str, Change]) -> "go.Figure":
    import plotly.graph_objects as go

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
        f"Change in each gap from {models[0]} to {models[1]}",
        f"{counted(faces, 'face')}, with paired 95% intervals",
        340,
        xaxis=named_axis([GAP_TITLES[name] for name in changes], range=[-0.5, len(changes) - 0.5]),
        yaxis={"title": "Change (below 0 is narrower)", "zeroline": False},
        shapes=[guide("y", 0)],
    )
