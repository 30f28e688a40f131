"""DeepFace's emotion model, whose file holds only the weights."""

from pathlib import Path

from trustskin_core.models.backend import keras
from trustskin_core.models.classifier import not_loaded
from trustskin_core.models.frameworks.keras_network import KerasNetwork


def load(path: Path) -> KerasNetwork:
    layers = keras.layers
    stack = [keras.Input((48, 48, 1)), layers.Conv2D(64, 5, activation="relu", name="conv")]
    stack.append(layers.MaxPooling2D(5, 2))
    for filters in (64, 128):
        stack += [
            layers.Conv2D(filters, 3, activation="relu", name=f"conv_{filters}_{at}") for at in "ab"
        ]
        stack.append(layers.AveragePooling2D(3, 2))
    stack += [layers.Flatten(), *(layers.Dense(1024, "relu") for _ in range(2))]
    network = keras.Sequential([*stack, layers.Dense(7, "softmax")])
    try:
        network.load_weights(path)
    except Exception as error:
        raise not_loaded("Keras", path, error) from None
    return KerasNetwork(network, str(path))
