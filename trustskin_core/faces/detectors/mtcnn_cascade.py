"""MTCNN, the paper's detector. Its weights come with its wheel, so it works offline."""

from contextlib import chdir
from pathlib import Path

import numpy as np

from trustskin_core.faces.face import Face
from trustskin_core.heavy import loading
from trustskin_core.study.box import Box

_POINTS = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")
# Patterns in clothes and hair score up to here, and must not outrank a smaller, real face.
_SURE = 0.95


class Detector:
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
        smallest = max(20, min(pixels.shape[:2]) // 25)
        if min(pixels.shape[:2]) < smallest:
            return []
        found = self._cascade.detect_faces(pixels, min_face_size=smallest, fit_to_image=False)
        return [
            Face(Box(*face["box"]), np.array([face["keypoints"][name] for name in _POINTS], float))
            for face in [face for face in found if face["confidence"] >= _SURE] or found
        ]
