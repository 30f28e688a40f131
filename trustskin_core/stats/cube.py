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


def accuracy_leads(cube: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each group's lead in accuracy over each other at a common class mix, as `[group, other]`.

    It is the least-squares fit of an effect for each group and each class, so a class that one
    group lacks still counts for the others. The second result is the factor by which unequal
    mixes raise that lead's standard error.

    >>> easy_or_hard = np.array([[[9, 0], [1, 1]], [[2, 0], [4, 4]]])
    >>> abs(accuracy_leads(easy_or_hard)[0].round(9)).tolist()
    [[0.0, 0.0], [0.0, 0.0]]
    """
    support, right = cube.sum(axis=-1), np.diagonal(cube, axis1=1, axis2=2)
    sizes, shares = support.sum(axis=1), support / np.maximum(support.sum(axis=0), 1)
    inverse = np.linalg.pinv(np.diag(sizes) - shares @ support.T, rcond=1e-10, hermitian=True)
    effects = inverse @ (right.sum(axis=1) - shares @ right.sum(axis=0))
    variance = inverse.diagonal()[:, None] + inverse.diagonal() - 2 * inverse
    if_equal = np.add.outer(*[1 / np.maximum(sizes, 1)] * 2)
    return (effects[:, None] - effects).round(12), np.sqrt(np.maximum(variance / if_equal, 1))
