"""Telling greyscale and sepia from colour, without mistaking dark skin or dim light for either."""

from enum import Enum, auto

import numpy as np

from trustskin_core.faces.pixels import highest, lowest

# Compression alone can put this many levels between a grey pixel's highest and lowest channel.
GREY_SPREAD = 2
# In a tinted photo, a pixel's colour follows from its brightness. Each pair limits how far pixels
# stray from that, first as a share of their colour and then as a share of their range of
# brightness. Warm light lowers the first and a washed-out photo the second, but a tint lowers both.
ONE_TINT = ((0.045, 0.025), (0.08, 0.013))
NEARLY_ONE_TINT = (0.12, 0.03)
# Below this range of brightness, rounding hides the difference between a tint and real colour.
ENOUGH_RANGE = 60

_LUMA = np.array([0.299, 0.587, 0.114])
_KNOTS = 12


class Tint(Enum):
    MANY = auto()
    IN_DOUBT = auto()
    ONE = auto()


def is_grey(pixels: np.ndarray) -> bool:
    """Whether nearly all of these pixels (n by 3) are grey."""
    spread = highest(pixels) - lowest(pixels)
    return bool(len(pixels)) and float(np.mean(spread <= GREY_SPREAD)) >= 0.95


def tint_of(pixels: np.ndarray) -> Tint:
    """Whether these pixels (n by 3), sampled from a whole photo, are all of one tint."""
    # Clipping bends a tint, and pure black is usually a border.
    top = highest(pixels)
    values = pixels.compress((top < 250) & (top > 0), axis=0).astype(float)
    if len(values) < 10 * _KNOTS:
        return Tint.IN_DOUBT
    luma = values @ _LUMA
    colour = values[:, ::2] - luma[:, None]
    low, high = np.quantile(luma, (0.005, 0.995))
    span = max(high - low, 1.0)
    position = np.clip((luma - low) / span, 0, 1) * (_KNOTS - 1)
    basis = np.maximum(0, 1 - np.abs(position - np.arange(_KNOTS)[:, None]))
    curve = np.linalg.lstsq(basis @ basis.T, basis @ colour, rcond=None)[0]
    stray, typical = _typical_length(colour - basis.T @ curve), _typical_length(colour)

    def under(of_colour: float, of_range: float) -> bool:
        return stray <= of_colour * typical and stray <= of_range * span

    if span >= ENOUGH_RANGE and any(under(*limits) for limits in ONE_TINT):
        return Tint.ONE
    return Tint.IN_DOUBT if under(*NEARLY_ONE_TINT) else Tint.MANY


def _typical_length(vectors: np.ndarray) -> float:
    return float(np.vdot(vectors, vectors) / len(vectors)) ** 0.5
