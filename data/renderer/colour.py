"""Colour conversions: CIELAB (D65, 2°), linear sRGB and the colour of daylight.

They share no code with the product, so the reference tones do not inherit its mistakes.
"""

import numpy as np

from data.renderer.arrays import Array, Triple

D65_KELVIN = 6504

_RGB_TO_XYZ = np.array(
    [
        [0.4124564, 0.3575761, 0.1804375],
        [0.2126729, 0.7151522, 0.0721750],
        [0.0193339, 0.1191920, 0.9503041],
    ]
)
_XYZ_TO_RGB = np.linalg.inv(_RGB_TO_XYZ)
LUMINANCE = _RGB_TO_XYZ[1]


def lab_to_linear(lab: Triple) -> Array:
    """Linear sRGB of a CIELAB colour."""
    lightness, a, b = lab
    f = (lightness + 16) / 116 + np.array([a / 500, 0, -b / 200])
    relative = np.where(f > 6 / 29, f**3, 3 * (6 / 29) ** 2 * (f - 4 / 29))
    return np.asarray(_XYZ_TO_RGB @ (relative * _RGB_TO_XYZ.sum(axis=1)))


def hex_to_linear(code: str) -> Array:
    """Linear sRGB of a colour written as `rrggbb`."""
    value = np.array(list(bytes.fromhex(code))) / 255
    return np.where(value > 0.04045, ((value + 0.055) / 1.055) ** 2.4, value / 12.92)


def encode(linear: Array) -> Array:
    """Clip and encode linear light as 8-bit sRGB, with no other tone mapping."""
    value = np.clip(linear, 0, 1)
    value = np.where(value > 0.0031308, 1.055 * value ** (1 / 2.4) - 0.055, 12.92 * value)
    return np.asarray(np.rint(255 * value), dtype=np.uint8)


def daylight_gain(kelvin: float) -> Array:
    """Linear sRGB, at unit luminance, of CIE daylight seen by a camera balanced for D65."""
    if not 4000 <= kelvin <= 25000:
        raise ValueError(f"CIE daylight is defined from 4000 to 25000 K, got {kelvin}")
    # The locus passes a hair beside the white of sRGB; the ratio makes D65 exactly neutral.
    gain = _daylight(kelvin) / _daylight(D65_KELVIN)
    return np.asarray(gain / (LUMINANCE @ gain))


def _daylight(kelvin: float) -> Array:
    t = 1000 / kelvin
    if kelvin <= 7000:
        x = 0.244063 + 0.09911 * t + 2.9678 * t**2 - 4.6070 * t**3
    else:
        x = 0.237040 + 0.24748 * t + 1.9018 * t**2 - 2.0064 * t**3
    y = -3 * x**2 + 2.87 * x - 0.275
    return np.asarray(_XYZ_TO_RGB @ np.array([x / y, 1, (1 - x - y) / y]))
