"""Choosing which points of a large scatter to draw."""

import numpy as np

from trustskin_core.compute import cached
from trustskin_core.tone.colour import Colours

MOST_POINTS = 3000


@cached()
def drawn_faces(colours: Colours) -> np.ndarray:
    """All faces if they are few. Otherwise crowded cells are thinned and rare colours are kept."""
    return thin(colours.hue, colours.lightness)


def thin(x: np.ndarray, y: np.ndarray, most: int = MOST_POINTS) -> np.ndarray:
    """Take the first point of every cell of a grid, then the second, until there are enough."""
    if len(x) <= most:
        return np.arange(len(x))
    shuffled = np.random.default_rng(0).permutation(len(x))
    side = 2.0
    while True:
        across, down = ((each[shuffled] // side).astype(np.int64) for each in (x, y))
        cells = across * 10_000 + down
        order = np.argsort(cells, kind="stable")
        _, starts, sizes = np.unique(cells[order], return_index=True, return_counts=True)
        if len(starts) <= most:
            break
        side *= 2
    turn = np.empty(len(x), dtype=np.int64)
    turn[order] = np.arange(len(x)) - np.repeat(starts, sizes)
    return np.sort(shuffled[np.argsort(turn, kind="stable")[:most]])
