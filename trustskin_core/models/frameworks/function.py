"""Any Python callable that takes an array of images and gives their scores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from trustskin_core.models.classifier import Classifier


class Function(Classifier):
    def __init__(self, function: Callable[[np.ndarray], Any], name: str) -> None:
        self._function, self.name = function, name

    def scores(self, images: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        return self._function(images)
