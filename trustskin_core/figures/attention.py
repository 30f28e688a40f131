"""Figures of attention, faithfulness and the probe. None shows a person."""

import io
from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import plotly.graph_objects as go
from PIL import Image, ImageDraw
from plotly.colors import hex_to_rgb, sequential

from trustskin_core.errors import counted
from trustskin_core.explanations import aligned_face
from trustskin_core.explanations.attention import REGION_TITLES, Attention
from trustskin_core.explanations.faithfulness import Faithfulness
from trustskin_core.explanations.probe import Probe
from trustskin_core.explanations.readings import OUTCOMES, ByOutcome
from trustskin_core.fairness.audit import MethodAudit
from trustskin_core.output.marks import WITH_LEGEND, band, named_axis, side_by_side, whiskers, words
from trustskin_core.output.style import GUIDE_COLOUR, figure, group_colour, literal
from trustskin_core.stats.means import Mean
from trustskin_core.study.experiments import AT_RANDOM, BY_MAP, DELETED, DIRECTIONS
from trustskin_core.study.maps import map_title

_EDITED, _BASELINE = "#d55e00", "#a9b3b7"
_PICTURE, _TILE, _ROW = 144, 0.94, 1.18
_HEAT = np.array([hex_to_rgb(stop) for stop in sequential.Viridis])


def share_bars(
    found: Attention, method: MethodAudit, groups: Mapping[str, ByOutcome], outcome: str = "all"
) -> go.Figure:
    """`groups` is `found.readings.by_group(method)`."""
    traces: list[Any] = []
    even, marks = found.even_by_group(method), []
    for place, (group, by_outcome) in enumerate(groups.items()):
        means = [by_outcome[outcome][region] for region in REGION_TITLES]
        colour = group_colour(group, method.grouping.names)
        traces += _bars(group, means, place, len(groups), colour)
        at, _ = side_by_side(len(means), place, len(groups))
        marks += list(zip(at.tolist(), even[group].values(), strict=True))
    traces.append(
        go.Scatter(
            name="An even map",
            x=[x for x, _ in marks],
            y=[y for _, y in marks],
            mode="markers",
            marker={"symbol": "diamond", "size": 8, "color": _EDITED}
            | {"line": {"color": "#ffffff", "width": 1}},
            hovertemplate="Area: %{y:.3f}<extra></extra>",
        )
    )
    n = sum(each[outcome]["spread"].n for each in groups.values())
    which = "" if outcome == "all" else f" of {outcome} predictions"
    return figure(
        traces,
        f"Where the maps point, by {method.title} group",
        f"{found.title}: {counted(n, 'map')}{which}, with 95% intervals",
        440,
        barmode="overlay",
        xaxis=named_axis(list(REGION_TITLES.values()), range=[-0.5, len(REGION_TITLES) - 0.5]),
        yaxis={"title": "Share of the map", "rangemode": "tozero"},
        **WITH_LEGEND,
    )


def mean_maps(found: Attention, method: MethodAudit) -> go.Figure:
    """Groups across, with correct predictions above wrong ones, all on one scale."""
    groups = found.sample.by_group(method)
    drawn = [
        each.values
        for by_outcome in groups.values()
        for each in by_outcome.values()
        if each.values is not None
    ]
    # By the median peak, so that the sharp map of a group of one does not darken the others.
    top = 1.15 * float(np.median([each.max() for each in drawn])) if drawn else 1
    images, labels = [], []
    for x, (group, by_outcome) in enumerate(groups.items()):
        middle = x + _TILE / 2
        labels.append(words(f"<b>{literal(group)}</b>", middle, -0.03, yanchor="bottom"))
        for row, outcome in enumerate(OUTCOMES):
            mean, y = by_outcome[outcome], row * _ROW
            labels.append(
                words(f"{outcome}: {mean.n:,}", middle, y + _TILE + 0.02, 11, yanchor="top")
            )
            if mean.values is not None:
                images.append(
                    {"source": _on_face(mean.values / top), "x": x, "y": y, "xref": "x"}
                    | {"sizex": _TILE, "sizey": _TILE, "yref": "y"}
                )
    n, total = len(found.sample.faces), len(found.readings)
    sample = f"A sample of {n:,} of {total:,} maps. " if n < total else ""
    return figure(
        [],
        f"Mean map on an aligned face, by {method.title} group",
        f"{sample}Purple is 0, yellow {top:.1f} times an even map or more",
        440,
        images=images,
        annotations=labels,
        xaxis={"visible": False, "range": [-0.03, len(groups)], "fixedrange": True},
        yaxis={"visible": False, "range": [2 * _ROW, -0.2], "scaleanchor": "x", "fixedrange": True},
    )


