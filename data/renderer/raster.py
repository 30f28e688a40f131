"""Compiled loops that draw triangles and strands. Points are (column, row, nearness)."""

import numpy as np
from numba import njit

from data.renderer.arrays import Array

FAR = -1e9


@njit(cache=True)
def draw_triangles(points: Array, triangles: Array, size: int) -> tuple[Array, Array]:
    """For each pixel, the nearest triangle (or -1) and its nearness."""
    nearest = np.full((size, size), -1, np.int32)
    depth = np.full((size, size), FAR, np.float32)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, bx, cx = points[a, 0], points[b, 0], points[c, 0]
        left, right = max(np.ceil(min(ax, bx, cx)), 0), min(np.floor(max(ax, bx, cx)), size - 1)
        if left > right:
            continue
        ay, by, cy = points[a, 1], points[b, 1], points[c, 1]
        top, bottom = max(np.ceil(min(ay, by, cy)), 0), min(np.floor(max(ay, by, cy)), size - 1)
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if top > bottom or area == 0:
            continue
        for y in range(int(top), int(bottom) + 1):
            for x in range(int(left), int(right) + 1):
                v = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                w = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                if min(v, w, 1 - v - w) >= -1e-6:
                    z = (1 - v - w) * points[a, 2] + v * points[b, 2] + w * points[c, 2]
                    if z > depth[y, x]:
                        depth[y, x], nearest[y, x] = z, index
    return nearest, depth


@njit(cache=True)
def interpolate(points: Array, triangles: Array, nearest: Array, values: Array) -> Array:
    """Vertex values at every pixel, with the channel first."""
    size = len(nearest)
    out = np.zeros((values.shape[1], size, size), np.float32)
    for y in range(size):
        for x in range(size):
            index = nearest[y, x]
            if index < 0:
                continue
            a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
            ax, bx, cx = points[a, 0], points[b, 0], points[c, 0]
            ay, by, cy = points[a, 1], points[b, 1], points[c, 1]
            area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
            v = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
            w = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
            for k in range(values.shape[1]):
                out[k, y, x] = (1 - v - w) * values[a, k] + v * values[b, k] + w * values[c, k]
    return out


@njit(cache=True)
def draw_strands(image: Array, depth: Array, points: Array, colours: Array, alpha: Array) -> None:
    """Paint translucent lines one pixel wide onto `image`, back to front, behind nearer surfaces.

    `points` and `colours` are (strand, step, 3); `alpha` is the opacity at each step.
    """
    size, steps = len(image), points.shape[1] - 1
    for segment in np.argsort((points[:, :-1, 2] + points[:, 1:, 2]).ravel()):
        s, i = segment // steps, segment % steps
        dx, dy = points[s, i + 1, 0] - points[s, i, 0], points[s, i + 1, 1] - points[s, i, 1]
        length = np.hypot(dx, dy)
        count = int(length) + 1
        for k in range(count):
            t = (k + 0.5) / count
            x, y = points[s, i, 0] + t * dx, points[s, i, 1] + t * dy
            if not (0 <= x < size - 1 and 0 <= y < size - 1):
                continue
            z = (1 - t) * points[s, i, 2] + t * points[s, i + 1, 2]
            opacity = ((1 - t) * alpha[i] + t * alpha[i + 1]) * length / count
            for row in range(int(y), int(y) + 2):
                for column in range(int(x), int(x) + 2):
                    if z > depth[row, column]:
                        cover = min(opacity * (1 - abs(x - column)) * (1 - abs(y - row)), 1.0)
                        for c in range(3):
                            colour = (1 - t) * colours[s, i, c] + t * colours[s, i + 1, c]
                            image[row, column, c] += cover * (colour - image[row, column, c])
