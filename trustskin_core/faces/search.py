"""Finding the faces in a photo, trying harder before giving any up."""

from dataclasses import replace

import numpy as np
from PIL import ImageFilter, ImageOps

from trustskin_core.faces.decode import GREY, Picture, decode
from trustskin_core.faces.detectors import Detector
from trustskin_core.faces.face import Face
from trustskin_core.study.box import Box

FIRST_LOOK = 320
CLOSER_LOOK = 960
BORDER = 0.35
SHARPENING = 0.06
AROUND_BOX = 1 + 2 * BORDER
# Intersection over union. Data sets box anything from brow-to-chin to the whole head and neck.
SAME_FACE = 0.2


def find_faces(detector: Detector, content: bytes, picture: Picture) -> list[Face]:
    """The faces in pixels of the full-size photo, largest first. `picture` is the first look."""
    # Detectors expect to see around a face, which a tight crop does not let them.
    faces = _look(detector, picture, 0) or _look(detector, picture, BORDER)
    if not faces and picture.scale < 1:
        faces = _look(detector, decode(content, CLOSER_LOOK), 0)
    if not faces:
        # Blur hides dark faces first. Only the detector sees this copy, never the skin mask.
        unblur = ImageFilter.UnsharpMask(SHARPENING * min(picture.image.size), 200, 0)
        faces = _look(detector, replace(picture, image=picture.image.filter(unblur)), BORDER)
    return sorted(faces, key=lambda face: -face.box.area)


def in_pixels(box: Box, picture: Picture) -> Box:
    """No face is one pixel wide, so such a box is in fractions of the photo."""
    if max(box.width, box.height) > 1:
        return box
    width, height = picture.width, picture.height
    return Box(box.x * width, box.y * height, box.width * width, box.height * height)


def face_in(box: Box, faces: list[Face]) -> Face | None:
    """The face that a data set means by its box."""
    # A neighbour's face can reach into the box, but not with its middle.
    inside = [face for face in faces if shared_area(face.box, box) >= _smaller(face.box, box) / 2]
    best = max(inside, key=lambda face: _overlap(face.box, box), default=None)
    return best if best and _overlap(best.box, box) >= SAME_FACE else None


def look_in(box: Box, detector: Detector, content: bytes, picture: Picture) -> Face | None:
    """Search the box alone, enlarged: in a crowd, most faces are too small for the first look."""
    region = box.square(AROUND_BOX)
    scale = FIRST_LOOK / region.width
    if picture.scale < min(1, scale):
        picture = decode(content, scale * min(picture.width, picture.height))
    seen = detector.detect(picture.crop(region, (FIRST_LOOK, FIRST_LOOK)))
    x, y = region.x * scale, region.y * scale
    return face_in(box, [face.moved(-x, -y, 1 / scale) for face in seen if face.box.area > 0])


def shared_area(one: Box, other: Box) -> float:
    width = min(one.x + one.width, other.x + other.width) - max(one.x, other.x)
    height = min(one.y + one.height, other.y + other.height) - max(one.y, other.y)
    return max(0, width) * max(0, height)


def _smaller(one: Box, other: Box) -> float:
    return min(one.area, other.area)


def _overlap(one: Box, other: Box) -> float:
    shared = shared_area(one, other)
    return shared / (one.area + other.area - shared)


def _look(detector: Detector, picture: Picture, border: float) -> list[Face]:
    margin = round(border * min(picture.image.size))
    image = ImageOps.expand(picture.image, margin, GREY) if margin else picture.image
    faces = detector.detect(np.asarray(image))
    return [face.moved(margin, margin, 1 / picture.scale) for face in faces if face.box.area > 0]
