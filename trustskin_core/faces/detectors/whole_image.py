"""No detector: each image is taken to be one upright face, cropped from brow to chin."""

import numpy as np

from trustskin_core.faces.face import Face
from trustskin_core.study.box import Box


class Detector:
    likely = certain = surroundings = 1.0

    def detect(self, pixels: np.ndarray) -> list[Face]:
        height, width = pixels.shape[:2]
        return [Face.filling(Box(0, 0, width, height))]

    def score(self, view: np.ndarray) -> float:
        return 1.0
