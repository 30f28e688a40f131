"""Finding the faces in a photo, trying harder before giving any up."""

import numpy as np
from PIL import ImageOps

from trustskin_core.faces.decode import GREY, Picture, decode
from trustskin_core.faces.detectors import Detector
from trustskin_core.faces.face import Face

FIRST_LOOK = 320
CLOSER_LOOK = 960
BORDER = 0.35


def find_faces(detector: Detector, content: bytes, picture: Picture) -> list[Face]:
    """The faces in pixels of the full-size photo, largest first. `picture` is the first look."""
    # Detectors expect to see around a face, which a tight crop does not let them.
    faces = _look(detector, picture, 0) or _look(detector, picture, BORDER)
    if not faces and picture.scale < 1:
        faces = _look(detector, decode(content, CLOSER_LOOK), 0)
    return sorted(faces, key=lambda face: -face.box.area)


def _look(detector: Detector, picture: Picture, border: float) -> list[Face]:
    margin = round(border * min(picture.image.size))
    image = ImageOps.expand(picture.image, margin, GREY) if margin else picture.image
    faces = detector.detect(np.asarray(image))
    return [face.moved(margin, margin, 1 / picture.scale) for face in faces if face.box.area > 0]
