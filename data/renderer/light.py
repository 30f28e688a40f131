"""The studio: a dome, a soft key and two side lights, metered with a grey card."""

from dataclasses import dataclass

import numpy as np

from data.renderer.arrays import Array, rotation, unit
from data.renderer.colour import D65_KELVIN, daylight_gain

_DOME_LAMPS = 32
_KEY_LAMPS = 5
_KEY_RADIUS = 0.3
_SIDE_POWER = 0.18


@dataclass(frozen=True)
class Light:
    """The defaults are the calibrated even D65 light. Angles place the key, in degrees."""

    exposure_ev: float = 0.0
    kelvin: int = D65_KELVIN
    azimuth: float = 0.0
    elevation: float = 26.0
    key_share: float = 0.58

    @property
    def gain(self) -> Array:
        """What exposure and colour temperature multiply each linear channel by."""
        return np.asarray(daylight_gain(self.kelvin) * 2**self.exposure_ev)

    @property
    def key_direction(self) -> Array:
        """Unit vector towards the key; the camera is on +z."""
        return rotation(self.azimuth, self.elevation)[:, 2]


EVEN = Light()


@dataclass(frozen=True)
class Lamps:
    """Distant white lamps. `gloss` is the power that each gives to highlights."""

    directions: Array
    power: Array
    gloss: Array


def draw_light(rng: np.random.Generator) -> Light:
    """Moderate everyday variation, with colour temperature drawn in mireds."""
    return Light(
        exposure_ev=round(float(rng.triangular(-0.7, 0, 0.5)), 2),
        kelvin=int(round(1e6 / rng.triangular(120, 154, 204), -1)),
        azimuth=float(rng.uniform(-48, 48)),
        elevation=float(rng.uniform(8, 38)),
        key_share=float(rng.uniform(0.5, 0.78)),
    )


def place_lamps(light: Light) -> Lamps:
    """Lamps under which a matt card that faces the camera shows exactly its albedo."""
    dome = _spiral(_DOME_LAMPS, lowest=-0.55)
    key = _spiral(_KEY_LAMPS, lowest=float(np.cos(_KEY_RADIUS)))
    key = key @ rotation(light.azimuth, light.elevation).T
    # Edge-on to the card, these make up for the key's fall-off across the cheeks.
    sides = unit(np.array([[x, y, 0.0] for x in (-1, 1) for y in (-0.1, 0.3)]))

    dome_power = 1 + 0.4 * dome[:, 1]
    dome_power *= (1 - light.key_share) / (dome_power @ np.maximum(dome[:, 2], 0))
    key_power = np.full(len(key), light.key_share / key[:, 2].sum())
    side_power = np.full(len(sides), _SIDE_POWER * (1 - light.key_share))
    return Lamps(
        directions=np.concatenate([dome, key, sides]),
        power=np.concatenate([dome_power, key_power, side_power]),
        # A fully mirrored dome would veil dark skin in grey; this is a partly polarised studio.
        gloss=np.concatenate([0.08 * dome_power, key_power, 2.5 * side_power]),
    )


def _spiral(count: int, *, lowest: float) -> Array:
    """Directions spread evenly over the cap of the sphere where z is above `lowest`."""
    index = np.arange(count)
    z = 1 - (1 - lowest) * (index + 0.5) / count
    angle, radius = index * np.pi * (3 - np.sqrt(5)), np.sqrt(1 - z**2)
    return np.stack([radius * np.cos(angle), radius * np.sin(angle), z], axis=1)
