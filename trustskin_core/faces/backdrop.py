"""Finding the backdrop in one photo. `tone/` judges whether a study's photos share it."""

import numpy as np

from trustskin_core.faces.face import Face, Portrait
from trustskin_core.faces.masks.patches import find_patches
from trustskin_core.faces.measurement import Backdrop
from trustskin_core.faces.pixels import highest, median, pick
from trustskin_core.tone.colour import LINEAR_TO_XYZ, srgb_to_linear

# The head with its hair is an ellipse, centred a little above the face. Units are face sizes.
HEAD, HEAD_RAISED = (0.95, 1.0), 0.1
# Collars and shoulders can rise to this far below the face's middle, in face heights.
SHOULDERS = 0.15
FEWEST_CELLS = 16
# In stops. Shadows, folds and a lamp's fall-off stay within these of the backdrop's own colour.
SAME_TINT, SAME_LEVEL = 0.25, 1.0
# A plain backdrop differs by less than this from one cell to the next.
SMOOTH = 0.25
# The head's shadow darkens part of the backdrop, so its colour is taken between these quantiles.
LIT = (0.5, 0.9)
CLIPPED, BLACK = 250, 12
# Overexposed skin is brighter than this in linear light (L* 70). Shine on dark skin is not.
BURNT = 0.4
# The share of the skin that must be overexposed to begin to count, and to count in full.
MORE_THAN_SHINE = (0.1, 0.3)

_LIGHT = srgb_to_linear(np.arange(256))
_STOPS = np.log2(_LIGHT + 0.002)


def find_backdrop(scene: np.ndarray, size: tuple[int, int], face: Face) -> Backdrop | None:
    """`scene` is the photo, of this `size`, reduced to a few cells. A tight crop gives None."""
    distance = _distance_from_head(len(scene), size, face)
    clear = distance > 1
    if np.count_nonzero(clear) < FEWEST_CELLS:
        return None
    stops = _STOPS.take(scene)
    level = stops.sum(axis=2) / 3
    steps = np.zeros_like(level)
    steps[:, 1:] = np.abs(np.diff(level, axis=1)) * clear[:, :-1]
    steps[1:] = np.maximum(steps[1:], np.abs(np.diff(level, axis=0)) * clear[:-1])

    stops, level, distance = stops[clear], level[clear], distance[clear]
    tint = stops[:, [0, 2]] - stops[:, [1]]
    # Big hair or a hat reaches past the head, so the farthest cells say what the backdrop is like.
    far = distance >= np.sort(distance)[-max(FEWEST_CELLS, len(distance) // 3)]
    plain = (
        (np.hypot(*(tint - median(tint[far])).T) < SAME_TINT)
        & (np.abs(level - median(level[far])) < SAME_LEVEL)
        & (steps[clear] < SMOOTH)
    )
    if np.count_nonzero(plain) < FEWEST_CELLS / 2:
        return Backdrop(None, 0.0, None)
    # Light falls off towards the edges, so only the part beside the head is lit as the face is.
    near = plain & (distance <= median(distance[plain]))
    ordered = scene[clear][near][np.argsort(level[near], kind="stable")]
    lit = ordered[int(LIT[0] * len(ordered)) : int(LIT[1] * len(ordered))]
    clipped = (highest(lit) >= CLIPPED) | (highest(lit) <= BLACK)
    return Backdrop(tuple(lit.mean(axis=0).tolist()), float(plain.mean()), float(clipped.mean()))


def _distance_from_head(cells: int, size: tuple[int, int], face: Face) -> np.ndarray:
    """Each cell's distance: 1 at the edge of the hair, and 0 where neck or clothes may be."""
    centres = (np.arange(cells) + 0.5) / cells
    x, y = face.box.centre
    offsets = (centres * size[0] - x)[None] + 1j * (centres * size[1] - y)[:, None]
    offsets *= np.exp(-1j * np.radians(face.roll))
    width, height = sorted(face.box[2:])
    across, down = offsets.real / width, offsets.imag / height
    distance = np.hypot(across / HEAD[0], np.minimum(down + HEAD_RAISED, 0) / HEAD[1])
    return np.where(down < SHOULDERS, distance, 0)


def overexposure(portrait: Portrait, mask: np.ndarray) -> float:
    """By how many stops the skin is brighter than the mask's part of it.

    On an overexposed face the mask keeps the shaded rim, which has the skin's hue but not its
    brightness. Comparing that with the backdrop would count the extra light twice.
    """
    kept, dropped = (
        _LIGHT.take(pick(portrait.pixels, part)) @ LINEAR_TO_XYZ[1]
        for part in (mask, find_patches(portrait).skin & ~mask)
    )
    level = max(float(kept.mean()), 1e-4)
    skin = np.concatenate([kept, dropped[dropped > max(level, BURNT)]])
    weight = np.interp(1 - len(kept) / len(skin), MORE_THAN_SHINE, (0, 1))
    return float(weight * np.log2(max(float(skin.mean()), level) / level))
