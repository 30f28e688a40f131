"""The look and the marks that all figures share. They suit light and dark pages.

Axes are numeric, even where they show names, because `static` draws only those.
"""

import re
from collections.abc import Sequence
from html import escape, unescape
from typing import TYPE_CHECKING, Any

import numpy as np

from trustskin_core.stats.intervals import Interval

# Plotly is imported only when a figure is drawn. Until then, traces are dictionaries.
if TYPE_CHECKING:
    from plotly.graph_objects import Figure
else:
    Figure = Any
Trace = dict[str, Any]

# On a dark page, chart.js swaps these two, and lightens every mark that would be too dark.
INK, PAPER = "#1b2528", "#fff"
CHANCE_COLOUR = "#d55e00"

LEGEND = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}
# Leaves room for the legend under the axis title.
WITH_LEGEND = {"showlegend": True, "legend": LEGEND, "margin": {"l": 10, "r": 10, "t": 80, "b": 80}}

# These differ in lightness as well as hue, for colour-blind readers. None is a skin colour.
GROUP_COLOURS = {
    "Light": "#56b4e9",
    "Medium": "#009e73",
    "Dark": "#7a4fc9",
    "Implausible": "#999999",
}
METHOD_COLOURS = {"ita": "#e69f00", "hl": "#0072b2", "rated": "#009e73"}
OVERRIDE_COLOUR = "#cc79a7"
GUIDE_COLOUR = "#808a8f"
# Both scales stay light enough for dark text.
SHARE_SCALE = [[0, "#f3f7f7"], [0.5, "#9bd0d6"], [1, "#2a98aa"]]
# From this much below everyone to this much above.
DIFFERENCE_REACH = 0.25
DIFFERENCE_SCALE = [[0, "#e8742c"], [0.5, "#f1f1ee"], [1, "#3f9fd0"]]
_OVERRIDE_COLOURS = (OVERRIDE_COLOUR, "#e69f00", "#0072b2", "#d55e00", "#8a9a00", "#00a5b5")


def override_colour(place: int) -> str:
    return _OVERRIDE_COLOURS[place % len(_OVERRIDE_COLOURS)]


def group_colour(group: str, groups: Sequence[str] = ()) -> str:
    """The paper's groups have fixed colours. Others take theirs from their place in `groups`."""
    if group not in groups or set(groups) <= set(GROUP_COLOURS) or group == "Implausible":
        return GROUP_COLOURS.get(group, GUIDE_COLOUR)
    from plotly.colors import sample_colorscale

    place = groups.index(group) / max(1, len(groups) - 1)
    return sample_colorscale("Viridis", 0.9 - 0.8 * place)[0]


def literal(text: str) -> str:
    """Plotly reads some HTML in every string, so users' text goes through this."""
    return escape(text, quote=False)


def caption_of(figure: Figure) -> str:
    title = figure.layout.title
    return " ".join(
        as_text(each).rstrip(".") + "." for each in (title.text, title.subtitle.text) if each
    )


def as_text(markup: str) -> str:
    """What Plotly shows for this string."""
    text = unescape(re.sub(r"</?\w+>", "", markup.replace("<br>", "\n")))
    # A control character would make the SVG invalid XML.
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def figure(traces: Sequence[Any], title: str, subtitle: str, height: int, **layout: Any) -> Figure:
    import plotly.graph_objects as go

    shared = {
        "title": {
            "text": literal(title),
            "subtitle": {"text": literal(subtitle)},
            "font": {"size": 15},
            "x": 0,
            "xref": "container",
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 22, "l": 2},
        },
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 70, "b": 10},
        "showlegend": False,
        "barmode": "overlay",
    }
    return go.Figure(list(traces), shared | layout)


def guide(axis: str, at: float, **line: Any) -> dict[str, Any]:
    """A dashed line across the plot, where `axis` ("x" or "y") has this value."""
    other = "y" if axis == "x" else "x"
    return {
        "type": "line",
        f"{axis}0": at,
        f"{axis}1": at,
        f"{other}ref": "paper",
        f"{other}0": 0,
        f"{other}1": 1,
        "line": {"color": GUIDE_COLOUR, "dash": "dash", "width": 1.5} | line,
    }


