"""A classifier together with how it is run: from 8-bit faces to probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from trustskin_core.errors import InputError
from trustskin_core.models.classifier import Classifier
from trustskin_core.study.model_store import ModelInput


@dataclass(frozen=True)
class Model:
    classifier: Classifier
    classes: tuple[str, ...]
    input: ModelInput

    def prepared(self, pixels: np.ndarray) -> np.ndarray:
        """RGB from 0 to 255, as the classifier takes it."""
        low, high = self.input.scale
        ordered = pixels[..., ::-1] if self.input.channels == "bgr" else pixels
        mean, std = np.array(self.input.mean), np.array(self.input.std)
        gain, offset = (high - low) / 255 / std, (low - mean) / std
        return ordered.astype(np.float32) * gain.astype(np.float32) + offset.astype(np.float32)

    def probabilities(self, pixels: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        """[face, class]. Scores that do not already sum to 1 are taken as logits."""
        name = self.classifier.name
        scores = np.asarray(self.classifier.scores(self.prepared(pixels), landmarks), dtype=float)
        if scores.ndim != 2 or len(scores) != len(pixels) or scores.shape[1] < 2:
            raise InputError(
                f"{name} gives output of shape {scores.shape} for {len(pixels)} images, but it "
                "must give each image one score for each of two or more classes."
            )
        if scores.shape[1] != len(self.classes):
            raise InputError(
                f"{name} has {scores.shape[1]} outputs. Name them, in the model's own order, with "
                "--classes A,B,…"
            )
        if not np.isfinite(scores).all():
            raise InputError(f"{name} gives scores that are not numbers. Check it and --scale.")
        summed = (scores.min(axis=1) >= 0) & (np.abs(scores.sum(axis=1) - 1) < 1e-3)
        return scores if summed.all() else softmax(scores, axis=1)
