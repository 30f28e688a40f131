"""How far raters agree on an ordered scale: Krippendorff's alpha with the ordinal distance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.intervals import Interval

_FEWEST_CLUSTERS = 5
_NEARLY_ONE = 1 - 1e-12


@dataclass(frozen=True)
class Alpha:
    """1 is perfect agreement and 0 is chance. It rests on the `units` that have several values."""

    value: float | None
    ci: Interval | None
    units: int


def ordinal_alpha(
    units: np.ndarray, values: np.ndarray, clusters: np.ndarray | None = None
) -> Alpha:
    """From one entry for each rating: what was rated, the value, and the unit's cluster.

    The 95% interval is a jackknife on Fisher's scale, leaving out one cluster at a time.

    >>> round(ordinal_alpha(np.array([0, 0, 1, 1, 2, 2]), np.array([1, 1, 2, 3, 3, 3])).value, 3)
    0.778
    """
    from scipy.sparse import coo_array
    from scipy.special import stdtrit

    paired = pd.Series(units).duplicated(keep=False).to_numpy()
    if not paired.any():
        return Alpha(None, None, 0)
    _, first, unit = np.unique(units[paired], return_index=True, return_inverse=True)
    scale, value = np.unique(values[paired], return_inverse=True)
    size = len(scale)
    counts = np.bincount(unit * size + value, minlength=len(first) * size).reshape(-1, size)
    # Many units have the same ratings, and many clusters the same units, so each is done once.
    patterns, pattern = _distinct(counts)
    pairs = patterns[:, :, None] * (patterns[:, None, :] - np.eye(size))
    pairs /= (patterns.sum(axis=1) - 1)[:, None, None]
    cluster = pd.factorize((units if clusters is None else clusters)[paired][first])[0]
    holds = coo_array((np.ones(len(first)), (cluster, pattern))).tocsr()
    signature = holds @ np.random.default_rng(0).random(len(patterns))
    _, kinds, alike = np.unique(signature, return_index=True, return_counts=True)
    each = (holds[kinds] @ pairs.reshape(len(patterns), -1)).reshape(-1, size, size)
    whole = np.tensordot(alike, each, 1)

    alpha, n = float(_alpha(whole)), int(alike.sum())
    if np.isnan(alpha):
        return Alpha(None, None, len(first))
    without = np.arctanh(_alpha(whole - each).clip(-_NEARLY_ONE, _NEARLY_ONE))
    if n < _FEWEST_CLUSTERS or alpha >= _NEARLY_ONE or np.isnan(without).any():
        return Alpha(alpha, None, len(first))
    spread = alike @ (without - np.average(without, weights=alike)) ** 2 * (n - 1) / n
    margin = stdtrit(n - 1, 1 - ALPHA / 2) * np.sqrt(spread)
    low, high = np.tanh(np.arctanh(max(alpha, -_NEARLY_ONE)) + np.array([-margin, margin]))
    return Alpha(alpha, (float(low), float(high)), len(first))


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    hashes = pd.util.hash_pandas_object(pd.DataFrame(rows), index=False).to_numpy()
    _, first, which = np.unique(hashes, return_index=True, return_inverse=True)
    return rows[first], which


def _alpha(coincidences: np.ndarray) -> np.ndarray:
    """The ordinal distance between two values is the squared difference of their mid-ranks."""
    totals = coincidences.sum(axis=-1)
    ranks = totals.cumsum(axis=-1) - totals / 2
    distances = (ranks[..., :, None] - ranks[..., None, :]) ** 2
    observed = (coincidences * distances).sum(axis=(-2, -1))
    expected = np.einsum("...i,...j,...ij", totals, totals, distances)
    expected = np.where(expected > 1e-9, expected, np.nan)
    return 1 - (totals.sum(axis=-1) - 1) * observed / expected
