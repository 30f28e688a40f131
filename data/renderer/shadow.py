"""How much of each lamp reaches a point, from one shadow map for each lamp."""

import numpy as np
from numba import njit
from scipy.ndimage import gaussian_filter, maximum_filter

from data.renderer.arrays import Array, unit
from data.renderer.raster import FAR, draw_triangles

_SPAN = 4.4
_SIZE = 176
_HAIR_SIZE = 64
_HAIR_DEPTH = 0.16


def visibility(
    directions: Array, vertices: Array, triangles: Array, hair: Array, receivers: Array
) -> Array:
    """Share (0 to 1) of each lamp at each receiver, as (lamp, receiver).

    The mesh is opaque, while the `hair` points dim the light gradually.
    """
    shares = np.empty((len(directions), len(receivers)), np.float32)
    vertices, hair, receivers = (x.astype(np.float32) for x in (vertices, hair, receivers))
    for share, direction in zip(shares, directions, strict=True):
        across = unit(np.cross([0.01, 1, 0.02], direction))
        basis = np.stack([across / _SPAN, np.cross(direction, across) / _SPAN, direction], axis=1)
        basis = basis.astype(np.float32)
        pixels = vertices @ (basis * np.array([_SIZE, _SIZE, 1], np.float32))
        pixels[:, 0] += _SIZE / 2
        pixels[:, 1] += _SIZE / 2
        _, depth = draw_triangles(pixels, triangles, _SIZE)
        front, count = _splat(hair @ basis)
        opacity = 1 - np.exp(-gaussian_filter(count, 0.7) / 4)
        _look_up(share, receivers @ basis, depth, maximum_filter(front, 2), opacity)
    return shares


@njit(cache=True)
def _splat(points: Array) -> tuple[Array, Array]:
    front = np.full((_HAIR_SIZE, _HAIR_SIZE), FAR)
    count = np.zeros((_HAIR_SIZE, _HAIR_SIZE))
    for i in range(len(points)):
        x = int((points[i, 0] + 0.5) * _HAIR_SIZE + 0.5)
        y = int((points[i, 1] + 0.5) * _HAIR_SIZE + 0.5)
        if 0 <= x < _HAIR_SIZE and 0 <= y < _HAIR_SIZE:
            front[y, x] = max(front[y, x], points[i, 2])
            count[y, x] += 1
    return front, count


@njit(cache=True, fastmath=True)
def _look_up(out: Array, points: Array, depth: Array, front: Array, opacity: Array) -> None:
    for i in range(len(points)):
        u, v, z = points[i, 0] + 0.5, points[i, 1] + 0.5, points[i, 2]
        if not (0 <= u < 0.98 and 0 <= v < 0.98):
            out[i] = 1
            continue
        lit, dimmed = 0.0, 0.0
        x, y, hx, hy = u * _SIZE, v * _SIZE, u * _HAIR_SIZE, v * _HAIR_SIZE
        for dy in range(2):
            for dx in range(2):
                row, column = int(y) + dy, int(x) + dx
                weight = (1 - abs(x - column)) * (1 - abs(y - row))
                lit += weight * min(max(1.3 + (z - depth[row, column]) / 0.03, 0.0), 1.0)
                row, column = int(hy) + dy, int(hx) + dx
                weight = (1 - abs(hx - column)) * (1 - abs(hy - row))
                buried = min(max((front[row, column] - z - 0.08) / _HAIR_DEPTH, 0.0), 1.0)
                dimmed += weight * opacity[row, column] * buried
        out[i] = lit * (1 - 0.85 * dimmed)
