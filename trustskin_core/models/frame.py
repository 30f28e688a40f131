"""The part of a photo that a model is shown, and its pixels."""

import math
import threading
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from PIL import Image

from trustskin_core.faces.decode import Picture, decode
from trustskin_core.runtime.heavy import loading
from trustskin_core.study.box import Box
from trustskin_core.study.model_store import ModelInput

# ArcFace's places for the eyes, the nose tip and the mouth's corners, in a square of 112 pixels.
_TEMPLATE = np.array(
    [
        38.2946 + 51.6963j,
        73.5318 + 51.5014j,
        56.0252 + 71.7366j,
        41.5493 + 92.3655j,
        70.7299 + 92.2041j,
    ]
)
_TEMPLATE_SIDE = 112
# These skip pixels, so their result depends on the photo's full size.
_ALIASING = ("opencv", "deepface", "nearest")
_DEEPFACE_SIDE = 224
# Photos are read in threads, and `loading` moves the whole process's standard error.
_IMPORTING = threading.Lock()


class Frame(NamedTuple):
    """`region` is resized, and `box` is what is left once its centre has been cut out.

    The box is turned clockwise about its centre by `turn`, in radians.
    """

    box: Box
    region: Box
    turn: float = 0.0

    @classmethod
    def around(
        cls, face: Box | None, landmarks: np.ndarray, whole: Box, wanted: ModelInput
    ) -> Self:
        height, width = wanted.size
        has_points = face not in (None, whole) and np.isfinite(landmarks[:5]).all()
        if wanted.crop == "aligned" and has_points:
            # In complex numbers, a least-squares similarity transform is a straight-line fit.
            points = landmarks[:5] @ (1, 1j)
            factor, centre = np.polyfit(_TEMPLATE - _TEMPLATE_SIDE / 2 * (1 + 1j), points, 1)
            high = _TEMPLATE_SIDE * abs(factor)
            wide = high * width / height
            box = Box(centre.real - wide / 2, centre.imag - high / 2, wide, high)
            return cls(box, box, float(np.angle(factor)))
        region, turn = wanted.framing.region(face, whole), 0.0
        if wanted.crop == "upright" and has_points:
            turn = float(np.angle((landmarks[1] - landmarks[0]) @ (1, 1j)))
        if _in_one_step(wanted) and not turn:
            return cls(region, region)
        region = _in_whole_pixels(region)
        rows, columns = _resized(region, wanted)
        across, down = region.width / columns, region.height / rows
        x, y = region.x + (columns - width) // 2 * across, region.y + (rows - height) // 2 * down
        return cls(Box(x, y, width * across, height * down), region, turn)

    def shares(self, points: np.ndarray) -> np.ndarray:
        """Points of the photo, as shares of the crop's width and height."""
        upright = (points - self.box.centre) @ _rotation(self.turn)
        return (upright / (self.box.width, self.box.height) + 0.5).astype(np.float32)

    def in_photo(self, shares: np.ndarray) -> np.ndarray:
        upright = (shares - 0.5) * (self.box.width, self.box.height)
        return upright @ _rotation(-self.turn) + self.box.centre

    def pixels(self, photo: bytes, shorter_side: float, wanted: ModelInput) -> np.ndarray:
        """The crop as 8-bit RGB. For a grey model, the three channels may already be equal."""
        height, width = wanted.size
        finest = max(width / self.box.width, height / self.box.height)
        if self.turn and wanted.crop == "aligned":
            return self._warped(decode(photo, shorter_side), wanted)
        if _in_one_step(wanted) and not self.turn:
            return decode(photo, shorter_side * finest).crop(self.box, (width, height))
        picture = decode(photo, shorter_side * (1 if wanted.resample in _ALIASING else 2 * finest))
        region = _in_whole_pixels(self.region.scaled(picture.scale))
        image = Image.fromarray(self._cut_out(picture, region))
        rows, columns = _resized(self.region, wanted)
        # Publishers make the photo grey first, and rounding it later would move a model's answers.
        if wanted.is_grey and wanted.resample != "deepface":
            image = image.convert("L")
        if wanted.resample == "deepface":
            image = _resized_as_deepface(image, (columns, rows), grey=wanted.is_grey)
        elif wanted.resample == "opencv":
            image = Image.fromarray(_opencv().resize(np.asarray(image), (columns, rows)))
        else:
            image = image.resize((columns, rows), Image.Resampling[wanted.resample.upper()])
        left, top = (columns - width) // 2, (rows - height) // 2
        return np.asarray(image.crop((left, top, left + width, top + height)).convert("RGB"))

    def _cut_out(self, picture: Picture, region: Box) -> np.ndarray:
        """A region in the picture's own pixels. If it is turned, it is black beyond the photo."""
        sides = int(region.width), int(region.height)
        if not self.turn:
            return replace(picture, scale=1).crop(region, sides)
        cv2, rotation, middle = _opencv(), _rotation(self.turn), (np.array(sides) - 1) / 2
        to_photo = np.column_stack([rotation, middle - rotation @ middle + region[:2]])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(np.asarray(picture.image), to_photo, sides, flags=flags)

    def _warped(self, picture: Picture, wanted: ModelInput) -> np.ndarray:
        cv2, (height, width) = _opencv(), wanted.size
        origin, right, below = self.in_photo(np.array([(0, 0), (1 / width, 0), (0, 1 / height)]))
        to_photo = np.column_stack([right - origin, below - origin, origin]) * picture.scale
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(np.asarray(picture.image), to_photo, (width, height), flags=flags)


def turned(values: np.ndarray, turn: float, size: tuple[int, int]) -> np.ndarray:
    """Resize a box's map to this width and height, and rotate it as the frame is rotated."""
    image = Image.fromarray(values.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)
    return np.asarray(image.rotate(math.degrees(turn), Image.Resampling.BILINEAR))


def _resized_as_deepface(image: Image.Image, size: tuple[int, int], *, grey: bool) -> Image.Image:
    """DeepFace fits a face into a black square of 224 pixels, and resizes that for each model."""
    cv2, factor = _opencv(), _DEEPFACE_SIDE / max(image.size)
    width, height = (max(1, int(side * factor)) for side in image.size)
    left, top = (_DEEPFACE_SIDE - width) // 2, (_DEEPFACE_SIDE - height) // 2
    square = np.zeros((_DEEPFACE_SIDE, _DEEPFACE_SIDE, 3), np.float32)
    fitted = cv2.resize(np.asarray(image, np.float32), (width, height))
    square[top : top + height, left : left + width] = fitted
    resized = cv2.resize(cv2.cvtColor(square, cv2.COLOR_RGB2GRAY) if grey else square, size)
    return Image.fromarray(resized.round().astype(np.uint8))


def _rotation(turn: float) -> np.ndarray:
    return np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])


def _in_one_step(wanted: ModelInput) -> bool:
    return wanted.resample == "bilinear" and not wanted.through


def _in_whole_pixels(box: Box) -> Box:
    x, y = round(box.x), round(box.y)
    return Box(x, y, max(1, round(box.x + box.width) - x), max(1, round(box.y + box.height) - y))


def _resized(region: Box, wanted: ModelInput) -> tuple[int, int]:
    """The rows and columns from which the centre is cut."""
    if len(wanted.through) == 1:
        side, shorter = wanted.through[0], min(region.width, region.height)
        return int(side * region.height / shorter), int(side * region.width / shorter)
    rows, columns = wanted.through or wanted.size
    return rows, columns


@cache
def _opencv() -> Any:
    with _IMPORTING, loading("opencv-contrib-python"):
        import cv2
    return cv2
