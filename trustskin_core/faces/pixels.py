"""Faster forms of NumPy's functions, whose overhead outweighs their work on a face's few pixels."""

import numpy as np


def highest(pixels: np.ndarray) -> np.ndarray:
    """Each pixel's highest channel, for pixels that are n by 3."""
    return np.maximum(np.maximum(pixels[:, 0], pixels[:, 1]), pixels[:, 2])


def lowest(pixels: np.ndarray) -> np.ndarray:
    return np.minimum(np.minimum(pixels[:, 0], pixels[:, 1]), pixels[:, 2])


def median(values: np.ndarray) -> np.ndarray:
    """The median along the first axis."""
    ordered = np.sort(values, axis=0, kind="stable" if values.itemsize == 1 else None)
    low, high = ordered[(len(values) - 1) // 2], ordered[len(values) // 2]
    return (low + high * 1.0) / 2


def ranked(values: np.ndarray, share: float) -> float:
    """A quantile that is one of the values, never a midpoint between skin and hair."""
    return float(np.sort(values)[int(share * (len(values) - 1))])


def pick(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """`image[mask]`, for an RGB image."""
    return image.reshape(-1, 3).compress(mask.ravel(), axis=0)
