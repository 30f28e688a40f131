"""The count cube: counts[group, true class, predicted class]."""

import numpy as np

_MANY_CLASSES = 16
_FACES_PER_CELL = 4


def is_sparse(cube: np.ndarray) -> bool:
    """Whether drawing its faces one by one is quicker than drawing each cell's count."""
    return cube.shape[-2] > _MANY_CLASSES and cube.sum() < _FACES_PER_CELL * cube.size


def count_cube(
    groups: np.ndarray, outcomes: np.ndarray, n_groups: int, n_classes: int
) -> np.ndarray:
    """Count faces. A face's outcome is `true * n_classes + predicted`.

    >>> count_cube(np.array([0, 1, 1]), np.array([0, 1, 1]), 2, 2).tolist()
    [[[1, 0], [0, 0]], [[0, 2], [0, 0]]]
    """
    cells = groups.astype(np.int64) * n_classes**2 + outcomes
    counts = np.bincount(cells, minlength=n_groups * n_classes**2)
    return counts.reshape(n_groups, n_classes, n_classes)


def shared_classes(cube: np.ndarray) -> np.ndarray:
    """The classes that every group with faces has true examples of."""
    support = cube.sum(axis=-1)
    return (support[support.any(axis=1)] > 0).all(axis=0) & support.any(axis=0)


def at_common_mix(cube: np.ndarray) -> np.ndarray:
    """Each group's P(predicted | true), weighted by the pooled counts of the shared classes.

    Groups with different shares of easy classes differ in accuracy even under a fair model.
    """
    support = cube.sum(axis=-1, keepdims=True)
    return cube / np.maximum(support, 1) * support.sum(axis=0) * shared_classes(cube)[:, None]
