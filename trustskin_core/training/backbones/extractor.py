"""What training needs of every backbone."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from trustskin_core.training.head import Head


class Extractor(ABC):
    """`size` is that of its crops, and `tools` are the packages that its features depend on."""

    size: tuple[int, int]
    tools: tuple[str, ...] = ()

    @abstractmethod
    def features(self, pixels: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        """float32 [face, feature], from 8-bit RGB faces and landmarks as `Batch` holds them."""

    @abstractmethod
    def with_head(self, head: "Head") -> Any:
        """The Keras model to save."""
