"""Face detectors. Each is a class with the `Detector` protocol, and has one line in `DETECTORS`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from trustskin_core.datasets.model_files import FACE_LANDMARKER, ModelFile
from trustskin_core.errors import InputError
from trustskin_core.faces.detectors import mediapipe_landmarker, mtcnn_cascade
from trustskin_core.faces.face import Face
from trustskin_core.runtime.heavy import loading
from trustskin_core.study.box import Box


class Detector(Protocol):
    """Objects score under `likely`. Faces that are not upright score under `certain`.

    `surroundings` is the side of the view that `score` takes, in face sizes.
    """

    likely: float
    certain: float
    surroundings: float

    def detect(self, pixels: np.ndarray) -> list[Face]:
        """Every face in these RGB pixels."""

    def score(self, view: np.ndarray) -> float:
        """How surely this small square shows one upright face, from 0 to 1."""


class WholeImage:
    """No detector: each image is taken to be one upright face, cropped from brow to chin."""

    likely = certain = surroundings = 1.0

    def detect(self, pixels: np.ndarray) -> list[Face]:
        height, width = pixels.shape[:2]
        return [Face.filling(Box(0, 0, width, height))]

    def score(self, view: np.ndarray) -> float:
        return 1.0


class Entry(NamedTuple):
    load: Callable[..., Detector]
    model_file: ModelFile | None = None


DETECTORS = {
    "mediapipe": Entry(mediapipe_landmarker.Detector, FACE_LANDMARKER),
    "mtcnn": Entry(mtcnn_cascade.Detector),
    "none": Entry(WholeImage),
}


@cache
def load_detector(name: str, model_file: Path | None) -> Detector:
    """Call this only in a worker, since a detector changes its process's environment."""
    with loading("opencv-contrib-python"):
        import cv2

    cv2.setNumThreads(1)
    if model_file and not model_file.is_file():
        raise InputError(
            f"The detector's model {model_file} cannot be found. Set TRUSTSKIN_MODELS to a folder "
            "that holds it, and that every worker can read."
        )
    load = DETECTORS[name].load
    return load(model_file) if model_file else load()
