"""Sets from pairs."""

import numpy as np


def linked(size: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number for each of `size` things, which is the same for all that a chain of pairs joins."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(size, size))
    return connected_components(pairs, directed=False)[1]
