"""A Keras image classifier: loading it, checking its shape, and running it."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from trustskin_core.errors import InputError
from trustskin_core.models.backend import keras, tf
from trustskin_core.models.classifier import Classifier


class Network(Classifier):
    def __init__(self, model: Any, name: str) -> None:
        self.model, self.name = model, name
        try:
            shape, outputs = model.input_shape, model.output_shape
        except (AttributeError, ValueError):
            raise InputError(f"{name} has no fixed input. Build it with keras.Input.") from None
        if not isinstance(shape, tuple) or len(shape) != 4 or shape[3] not in (1, 3):
            raise InputError(
                f"{name} takes input of shape {shape}, but it must take one batch of images as "
                "(batch, height, width, 3 or 1)."
            )
        if not isinstance(outputs, tuple) or len(outputs) != 2 or outputs[1] < 2:
            raise InputError(
                f"{name} gives output of shape {outputs}, but it must give one score for each of "
                "two or more classes."
            )
        if None in shape[1:]:
            raise InputError(f"{name} takes images of any size. Save it with the size it knows.")
        self.size: tuple[int, int] = shape[1:3]
        self.n_classes: int = outputs[1]
        self.signature = [tf.TensorSpec((None, *self.size, 3))]
        self._run = tf.function(self.forward, input_signature=self.signature)

    @classmethod
    def load(cls, path: Path) -> "Network":
        if path.suffix != ".keras" or not zipfile.is_zipfile(path):
            raise InputError(
                f"{path} is not a .keras model. Save it in that format with Keras 3, or give its "
                "predictions with --table."
            )
        try:
            # Safe mode refuses layers that would run code from the file.
            model = keras.saving.load_model(path, compile=False, safe_mode=True)
        except Exception as error:
            cause = str(error).strip().splitlines()[0][:300]
            raise InputError(f"Keras could not load {path}: {cause}") from None
        return cls(model, str(path))

    @property
    def scales_its_input(self) -> bool:
        first = next(iter(self.layers()), None)
        return isinstance(first, keras.layers.Rescaling)

    def layers(self) -> Iterator[Any]:
        """The layers that compute, with nested models opened up."""
        return _leaves(self.model)

    def forward(self, images: Any) -> Any:
        if self.model.input_shape[3] == 1:
            images = tf.image.rgb_to_grayscale(images)
        return self.model(images, training=False)

    def scores(self, images: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        return np.asarray(self._run(images))

    def probabilities(self, images: np.ndarray) -> np.ndarray:
        """Scores that do not already sum to 1 are taken as logits."""
        scores = np.asarray(self._run(images), dtype=float)
        if not np.isfinite(scores).all():
            raise InputError(
                f"{self.name} gives scores that are not numbers. Check it and --scale."
            )
        summed = (scores.min(axis=1) >= 0) & (np.abs(scores.sum(axis=1) - 1) < 1e-3)
        return scores if summed.all() else softmax(scores, axis=1)


def _leaves(model: Any) -> Iterator[Any]:
    for layer in model.layers:
        if isinstance(layer, keras.Model):
            yield from _leaves(layer)
        elif not isinstance(layer, keras.layers.InputLayer):
            yield layer
