"""Grad-CAM (Selvaraju et al., 2017) for a batch of faces at once."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from trustskin_core.errors import InputError
from trustskin_core.models.backend import keras, tf
from trustskin_core.models.network import Network

Listener = Callable[[Any, Any, Any], None]


class GradCam:
    """Maps from the last layer that still has a height and a width.

    Layers are listened to as the model runs. Unlike a second model cut at that layer, this works
    for a nested backbone and for `Sequential`.
    """

    def __init__(self, network: Network) -> None:
        self._network = network
        called: list[tuple[Any, Any]] = []
        with ExitStack() as stack:
            for layer in network.layers():
                stack.enter_context(
                    _listening(layer, lambda each, _, out: called.append((each, out)))
                )
            network.forward(tf.zeros((1, *network.size, 3)))
        spatial = [layer for layer, out in called if _is_spatial(out)]
        if not any(layer.weights for layer in spatial):
            raise InputError(f"Grad-CAM needs a convolutional layer, and {network.name} has none.")
        self._features = spatial[-1]
        self._last = next(
            layer for layer, _ in reversed(called) if not isinstance(layer, _CHANGE_NOTHING)
        )
        self._run = tf.function(self._maps)

    def __call__(self, images: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """A map for each of `targets[image, target]`, with a peak of 1, or all 0 if it is empty."""
        run = self._run.get_concrete_function(
            *self._network.signature, tf.TensorSpec((None, targets.shape[1]), tf.int32)
        )
        maps = np.nan_to_num(np.asarray(run(tf.constant(images), tf.constant(targets, tf.int32))))
        peaks = maps.max(axis=(2, 3), keepdims=True)
        return np.divide(maps, peaks, out=np.zeros_like(maps), where=peaks > 0)

    def _maps(self, images: Any, targets: Any) -> Any:
        seen = {}
        with tf.GradientTape(persistent=True, watch_accessed_variables=False) as tape:

            def watch(layer: Any, given: Any, features: Any) -> None:
                tape.watch(features)
                seen["features"] = features

            with _listening(self._features, watch):
                logits = self._logits(images)
            # One pass through the network serves every target.
            chosen = [tf.gather(logits, each, batch_dims=1) for each in tf.unstack(targets, axis=1)]
        features, maps = seen["features"], []
        for scores in chosen:
            weights = tf.reduce_mean(tape.gradient(scores, features), axis=(1, 2), keepdims=True)
            maps.append(tf.nn.relu(tf.reduce_sum(tf.cast(weights * features, tf.float32), axis=-1)))
        return tf.stack(maps, axis=1)

    def _logits(self, images: Any) -> Any:
        """The scores before any softmax, whose gradient vanishes for a confident prediction."""
        last = self._last
        if isinstance(last, keras.layers.Softmax):
            given = []
            with _listening(last, lambda _, logits, __: given.append(logits)):
                self._network.forward(images)
            return tf.reshape(given[-1], (-1, self._network.n_classes))
        squashing = (
            keras.activations.softmax,
            keras.activations.log_softmax,
            keras.activations.sigmoid,
        )
        activation = getattr(last, "activation", None)
        if activation not in squashing:
            return self._network.forward(images)
        last.activation = keras.activations.linear
        try:
            return self._network.forward(images)
        finally:
            last.activation = activation


_CHANGE_NOTHING = (keras.layers.Reshape, keras.layers.Flatten, keras.layers.Dropout)


def _is_spatial(output: Any) -> bool:
    return tf.is_tensor(output) and len(output.shape) == 4 and min(output.shape[1:3]) > 1


@contextmanager
def _listening(layer: Any, listener: Listener) -> Iterator[None]:
    """Tell `listener` the layer, its input and its output, each time that it is called."""
    original = layer.call

    def call(*args: Any, **kwargs: Any) -> Any:
        output = original(*args, **kwargs)
        listener(layer, args[0] if args else None, output)
        return output

    layer.call = call
    try:
        yield
    finally:
        layer.call = original
