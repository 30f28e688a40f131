"""Draw skin albedos as CIELAB."""

import numpy as np

from data.renderer.arrays import Triple

# Typical chroma and hue by L*: skin is most colourful in the middle of its range.
_LIGHTNESS = (22, 30, 40, 52, 62, 70, 80)
_CHROMA = (15, 19.5, 24, 26, 24, 19.5, 15)
_HUE = (48, 51, 54, 56, 55, 52, 52)

DARK = (22.0, 36.9)
MEDIUM = (37.1, 66.9)
LIGHT = (67.1, 80.0)


def draw_tone(rng: np.random.Generator, lightness: float) -> Triple:
    """A skin colour of the given L*, with an undertone from rosy to olive."""
    chroma = np.interp(lightness, _LIGHTNESS, _CHROMA) * rng.uniform(0.86, 1.12)
    hue = np.radians(np.interp(lightness, _LIGHTNESS, _HUE) + rng.triangular(-11, 0, 14))
    a, b = float(chroma * np.cos(hue)), float(chroma * np.sin(hue))
    return round(float(lightness), 2), round(a, 2), round(b, 2)
