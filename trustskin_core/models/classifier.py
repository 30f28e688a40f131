"""What every kind of model must offer, whichever framework runs it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Stated:
    """How a model is to be run, as far as its file or its user says. None is unsaid."""

    classes: tuple[str, ...] | None = None
    size: tuple[int, int] | None = None
    scale: tuple[float, float] | None = None
    mean: tuple[float, ...] | None = None
    std: tuple[float, ...] | None = None
    channels: str | None = None
    crop: str | None = None


class Classifier(ABC):
    """`stated` is what the model says of itself, and `tools` are the packages that run it."""

    name: str
    stated: Stated = Stated()
    tools: tuple[str, ...] = ()

    @abstractmethod
    def scores(self, images: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        """Logits or probabilities [image, class].

        `images` are float32 [image, row, column, 3], and `landmarks` are as `Batch` holds them.
        """
