"""Strategies for a fairer model: what each costs in accuracy, and does to a gap."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from trustskin_core.output.style import (
    GUIDE_COLOUR,
    LEGEND,
    WITH_LEGEND,
    figure,
    guide,
    named_axis,
    translucent,
)
from trustskin_core.questions.mitigation.strategies import Outcome
from trustskin_core.stats.gaps import GAP_TITLES
from trustskin_core.stats.intervals import Interval
from trustskin_core.study.mitigation import BASELINE

if TYPE_CHECKING:
    import plotly.graph_objects as go

# Each has a shape as well as a colour, for colour-blind readers.
STRATEGY_MARKS = {
    BASELINE: (GUIDE_COLOUR, "circle"),
    "oversample": ("#0072b2", "triangle-up"),
    "undersample": ("#56b4e9", "triangle-down"),
    "reweight": ("#009e73", "square-open"),
    "augment": ("#e69f00", "diamond"),
    "dro": ("#cc79a7", "x"),
}
HEIGHT = 440


def trade_off_plot(outcomes: Mapping[str, Outcome], gap: str, groups_title: str) -> "go.Figure":
    import plotly.graph_objects as go

    traces = []
    for name, each in outcomes.items():
        (colour, symbol), across, up = STRATEGY_MARKS[name], each.gaps[gap], each.accuracy
        outline = {"color": colour, "width": 2}
        traces.append(
            go.Scatter(
                name=each.title,
                x=[across.value],
                y=[up.value],
                error_x=_error_bars([across.value], [across.ci], colour),
                error_y=_error_bars([up.value], [up.ci], colour),
                mode="markers",
                marker={"color": colour, "symbol": symbol, "size": 12, "line": outline},
                cliponaxis=False,
                hovertemplate="Gap %{x:.3f}, accuracy %{y:.3f}",
            )
        )
    return figure(
        traces,
        "Accuracy against the gap",
        "Up and to the left is better.",
        HEIGHT,
        xaxis={"title": f"{GAP_TITLES[gap]} gap, {groups_title}", "rangemode": "tozero"},
        yaxis={"title": "Overall accuracy"},
        **WITH_LEGEND | {"margin": {"l": 10, "r": 10, "t": 80, "b": 100}},
    )


def change_plot(outcomes: Mapping[str, Outcome], gap: str) -> "go.Figure":
    import plotly.graph_objects as go

    others = [each for name, each in outcomes.items() if name != BASELINE]
    series = {
        f"{GAP_TITLES[gap]} gap": ([each.gaps[gap] for each in others], "#2a93a4", "circle", -0.14),
        "Overall accuracy": ([each.accuracy for each in others], GUIDE_COLOUR, "square", 0.14),
    }
    traces = []
    for title, (results, colour, symbol, offset) in series.items():
        changes = [each.change for each in results]
        traces.append(
            go.Scatter(
                name=title,
                x=changes,
                y=[at + offset for at in range(len(others))],
                error_x=_error_bars(changes, [each.change_ci for each in results], colour),
                mode="markers",
                marker={"color": colour, "symbol": symbol, "size": 9},
                hovertemplate="%{x:+.3f}",
            )
        )
    return figure(
        traces,
        "Change from no balancing",
        "A gap should fall and accuracy rise. An interval across 0 may be chance.",
        HEIGHT,
        xaxis={"title": "Change, with paired 95% interval", "zeroline": False},
        yaxis=named_axis([each.title for each in others], range=[len(others) - 0.5, -0.5]),
        shapes=[guide("x", 0)],
        showlegend=True,
        legend=LEGEND,
        margin={"l": 10, "r": 10, "t": 80, "b": 100},
    )


def _error_bars(
    values: list[float | None], intervals: list[Interval | None], colour: str
) -> dict[str, Any]:
    ends = [
        (None, None) if value is None or ci is None else (value - ci[0], ci[1] - value)
        for value, ci in zip(values, intervals, strict=True)
    ]
    below, above = zip(*ends, strict=True)
    line = {"color": translucent(colour, 0.6), "thickness": 1.5, "width": 3}
    return {"type": "data", "symmetric": False, "array": above, "arrayminus": below} | line
