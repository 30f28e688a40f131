"""A face's colours in zones that follow its size, tilt and turn."""

from typing import NamedTuple

import cv2
import numpy as np

from trustskin_core.faces.face import Portrait
from trustskin_core.faces.masks.patches import filled

BRIGHTNESS, REDNESS = 0, 1
# The offset keeps sensor noise in near-black pixels from looking like a change of tint.
LOG_LEVEL = np.log(np.arange(256, dtype=np.float32) + 8)
# From log levels to brightness, redness and blueness. Light and shade change brightness far more
# than tint, so it counts a third as much.
_AXES = np.array([(0.1, 0.2, 1 / 30), (1, -1, 0), (0, -1, 1)], dtype=np.float32)
_SAMPLES = 12
# The size of detail, in a portrait's pixels. It is wider than a lip, and narrower than a cheek.
_DETAIL = 15


class Zone(NamedTuple):
    """A part of a face whose eyes are at (-0.5, 0) and (0.5, 0), and whose mouth is at (0, 1).

    On a turned head, the zone moves sideways by the share `raised` of the nose tip's move.
    """

    left: float
    right: float
    top: float
    bottom: float
    raised: float = 0

    def on(self, side: int) -> "Zone":
        """The zone itself for 1, and its mirror image for -1."""
        return self._replace(left=side * self.left, right=side * self.right)


class FaceColours:
    """`image` holds brightness, redness and blueness as logarithms.

    A difference between two colours is thus a ratio, and is the same for dark and light skin.
    """

    def __init__(self, portrait: Portrait) -> None:
        smooth = cv2.GaussianBlur(portrait.pixels, (5, 5), 1)
        self.image = cv2.transform(cv2.LUT(smooth, LOG_LEVEL), _AXES)
        brightness = cv2.extractChannel(self.image, BRIGHTNESS)
        self._detail = brightness - cv2.blur(brightness, (_DETAIL, _DETAIL))
        self.face, points = portrait.face, portrait.face.landmarks
        origin = points[:2].mean(axis=0)
        across, down = points[1] - points[0], points[3:5].mean(axis=0) - origin
        self._frame = np.column_stack([across, down, origin])
        turn = (points[2] - origin - 0.6 * down) @ across / max(across @ across, 1e-9)
        self._turn = min(max(turn, -0.6), 0.6)

    def within(self, zone: Zone) -> np.ndarray:
        """An even sample of the zone's colours, n by 3."""
        return self.grid(zone).reshape(-1, 3)

    def grid(self, zone: Zone) -> np.ndarray:
        """The same sample, by row and column."""
        return self._sample(self.image, zone)

    def contrast(self, zone: Zone) -> float:
        """How much detail the zone has. It is never zero."""
        return float(self._sample(self._detail, zone).std()) + 0.001

    def area(self, zone: Zone) -> np.ndarray:
        """Which of the portrait's pixels lie in the zone."""
        corners = np.array([(0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)])
        return filled(corners @ self._placing(zone).T, self._detail.shape)

    def _placing(self, zone: Zone) -> np.ndarray:
        """The affine map from the unit square to the zone."""
        left, right, top, bottom, raised = zone
        return self._frame @ np.array(
            [(right - left, 0, left + raised * self._turn), (0, bottom - top, top), (0, 0, 1)]
        )

    def _sample(self, image: np.ndarray, zone: Zone) -> np.ndarray:
        placing = self._placing(zone) / (_SAMPLES - 1, _SAMPLES - 1, 1) - (0, 0, 0.5)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = (_SAMPLES, _SAMPLES)
        return cv2.warpAffine(image, placing, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def distance(colours: np.ndarray, other: np.ndarray) -> np.ndarray:
    apart = colours - other
    return np.sqrt(np.einsum("...i,...i", apart, apart))
