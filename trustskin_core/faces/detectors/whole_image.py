"""No detector: each image is taken to be one upright face, cropped from brow to chin."""

import numpy as np

from trustskin_core.faces.face import Face
from trustskin_core.study.box import Box

_USUAL_POINTS = np.array([(0.32, 0.38), (0.68, 0.38), (0.5, 0.58), (0.35, 0.76), (0.65, 0.76)])


class Detector:
    def detect(self, pixels: np.ndarray) -> list[Face]:
        height, width = pixels.shape[:2]
        return [Face(Box(0, 0, width, height), _USUAL_POINTS * (width, height))]