def share_cells(**own: Any) -> Trace:
    """Heatmap cells that show their `text`, shaded by default from 0 to 1."""
    look = {
        "texttemplate": "%{text}",
        "showscale": False,
        "xgap": 3,
        "ygap": 3,
        "hoverinfo": "skip",
    }
    font = {"textfont": {"color": "#0c1a1d"} | own.get("textfont", {})}
    return {"type": "heatmap", "zmin": 0, "zmax": 1} | look | own | font


def scatter(x: Any, y: Any, mode: str, **options: Any) -> Trace:
    """`mode` is "lines" or "markers". Arrays become lists, which `static` can read back."""
    x, y = (np.asarray(each).tolist() for each in (x, y))
    return {"type": "scatter", "x": x, "y": y, "mode": mode} | options


def outlined(colour: str, size: int, symbol: str = "circle") -> dict[str, Any]:
    """A marker edged in the paper's colour, so that it shows on top of bars and lines."""
    return {"color": colour, "size": size, "symbol": symbol, "line": {"color": PAPER, "width": 1}}


def named_axis(names: Sequence[str], **more: Any) -> dict[str, Any]:
    """An axis whose positions 0, 1, … have these names."""
    ticks = {
        "tickvals": list(range(len(names))),
        "ticktext": [literal(name).replace("\n", "<br>") for name in names],
    }
    fixed = {"showgrid": False, "zeroline": False, "fixedrange": True, "automargin": True}
    return ticks | fixed | more


def side_by_side(count: int, place: int, of: int) -> tuple[np.ndarray, float]:
    """The positions and width of one series' bars, among `of` series."""
    width = 0.8 / of
    return np.arange(count) + (place - (of - 1) / 2) * width, 0.92 * width


def whiskers(at: np.ndarray, intervals: Sequence[Interval | None], cap: float) -> Trace:
    x: list[float | None] = []
    y: list[float | None] = []
    for middle, bounds in zip(at.tolist(), intervals, strict=True):
        if bounds is not None:
            ends = [middle - cap, middle + cap, None]
            x += [*ends, middle, middle, None, *ends]
            y += [bounds[0], bounds[0], None, *bounds, None, bounds[1], bounds[1], None]
    line = {"color": INK, "width": 1.25}
    return scatter(x, y, "lines", line=line, showlegend=False, hoverinfo="skip")


def error_bars(estimates: Sequence[tuple[float | None, Interval | None]], colour: str) -> Trace:
    """A scatter's `error_x` or `error_y`, from each point's value and interval."""
    ends = [
        (None, None)
        if value is None or ci is None
        else (max(value - ci[0], 0), max(ci[1] - value, 0))
        for value, ci in estimates
    ]
    below, above = zip(*ends, strict=True)
    line = {"color": translucent(colour, 0.8), "thickness": 1.5, "width": 3}
    return {"array": above, "arrayminus": below} | line


def band(
    x: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    colour: str,
    name: str = "",
    alpha: float = 0.22,
) -> Trace:
    """The area between two curves, with a break wherever they are undefined."""
    known = np.flatnonzero(~np.isnan(high))
    xs: list[float | None] = []
    ys: list[float | None] = []
    for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
        xs += [*x[run].tolist(), *x[run[::-1]].tolist(), None]
        ys += [*low[run].tolist(), *high[run[::-1]].tolist(), None]
    return scatter(
        xs,
        ys,
        "lines",
        name=name,
        line_width=0,
        fill="toself",
        fillcolor=translucent(colour, alpha),
        showlegend=bool(name),
        hoverinfo="skip",
    )


def translucent(colour: str, alpha: float) -> str:
    from plotly.colors import hex_to_rgb

    return "rgba({},{},{},{})".format(*hex_to_rgb(colour), alpha)


def words(text: str, x: float, y: float, size: int = 12, **place: Any) -> dict[str, Any]:
    """An annotation. `text` is markup, so users' text must go through `literal` first."""
    return {"text": text, "x": x, "y": y, "showarrow": False, "font": {"size": size}} | place
