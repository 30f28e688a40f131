"""Where the faces' colours lie: the ITA histogram and the H*-L* scatter."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.errors import Message, Remedy, counted
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import Caveat, Item, Level, Plot, View
from trustskin_core.output.style import GROUP_COLOURS, GUIDE_COLOUR, OVERRIDE_COLOUR, figure, guide
from trustskin_core.output.table import Table
from trustskin_core.output.thinning import drawn_faces
from trustskin_core.questions.gaps.figures import method_figures
from trustskin_core.questions.gaps.tables import group_table
from trustskin_core.questions.question import Question
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import NO_OVERRIDE, Grouping, Groups
from trustskin_core.tone.regions import hue_range, plotted_hue
from trustskin_core.tone.rules import TONES
from trustskin_core.tone.scales import IMPLAUSIBLE

if TYPE_CHECKING:
    import plotly.graph_objects as go


HEIGHT = 420
BIN_DEGREES = 2.5
# Del Bino's bands, which are usually read as Fitzpatrick types.
_BAND_EDGES = (180, 55, 41, 28, 10, -30, -180)
_BAND_NAMES = ("I", "II", "III", "IV", "V", "VI")
_LEGEND = {"orientation": "h", "x": 1, "xanchor": "right", "y": -0.2, "yanchor": "top"}


@dataclass(frozen=True, eq=False)
class Tones:
    """`group_tables` is empty if faces are audited, since the gaps' sections then show them."""

    colours: Colours = not_in_json()
    groups: Groups = not_in_json()
    group_tables: list[Table] = not_in_json()


@dataclass(frozen=True, eq=False)
class ImplausibleKept:
    """How many faces with an implausible colour each compared group holds, where it holds any."""

    counts: dict[str, int]
    by_ita: bool
    grouping: Grouping = not_in_json()


def _tones(audit: CohortAudit) -> Tones:
    names = [] if audit.overall.n else list(audit.methods)
    tables = [group_table(method_figures(audit, name, gaps=False)) for name in names]
    return Tones(audit.cohort.colours, audit.groups, tables)


def implausible_kept(audit: CohortAudit) -> dict[str, ImplausibleKept]:
    """For the methods that do not set all such faces aside."""
    by_ita = ["ita", *(scale.name for scale in audit.rules.scales if scale.measure == "ita")]
    found = {}
    for method, grouping in audit.groups.methods.items():
        counts = audit.implausible(method)
        if kept := {name: counts[name] for name in grouping.compared if counts[name]}:
            found[method] = ImplausibleKept(kept, method in by_ita, grouping)
    return found


def _describe(found: Tones, view: View) -> Iterator[Item]:
    colours, groups = found.colours, found.groups
    yield Plot("ita", partial(ita_histogram, colours, groups))
    yield Plot("hue-lightness", partial(hue_lightness_scatter, colours, groups))
    yield from found.group_tables
    yield Table(
        "overrides",
        "Faces that each override catches under H*-L*",
        ["Override", "Sends to", "Faces"],
        [
            [each.name, each.group if each.enabled else "(off)", groups.caught[each.name]]
            for each in groups.rules.overrides
        ],
    )


def ita_histogram(colours: Colours, groups: Groups) -> "go.Figure":
    """Bars are stacked by group, so one that straddles a threshold shows both sides."""
    import plotly.graph_objects as go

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


def hue_lightness_scatter(colours: Colours, groups: Groups) -> "go.Figure":
    """Each face is a point in its own colour."""
    import plotly.graph_objects as go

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
    if strays:
        what += f" {counted(int(strays), 'stray hue')} at the edge."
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


def groups_sentence(method: MethodAudit) -> str:
    """What a grouping's groups hold."""
    sizes, names = method.sizes, method.grouping.compared
    about = "about " if method.coverage else ""
    if names != TONES:
        faces = counted(sum(sizes[name] for name in names), "face")
        said = f"By {method.title}, {about}{faces} fall into {counted(len(names), 'group')}"
    else:
        light, medium, dark = (sizes[name] for name in TONES)
        first = counted(light, "face is", "faces are")
        if method.of_photos:
            first = counted(light, "photo measures", "photos measure")
        said = f"By {method.title}, {about}{first} Light, {medium:,} Medium and {dark:,} Dark"
    return said + (", but a photo can be dark from dim light alone." if method.of_photos else ".")


def implausible_note(found: ImplausibleKept) -> Caveat:
    sizes, kept = found.grouping.sizes, found.counts
    each = ", ".join(f"{n:,} of {sizes[name]:,} in {name}" for name, n in kept.items())
    text = (
        f"{found.grouping.title}: the groups hold {counted(sum(kept.values()), 'face')} whose "
        f"colour is implausible for skin, as under blue light ({each})."
    )
    if found.by_ita:
        text = Message(
            text, Remedy("set such faces aside", option="set", value="ita.plausible=true")
        )
    return Caveat(Level.NOTE, text)


tones_section = Question(_tones, _describe)
implausible_caveats = Question(
    implausible_kept, lambda found, view: map(implausible_note, found.values())
)
