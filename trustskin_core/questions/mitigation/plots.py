"""Strategies for a fairer model: what each costs in accuracy, and does to a gap."""

from collections.abc import Mapping

from trustskin_core.output.style import (
    GUIDE_COLOUR,
    WITH_LEGEND,
    Figure,
    error_bars,
    figure,
    guide,
    named_axis,
    scatter,
)
from trustskin_core.questions.mitigation.strategies import Outcome
from trustskin_core.stats.gaps import GAP_TITLES
from trustskin_core.study.mitigation import BASELINE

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
_WITH_TALL_LEGEND = WITH_LEGEND | {"margin": {"l": 10, "r": 10, "t": 80, "b": 100}}


def trade_off_plot(outcomes: Mapping[str, Outcome], gap: str, groups_title: str) -> Figure:
    traces = []
    for name, each in outcomes.items():
        (colour, symbol), across, up = STRATEGY_MARKS[name], each.gaps[gap], each.accuracy
        outline = {"color": colour, "width": 2}
        traces.append(
            scatter(
                [across.value],
                [up.value],
                "markers",
                name=each.title,
                error_x=error_bars([(across.value, across.ci)], colour),
                error_y=error_bars([(up.value, up.ci)], colour),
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
        **_WITH_TALL_LEGEND,
    )


def change_plot(outcomes: Mapping[str, Outcome], gap: str) -> Figure:
    others = [each for name, each in outcomes.items() if name != BASELINE]
    series = {
        f"{GAP_TITLES[gap]} gap": ([each.gaps[gap] for each in others], "#2a93a4", "circle", -0.14),
        "Overall accuracy": ([each.accuracy for each in others], GUIDE_COLOUR, "square", 0.14),
    }
    traces = []
    for title, (results, colour, symbol, offset) in series.items():
        traces.append(
            scatter(
                [each.change for each in results],
                [at + offset for at in range(len(others))],
                "markers",
                name=title,
                error_x=error_bars([(each.change, each.change_ci) for each in results], colour),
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
        **_WITH_TALL_LEGEND,
    )
