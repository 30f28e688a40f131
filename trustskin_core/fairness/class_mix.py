"""Groups with different shares of easy emotions differ in accuracy even under a fair model."""

import numpy as np


def shared_classes(cube: np.ndarray) -> np.ndarray:
    """The classes that every group with faces has true examples of."""
    support = cube.sum(axis=-1)
    return (support[support.any(axis=1)] > 0).all(axis=0) & support.any(axis=0)


def at_common_mix(cube: np.ndarray) -> np.ndarray:
    """Each group's P(predicted | true), weighted by the pooled counts of the shared classes."""
    support = cube.sum(axis=-1, keepdims=True)
    return cube / np.maximum(support, 1) * support.sum(axis=0) * shared_classes(cube)[:, None]
