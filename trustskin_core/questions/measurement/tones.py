"""Where the faces' colours lie: the ITA histogram and the H*-L* scatter."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.errors import counted
from trustskin_core.output.sections import Caveat, Item, Plot, View, warning_if
from trustskin_core.output.style import GROUP_COLOURS, GUIDE_COLOUR, OVERRIDE_COLOUR, figure, guide
from trustskin_core.output.table import Table
from trustskin_core.output.thinning import drawn_faces
from trustskin_core.questions.gaps.tables import group_table
from trustskin_core.questions.measurement.measuring_notes import MANY
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import NO_OVERRIDE, Groups
from trustskin_core.tone.regions import hue_range, plotted_hue
from trustskin_core.tone.scales import IMPLAUSIBLE

HEIGHT = 420
BIN_DEGREES = 2.5
# Del Bino's bands, which are usually read as Fitzpatrick types.
_BAND_EDGES = (180, 55, 41, 28, 10, -30, -180)
_BAND_NAMES = ("I", "II", "III", "IV", "V", "VI")
_LEGEND = {"orientation": "h", "x": 1, "xanchor": "right", "y": -0.2, "yanchor": "top"}


def tones_section(result: CohortAudit, view: View) -> Iterator[Item]:
    colours, groups = result.cohort.colours, result.groups
    yield Plot("ita", partial(ita_histogram, colours, groups))
    yield Plot("hue-lightness", partial(hue_lightness_scatter, colours, groups))
    if not result.overall.n:
        yield from (group_table(result, name) for name in result.methods)
    yield override_table(result)


def ita_histogram(colours: Colours, groups: Groups) -> go.Figure:
    """Bars are stacked by group, so one that straddles a threshold shows both sides."""
    rule, grouping = groups.rules.ita, groups.methods["ita"]
    ita = colours.ita(rule.formula)
    low, high = min(ita.min(), rule.dark, -40) - 5, max(ita.max(), rule.light, 65) + 5
    first = np.floor(low / BIN_DEGREES)
    bins = (np.floor(ita / BIN_DEGREES) - first).astype(int)
    traces = []
    for name in grouping.names:
        counts = np.bincount(bins[grouping.members(name)])
        filled = np.flatnonzero(counts)
        traces.append(
            go.Bar(
                name=name,
                x=((first + filled + 0.5) * BIN_DEGREES).tolist(),
                y=counts[filled].tolist(),
                width=0.9 * BIN_DEGREES,
                marker_color=GROUP_COLOURS[name],
                hovertemplate="ITA near %{x}°: %{y} faces",
            )
        )
    edges = np.clip(_BAND_EDGES, low, high).tolist()
    bands = list(zip(_BAND_NAMES, edges[1:], edges[:-1], strict=True))
    shading = [
        {"type": "rect", "x0": left, "x1": right, "yref": "paper", "y0": 0, "y1": 1}
        | {"fillcolor": GUIDE_COLOUR, "opacity": 0.1, "line_width": 0, "layer": "below"}
        for _, left, right in bands[::2]
    ]
    return figure(
        traces,
        "Individual typology angle",
        f"{counted(len(colours), 'face')}. I to VI only approximate Fitzpatrick types.",
        HEIGHT,
        barmode="stack",
        showlegend=True,
        legend=_LEGEND,
        xaxis={"title": "ITA (°)", "range": [low, high], "zeroline": False},
        yaxis={"title": "Faces", "range": [0, 1.12 * np.bincount(bins).max()]},
        shapes=[*shading, guide("x", rule.dark), guide("x", rule.light)],
        annotations=[
            _label(name, x=(left + right) / 2, y=1, yref="paper", yanchor="top")
            for name, left, right in bands
        ],
    )


def hue_lightness_scatter(colours: Colours, groups: Groups) -> go.Figure:
    """Each face is a point in its own colour."""
    rule = groups.rules.hl
    rows = drawn_faces(colours)
    drawn = colours[rows]
    left, right = hue_range(colours.hue)
    hue = plotted_hue(drawn.hue).clip(left - 1, right + 1)
    strays = np.count_nonzero((hue < left) | (hue > right))
    # A dictionary, since Plotly would check each of a trace object's colours twice.
    traces: list[Any] = [
        {
            "type": "scatter",
            "x": hue.round(2),
            "y": drawn.lightness.round(2),
            "customdata": drawn.hue.round(1),
            "mode": "markers",
            "showlegend": False,
            "marker": {"color": drawn.hex(), "size": 8 if len(rows) < 500 else 6}
            | {"line": {"color": GUIDE_COLOUR, "width": 0.5}},
            "hovertemplate": "H* %{customdata:.1f}°, L* %{y:.1f}<extra></extra>",
        }
    ]
    for name, marked, symbol, colour in (
        ("Caught by an override", groups.override != NO_OVERRIDE, "circle-open", OVERRIDE_COLOUR),
        (IMPLAUSIBLE, groups.implausible, "x-thin-open", GUIDE_COLOUR),
    ):
        traces.append(
            go.Scatter(
                name=name,
                x=hue[marked[rows]].round(2),
                y=drawn.lightness[marked[rows]].round(2),
                mode="markers",
                marker={"symbol": symbol, "color": colour, "size": 11, "line_width": 1.5},
                hoverinfo="skip",
            )
        )
    faces = counted(len(colours), "face")
    what = f"{faces}, each in its own colour."
    if len(rows) < len(colours):
        what = f"{len(rows):,} of {faces}, thinned where they crowd."
    what += f" {counted(int(strays), 'stray hue')} at the edge." * bool(strays)
    low = min(drawn.lightness.min(), rule.dark) - 6
    high = max(drawn.lightness.max(), rule.light) + 6
    heights = {
        "Light": rule.light + 3,
        "Medium": (rule.dark + rule.light) / 2,
        "Dark": rule.dark - 3,
    }
    step = 10 if np.ptp(hue) < 100 else 30
    ticks = list(range(-120, 241, step))
    return figure(
        traces,
        "Hue and lightness",
        what,
        HEIGHT,
        showlegend=True,
        legend=_LEGEND,
        xaxis={"title": "Hue H* (°), red to yellow", "zeroline": False}
        | {"range": [left - 0.2 * (right - left) - 2, right + 4]}  # with room for the names
        | {"tickvals": ticks, "ticktext": [str(tick % 360) for tick in ticks]},
        yaxis={"title": "Lightness L*", "range": [low, high]},
        shapes=[guide("y", rule.dark), guide("y", rule.light)],
        annotations=[
            _label(f"<b>{name}</b>", GROUP_COLOURS[name], x=0, xref="paper", xanchor="left", y=y)
            for name, y in heights.items()
        ],
    )


def _label(text: str, colour: str = GUIDE_COLOUR, **place: Any) -> dict[str, Any]:
    return {"text": text, "showarrow": False, "font": {"color": colour, "size": 12}, **place}


def override_table(result: CohortAudit) -> Table:
    return Table(
        "overrides",
        "Faces that each override catches under H*-L*",
        ["Override", "Sends to", "Faces"],
        [
            [each.name, each.group if each.enabled else "(off)", result.groups.caught[each.name]]
            for each in result.rules.overrides
        ],
    )


def implausible_note(result: CohortAudit, method: str) -> Caveat | None:
    """For a way of grouping colours that keeps some which are no skin's."""
    grouping, found = result.groups.methods[method], result.implausible(method)
    kept = {name: found[name] for name in grouping.compared if found[name]}
    if not kept:
        return None
    each = ", ".join(f"{n:,} of {grouping.sizes[name]:,} in {name}" for name, n in kept.items())
    by_ita = ["ita", *(scale.name for scale in result.rules.scales if scale.measure == "ita")]
    text = (
        f"{grouping.title}: the groups hold {counted(sum(kept.values()), 'face')} whose colour is "
        f"implausible for skin, as under blue light ({each})."
    ) + (" The rule ita.plausible=true sets such faces aside." if method in by_ita else "")
    return warning_if(any(n >= MANY * grouping.sizes[name] for name, n in kept.items()), text)
