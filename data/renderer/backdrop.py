"""Backdrops, and the still lifes that stand in for photos with no face."""

import numpy as np

from data.renderer.arrays import Array, bell, mix, ramp, unit
from data.renderer.colour import hex_to_linear
from data.renderer.light import Lamps
from data.renderer.shading import light_surface, reflect

# Mid to light, so that both the darkest and the palest faces stand clear of each.
_WALLS = (
    *("c9ced4", "a9b8c6", "8fa6b8", "b4c2b3", "93aca4", "d3d0c8"),
    *("a8a4b8", "9aa0a6", "c6bfb2", "7f9aa3", "bcccd6", "b9b0b8"),
)
_OBJECTS = ("2f6fb0", "3c9160", "e0c040", "7a4fa0", "28909a", "c03a4a")


def paint_backdrop(seed: int, size: int) -> Array:
    """A wall with a soft pool of light, in linear light."""
    rng = np.random.default_rng([seed, 3])
    wall = hex_to_linear(str(rng.choice(_WALLS))) * rng.uniform(0.94, 1.06, 3)
    axis = np.linspace(0, 1, size)
    pool = np.outer(bell(axis - rng.uniform(0.2, 0.6), 0.7), bell(axis - rng.random(), 0.7))
    return np.asarray(wall * (0.68 + 0.36 * pool)[..., None])


def paint_still_life(seed: int, size: int, lamps: Lamps) -> Array:
    """Three coloured balls on a table, in linear light."""
    rng = np.random.default_rng([seed, 4])
    y, x = np.mgrid[:size, :size] / size
    table, *colours = (hex_to_linear(str(code)) for code in rng.permutation(_OBJECTS)[:4])
    image = mix(paint_backdrop(seed, size), 0.1 + 0.4 * table, ramp(0.66, 0.67, y))
    for colour, middle in zip(colours, rng.permutation([0.22, 0.5, 0.78]), strict=True):
        radius, foot = rng.uniform(0.08, 0.16), rng.uniform(0.74, 0.88)
        image *= 1 - 0.6 * (bell(x - middle, radius) * bell(y - foot, radius / 4))[..., None]
        u, v = (x - middle) / radius, (foot - radius - y) / radius
        ball = u**2 + v**2 < 1
        u, v = u[ball], v[ball]
        normals = unit(np.stack([u, v, np.sqrt(np.abs(1 - u**2 - v**2))], axis=1))
        above = np.repeat(lamps.directions[:, 1:2] > -0.1, len(normals), axis=1)
        direct, blocked, highlight = light_surface(lamps, normals, above).T
        image[ball] = reflect(colour, direct, blocked) + 3 * highlight[:, None]
    return image
