"""Array types, and the small vector operations that shaders are written in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Triple = tuple[float, float, float]


def unit(vectors: Array) -> Array:
    """Scale vectors along the last axis to length 1."""
    return np.asarray(vectors / np.sqrt(dot(vectors, vectors) + 1e-18)[..., None])


def dot(first: Array, second: Array) -> Array:
    """Dot products along the last axis."""
    return np.asarray(np.einsum("...i,...i->...", first, second))


def ramp(start: float | Array, end: float | Array, value: Array) -> Array:
    """Rise smoothly from 0 at `start` to 1 at `end`, which may be the smaller of the two."""
    t = np.clip((value - start) / (end - start), 0, 1)
    return np.asarray(t * t * (3 - 2 * t))


def bell(value: Array, width: float | Array) -> Array:
    """1 at zero, falling to 1/e at `width`."""
    return np.asarray(np.exp(-np.minimum((value / width) ** 2, 30)))


def mix(first: Array, second: Array, share: Array) -> Array:
    """Blend vectors or colours, with one share of `second` for each."""
    return np.asarray(first + (second - first) * share[..., None])


def rotation(yaw: float, pitch: float, roll: float = 0) -> Array:
    """Turn +z towards +x by `yaw` and towards +y by `pitch`, then roll; in degrees."""
    angles = np.radians([yaw, pitch, roll])
    (cy, cp, cr), (sy, sp, sr) = np.cos(angles), np.sin(angles)
    about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    about_x = np.array([[1, 0, 0], [0, cp, sp], [0, -sp, cp]])
    about_z = np.array([[cr, -sr, 0], [sr, cr, 0], [0, 0, 1]])
    return np.asarray(about_z @ about_y @ about_x)
