"""sRGB, CIELAB and the two angles of the paper.

sRGB runs from 0 to 255 and follows IEC 61966-2-1. CIELAB is for D65 and the 2° observer. Every
function takes arrays whose last axis holds the three channels, and passes NaN through.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from trustskin_core.compute import lazy

D65 = np.array([0.95047, 1.0, 1.08883])
_PRIMARIES = np.array([[0.64, 0.30, 0.15], [0.33, 0.60, 0.06], [0.03, 0.10, 0.79]])
LINEAR_TO_XYZ = _PRIMARIES * np.linalg.solve(_PRIMARIES, D65)
_KNEE = 6 / 29

# Derived values are rounded so that a colour on a threshold is not pushed off it by float noise.
DECIMALS = 9


def srgb_to_linear(rgb: ArrayLike) -> np.ndarray:
    """Undo the sRGB curve, giving light from 0 to 1."""
    value = np.asarray(rgb, dtype=float) / 255
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(linear: ArrayLike) -> np.ndarray:
    """Apply the sRGB curve, clipping what lies outside the gamut."""
    light = np.clip(np.asarray(linear, dtype=float), 0, 1)
    return 255 * np.where(
        light <= 0.04045 / 12.92, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055
    )


def srgb_to_lab(rgb: ArrayLike) -> np.ndarray:
    """
    >>> srgb_to_lab([160, 126, 86]).round(1).tolist()
    [55.1, 7.8, 26.7]
    """
    ratio = srgb_to_linear(rgb) @ LINEAR_TO_XYZ.T / D65
    f = np.where(ratio > _KNEE**3, np.cbrt(ratio), ratio / (3 * _KNEE**2) + 4 / 29)
    x, y, z = f[..., 0], f[..., 1], f[..., 2]
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1).round(DECIMALS) + 0.0


def lab_to_srgb(lab: ArrayLike) -> np.ndarray:
    lightness, a, b = np.moveaxis(np.asarray(lab, dtype=float), -1, 0)
    y = (lightness + 16) / 116
    f = np.stack([y + a / 500, y, y - b / 200], axis=-1)
    ratio = np.where(f > _KNEE, f**3, 3 * _KNEE**2 * (f - 4 / 29))
    # Coarser than DECIMALS, so that whole numbers survive the trip through a rounded Lab.
    return linear_to_srgb((ratio * D65) @ np.linalg.inv(LINEAR_TO_XYZ).T).round(6)


def ita(lab: ArrayLike, formula: str = "atan2") -> np.ndarray:
    """The individual typology angle in degrees.

    The formulas agree for b* > 0. For b* < 0 the paper's `arctan` flips sign, which calls pale
    skin in blue light Dark.

    >>> float(ita([70, 10, 20])), float(ita([70, 10, -20])), float(ita([70, 10, -20], "arctan"))
    (45.0, 135.0, -45.0)
    """
    lightness, _, b = np.moveaxis(np.asarray(lab, dtype=float), -1, 0)
    rise = lightness - 50
    if formula == "arctan":
        rise, b = np.where(b < 0, -rise, rise), np.abs(b)
    return np.degrees(np.arctan2(rise, b + 0.0)).round(DECIMALS)


def hue(lab: ArrayLike) -> np.ndarray:
    """H* = atan2(b*, a*), from 0 to 360 degrees."""
    _, a, b = np.moveaxis(np.asarray(lab, dtype=float), -1, 0)
    return (np.degrees(np.arctan2(b, a)) % 360).round(DECIMALS) % 360


def chroma(lab: ArrayLike) -> np.ndarray:
    """C*, the distance from the grey of the same lightness."""
    _, a, b = np.moveaxis(np.asarray(lab, dtype=float), -1, 0)
    return np.hypot(a, b).round(DECIMALS)


@dataclass(frozen=True, eq=False)
class Colours:
    """The skin colours of n faces, with the values that no rule changes computed once.

    Both spaces are kept, so that imported values meet the thresholds exactly as they were given.
    """

    rgb: np.ndarray
    lab: np.ndarray

    @classmethod
    def from_rgb(cls, rgb: ArrayLike) -> Self:
        values = np.asarray(rgb, dtype=float).reshape(-1, 3)
        return cls(values, srgb_to_lab(values))

    @classmethod
    def from_lab(cls, lab: ArrayLike) -> Self:
        values = np.asarray(lab, dtype=float).reshape(-1, 3)
        return cls(lab_to_srgb(values), values)

    def __len__(self) -> int:
        return len(self.rgb)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.rgb[rows], self.lab[rows])

    @lazy
    def lightness(self) -> np.ndarray:
        return np.ascontiguousarray(self.lab[:, 0])

    @lazy
    def hue(self) -> np.ndarray:
        return hue(self.lab)

    @lazy
    def chroma(self) -> np.ndarray:
        return chroma(self.lab)

    def ita(self, formula: str = "atan2") -> np.ndarray:
        if formula not in self._ita:
            self._ita[formula] = ita(self.lab, formula)
        return self._ita[formula]

    @lazy
    def _ita(self) -> dict[str, np.ndarray]:
        return {}

    def hex(self) -> list[str]:
        """A face with no colour is given as grey."""
        levels = np.nan_to_num(self.rgb, nan=153).round().astype(int)
        return [f"#{r:02x}{g:02x}{b:02x}" for r, g, b in levels]
