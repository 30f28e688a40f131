"""Signs that a face's measured colour says more about the photo than about the skin."""

import numpy as np

from trustskin_core.faces.face import Portrait
from trustskin_core.faces.masks.patches import find_patches
from trustskin_core.faces.measurement import Quality
from trustskin_core.faces.pixels import highest, lowest, median, pick
from trustskin_core.tone.colour import chroma, srgb_to_lab


def assess(portrait: Portrait, mask: np.ndarray, scene: np.ndarray) -> Quality:
    """`scene` is a sample of the whole photo's pixels (n by 3)."""
    patches = find_patches(portrait)
    skin = pick(portrait.pixels, patches.skin)
    cheeks = [pick(portrait.pixels, cheek) for cheek in (patches.left_cheek, patches.right_cheek)]
    difference = None
    if all(len(cheek) for cheek in cheeks):
        left, right = srgb_to_lab([median(cheek) for cheek in cheeks])[:, 0]
        difference = float(abs(left - right))
    return Quality(
        skin_share=float(mask[patches.skin].mean()) if len(skin) else None,
        clipped_share=float(((highest(skin) >= 254) | (lowest(skin) <= 1)).mean())
        if len(skin)
        else None,
        left_right_l=difference,
        colour_cast=_cast(scene),
    )


def _cast(scene: np.ndarray) -> float:
    """The chroma of the pixels nearest to white, which neutral light leaves near 0."""
    whiteness = lowest(scene)
    whitest = scene[whiteness >= np.quantile(whiteness, 0.95)]
    return float(chroma(srgb_to_lab(whitest.mean(axis=0))))
