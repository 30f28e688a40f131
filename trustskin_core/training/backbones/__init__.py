"""The backbones, which turn a face into features. Only building one imports a heavy library."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from trustskin_core.compute import lazy
from trustskin_core.datasets.hub import HUB_WEIGHTS, TENSORS
from trustskin_core.datasets.model_files import MOBILENET_WEIGHTS
from trustskin_core.errors import InputError
from trustskin_core.runtime.files import StrPath, digest_of_files
from trustskin_core.tone import values

if TYPE_CHECKING:
    from trustskin_core.training.head import Head

HANDCRAFTED = "handcrafted"
MOBILENET_WIDTHS = {
    "mobilenet": 1.0,
    "mobilenet-0.75": 0.75,
    "mobilenet-0.5": 0.5,
    "mobilenet-0.25": 0.25,
}
# Each name's module, whose `build` takes a `Backbone` and gives an `Extractor`.
BACKBONES = dict.fromkeys(MOBILENET_WIDTHS, "mobilenet") | {
    "resnet18": "resnet",
    "resnet50": "resnet",
    "vit": "vit",
    HANDCRAFTED: "handcrafted",
}


class Extractor(ABC):
    """A built backbone. `size` is its input size, and `tools` are the packages that it needs."""

    size: tuple[int, int]
    tools: tuple[str, ...] = ()

    @abstractmethod
    def features(self, pixels: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        """float32 [face, feature], from 8-bit RGB faces and landmarks as `Batch` holds them."""

    @abstractmethod
    def with_head(self, head: "Head") -> Any:
        """The Keras model to save."""


@dataclass(frozen=True)
class Backbone:
    """`folder` holds the user's own copy of the pretrained weights."""

    name: str
    folder: Path | None = None

    @classmethod
    def named(cls, name: str, folder: StrPath | None = None) -> Self:
        name = values.choice("backbone", name, [*BACKBONES])
        if name == HANDCRAFTED and folder is not None:
            raise InputError(
                "The handcrafted baseline has no weights to load. Leave out the weights."
            )
        return cls(name, None if folder is None else Path(folder).expanduser())

    @lazy
    def weights(self) -> Path:
        on_hub = HUB_WEIGHTS.get(self.name)
        published = on_hub or MOBILENET_WEIGHTS[MOBILENET_WIDTHS[self.name]]
        if self.folder is None:
            return published.locate()
        file = self.folder / (TENSORS if on_hub else published.name)
        if not file.is_file():
            raise InputError(
                f"The weights must be a folder with {file.name}, and {self.folder} is not."
            )
        return file

    @lazy
    def digest(self) -> str | None:
        return None if self.name == HANDCRAFTED else digest_of_files([self.weights])

    def build(self) -> Extractor:
        return resolve_name(f"{__name__}.{BACKBONES[self.name]}:build")(self)
