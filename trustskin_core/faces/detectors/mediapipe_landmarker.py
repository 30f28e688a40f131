"""MediaPipe's Face Landmarker."""

import os
import sys
from pathlib import Path

import numpy as np

from trustskin_core.errors import InputError
from trustskin_core.faces.face import OUTLINES, Face
from trustskin_core.heavy import loading
from trustskin_core.study.box import Box

MOST_FACES = 10
_EYE_CORNERS = ((33, 133), (362, 263))
_NOSE_AND_MOUTH = (1, 61, 291)
_VERTICES = [
    *(corner for eye in _EYE_CORNERS for corner in eye),
    *_NOSE_AND_MOUTH,
    *(vertex for outline in OUTLINES.values() for vertex in outline),
]


class Detector:
    def __init__(self, model_file: Path) -> None:
        _stop_usage_reports()
        # MediaPipe imports TensorFlow, if it can, only to decorate its own docstrings.
        sys.modules.setdefault("tensorflow", None)  # type: ignore[arg-type]
        with loading("mediapipe"):
            import mediapipe

            options = mediapipe.tasks.vision.FaceLandmarkerOptions(
                # As bytes, since its native code cannot open every path on Windows.
                base_options=mediapipe.tasks.BaseOptions(
                    model_asset_buffer=model_file.read_bytes()
                ),
                num_faces=MOST_FACES,
            )
            try:
                self._landmarker = mediapipe.tasks.vision.FaceLandmarker.create_from_options(
                    options
                )
            except (RuntimeError, ValueError):
                raise InputError(
                    f"{model_file} is not a Face Landmarker model. Replace or delete it."
                ) from None
        self._mediapipe = mediapipe

    def detect(self, pixels: np.ndarray) -> list[Face]:
        image = self._mediapipe.Image(
            self._mediapipe.ImageFormat.SRGB, np.ascontiguousarray(pixels)
        )
        height, width = pixels.shape[:2]
        faces = []
        for mesh in self._landmarker.detect(image).face_landmarks:
            points = np.array([(mesh[at].x * width, mesh[at].y * height) for at in _VERTICES])
            eyes = points[:4].reshape(2, 2, 2).mean(axis=1)
            low, high = points.min(axis=0), points.max(axis=0)
            faces.append(Face(Box(*low, *(high - low)), np.vstack([eyes, points[4:]])))
        return faces


def _stop_usage_reports() -> None:
    """MediaPipe posts usage metrics to Google, and has no switch for that.

    On Linux it posts with libcurl, which gives up before any look-up or connection when its proxy
    has a scheme that it does not know. Elsewhere we require a release from before the reports.
    """
    for name in ("no_proxy", "NO_PROXY"):
        os.environ.pop(name, None)
    for name in ("https_proxy", "HTTPS_PROXY", "http_proxy", "all_proxy", "ALL_PROXY"):
        os.environ[name] = "offline://offline"
