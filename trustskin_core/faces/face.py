"""A detected face: its box and its landmarks."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trustskin_core.study.box import Box

# Outlines on MediaPipe's mesh, by vertex. Left and right are the viewer's. The study stores the
# five points and then these, in this order, so additions go at the end.
OUTLINES = {
    "left_cheek": (117, 118, 119, 100, 36, 205, 187),
    "right_cheek": (346, 347, 348, 329, 266, 425, 411),
    "forehead": (67, 109, 10, 338, 297, 299, 9, 69),
    "nose": (168, 343, 358, 327, 2, 98, 129, 114),
    "left_eye": (33, 160, 158, 133, 153, 144),
    "right_eye": (263, 387, 385, 362, 380, 373),
    "left_brow": (70, 105, 107, 55, 52, 46),
    "right_brow": (300, 334, 336, 285, 282, 276),
    "mouth": (61, 40, 37, 267, 270, 291, 321, 314, 84, 91),
    "face": (10, 297, 284, 389, 454, 361, 397, 379, 400, 152, 176, 150, 172, 132, 234, 162, 54, 67),
}
_ENDS = np.cumsum([5, *map(len, OUTLINES.values())])
POINTS = int(_ENDS[-1])
_SLICES = {name: slice(*_ENDS[at : at + 2]) for at, name in enumerate(OUTLINES)}
_USUAL_POINTS = np.array([(0.32, 0.38), (0.68, 0.38), (0.5, 0.58), (0.35, 0.76), (0.65, 0.76)])


class Turn(NamedTuple):
    """How far a head is turned, in degrees. Yaw is to the viewer's right, and pitch is up."""

    yaw: float
    pitch: float


@dataclass(frozen=True, eq=False)
class Face:
    """`landmarks` are x, y: both eyes, the nose tip, both mouth corners, then any `OUTLINES`.

    `confidence` is the detector's own, where it gives one. A face that is only a box has no `turn`.
    """

    box: Box
    landmarks: np.ndarray
    confidence: float | None = None
    turn: Turn | None = None

    @classmethod
    def filling(cls, box: Box) -> "Face":
        """An upright face that fills the box from brow to chin."""
        return cls(box, _USUAL_POINTS * (box.width, box.height) + (box.x, box.y), 1.0)

    @property
    def has_outlines(self) -> bool:
        return len(self.landmarks) > 5

    @property
    def roll(self) -> float:
        """How far the face is turned clockwise, in degrees from -180 to 180."""
        across, down = self.landmarks[3:5].mean(axis=0) - self.landmarks[:2].mean(axis=0)
        return float(np.degrees(np.arctan2(-across, down)))

    def outline(self, name: str) -> np.ndarray:
        return self.landmarks[_SLICES[name]]

    def moved(self, x: float, y: float, scale: float) -> "Face":
        """The face in a picture whose origin is at (x, y), and which is `scale` times as large."""
        box = Box(self.box.x - x, self.box.y - y, self.box.width, self.box.height)
        return replace(self, box=box.scaled(scale), landmarks=(self.landmarks - (x, y)) * scale)

    def turned_clockwise(self, height: float) -> "Face":
        """The face once its picture, which is this high, has had a quarter turn."""
        x, y, wide, high = self.box
        landmarks = self.landmarks[:, ::-1] * (-1, 1) + (height, 0)
        return replace(self, box=Box(height - y - high, x, high, wide), landmarks=landmarks)


@dataclass(frozen=True, eq=False)
class Portrait:
    """The square around a face, in RGB. `covered` is False where it reaches outside the photo.

    `visible` is the skin that shows where something hides part of the face, and otherwise None.
    """

    pixels: np.ndarray
    covered: np.ndarray
    face: Face
    visible: np.ndarray | None = None

    def within(self, share: float) -> np.ndarray:
        """The pixels in the middle `share` of the face box's width and height."""
        x, y, width, height = self.face.box
        rows, columns = np.arange(len(self.covered))[:, None], np.arange(self.covered.shape[1])
        return (
            self.covered
            & (np.abs(columns + 0.5 - x - width / 2) <= share * width / 2)
            & (np.abs(rows + 0.5 - y - height / 2) <= share * height / 2)
        )
