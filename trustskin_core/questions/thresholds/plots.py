"""Gaps over the thresholds, and accuracy with no thresholds at all."""

import numpy as np

from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.errors import counted
from trustskin_core.output.style import (
    CHANCE_COLOUR,
    GUIDE_COLOUR,
    METHOD_COLOURS,
    SHARE_SCALE,
    WITH_LEGEND,
    Figure,
    Trace,
    band,
    figure,
    guide,
    outlined,
    scatter,
)
from trustskin_core.questions.thresholds.sensitivity import SweptGaps
from trustskin_core.questions.thresholds.smooth import SmoothCurves
from trustskin_core.questions.thresholds.sweep import THRESHOLD_UNITS, GapSurface
from trustskin_core.stats.gaps import GAP_TITLES

MEASURE_TITLES = {"lightness": "Lightness L*", "hue": "Hue H* (°)", "ita": "ITA (°)"}
_SMOOTH_COLOUR = "#2a93a4"
_SIZES = "<br>Light %{customdata[0]:,}, Medium %{customdata[1]:,}, Dark %{customdata[2]:,}"


def threshold_curve(found: SweptGaps, threshold: str, gap: str) -> Figure:
    """The gap as `dark` or `light` moves, with the chance band if the curve has one."""
    curve, method, now = found.curves[threshold], found.method, found.now[threshold]
    valid = curve.valid
    x, y = getattr(curve, threshold)[valid], 100 * curve.gaps[gap][valid]
    traces = []
    if curve.chance:
        traces += [
            band(x, 0 * x, 100 * curve.chance_high[gap][valid], GUIDE_COLOUR, "95% of fair models"),
            scatter(
                x,
                100 * curve.chance[gap][valid],
                "lines",
                name="Their median",
                line={"color": GUIDE_COLOUR, "dash": "dot", "width": 1.5},
                hovertemplate="By chance: %{y:.1f} points<extra></extra>",
            ),
        ]
    traces += [
        scatter(
            x,
            y,
            "lines",
            name="This model",
            customdata=_sizes(curve)[valid].tolist(),
            line={"color": METHOD_COLOURS[method], "width": 2.5},
            hovertemplate="%{y:.1f} points at %{x}" + _SIZES + "<extra></extra>",
        ),
        _here(now, float(y[x == now][0])),
    ]
    other = "light" if threshold == "dark" else "dark"
    return figure(
        traces,
        f"{GAP_TITLES[gap]} gap as the {threshold.capitalize()} threshold moves",
        f"{counted(curve.n, 'face')}, {other.capitalize()} threshold at {found.now[other]:g}. "
        "A gap in the grey could be chance",
        360,
        xaxis={"title": f"{threshold.capitalize()} threshold, {THRESHOLD_UNITS[method]}"}
        | {"zeroline": False},
        yaxis={"title": "Gap, in points", "range": [0, _top(found, gap)]},
        **WITH_LEGEND,
    )


def _top(found: SweptGaps, gap: str) -> float:
    """Both curves share one scale. It cuts off the chance band only where a group is tiny."""
    heights = [np.array([0.05])]
    for moved, curve in found.curves.items():
        heights.append(curve.gaps[gap])
        if curve.chance:
            sizes = _sizes(curve)
            tiny = ((sizes > 0) & (sizes < THIN_GROUP)).any(axis=-1)
            now = getattr(curve, moved) == found.now[moved]
            heights.append(curve.chance_high[gap][~tiny | now])
    return 110 * float(np.nanmax(np.concatenate(heights)))


def threshold_map(found: SweptGaps, gap: str) -> Figure:
    surface, unit = found.map, THRESHOLD_UNITS[found.method]
    assert surface is not None
    values = 100 * surface.gaps[gap]
    traces = [
        dict(
            type="heatmap",
            x=surface.dark[0].tolist(),
            y=surface.light[:, 0].tolist(),
            z=np.where(np.isnan(values), np.array(None), values).tolist(),
            customdata=_sizes(surface).tolist(),
            colorscale=SHARE_SCALE,
            zmin=0,
            zmax=float(np.fmax.reduce(values, axis=None, initial=1)),
            colorbar={"title": "Points", "thickness": 12},
            showscale=True,
            hoverongaps=False,
            hovertemplate="%{z:.1f} points at %{x} and %{y}" + _SIZES + "<extra></extra>",
        )
    ]
    if surface.chance:
        beyond = surface.gaps[gap] > surface.chance_high[gap]
        x, y, name = (
            surface.dark[beyond],
            surface.light[beyond],
            "Larger than in 95% of fair models",
        )
        traces.append(
            scatter(x, y, "markers", name=name, marker=outlined("#1b2528", 5), hoverinfo="skip")
        )
    return figure(
        [*traces, _here(found.dark, found.light)],
        f"{GAP_TITLES[gap]} gap at every pair of thresholds",
        f"{counted(surface.n, 'face')}. Gaps swell where a group is tiny",
        440,
        xaxis={"title": f"Dark threshold, {unit}", "showgrid": False, "zeroline": False},
        yaxis={"title": f"Light threshold, {unit}", "showgrid": False, "zeroline": False},
        **WITH_LEGEND,
    )


def _sizes(surface: GapSurface) -> np.ndarray:
    return np.nan_to_num(np.stack(list(surface.sizes.values()), axis=-1)).astype(int)


def _here(x: float, y: float) -> Trace:
    return scatter(
        [x], [y], "markers", name="Now", marker=outlined(CHANCE_COLOUR, 13), hoverinfo="skip"
    )


def smooth_curve(curves: SmoothCurves, label: str | None, level: float, faces: int) -> Figure:
    """Accuracy, or the recall of one class, against its `level` over all its `faces`."""
    what, curve = "Accuracy", curves.accuracy
    if label is not None:
        what, curve = f"Recall of {label}", curves.recall[label]
    measure = MEASURE_TITLES[curves.measure]
    span = curves.at[[0, -1]].tolist() if len(curves.at) > 1 else None
    return figure(
        [
            band(curves.at, curve.low, curve.high, _SMOOTH_COLOUR),
            scatter(
                curves.at,
                curve.value,
                "lines",
                customdata=curve.n.tolist(),
                line={"color": _SMOOTH_COLOUR, "width": 2.5},
                hovertemplate="%{y:.1%} at %{x:.1f}, worth %{customdata:,.0f} faces<extra></extra>",
            ),
        ],
        f"{what} over {measure.removesuffix(' (°)').split()[-1]}",
        f"{counted(faces, 'face')}, with a 95% band",
        320,
        margin={"l": 10, "r": 10, "t": 80, "b": 10},
        # Over all the faces, so that it shows where they are too few for a curve.
        xaxis={"title": measure, "zeroline": False, "range": span},
        yaxis={"title": "Share right", "range": [0, 1.02], "tickformat": ".0%"},
        shapes=[guide("y", level)],
    )
