"""The look that all figures share. It suits light and dark pages."""

from collections.abc import Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go
from plotly.colors import sample_colorscale

# These differ in lightness as well as hue, for colour-blind readers. None is a skin colour.
GROUP_COLOURS = {
    "Light": "#56b4e9",
    "Medium": "#009e73",
    "Dark": "#7a4fc9",
    "Implausible": "#999999",
}
METHOD_COLOURS = {"ita": "#e69f00", "hl": "#0072b2"}
OVERRIDE_COLOUR = "#cc79a7"
GUIDE_COLOUR = "#808a8f"
SHARE_SCALE = [[0, "#f3f7f7"], [0.5, "#8fc5cb"], [1, "#0b4f5c"]]


def group_colour(group: str, groups: Sequence[str] = ()) -> str:
    """The paper's groups have fixed colours. Others take theirs from their place in `groups`."""
    if group not in groups or set(groups) <= set(GROUP_COLOURS) or group == "Implausible":
        return GROUP_COLOURS.get(group, GUIDE_COLOUR)
    return sample_colorscale("Viridis", 0.9 - 0.8 * groups.index(group) / max(1, len(groups) - 1))[
        0
    ]


def literal(text: str) -> str:
    """Plotly reads some HTML in every string, so users' text goes through this."""
    return escape(text, quote=False)


def figure(
    traces: Sequence[Any], title: str, subtitle: str, height: int, **layout: Any
) -> go.Figure:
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


def share_cells(**own: Any) -> go.Heatmap:
    """Heatmap cells that show their `text`, shaded on one scale from 0 to 1."""
    return go.Heatmap(
        texttemplate="%{text}",
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=3,
        ygap=3,
        hoverinfo="skip",
        **own,
    )
