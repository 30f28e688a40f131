"""How far a head is turned, in degrees. Yaw is to the viewer's right, and pitch is up."""

from typing import NamedTuple

import numpy as np

# Vertices of MediaPipe's mesh: six pairs that mirror each other, then the brow's top and the chin.
POSE_VERTICES = (33, 234, 61, 172, 54, 117, 263, 454, 291, 397, 284, 346, 10, 152)
# On a level head the chin lies behind the brow, by the median of the London Set.
_CHIN_BEHIND = 4.0
# The nose tip's depth in eye distances and in eye-to-mouth distances, and where it lies between
# eyes and mouth on a level head. Fitted to the mesh's angles.
_NOSE_DEPTH, _NOSE_LEVEL = (0.73, 0.70), 0.56


class Turn(NamedTuple):
    yaw: float
    pitch: float


def turn_of_mesh(points: np.ndarray) -> Turn:
    """From the x, y and depth of `POSE_VERTICES`. A roll of the photo changes neither angle."""
    across = (points[6:12] - points[:6]).sum(axis=0)
    across /= max(np.linalg.norm(across), 1e-9)
    down = points[13] - points[12]
    down -= across * (down @ across)
    ahead = across[0] * down[1] - across[1] * down[0]
    yaw, pitch = np.degrees([np.arcsin(across[2]), np.arctan2(-down[2], ahead)])
    return Turn(float(yaw), float(pitch) + _CHIN_BEHIND)


def turn_of_points(points: np.ndarray) -> Turn:
    """From where the nose tip lies among the eyes and mouth corners, which is rougher."""
    between = points[:2].mean(axis=0)
    axes = np.column_stack([points[1] - points[0], points[3:5].mean(axis=0) - between])
    across, down = np.linalg.lstsq(axes, points[2] - between, rcond=None)[0]
    return Turn(*np.degrees(np.arctan2([across, _NOSE_LEVEL - down], _NOSE_DEPTH)).tolist())
