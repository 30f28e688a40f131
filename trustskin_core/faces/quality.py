"""Signs that a face's measured colour says more about the photo than about the skin."""

import cv2
import numpy as np

from trustskin_core.faces.face import Portrait
from trustskin_core.faces.masks.patches import find_patches
from trustskin_core.faces.measurement import Quality
from trustskin_core.faces.pixels import highest, lowest, median, pick
from trustskin_core.tone.colour import chroma, srgb_to_lab

# Eyes, nose and mouth in a portrait, as shares of its side. Hair and outline are left out.
_FEATURES = (0.25, 0.81), (0.25, 0.75)
# The variance that rounding to whole levels adds to the finest detail.
_ROUNDING = 0.06
# This share of the face's contrast is added, so that noise in a blurred photo is not called sharp.
_CONTRAST = 0.001


def assess(portrait: Portrait, mask: np.ndarray, scene: np.ndarray) -> Quality:
    """Assess a photo's quality. `scene` is a sample of the whole photo's pixels (n by 3)."""
    patches = find_patches(portrait)
    skin = pick(portrait.pixels, patches.skin)
    cheeks = [pick(portrait.pixels, cheek) for cheek in (patches.left_cheek, patches.right_cheek)]
    difference = None
    if all(len(cheek) for cheek in cheeks):
        left, right = srgb_to_lab([median(cheek) for cheek in cheeks])[:, 0]
        difference = float(abs(left - right))
    skin_share = clipped_share = None
    if len(skin):
        skin_share = float(mask[patches.skin].mean())
        clipped_share = float(((highest(skin) >= 254) | (lowest(skin) <= 1)).mean())
    return Quality(skin_share, clipped_share, difference, _cast(scene))


def sharpness(portrait: Portrait) -> float:
    """The ratio of fine to coarser detail: about 0.7 if crisp, and under 0.4 if blurred.

    The usual variance of the Laplacian falls with brightness, and would call dark skin blurred.
    """
    side = len(portrait.pixels)
    part = tuple(slice(round(low * side), round(high * side)) for low, high in _FEATURES)
    grey = cv2.cvtColor(portrait.pixels[part], cv2.COLOR_RGB2GRAY).astype(np.float32)
    soft, softer = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.7, 1.4))
    # The photo's edge, against the grey beyond it, must not count as detail.
    inside = cv2.erode(portrait.covered[part].astype(np.uint8), np.ones((7, 7), np.uint8))
    fine, coarse, whole = (
        float(cv2.meanStdDev(each, mask=inside)[1][0, 0]) ** 2
        for each in (grey - soft, soft - softer, grey)
    )
    return round((max(fine - _ROUNDING, 0) / max(coarse + _CONTRAST * whole, 1e-6)) ** 0.5, 3)


def _cast(scene: np.ndarray) -> float:
    """The chroma of the pixels nearest to white, which neutral light leaves near 0."""
    whiteness = lowest(scene)
    whitest = scene.compress(whiteness >= np.quantile(whiteness, 0.95), axis=0)
    return float(chroma(srgb_to_lab(whitest.mean(axis=0))))
