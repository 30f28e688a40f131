"""Regions of the hue-lightness plane: where an override can reach, and what a lasso holds."""

import numpy as np

from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import assign_groups
from trustskin_core.tone.rules import Override, Rules

_LEVELS = 64


def plotted_hue(hue: np.ndarray) -> np.ndarray:
    """Hues just under 360° are the neighbours of 0°, and would otherwise squash a plot."""
    return np.where(hue > 240, hue - 360, hue)


def override_outline(override: Override, rules: Rules) -> list[tuple[float, float]]:
    """A polygon of (hue, L*) around the colours it catches. Chroma decides within the polygon."""
    levels = [np.linspace(*bounds, _LEVELS) for bounds in (override.r, override.g, override.b)]
    colours = Colours.from_rgb(np.stack(np.meshgrid(*levels), axis=-1))
    alone = Rules(plausible=rules.plausible, overrides=(override,))
    caught = colours[assign_groups(colours, alone).override == 0]
    hue, bands = plotted_hue(caught.hue), np.floor(caught.lightness)
    left, right = [], []
    for band in np.unique(bands):
        hues, lightness = hue[bands == band], caught.lightness[bands == band]
        for level in (float(lightness.min()), float(lightness.max())):
            left.append((float(hues.min()), level))
            right.append((float(hues.max()), level))
    return left + right[::-1]


def inside(polygon: list[list[float]], colours: Colours) -> np.ndarray:
    """Which colours lie in a polygon of (hue, L*), by the even-odd rule."""
    corners = np.asarray(polygon, dtype=float)
    x, y = plotted_hue(colours.hue), colours.lightness
    (left, low), (right, high) = corners.min(axis=0), corners.max(axis=0)
    near = np.flatnonzero((left <= x) & (x <= right) & (low <= y) & (y <= high))
    x, y, odd = x[near], y[near], np.zeros(len(near), dtype=bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y0 != y1:
            odd ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    found = np.zeros(len(colours), dtype=bool)
    found[near[odd]] = True
    return found
