"""The handcrafted features as a backbone. Only its head learns."""

from typing import Any

import numpy as np

from trustskin_core.models import handcrafted
from trustskin_core.training.backbones import Backbone, Extractor
from trustskin_core.training.head import Head


class HandcraftedFeatures(Extractor):
    size = handcrafted.SIZE
    tools = ("scikit-image",)

    def features(self, pixels: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        return handcrafted.features(pixels, landmarks)

    def with_head(self, head: Head) -> Any:
        return handcrafted.as_keras(head.usual, head.kernel, head.bias)


def build(backbone: Backbone) -> HandcraftedFeatures:
    return HandcraftedFeatures()
