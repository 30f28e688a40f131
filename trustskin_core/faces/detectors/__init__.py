"""Face detectors. Each is a module with a `Detector` class, and one line in `DETECTORS`."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from trustskin_core.datasets.model_files import FACE_LANDMARKER, ModelFile
from trustskin_core.faces.face import Face


class Detector(Protocol):
    def detect(self, pixels: np.ndarray) -> list[Face]:
        """Every face in these RGB pixels."""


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
    module = import_module(f"{__name__}.{DETECTORS[name].module}")
    return module.Detector(model_file) if model_file else module.Detector()
