"""Smooth repeatable noise for pores, brows and cloth."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter

from data.renderer.arrays import Array

_SIZE = 1024
_BLUR = 4


def grain(u: Array, v: Array, seed: int = 0) -> Array:
    """Noise of mean 0 and SD 1, whose blobs are about one unit of `u` and `v` across."""
    rows = (v * 2 * _BLUR + 8 * _SIZE).astype(np.int32) + seed % 1009
    columns = (u * 2 * _BLUR + 8 * _SIZE).astype(np.int32) + seed % 1013
    return np.asarray(_tile()[rows & (_SIZE - 1), columns & (_SIZE - 1)])


@cache
def _tile() -> Array:
    tile = gaussian_filter(np.random.default_rng(0).normal(size=(_SIZE, _SIZE)), _BLUR, mode="wrap")
    return np.asarray((tile - tile.mean()) / tile.std(), np.float32)
