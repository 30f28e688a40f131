"""A backbone that is a Keras network, from RGB between 0 and 255 to pooled features."""

from typing import Any

import numpy as np

from trustskin_core.models.backend import keras, tf
from trustskin_core.training.backbones import Extractor
from trustskin_core.training.head import Head


class Pretrained(Extractor):
    """Fine-tuning moves the network's trainable layers, at a rate of up to `learning_rate`."""

    def __init__(self, network: Any, learning_rate: float) -> None:
        self.network, self.learning_rate = network, learning_rate
        self.size = tuple(network.input_shape[1:3])
        self._run = tf.function(
            lambda images: network(images, training=False),
            input_signature=[tf.TensorSpec((None, *self.size, 3))],
        )

    def features(self, pixels: np.ndarray, landmarks: np.ndarray | None = None) -> np.ndarray:
        return np.asarray(self._run(pixels.astype(np.float32)))

    def with_head(self, head: Head) -> Any:
        dense = keras.layers.Dense(len(head.bias), activation="softmax", name="head")
        model = keras.Model(self.network.input, dense(self.network.output), name=self.network.name)
        dense.set_weights([head.kernel, head.bias])
        return model


def tune_from(network: Any, first: str) -> None:
    """Freeze the layers before `first`, and all batch normalisation.

    Statistics from ImageNet are steadier than those of 16 faces.
    """
    start = network.layers.index(network.get_layer(first))
    for at, layer in enumerate(network.layers):
        layer.trainable = at >= start and not isinstance(layer, keras.layers.BatchNormalization)
