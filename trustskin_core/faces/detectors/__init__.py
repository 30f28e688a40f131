"""Face detectors. Each is a module with a `Detector` class, and one line in `DETECTORS`."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from trustskin_core.datasets.model_files import FACE_LANDMARKER, ModelFile
from trustskin_core.errors import InputError
from trustskin_core.faces.face import Face
from trustskin_core.runtime.heavy import loading


class Detector(Protocol):
    """Pictures of things score under `likely`, and faces that are not upright under `certain`.

    `surroundings` is the side of the view that `score` takes, in face sizes.
    """

    likely: float
    certain: float
    surroundings: float

    def detect(self, pixels: np.ndarray) -> list[Face]:
        """Every face in these RGB pixels."""

    def score(self, view: np.ndarray) -> float:
        """How surely this small square shows one upright face, from 0 to 1."""


class Entry(NamedTuple):
    module: str
    model_file: ModelFile | None = None


DETECTORS = {
    "mediapipe": Entry("mediapipe_landmarker", FACE_LANDMARKER),
    "mtcnn": Entry("mtcnn_cascade"),
    "none": Entry("whole_image"),
}


@cache
def load_detector(name: str, model_file: Path | None) -> Detector:
    """For worker processes only: a detector changes the process that it is loaded into."""
    with loading("opencv-contrib-python"):
        import cv2

    cv2.setNumThreads(1)
    if model_file and not model_file.is_file():
        raise InputError(
            f"The detector's model {model_file} cannot be found. Set TRUSTSKIN_MODELS to a folder "
            "that holds it, and that every worker can read."
        )
    module = import_module(f"{__name__}.{DETECTORS[name].module}")
    return module.Detector(model_file) if model_file else module.Detector()
