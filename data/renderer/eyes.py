"""Paint the eyeballs and the lashes around them."""

import numpy as np
from scipy.ndimage import gaussian_filter

from data.renderer.arrays import Array, bell, mix, ramp, unit
from data.renderer.colour import hex_to_linear
from data.renderer.grain import grain
from data.renderer.light import Light
from data.renderer.person import Person

_IRIS = 0.065
_SCLERA = np.array([0.58, 0.52, 0.47])
_LASHES = np.array([0.008, 0.006, 0.005])


def paint_eyes(person: Person, light: Light, offsets: Array, irradiance: Array) -> Array:
    """Linear colour at `offsets` from an eyeball's centre, on axes whose z is the gaze."""
    x, y = offsets[:, 0] / _IRIS, offsets[:, 1] / _IRIS
    radius = np.hypot(x, y)
    fibres = 1 + 0.18 * grain(np.arctan2(y, x) * 5, radius * 1.5)
    # The cornea gathers light from above onto the lower half of the iris.
    glow = fibres * (0.8 - 0.3 * y) * (1 - 0.72 * ramp(0.68, 0.98, radius))
    iris = hex_to_linear(person.eye_colour) * glow[:, None]
    sclera = mix(_SCLERA, _SCLERA * [0.85, 0.6, 0.57], ramp(1.3, 2.2, radius))
    albedo = mix(mix(sclera, iris, ramp(1.07, 0.93, radius)), _LASHES / 2, ramp(0.42, 0.32, radius))

    spot = 1.5 * unit(light.key_direction + np.array([0, 0, 1]))
    catchlight = bell(np.hypot(x - spot[0] - 0.12, y - spot[1]), 0.15)
    return np.asarray(albedo * irradiance[:, None] + 1.5 * catchlight[:, None])


def frame_eyes(image: Array, opening: Array, person: Person) -> None:
    """Add the lids' shadow and the lash lines around the pixels where an eyeball shows."""
    rows = np.flatnonzero(opening.any(axis=1))
    if not len(rows):
        return
    band = slice(max(rows[0] - 12, 0), rows[-1] + 12)
    inside = opening[band].astype(np.float32)
    soft = gaussian_filter(inside, 1.8)
    shadow = inside * (1 - np.roll(soft, 3, axis=0))
    image[band] *= 1 - 0.6 * shadow[..., None]

    thickness = 2 if person.masculinity > 0.5 else 3
    upper = gaussian_filter(np.roll(inside, -thickness, axis=0), (0.8, 1.5))
    lashes = np.maximum(np.minimum(1.25 * upper, 0.95), 0.85 * soft) * (1 - inside)
    image[band] = mix(image[band], _LASHES, gaussian_filter(lashes, 0.5))
