"""The aligned face: the mean of the demo's frontal faces, in a square whose side is 1."""

import numpy as np


def _mirrored(outline: np.ndarray) -> np.ndarray:
    return outline * (-1, 1) + (1, 0)


def _outline(*values: float) -> np.ndarray:
    return np.reshape(values, (-1, 2))


def _whole(half: np.ndarray) -> np.ndarray:
    """A symmetric outline, from a half whose two ends lie on the midline."""
    return np.vstack([half, _mirrored(half[-2:0:-1])])


FIVE_POINTS = _outline(0.348, 0.361, 0.652, 0.361, 0.5, 0.564, 0.374, 0.704, 0.626, 0.704)
_EYE = _outline(0.279, 0.353, 0.308, 0.331, 0.361, 0.33, 0.417, 0.37, 0.367, 0.381, 0.314, 0.38)
_BROW = _outline(0.207, 0.268, 0.282, 0.222, 0.423, 0.238, 0.433, 0.282, 0.294, 0.251, 0.225, 0.284)
# The vertices are in the order of the detector's outlines of the same names.
OUTLINES = {
    "face": _whole(
        _outline(
            *(0.5, 0.083, 0.677, 0.098, 0.8, 0.17, 0.845, 0.29, 0.848, 0.441),
            *(0.827, 0.6, 0.777, 0.757, 0.695, 0.847, 0.612, 0.896, 0.5, 0.917),
        )
    ),
    "nose": _whole(_outline(0.5, 0.337, 0.567, 0.428, 0.6, 0.553, 0.581, 0.588, 0.5, 0.596)),
    "mouth": _outline(
        *(0.374, 0.704, 0.401, 0.683, 0.462, 0.66, 0.538, 0.66, 0.599, 0.683),
        *(0.626, 0.704, 0.6, 0.737, 0.54, 0.771, 0.46, 0.771, 0.4, 0.737),
    ),
    "left_eye": _EYE,
    "right_eye": _mirrored(_EYE),
    "left_brow": _BROW,
    "right_brow": _mirrored(_BROW),
}
_FIT = np.linalg.pinv(np.column_stack([FIVE_POINTS, np.ones(5)]))


def placing(five_points: np.ndarray) -> np.ndarray:
    """The affine map that best lays the aligned face on these eyes, nose and mouth corners."""
    return _FIT @ five_points


def placed(points: np.ndarray, where: np.ndarray) -> np.ndarray:
    return points @ where[:2] + where[2]
