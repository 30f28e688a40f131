"""MTCNN, the paper's detector. Its weights come with its wheel, so it works offline."""

from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from trustskin_core.faces.face import Face, Turn
from trustskin_core.runtime.heavy import loading
from trustskin_core.study.box import Box

_POINTS = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")
# Asked for a larger smallest face, the package builds too deep a pyramid, fails, and reports no
# faces. So large pictures are reduced instead.
_SMALLEST_FACE, _LARGEST_SIDE = 20, 500
# The nose tip's depth in eye distances and in eye-to-mouth distances, and where it lies between
# eyes and mouth on a level head. Fitted to the mesh's angles.
_NOSE_DEPTH, _NOSE_LEVEL = (0.73, 0.70), 0.56


class Detector:
    likely, certain, surroundings = 0.95, 0.998, 2.4

    def __init__(self) -> None:
        with loading("tensorflow"):
            import tensorflow as tf
        with loading("mtcnn"):
            import mtcnn

            # It would first unpickle any files in the working folder that have its weights' names.
            with chdir(Path(mtcnn.__file__).parent / "assets" / "weights"):
                self._cascade = mtcnn.MTCNN()
        # Called eagerly, Keras spends several times longer on dispatch than on these tiny nets.
        for stage, side in zip(self._cascade.stages, (None, 24, 48), strict=True):
            signature = [tf.TensorSpec((None, side, side, 3))]
            stage._model = tf.function(stage.model.call, input_signature=signature)

    def detect(self, pixels: np.ndarray) -> list[Face]:
        scale = min(1, _LARGEST_SIDE / min(pixels.shape[:2]))
        if scale < 1:
            size = round(pixels.shape[1] * scale), round(pixels.shape[0] * scale)
            pixels = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))
        faces = []
        for found in self._found(pixels):
            points = np.array([found["keypoints"][name] for name in _POINTS], float)
            box, confidence = Box(*found["box"]), float(found["confidence"])
            faces.append(Face(box, points, confidence, turn_of_points(points)))
        return [face.moved(0, 0, 1 / scale) for face in faces]

    def score(self, view: np.ndarray) -> float:
        """MTCNN's result varies with tiny changes, so the view's mirror image is scored too."""
        found = [face for each in (view, view[:, ::-1]) for face in self._found(each)]
        return max((face["confidence"] for face in found), default=0.0)

    def _found(self, pixels: np.ndarray) -> list[dict[str, Any]]:
        if min(pixels.shape[:2]) < _SMALLEST_FACE:
            return []
        return self._cascade.detect_faces(
            np.ascontiguousarray(pixels), min_face_size=_SMALLEST_FACE, fit_to_image=False
        )


def turn_of_points(points: np.ndarray) -> Turn:
    """Estimate the turn roughly, from where the nose tip lies among eyes and mouth corners."""
    between = points[:2].mean(axis=0)
    axes = np.column_stack([points[1] - points[0], points[3:5].mean(axis=0) - between])
    across, down = np.linalg.lstsq(axes, points[2] - between, rcond=None)[0]
    return Turn(*np.degrees(np.arctan2([across, _NOSE_LEVEL - down], _NOSE_DEPTH)).tolist())