def _on_face(levels: np.ndarray) -> str:
    grid = Image.fromarray(levels.astype(np.float32))
    smooth = np.asarray(grid.resize((_PICTURE, _PICTURE), Image.Resampling.BICUBIC))
    stops = np.linspace(0, 1, len(_HEAT))
    heat = np.dstack([np.interp(smooth, stops, channel) for channel in _HEAT.T])
    picture = Image.fromarray(heat.astype(np.uint8))
    picture.paste("white", mask=_drawing())
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=90)
    return f"data:image/jpeg;base64,{b64encode(jpeg.getvalue()).decode()}"


@cache
def _drawing() -> Image.Image:
    large = Image.new("L", (4 * _PICTURE, 4 * _PICTURE))
    for outline in aligned_face.OUTLINES.values():
        points = np.vstack([outline, outline[:1]]) * large.width
        ImageDraw.Draw(large).line(points.ravel().tolist(), 210, width=5, joint="curve")
    return large.reduce(4)


def deletion_curves(found: Faithfulness) -> go.Figure:
    x, traces = np.array([0, *DELETED], dtype=float), []
    for name, steps, colour in (
        ("By the map", BY_MAP, _EDITED),
        ("At random", AT_RANDOM, GUIDE_COLOUR),
    ):
        means = [found.curves[step] for step in ("unedited", *steps)]
        low, high = np.array([each.ci or (np.nan, np.nan) for each in means]).T
        line = go.Scatter(
            name=name,
            x=x.tolist(),
            y=[each.value for each in means],
            mode="lines",
            line={"color": colour},
            hovertemplate="%{y:.3f}",
        )
        traces += [band(x, low, high, colour), line]
    return figure(
        traces,
        "Deleting what the maps mark",
        f"{map_title(found.method)}: {counted(len(found.readings), 'face')}, with 95% intervals",
        380,
        xaxis={"title": "Percent of the crop blurred"},
        yaxis={"title": "Probability of the prediction", "range": [0, 1]},
        **WITH_LEGEND,
    )


def gain_bars(found: Faithfulness, method: MethodAudit) -> go.Figure:
    groups, traces = found.readings.by_group(method), []
    for place, (outcome, colour) in enumerate(zip(OUTCOMES, ("#0072b2", "#e69f00"), strict=True)):
        means = [each[outcome]["gain"] for each in groups.values()]
        traces += _bars(outcome.capitalize(), means, place, len(OUTCOMES), colour)
    return figure(
        traces,
        f"Gain over random, by {method.title} group",
        "Above 0, the map marks what the prediction rests on",
        380,
        barmode="overlay",
        xaxis=named_axis(list(groups), range=[-0.5, len(groups) - 0.5]),
        yaxis={"title": "Extra fall in probability"},
        **WITH_LEGEND,
    )


def flip_bars(found: Probe) -> go.Figure:
    traces = []
    for place, (name, key, colour) in enumerate(
        (("Skin edited", "skin", _EDITED), ("Control, outside the skin", "control", _BASELINE))
    ):
        traces += _bars(name, [found.overall[way][key] for way in DIRECTIONS], place, 2, colour)
    return figure(
        traces,
        "Predictions that flip",
        f"{counted(len(found.faces), 'face')}, with 95% intervals",
        360,
        barmode="overlay",
        xaxis=named_axis([way.capitalize() for way in DIRECTIONS], range=[-0.5, 3.5]),
        yaxis={"title": "Share of faces", "rangemode": "tozero"},
        **WITH_LEGEND,
    )


def _bars(name: str, means: Sequence[Mean], place: int, of: int, colour: str) -> list[Any]:
    at, width = side_by_side(len(means), place, of)
    bars = go.Bar(
        name=literal(name),
        x=at.tolist(),
        y=[each.value for each in means],
        customdata=[each.n for each in means],
        width=width,
        marker_color=colour,
        hovertemplate="%{y:.3f}, n = %{customdata}",
    )
    return [bars, whiskers(at, [each.ci for each in means], width / 6)]
