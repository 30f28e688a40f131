"""NumPy's own results, for a face's few pixels. On so few, its general functions mostly prepare."""

import numpy as np


def highest(pixels: np.ndarray) -> np.ndarray:
    """Each pixel's highest channel, for pixels that are n by 3."""
    return np.maximum(np.maximum(pixels[:, 0], pixels[:, 1]), pixels[:, 2])


def lowest(pixels: np.ndarray) -> np.ndarray:
    return np.minimum(np.minimum(pixels[:, 0], pixels[:, 1]), pixels[:, 2])


def mean_colour(pixels: np.ndarray) -> tuple[float, float, float]:
    """The mean of 8-bit pixels. Their sums are exact, so the order of adding does not matter."""
    red, green, blue = (np.ones(len(pixels)) @ pixels / len(pixels)).tolist()
    return red, green, blue


def median(values: np.ndarray) -> np.ndarray:
    """The median along the first axis."""
    ordered = np.sort(values, axis=0, kind="stable" if values.itemsize == 1 else None)
    low, high = ordered[(len(values) - 1) // 2], ordered[len(values) // 2]
    return (low + high * 1.0) / 2


def quantiles(values: np.ndarray, *shares: float) -> list[float]:
    ordered, found = np.sort(values, kind="stable" if values.itemsize == 1 else None), []
    for share in shares:
        at, part = divmod(share * (len(values) - 1), 1)
        low, high = float(ordered[int(at)]), float(ordered[min(int(at) + 1, len(values) - 1)])
        found.append(low + part * (high - low))
    return found


def ranked(values: np.ndarray, share: float) -> float:
    """A quantile that is one of the values, never a midpoint between skin and hair."""
    return float(np.sort(values)[int(share * (len(values) - 1))])


def pick(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """`image[mask]`, for an RGB image."""
    return image.reshape(-1, 3).compress(mask.ravel(), axis=0)
