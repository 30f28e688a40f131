"""The default mask: cheeks and forehead, less hair, highlights and deep shadow.

Every limit is a ratio to this face's own typical colour. A fixed range of colours would reject
the darkest skin.
"""

import cv2
import numpy as np

from trustskin_core.faces.face import Portrait
from trustskin_core.faces.masks.patches import find_patches
from trustskin_core.faces.pixels import median, middle_value, pick
from trustskin_core.tone.colour import LINEAR_TO_XYZ, srgb_to_linear

# Skin lies within this many stops of the typical luminance, on either side so as to add no bias.
STOPS = 0.8
# It also lies within this many typical deviations of the typical tint, or within the floor.
TINT_DEVIATIONS = 3.0
TINT_FLOOR = 0.15
# Beyond this, a pixel is no shade or shine but something worn, and has no say in what is typical.
OCCLUDER_STOPS = 2 * STOPS

_LIGHT = srgb_to_linear(np.arange(256)).astype(np.float32)
# The offset keeps sensor noise in near-black pixels from looking like a change of tint.
_LOG_LEVEL = np.log(np.arange(256, dtype=np.float32) + 8)


def landmarks_mask(portrait: Portrait) -> np.ndarray:
    patches = find_patches(portrait)
    # A fringe can cover the whole forehead, so the forehead only breaks a tie.
    cheeks = patches.left_cheek | patches.right_cheek
    core = cheeks | patches.nose
    if not core.any():
        return core
    seen = core | patches.forehead
    pixels, in_core = pick(portrait.pixels, seen), core[seen]

    stops = np.log2(_LIGHT.take(pixels) @ LINEAR_TO_XYZ[1] + 0.002)
    regions = [region[seen] for region in (cheeks, patches.nose, patches.forehead)]
    lit = np.abs(stops - _typical(stops, regions, in_core)) <= STOPS
    levels = _LOG_LEVEL.take(pixels)
    tint = levels[:, [0, 2]] - levels[:, [1]]
    deviation = np.linalg.norm(tint - median(tint[in_core & lit]), axis=1)
    limit = max(TINT_FLOOR, TINT_DEVIATIONS * float(median(deviation[in_core & lit])))

    rejected = np.zeros_like(seen)
    rejected[seen] = ~(lit & (deviation <= limit))
    # The pixels beside hair or a frame are blends of it and skin.
    fringe = cv2.dilate(rejected.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    mask = patches.skin & ~fringe
    unblended = patches.skin & ~rejected
    return mask if mask.sum() >= unblended.sum() / 4 else unblended


def _typical(stops: np.ndarray, regions: list[np.ndarray], core: np.ndarray) -> float:
    """The median luminance of the core's skin, without the frames or hair that would drag it."""
    # Sunglasses or a fringe can fill any one region, so start from the middle one of the three.
    medians = [middle_value(stops[region]) for region in regions if region.any()]
    start = sorted(medians)[1] if len(medians) == len(regions) else middle_value(stops[core])
    own = stops[core]
    near = own[np.abs(own - start) <= OCCLUDER_STOPS]
    return middle_value(near if len(near) else own)
