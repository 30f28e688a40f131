"""Rectangles in a photo, and the crop that a model is shown."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trustskin_core.study.schema import BOX

if TYPE_CHECKING:  # measuring workers start sooner without it
    import pandas as pd

# Thumbnails and the crop `face` show this much more than the face box, to take in brow and chin.
PORTRAIT_MARGIN = 1.2


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def shared(self, other: "Box") -> float:
        """Return the area of the intersection."""
        width = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        height = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return max(0, width) * max(0, height)

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        shared = self.shared(other)
        return shared / (self.area + other.area - shared)

    def scaled(self, factor: float) -> "Box":
        return Box(*(factor * value for value in self))

    def square(self, margin: float = 1) -> "Box":
        side = margin * max(self.width, self.height)
        return Box(self.x + (self.width - side) / 2, self.y + (self.height - side) / 2, side, side)

    def portrait(self) -> "Box":
        """The square around a face box that its thumbnail shows."""
        return self.square(PORTRAIT_MARGIN)

    def fitted(self, frame: "Box") -> "Box":
        """Move the box into the frame, and shrink it only if it is larger than the frame."""
        width, height = min(self.width, frame.width), min(self.height, frame.height)
        x = min(max(self.x, frame.x), frame.x + frame.width - width)
        y = min(max(self.y, frame.y), frame.y + frame.height - height)
        return Box(x, y, width, height)

    def to_row(self) -> dict[str, float]:
        return dict(zip(BOX, map(float, self), strict=True))


CROPS = {
    "face": f"a square {PORTRAIT_MARGIN:g} times the face's box",
    "box": "the face's box",
    "none": "the whole photo",
    "square": "the face's box made square",
    "upright": "the face's box made square and turned so that the eyes are level",
    "aligned": "the face aligned by five points to ArcFace's template, black beyond the photo",
}
_SIZE = ("width", "height")


class Framing(NamedTuple):
    crop: str
    padded: bool

    def region(self, face: Box | None, whole: Box) -> Box:
        if face is None or face == whole or self.crop == "none":
            return whole
        regions = {"box": face, "square": face.square(), "upright": face.square()}
        region = regions.get(self.crop) or face.portrait()
        return region if self.padded else region.fitted(whole)

    def padding(self, faces: "pd.DataFrame") -> np.ndarray:
        """The share of each face's crop that is grey padding."""
        if not self.padded:
            return np.zeros(len(faces))
        boxes, sizes = (faces[[*names]].to_numpy(float) for names in (BOX, _SIZE))
        sides = boxes[:, 2:]
        if self.crop == "face":
            square = PORTRAIT_MARGIN * sides.max(axis=1, keepdims=True)
            sides = np.where((sides == sizes).all(axis=1, keepdims=True), sides, square)
        start = boxes[:, :2] + (boxes[:, 2:] - sides) / 2
        inside = (np.minimum(start + sides, sizes) - np.maximum(start, 0)).clip(0) / sides
        return np.nan_to_num(1 - inside.prod(axis=1))

    def __str__(self) -> str:
        if self.crop in ("none", "aligned"):
            return CROPS[self.crop]
        edges = "padded with grey beyond" if self.padded else "moved and cut to lie within"
        return f"{CROPS[self.crop]}, {edges} the photo"
