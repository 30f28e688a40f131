"""Video frames in a table, as its colours show them: in runs of rows, or in tight clumps."""

import numpy as np
import pandas as pd

from trustskin_core.cohorts.repeats.links import linked
from trustskin_core.study.copies import NO_SETS, as_sets

_FEWEST_ROWS, _FEWEST_SETS = 100, 20
# Beyond this, the colours of different clips lie too close together to be told apart.
_MOST_ROWS = 200_000
_SAMPLE = 500
_LARGEST = 0.1
# Frames differ by less than this share of what other rows do.
_CLOSE = 0.25
# In colours that vary smoothly, four times as many neighbours lie up to four times as far. Along a
# line that holds from the first neighbour, and with more noise, so it takes the greater jump.
_JUMPS = (5, 8)
# Cohen's kappa, and standard errors, by which near colours must share a label more than others do.
_KAPPA, _ERRORS = 0.25, 4
_MOST_DELTA_E = 3


def sets_by_colour(lab: np.ndarray, labels: np.ndarray, images: pd.Series) -> np.ndarray:
    """Each row's set, or -1. It is empty if the colours look like those of separate photos."""
    if len(lab) < _FEWEST_ROWS:
        return NO_SETS
    if len(sets := _runs(lab)):
        return sets
    by_name = images.argsort().to_numpy()
    # Shorter names come first, so that 10 follows 9.
    by_name = by_name[np.argsort(images.str.len().to_numpy()[by_name], kind="stable")]
    if len(sets := _runs(lab[by_name])):
        return sets[np.argsort(by_name)]
    return _clumps(lab, labels) if len(lab) <= _MOST_ROWS else NO_SETS


def _runs(lab: np.ndarray) -> np.ndarray:
    """Neighbouring rows whose colours hardly differ, with a jump from each run to the next."""
    lag = len(lab) // _FEWEST_SETS
    some = np.arange(0, len(lab) - lag, 1 + len(lab) // (10 * _SAMPLE))
    near, far = (np.median(np.linalg.norm(lab[some + by] - lab[some], axis=1)) for by in (1, lag))
    if not 0 < near < _CLOSE * far:
        return NO_SETS
    jumps = np.linalg.norm(np.diff(lab, axis=0), axis=1) > 2 * _CLOSE * far
    runs = np.append(0, np.cumsum(jumps))
    sizes = np.bincount(runs)
    centres = np.column_stack([np.bincount(runs, each) / sizes for each in lab.T])
    # A sorted table drifts within a run, and a made-up one returns to the same few tones.
    tight = np.median(np.linalg.norm(lab - centres[runs], axis=1)) < _CLOSE * far
    varied = len(np.unique(centres[sizes > 1, 0].round())) >= _FEWEST_SETS
    return as_sets(runs) if tight and varied and sizes.max() <= _LARGEST * len(lab) else NO_SETS


def _clumps(lab: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Rows in any order whose colours lie far closer together, or share labels, than by chance."""
    from scipy.spatial import KDTree

    lab, first, colour = np.unique(lab.round(6), axis=0, return_index=True, return_inverse=True)
    if len(lab) < _FEWEST_ROWS:
        return NO_SETS
    labels, tree = labels[first], KDTree(lab)
    some, far = np.arange(0, len(lab), 1 + len(lab) // _SAMPLE), min(len(lab) // _FEWEST_SETS, 400)
    distances, others = tree.query(lab[some], range(1, far + 2))
    growth = np.median(distances[:, 4::4] / distances[:, 1 : far // 4 + 1], axis=0)
    near, usual = (np.mean(labels[others[:, at]] == labels[some]) for at in (1, far))
    by_label = near - usual > max(_KAPPA * (1 - usual), _ERRORS * np.sqrt(0.5 / len(some)))
    if growth.max() < np.clip(2 * growth[0], *_JUMPS) and not by_label:
        return NO_SETS
    # Where frames share their label, rows with different labels are of different clips.
    points = np.column_stack([lab, labels * 2.0 * _MOST_DELTA_E * by_label])
    distances, others = KDTree(points).query(points, range(2, 18))
    # The more neighbours are linked, the fewer clips are split, and the more are merged.
    for count in (16, 8, 4, 2, 1):
        rows, ranks = np.nonzero(distances[:, :count] < _MOST_DELTA_E)
        mutual = distances[rows, ranks] <= distances[others[rows, ranks], count - 1]
        sets = linked(len(lab), rows[mutual], others[rows, ranks][mutual])
        if np.bincount(sets).max() <= _LARGEST * len(lab):
            return as_sets(sets[colour.ravel()])
    return NO_SETS
