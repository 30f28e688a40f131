"""Rectangles in a photo."""

from typing import NamedTuple

from trustskin_core.study.schema import BOX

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

    def scaled(self, factor: float) -> "Box":
        return Box(*(factor * value for value in self))

    def square(self, margin: float = 1) -> "Box":
        side = margin * max(self.width, self.height)
        return Box(self.x + (self.width - side) / 2, self.y + (self.height - side) / 2, side, side)

    def portrait(self) -> "Box":
        """The square around a face box that its thumbnail shows."""
        return self.square(PORTRAIT_MARGIN)

    def to_row(self) -> dict[str, float]:
        return dict(zip(BOX, map(float, self), strict=True))
