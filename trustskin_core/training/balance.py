"""Evening out the cells of tone group by class, among the training faces alone."""

from dataclasses import dataclass

import numpy as np

NO_CELL = -1


@dataclass(frozen=True, eq=False)
class Balanced:
    """The training examples after balancing. `faces` are indices of training faces, and may repeat.

    `changed` marks the copies to augment. If `robust` is true, `weights` are only the starting
    weights, and training then moves them towards the cells with the highest loss.
    """

    faces: np.ndarray
    weights: np.ndarray
    changed: np.ndarray
    robust: bool = False


def balance(cells: np.ndarray, strategy: str, seed: int) -> Balanced:
    """A face with `NO_CELL` is shown once with weight 1, except that `undersample` drops it.

    >>> balance(np.array([0, 0, 0, 1]), "reweight", 0).weights.round(2).tolist()
    [0.67, 0.67, 0.67, 2.0]
    """
    random = np.random.default_rng(seed)
    faces = np.arange(len(cells))
    members = [np.flatnonzero(cells == cell) for cell in np.unique(cells[cells != NO_CELL])]
    sizes = [len(each) for each in members]
    if strategy == "undersample":
        faces = np.sort(
            np.concatenate([random.permutation(each)[: min(sizes)] for each in members])
        )
    elif strategy in ("oversample", "augment"):
        # Faces are copied in turn, so their counts within a cell differ by at most one.
        copies = [np.resize(random.permutation(each), max(sizes) - len(each)) for each in members]
        faces = np.concatenate([faces, *copies])
    weights = np.ones(len(faces))
    if strategy in ("reweight", "dro"):
        for each in members:
            weights[each] = np.mean(sizes) / len(each)
    changed = (np.arange(len(faces)) >= len(cells)) & (strategy == "augment")
    return Balanced(faces, weights, changed, robust=strategy == "dro")
