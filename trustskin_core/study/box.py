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

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def shared(self, other: "Box") -> float:
        """The area that lies in both."""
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
        """Moved into the frame, and cut only where it is the larger."""
        width, height = min(self.width, frame.width), min(self.height, frame.height)
        x = min(max(self.x, frame.x), frame.x + frame.width - width)
        y = min(max(self.y, frame.y), frame.y + frame.height - height)
        return Box(x, y, width, height)

    def to_row(self) -> dict[str, float]:
        return dict(zip(BOX, map(float, self), strict=True))
