"""Marks that several figures share. All use numeric axes, which `static` draws as Plotly does."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from trustskin_core.output.style import GUIDE_COLOUR, literal
from trustskin_core.stats.intervals import Interval

LEGEND = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}
# Leaves room for the legend under the axis title.
WITH_LEGEND = {"showlegend": True, "legend": LEGEND, "margin": {"l": 10, "r": 10, "t": 80, "b": 80}}


def named_axis(names: Sequence[str], **more: Any) -> dict[str, Any]:
    """An axis whose positions 0, 1, … have these names."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [literal(name) for name in names]}
    fixed = {"showgrid": False, "zeroline": False, "fixedrange": True, "automargin": True}
    return ticks | fixed | more


def side_by_side(count: int, place: int, of: int) -> tuple[np.ndarray, float]:
    """The positions and width of one series' bars, among `of` series."""
    width = 0.8 / of
    return np.arange(count) + (place - (of - 1) / 2) * width, 0.92 * width


def whiskers(at: np.ndarray, intervals: Sequence[Interval | None], cap: float) -> go.Scatter:
    x: list[float | None] = []
    y: list[float | None] = []
    for middle, bounds in zip(at.tolist(), intervals, strict=True):
        if bounds is not None:
            ends = [middle - cap, middle + cap, None]
            x += [*ends, middle, middle, None, *ends]
            y += [bounds[0], bounds[0], None, *bounds, None, bounds[1], bounds[1], None]
    line = {"color": GUIDE_COLOUR, "width": 1.5}
    return go.Scatter(x=x, y=y, mode="lines", line=line, showlegend=False, hoverinfo="skip")


def band(
    x: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    colour: str,
    name: str = "",
    alpha: float = 0.22,
) -> go.Scatter:
    """The area between two curves, with a break wherever they are undefined."""
    known = np.flatnonzero(~np.isnan(high))
    xs: list[float | None] = []
    ys: list[float | None] = []
    for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
        xs += [*x[run].tolist(), *x[run[::-1]].tolist(), None]
        ys += [*low[run].tolist(), *high[run[::-1]].tolist(), None]
    return go.Scatter(
        name=name,
        x=xs,
        y=ys,
        mode="lines",
        line_width=0,
        fill="toself",
        fillcolor=translucent(colour, alpha),
        showlegend=bool(name),
        hoverinfo="skip",
    )


def translucent(colour: str, alpha: float) -> str:
    return "rgba({},{},{},{})".format(*hex_to_rgb(colour), alpha)


def words(text: str, x: float, y: float, size: int = 12, **place: Any) -> dict[str, Any]:
    """An annotation. `text` is markup, so users' text must go through `literal` first."""
    return {"text": text, "x": x, "y": y, "showarrow": False, "font": {"size": size}} | place
