"""Any Python callable that takes an array of images and gives their scores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from trustskin_core.models.classifier import Classifier
from trustskin_core.models.frameworks.signature import scores_among


class Function(Classifier):
    def __init__(self, function: Callable[[np.ndarray], Any], name: str) -> None:
        self._function, self.name = function, name
        self._expected: int | None = None

    def expect(self, outputs: int | None) -> None:
        self._expected = outputs

    def scores(self, images: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        return scores_among(self.name, self._function(images), self._expected)
