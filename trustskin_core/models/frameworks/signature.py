"""Feeding images to a model, and finding the classes' scores among its outputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from trustskin_core.errors import InputError, Remedy, examples
from trustskin_core.models.classifier import USE_A_TABLE, Classifier, ModelSettings

Shape = Sequence[int | None]


@dataclass(frozen=True)
class Signature:
    """`batch` and `size` are None where the model takes any."""

    name: str
    batch: int | None
    size: tuple[int, int] | None
    channels: int
    channels_first: bool
    dtype: np.dtype

    @classmethod
    def of(cls, name: str, inputs: Sequence[Shape], dtype: str) -> Self:
        shape = tuple(inputs[0]) if len(inputs) == 1 else ()
        if len(shape) == 4 and not any(shape[1:]):
            shape = (shape[0], 3, None, None)  # as Optimum exports them, and PyTorch takes them
        if len(shape) != 4 or not {shape[1], shape[3]} & {1, 3}:
            raise InputError(
                f"{name} takes input of shape {', '.join(map(str, map(tuple, inputs)))}, but it "
                "must take one batch of images with 3 channels or 1. Wrap it in a function for "
                "`trustskin_core.predict`.",
                USE_A_TABLE,
            )
        first = shape[3] not in (1, 3)
        channels, height, width = shape[1:] if first else (shape[3], *shape[1:3])
        size = (height, width) if height and width else None
        return cls(name, shape[0], size, channels or 3, first, np.dtype(dtype))

    @property
    def stated(self) -> ModelSettings:
        return ModelSettings(
            size=self.size,
            scale=(0.0, 255.0) if self.dtype == np.uint8 else None,
            channels="grey" if self.channels == 1 else None,
        )

    def arranged(self, images: np.ndarray) -> np.ndarray:
        images = images.transpose(0, 3, 1, 2) if self.channels_first else images
        return np.ascontiguousarray(
            images.round() if self.dtype.kind in "iu" else images, self.dtype
        )

    def run(self, model: Callable[[np.ndarray], np.ndarray], images: np.ndarray) -> np.ndarray:
        """Scores for any number of images, also from a model that was exported for just one."""
        arranged, batch = self.arranged(images), self.batch or len(images)
        parts = (arranged[start : start + batch] for start in range(0, len(images), batch))
        scores = [np.asarray(model(np.resize(part, (batch, *part.shape[1:])))) for part in parts]
        return np.concatenate(scores)[: len(images)]


def scores_output(name: str, outputs: Mapping[str, Shape], count: int | None) -> str:
    """Which output holds `count` scores. A label, features or valence beside it are passed over."""
    rows = [key for key, shape in outputs.items() if len(shape) == 2 and shape[1] != 1]
    fitting = [key for key in rows if outputs[key][1] == count]
    if not fitting and count == 2:
        fitting = [key for key, shape in outputs.items() if tuple(shape[1:]) == (1,)]
    rows = fitting or rows
    named = [key for key in rows if key.lower() in ("logits", "probabilities")]
    chosen = named[:1] or rows or [*outputs]
    if len(chosen) == 1:
        return chosen[0]
    shapes = examples((f"{key} {list(outputs[key][1:])}" for key in chosen), 6)
    if fitting:
        raise InputError(
            f"{name} has several outputs that could be the classes' scores ({shapes}), and none "
            "is named logits. Export it with only that one."
        )
    raise InputError(
        f"{name} has several outputs ({shapes}).",
        Remedy("name the classes of one of them", option="classes", value="A,B,…"),
    )


def scores_among(name: str, given: Any, count: int | None) -> Any:
    """The classes' scores in what a module or a function returned."""
    if isinstance(given, tuple | list) and any(getattr(each, "ndim", 0) > 1 for each in given):
        given = dict(enumerate(given))
    if not isinstance(given, Mapping):
        return given
    arrays = {str(key): each for key, each in given.items() if hasattr(each, "shape")}
    return arrays[scores_output(name, {key: each.shape for key, each in arrays.items()}, count)]


class Function(Classifier):
    """Any Python callable that takes an array of images and gives their scores."""

    def __init__(self, function: Callable[[np.ndarray], Any], name: str) -> None:
        self._function, self.name = function, name

    def scores(self, images: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        return scores_among(self.name, self._function(images), self.expected)
