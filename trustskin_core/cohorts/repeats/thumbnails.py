"""Video frames and edited copies, as their thumbnails show them.

This compares pixels and recognises nobody: one person in another pose or light does not match.
"""

import io

import numpy as np

from trustskin_core.cohorts.repeats.links import linked
from trustskin_core.study.copies import NO_SETS, as_sets
from trustskin_core.study.schema import POSE
from trustskin_core.study.study import Study

# Only faces within this distance are compared, in which 1 is a unit of Lab or three degrees.
_REACH, _DEGREES, _NEIGHBOURS = 4, 3, 8
_SIDE, _BLOCK, _SAMPLE = 24, 2000, 100
# The correlation of two thumbnails' edges from which they show the same moment. Where that would
# chain a large share of the faces together, as among renders of one head, the next one is taken.
_SAME, _LARGEST = (0.7, 0.8, 0.9), 0.25
_FLAT = 0.03


def sets_by_thumbnail(study: Study, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The set of each of these measured rows, or -1. Pairs in one `known` set are not compared."""
    from scipy.spatial import KDTree

    pose = np.nan_to_num(study.columns(*POSE).iloc[rows].to_numpy(float))
    points = np.column_stack([study.colours.lab[rows], pose / _DEGREES])
    distances, others = KDTree(points).query(
        points, range(1, _NEIGHBOURS + 2), distance_upper_bound=_REACH
    )
    first, ranks = np.nonzero(np.isfinite(distances))
    pairs = np.unique(np.sort([first, others[first, ranks]], axis=0), axis=1)
    pairs = pairs[:, pairs[0] != pairs[1]]
    if len(known):
        pairs = pairs[:, (known[pairs[0]] < 0) | (known[pairs[0]] != known[pairs[1]])]
    if not pairs.size:
        return NO_SETS
    needed, places = np.unique(pairs, return_inverse=True)
    # What all thumbnails share, such as a backdrop and the place of the eyes, is no evidence.
    sample = study.thumbnails(rows[:: 1 + len(rows) // _SAMPLE])
    usual = np.mean([_edges(jpeg) for jpeg in sample], axis=0)
    edges = np.empty((len(needed), len(usual)), dtype=np.float16)
    for start in range(0, len(needed), _BLOCK):
        jpegs = study.thumbnails(rows[needed[start : start + _BLOCK]])
        own = map(_edges, jpegs)
        edges[start : start + _BLOCK] = [_unit(each - usual) * each.any() for each in own]
    blocks = np.array_split(places.reshape(2, -1), 1 + pairs.shape[1] // _BLOCK, axis=1)
    alike = np.concatenate([np.einsum("ij,ij->i", *edges[each].astype("f4")) for each in blocks])
    for least in _SAME:
        sets = linked(len(rows), *pairs[:, alike > least])
        if np.bincount(sets).max() <= _LARGEST * len(rows):
            break
    return as_sets(sets)


def _edges(jpeg: bytes | None) -> np.ndarray:
    """Differences between neighbouring pixels. They are scaled, so dark faces match as well.

    They are all 0 for a picture with nothing in its middle, which could match only by its border.
    """
    from PIL import Image

    grey = np.zeros((_SIDE, _SIDE))
    if jpeg:
        with Image.open(io.BytesIO(jpeg)) as image:
            image.draft("L", (2 * _SIDE, 2 * _SIDE))
            grey = np.asarray(
                image.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR), dtype=float
            )
    middle = grey[_SIDE // 4 : -_SIDE // 4, _SIDE // 4 : -_SIDE // 4]
    if middle.std() < _FLAT * middle.mean():
        grey = np.zeros_like(grey)
    edges = np.concatenate([np.diff(grey, axis=axis).ravel() for axis in (0, 1)])
    # The root keeps one strong outline, such as a border's, from deciding the match.
    return _unit(np.sign(edges) * np.sqrt(np.abs(edges)))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-6)
