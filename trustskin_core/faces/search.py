"""Searching a photo for faces in several ways, from the quickest to the most thorough."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from trustskin_core.faces.decode import GREY, Picture, decode
from trustskin_core.faces.detectors import Detector
from trustskin_core.faces.face import Face, Portrait
from trustskin_core.study.box import Box

FIRST_LOOK = 320
CLOSER_LOOK = 960
PORTRAIT_SIDE = 128
BORDER = 0.35
SHARPENING = 0.06
AROUND_BOX = 1 + 2 * BORDER
# To be scored, a face is scaled to 71 pixels, and set upright if it leans by over 20 degrees.
VIEWED_FACE, LEANING = 71, 20


@dataclass(frozen=True)
class Search:
    """`picture` is `content` decoded small. Faces are in pixels of the full-size photo."""

    detector: Detector
    content: bytes
    picture: Picture
    _scores: dict[tuple[Face, int], float] = field(default_factory=dict)

    def looks(self, box: Box | None = None) -> Iterator[list[Face]]:
        """The faces that each way of searching finds, with the quickest way first."""
        picture = self.picture
        yield self._look(picture, 0)
        if box is not None:
            yield self._look_in(box)
        # Detectors need some room around a face, which a tight crop lacks.
        yield self._look(picture, BORDER)
        if picture.scale < 1:
            yield self._look(decode(self.content, CLOSER_LOOK), 0)
        # Blur hides dark faces first. Only the detector sees this copy, never the skin mask.
        unblur = ImageFilter.UnsharpMask(SHARPENING * min(picture.image.size), 200, 0)
        yield self._look(replace(picture, image=picture.image.filter(unblur)), BORDER)

    def turned_looks(self, *quarters: int) -> Iterator[list[Face]]:
        """The faces found when the photo is turned left by each of these quarter turns."""
        for border in (0, BORDER):
            for quarter in quarters:
                yield self._look(self.picture, border, quarter)

    def score(self, face: Face, quarters: int = 0) -> float:
        """The detector's second opinion of the face alone, set upright and then turned left."""
        likely, certain = self.detector.likely, self.detector.certain
        if not quarters and (own := face.confidence) is not None and not likely <= own < certain:
            return own  # the first score is already clearly high or clearly low
        if (face, quarters) not in self._scores:
            around = self.detector.surroundings
            view = self._crop(face.box.square(around), round(VIEWED_FACE * around))
            if degrees := (face.roll if abs(face.roll) > LEANING else 0) + 90 * quarters:
                image = Image.fromarray(view)
                view = np.asarray(image.rotate(degrees, Image.Resampling.BILINEAR, fillcolor=GREY))
            self._scores[face, quarters] = self.detector.score(view)
        return self._scores[face, quarters]

    def portrait(self, face: Face) -> Portrait:
        box = face.box.portrait()
        return Portrait(
            self._crop(box, PORTRAIT_SIDE),
            self.picture.covered(box, PORTRAIT_SIDE),
            face.moved(box.x, box.y, PORTRAIT_SIDE / box.width),
        )

    def _look(self, picture: Picture, border: float, quarters: int = 0) -> list[Face]:
        margin = round(border * min(picture.image.size))
        image = ImageOps.expand(picture.image, margin, GREY) if margin else picture.image
        pixels = np.rot90(np.asarray(image), quarters)
        faces = [face for face in self.detector.detect(pixels) if face.box.area > 0]
        if quarters:  # if a face still leans, this was the wrong turn
            faces = [face for face in faces if abs(face.roll) < 45]
        for quarter in range(quarters):
            faces = [face.turned_clockwise(pixels.shape[quarter % 2]) for face in faces]
        return [face.moved(margin, margin, 1 / picture.scale) for face in faces]

    def _look_in(self, box: Box) -> list[Face]:
        """Search the box alone, enlarged, since faces in a crowd are too small to be found."""
        region = box.square(AROUND_BOX)
        scale = FIRST_LOOK / region.width
        seen = self.detector.detect(self._crop(region, FIRST_LOOK))
        x, y = region.x * scale, region.y * scale
        return [face.moved(-x, -y, 1 / scale) for face in seen if face.box.area > 0]

    def _crop(self, square: Box, side: int) -> np.ndarray:
        picture, scale = self.picture, side / square.width
        if picture.scale < min(1, 0.8 * scale):
            picture = decode(self.content, scale * min(picture.width, picture.height))
        return picture.crop(square, (side, side))
