"""What every kind of model must offer, whichever framework runs it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from trustskin_core.errors import InputError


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
    padded: bool | None = None


class Classifier(ABC):
    """`stated` is what the model says of itself, and `tools` are the packages that run it."""

    name: str
    stated: Stated = Stated()
    outputs: int | None = None
    tools: tuple[str, ...] = ()

    @abstractmethod
    def scores(self, images: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        """Logits or probabilities [image, class].

        `images` are float32 [image, row, column, channel], and `landmarks` as `Batch` holds them.
        """


@dataclass(frozen=True)
class Layer:
    """`shape` is that of its output for one image, with the channels last."""

    name: str
    shape: tuple[int, ...]
    has_weights: bool
    is_layer_norm: bool


class Differentiable(Classifier):
    """A classifier that can be looked into. `targets` are classes [image, target]."""

    @abstractmethod
    def layers(self, images: np.ndarray) -> list[Layer]:
        """The layers in the order in which they finish."""

    @abstractmethod
    def gradients(
        self, layer: Layer, images: np.ndarray, targets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The layer's output [image, …], and each target's logit's gradient [image, target, …]."""

    def attention(
        self, images: np.ndarray, targets: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """The same for each block's attention, which is [image, head, token, token]."""
        return []


def cause_of(error: Exception) -> str:
    """A framework's error, cut to a line."""
    lines = [line for line in str(error).splitlines() if line.strip()]
    return lines[0].strip()[:300] if lines else type(error).__name__


def not_loaded(framework: str, path: object, error: Exception) -> InputError:
    return InputError(f"{framework} could not load {path}: {cause_of(error)}")
