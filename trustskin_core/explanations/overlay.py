"""A map drawn over a face."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image
from plotly.colors import hex_to_rgb, sequential

from trustskin_core.study.box import Box
from trustskin_core.study.maps import Map

OPACITY = 0.45
_STOPS = np.array([hex_to_rgb(stop) for stop in sequential.Turbo[1:-1]], dtype=float)
_COLOURS = np.column_stack(
    [np.interp(np.arange(256), np.linspace(0, 255, len(_STOPS)), each) for each in _STOPS.T]
)


# A slider leaves most faces on screen.
@lru_cache(maxsize=256)
def overlay(thumbnail: bytes, shown: Box, heat: Map, opacity: float = OPACITY) -> bytes:
    """The thumbnail, which shows the box `shown`, under the map. Weak evidence stays clear."""
    face = Image.open(io.BytesIO(thumbnail)).convert("RGB")
    levels = (255 * heat.over(shown, face.size).clip(0, 1)).astype(np.uint8)
    alpha = opacity * np.clip(levels / 128, 0, 1)[..., None]
    blended = np.asarray(face) * (1 - alpha) + _COLOURS[levels] * alpha
    jpeg = io.BytesIO()
    Image.fromarray(blended.astype(np.uint8)).save(jpeg, "JPEG", quality=88)
    return jpeg.getvalue()
