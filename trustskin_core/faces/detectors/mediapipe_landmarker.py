"""MediaPipe's Face Landmarker."""

import os
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from trustskin_core.errors import InputError
from trustskin_core.faces.face import OUTLINES, Face, Turn
from trustskin_core.runtime.heavy import loading
from trustskin_core.study.box import Box

MOST_FACES = 10
_EYE_CORNERS = ((33, 133), (362, 263))
_NOSE_AND_MOUTH = (1, 61, 291)
_VERTICES = [
    *(corner for eye in _EYE_CORNERS for corner in eye),
    *_NOSE_AND_MOUTH,
    *(vertex for outline in OUTLINES.values() for vertex in outline),
]
# Vertices of MediaPipe's mesh: six pairs that mirror each other, then the brow's top and the chin.
POSE_VERTICES = (33, 234, 61, 172, 54, 117, 263, 454, 291, 397, 284, 346, 10, 152)
# On a level head, the chin lies this many degrees behind the brow (the London Set's median).
_CHIN_BEHIND = 4.0


class Detector:
    likely, certain, surroundings = 0.75, 0.89, 1.8

    def __init__(self, model_file: Path) -> None:
        _stop_usage_reports()
        # MediaPipe imports TensorFlow, if it can, only to decorate its own docstrings.
        sys.modules.setdefault("tensorflow", None)  # type: ignore[arg-type]
        with loading("mediapipe"):
            with _without_pyplot():
                import mediapipe

            vision, model = mediapipe.tasks.vision, mediapipe.tasks.BaseOptions
            try:
                # It is passed as bytes, since its native code cannot open every path on Windows.
                whole = model(model_asset_buffer=model_file.read_bytes())
                self._landmarker = vision.FaceLandmarker.create_from_options(
                    vision.FaceLandmarkerOptions(whole, num_faces=MOST_FACES)
                )
                # The landmarker gives no scores, so its first stage is also loaded by itself.
                with zipfile.ZipFile(model_file) as bundle:
                    first_stage = model(model_asset_buffer=bundle.read("face_detector.tflite"))
                self._scorer = vision.FaceDetector.create_from_options(
                    vision.FaceDetectorOptions(first_stage, min_detection_confidence=0.3)
                )
            except (RuntimeError, ValueError, KeyError, zipfile.BadZipFile):
                raise InputError(
                    f"{model_file} is not a Face Landmarker model. Replace or delete it."
                ) from None
        self._mediapipe = mediapipe

    def detect(self, pixels: np.ndarray) -> list[Face]:
        height, width = pixels.shape[:2]
        faces = []
        for mesh in self._landmarker.detect(self._image(pixels)).face_landmarks:
            points = np.array([(mesh[at].x * width, mesh[at].y * height) for at in _VERTICES])
            eyes = points[:4].reshape(2, 2, 2).mean(axis=1)
            low, high = points.min(axis=0), points.max(axis=0)
            solid = np.array([(mesh[at].x, mesh[at].y, mesh[at].z) for at in POSE_VERTICES])
            turn = turn_of_mesh(solid * (width, height, width))
            faces.append(Face(Box(*low, *(high - low)), np.vstack([eyes, points[4:]]), turn=turn))
        return faces

    def score(self, view: np.ndarray) -> float:
        found = self._scorer.detect(self._image(view)).detections
        return max((each.categories[0].score for each in found), default=0.0)

    def _image(self, pixels: np.ndarray) -> Any:
        return self._mediapipe.Image(self._mediapipe.ImageFormat.SRGB, np.ascontiguousarray(pixels))


def turn_of_mesh(points: np.ndarray) -> Turn:
    """From the x, y and depth of `POSE_VERTICES`. A roll of the photo changes neither angle."""
    across = (points[6:12] - points[:6]).sum(axis=0)
    across /= max(np.linalg.norm(across), 1e-9)
    down = points[13] - points[12]
    down -= across * (down @ across)
    ahead = across[0] * down[1] - across[1] * down[0]
    yaw, pitch = np.degrees([np.arcsin(across[2]), np.arctan2(-down[2], ahead)])
    return Turn(float(yaw), float(pitch) + _CHIN_BEHIND)


@contextmanager
def _without_pyplot() -> Iterator[None]:
    """Most of MediaPipe's import is Matplotlib's, for a plot that we never draw."""
    names = () if "matplotlib" in sys.modules else ("matplotlib", "matplotlib.pyplot")
    sys.modules.update({name: ModuleType(name) for name in names})
    try:
        yield
    finally:
        for name in names:
            del sys.modules[name]


def _stop_usage_reports() -> None:
    """MediaPipe posts usage metrics to Google, and has no switch for that.

    On Linux it posts with libcurl, which gives up before any look-up or connection when its proxy
    has a scheme that it does not know. Elsewhere we require a release from before the reports.
    """
    for name in ("no_proxy", "NO_PROXY"):
        os.environ.pop(name, None)
    for name in ("https_proxy", "HTTPS_PROXY", "http_proxy", "all_proxy", "ALL_PROXY"):
        os.environ[name] = "offline://offline"
