"""A classifier together with how it is run: from 8-bit faces to probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from trustskin_core.errors import InputError
from trustskin_core.models.classifier import Classifier, cause_of
from trustskin_core.study.model_store import ModelInput

# ITU-R BT.601, as in Pillow, OpenCV and TensorFlow.
_GREY = np.array([[0.299], [0.587], [0.114]], dtype=np.float32)


@dataclass(frozen=True)
class Model:
    classifier: Classifier
    classes: tuple[str, ...]
    input: ModelInput

    def prepared(self, pixels: np.ndarray) -> np.ndarray:
        """RGB from 0 to 255, as the classifier takes it."""
        images = (pixels[..., ::-1] if self.input.channels == "bgr" else pixels).astype(np.float32)
        if self.input.channels == "grey":
            images = images @ _GREY
        low, high = self.input.scale
        mean, std = np.array([self.input.mean, self.input.std])[:, : images.shape[-1]]
        # Along whole rows, since numpy is slow over an axis of three.
        rows = images.reshape(-1, images.shape[-2] * images.shape[-1])
        rows *= np.resize((high - low) / 255 / std, rows.shape[1]).astype(np.float32)
        rows += np.resize((low - mean) / std, rows.shape[1]).astype(np.float32)
        return rows.reshape(images.shape)

    def probabilities(self, pixels: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        """[face, class]. Scores that do not already sum to 1 or 100 are taken as logits."""
        name = self.classifier.name
        try:
            scores = np.asarray(self.classifier.scores(self.prepared(pixels), landmarks), float)
        except Exception as error:
            height, width = self.input.size
            raise InputError(
                f"{name} failed on {self.input.channels} images of {height} by {width} pixels: "
                f"{cause_of(error)}"
            ) from error
        if scores.ndim > 2 and scores.size == len(scores) * max(scores.shape[1:]):
            scores = scores.reshape(len(scores), -1)
        if scores.ndim != 2 or len(scores) != len(pixels) or scores.shape[1] < 2:
            raise InputError(
                f"{name} gives output of shape {scores.shape} for {len(pixels)} images, but it "
                "must give each image one score for each of two or more classes."
            )
        if scores.shape[1] != len(self.classes):
            raise miscounted(name, scores.shape[1], self.classes)
        if np.isnan(scores).any() or not np.isfinite(scores.max(axis=1)).all():
            raise InputError(f"{name} gives scores that are not numbers. Check it and --scale.")
        sums = scores.sum(axis=1, keepdims=True)
        if scores.min() >= 0 and any(np.allclose(sums, whole, rtol=5e-3) for whole in (1, 100)):
            return scores / sums
        return softmax(scores, axis=1)


def miscounted(name: str, outputs: int | None, named: Sequence[str] | None) -> InputError:
    has = f"has {outputs} outputs" if outputs else "does not name its outputs"
    but = f", but {len(named)} are named" if named else ""
    return InputError(f"{name} {has}{but}. Name each, in the model's order, with --classes A,B,…")
