"""The default mask: the lit skin of the cheeks and forehead, without hair, shine and shade.

The limits on brightness and tint are ratios to this face's own colour. A fixed range of colours
would reject the darkest skin.
"""

import cv2
import numpy as np

from trustskin_core.faces.face import Portrait
from trustskin_core.faces.masks.patches import FEWEST_SKIN_PIXELS, Patches, find_patches
from trustskin_core.faces.masks.zones import LOG_LEVEL
from trustskin_core.faces.pixels import highest, median, pick, ranked
from trustskin_core.tone.colour import LINEAR_TO_XYZ, srgb_to_linear

# Skin of any tone has more red than green. If this share of the cheeks and nose does, only those
# pixels define the skin's colour. That leaves out white glasses, a face mask or a wall.
REDDER, RED_SHARE = 1.05, 0.15
# Skin lies within these stops of the cheeks' bright end. The rest is clothing or black shadow.
BRIGHT_END = 0.9
SKIN_STOPS = (-2.5, 1.2)
# Skin lies within this many typical deviations of the typical tint, or within the floor.
TINT_DEVIATIONS = 3.0
TINT_FLOOR = 0.15
# A cheek's brightness is this quantile. It is under the median, since the bright end is shine.
CHEEK_LEVEL = 0.4
# In stops from the lit level. Shine adds the same light to any skin, so it is dark skin that a
# looser upper limit would lighten. Half-shade stays, since cameras expose for the whole face.
LIT_STOPS = (-1.5, 0.6)
# A channel at this level has lost its colour. Such pixels are dropped if enough skin is left.
BURNT, UNBURNT_SHARE = 250, 0.2

_LIGHT = srgb_to_linear(np.arange(256)).astype(np.float32)


def landmarks_mask(portrait: Portrait) -> np.ndarray:
    patches = find_patches(portrait)
    if portrait.visible is not None:
        # On a partly covered face, all the skin that shows stands in for each part.
        patches = Patches(*[portrait.visible] * 4)
    # A fringe can cover the whole forehead, so the cheeks and nose say what skin looks like.
    both = patches.left_cheek | patches.right_cheek
    core = both | patches.nose
    if not core.any():
        return core
    seen = core | patches.forehead
    pixels = pick(portrait.pixels, seen)
    stops = np.log2(_LIGHT.take(pixels) @ LINEAR_TO_XYZ[1] + 0.002)
    skin = _like_skin(pixels, stops, core[seen], both[seen])
    unburnt = skin & (highest(pixels) < BURNT)
    in_patches = patches.skin[seen]
    if np.count_nonzero(unburnt & in_patches) > UNBURNT_SHARE * np.count_nonzero(in_patches):
        skin = unburnt
    # Under side light most of the skin can be in shade, and the better-lit cheek sets the level.
    cheeks = [stops[cheek[seen]] for cheek in (patches.left_cheek, patches.right_cheek)]
    levels = [ranked(cheek, CHEEK_LEVEL) for cheek in cheeks if len(cheek)]
    level = min(max([ranked(stops[skin], 0.5), *levels]), ranked(stops[skin], BRIGHT_END))
    if portrait.visible is not None:
        level = ranked(stops[skin], CHEEK_LEVEL)  # it is mostly forehead, which shines

    rejected = np.zeros_like(seen)
    rejected[seen] = ~(skin & _within(stops - level, LIT_STOPS))
    # The pixels beside hair or a frame are blends of it and skin.
    fringe = cv2.dilate(rejected.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    mask = patches.skin & ~fringe
    unblended = patches.skin & ~rejected
    if np.count_nonzero(mask) >= max(np.count_nonzero(unblended) / 4, FEWEST_SKIN_PIXELS):
        return mask
    if unblended.sum() < FEWEST_SKIN_PIXELS:  # very little is lit, so keep the shaded skin too
        unblended[seen] = skin & in_patches
    return unblended


def _like_skin(
    pixels: np.ndarray, stops: np.ndarray, core: np.ndarray, cheeks: np.ndarray
) -> np.ndarray:
    """The pixels whose brightness and tint are those of the core, in light or in shade."""
    red = core & (pixels[:, 0] > REDDER * pixels[:, 1])
    if np.count_nonzero(red) >= RED_SHARE * np.count_nonzero(core):
        core = red
    cheeks = cheeks & core
    near = _within(stops - ranked(stops[cheeks if cheeks.any() else core], BRIGHT_END), SKIN_STOPS)
    levels = LOG_LEVEL.take(pixels)
    tint = levels[:, ::2] - levels[:, 1:2]
    off = tint - median(tint.compress(core & near, axis=0))
    deviation = np.sqrt(off[:, 0] ** 2 + off[:, 1] ** 2)
    limit = max(TINT_FLOOR, TINT_DEVIATIONS * float(median(deviation[core & near])))
    return near & (deviation <= limit)


def _within(values: np.ndarray, bounds: tuple[float, float]) -> np.ndarray:
    return (bounds[0] <= values) & (values <= bounds[1])
