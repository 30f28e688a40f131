"""Where the cheeks, forehead and nose are, from a full mesh or from five points."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from trustskin_core.faces.face import Face, Portrait

FEWEST_SKIN_PIXELS = 40
# On a turned head, a cheek this much smaller than the other is mostly hidden behind the nose.
_HIDDEN_CHEEK = 0.35
_CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16)


class Patches(NamedTuple):
    left_cheek: np.ndarray
    right_cheek: np.ndarray
    forehead: np.ndarray
    nose: np.ndarray

    @property
    def skin(self) -> np.ndarray:
        return self.left_cheek | self.right_cheek | self.forehead


@lru_cache(maxsize=1)  # several steps need the patches of the same portrait
def find_patches(portrait: Portrait) -> Patches:
    face = portrait.face
    names = ("left_cheek", "right_cheek", "forehead", "nose")
    outlines = [face.outline(name) for name in names] if face.has_outlines else _from_points(face)
    left, right, forehead, nose = (filled(each, portrait.covered.shape) for each in outlines)
    if face.has_outlines:
        inside = filled(face.outline("face"), portrait.covered.shape)
        left, right = left & inside & ~nose, right & inside & ~nose
    least = _HIDDEN_CHEEK * max(np.count_nonzero(left), np.count_nonzero(right))
    left, right = (cheek & (np.count_nonzero(cheek) >= least) for cheek in (left, right))
    return Patches(*(patch & portrait.covered for patch in (left, right, forehead, nose)))


def _from_points(face: Face) -> list[np.ndarray]:
    """Ellipses in the face's own frame, so that they follow its tilt and turn."""
    left_eye, right_eye, nose, left_mouth, right_mouth = face.landmarks[:5]
    between = (left_eye + right_eye) / 2
    across, down = right_eye - left_eye, (left_mouth + right_mouth) / 2 - between
    # The nose tip swings towards the cheek that is turning away.
    middle = between + 0.6 * down
    turn = float(np.clip((nose - middle) @ across / max(across @ across, 1e-9), -0.5, 0.5))

    def ellipse(centre: np.ndarray, wide: float, tall: float) -> np.ndarray:
        return centre + np.outer(_CIRCLE.real, wide * across) + np.outer(_CIRCLE.imag, tall * down)

    def cheek(side: int) -> np.ndarray:
        shown = np.clip(1 - 2 * side * turn, 0, 1.5)
        centre = between + side * (0.47 + 0.12 * shown) * across + 0.5 * down
        return ellipse(centre, 0.22 * shown, 0.23)

    forehead = ellipse(between - 0.6 * down, 0.5, 0.18)
    return [cheek(-1), cheek(1), forehead, ellipse((between + 2 * nose) / 3, 0.14, 0.22)]


def filled(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    canvas = np.zeros(shape, dtype=np.uint8)
    # OpenCV puts pixel centres on whole numbers, and takes sixteenths of a pixel here.
    cv2.fillPoly(canvas, [((outline - 0.5) * 16).round().astype(np.int32)], 1, shift=4)
    return canvas.astype(bool)
