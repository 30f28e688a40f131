"""Maps as small grids: from a transformer's tokens, from pixels, and scaled for storing."""

import math

import numpy as np
from PIL import Image

LARGEST_SIDE = 28


def token_grid(tokens: int, size: tuple[int, int]) -> tuple[int, int] | None:
    """The rows and columns of the patches, which follow a few tokens that cover no patch."""
    height, width = size
    rows = math.isqrt(tokens * height // width)
    columns = round(rows * width / height)
    return (rows, columns) if min(rows, columns) > 1 and 0 <= tokens - rows * columns <= 8 else None


def stored_form(evidence: np.ndarray) -> np.ndarray:
    """The positive part of each [row, column], small, with a peak of 1, or all 0 if it is empty."""
    maps = np.nan_to_num(evidence.astype(np.float32), posinf=0).clip(0)
    if (shrink := LARGEST_SIDE / max(maps.shape[-2:])) < 1:
        rows, columns = (max(1, round(side * shrink)) for side in maps.shape[-2:])
        small = [
            Image.fromarray(each).resize((columns, rows), Image.Resampling.BOX)
            for each in maps.reshape(-1, *maps.shape[-2:])
        ]
        maps = np.array(small).reshape(*maps.shape[:-2], rows, columns)
    peaks = maps.max(axis=(-2, -1), keepdims=True)
    return np.divide(maps, peaks, out=np.zeros_like(maps), where=peaks > 0)
