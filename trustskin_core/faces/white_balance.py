"""Correcting a portrait for the colour of the light, by something white in the photo.

The average of the photo is no guide: in a portrait that average is mostly skin, so making it grey
would take away the very colour that is being measured.
"""

from dataclasses import replace

import numpy as np

from trustskin_core.faces.decode import Picture
from trustskin_core.faces.face import Face, Portrait
from trustskin_core.tone.colour import LINEAR_TO_XYZ, linear_to_srgb, srgb_to_linear

SIDE = 64
# Ears, neck and brow lie within this many face sizes, and are skin.
HEAD_MARGIN = 1.5
FEWEST_PIXELS = 0.1 * SIDE**2
# The largest ratio of two channels, in linear light. A larger one is probably a coloured wall.
STRONGEST_CAST = 3.0
# The lowest sRGB level that may be a white or grey surface, whatever the skin beside it.
DIMMEST_WHITE = 100


def balanced(portrait: Portrait, picture: Picture, face: Face) -> Portrait | None:
    """The portrait under neutral light of the same brightness, or None if that is unknown."""
    white = _white(picture, face)
    if white is None:
        return None
    gains = (white @ LINEAR_TO_XYZ[1]) / white
    pixels = linear_to_srgb(srgb_to_linear(portrait.pixels) * gains).round().astype(np.uint8)
    return replace(portrait, pixels=np.where(portrait.covered[..., None], pixels, portrait.pixels))


def _white(picture: Picture, face: Face) -> np.ndarray | None:
    """The linear colour of the whitest tenth of what surrounds the head."""
    x, y, width, height = face.box.square(HEAD_MARGIN)
    centres = (np.arange(SIDE) + 0.5) / SIDE
    head = np.outer(
        np.abs(centres * picture.height - y - height / 2) <= height / 2,
        np.abs(centres * picture.width - x - width / 2) <= width / 2,
    )
    around = picture.crop(picture.whole, (SIDE, SIDE))[~head]
    # A clipped channel has lost the colour of the light.
    around = around[around.max(axis=1) < 254]
    if len(around) < FEWEST_PIXELS:
        return None
    whiteness = around.min(axis=1)
    whitest = around[whiteness >= np.quantile(whiteness, 0.9)].mean(axis=0)
    white = srgb_to_linear(whitest)
    usable = whitest.min() >= DIMMEST_WHITE and white.max() <= STRONGEST_CAST * white.min()
    return white if usable else None
