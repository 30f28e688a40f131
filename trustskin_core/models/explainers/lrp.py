"""Layer-wise relevance propagation (Bach et al., 2015) for plain convolutional Keras networks.

The class's logit, less its bias, is handed back layer by layer, and each layer passes on all that
it gets. The head splits it by each feature's signed contribution. The layers before it use the z+
rule, with batch normalisation folded in. The first spreads it evenly, so that a pixel's share does
not depend on how light it is.
"""

from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np

from trustskin_core.errors import InputError, Remedy, examples
from trustskin_core.models.backend import keras, tf
from trustskin_core.models.explainers import Options
from trustskin_core.models.frameworks.keras_network import KerasNetwork, replacing
from trustskin_core.models.model import Model

# From a layer's inputs and the relevance of its output, to the relevance of its inputs.
Rule = Callable[[list[Any], Any], list[Any]]
# Added to inputs and weights, so that a unit that only its bias switches on passes its share too.
FLOOR = 1e-7

_WEIGHTED = ("Conv2D", "DepthwiseConv2D", "Dense")
_SUMMING = ("Add", "AveragePooling2D", "GlobalAveragePooling2D")
_ELEMENTWISE = (
    *("Activation", "BatchNormalization", "Dropout", "Normalization", "ReLU", "Rescaling"),
    "Softmax",
)
# The ordinary gradient of these layers already passes relevance on correctly.
_ROUTING = ("Flatten", "GlobalMaxPooling2D", "MaxPooling2D", "Reshape")
_KNOWN = (*_WEIGHTED, *_SUMMING, *_ELEMENTWISE, *_ROUTING, "ZeroPadding2D")


class Lrp:
    about = "Relevance by the z+ rule, from the logit back to the pixels."

    def __init__(self, model: Model, options: Options) -> None:
        network = model.classifier
        other = Remedy("use Grad-CAM instead", option="method", value="gradcam")
        if not isinstance(network, KerasNetwork):
            raise InputError(f"LRP needs a Keras network, and {network.name} is not one.", other)
        if beyond := sorted({*map(_kind, network.leaves.values())} - {*_KNOWN}):
            raise InputError(f"LRP has no rule for {examples(beyond)} in {network.name}.", other)
        self._model, self._network = model, network
        calls = network.calls(model.prepared(np.zeros((1, *model.input.size, 3))))
        weighted = [layer for layer, _, _ in calls if _kind(layer) in _WEIGHTED]
        kinds = [_kind(layer) for layer, _, _ in calls]
        ending = [kind for kind in kinds if kind not in ("Activation", "Dropout", "Softmax")]
        if len(weighted) < 2 or _kind(weighted[0]) != "Conv2D" or ending[-1] != "Dense":
            raise InputError(
                f"LRP needs a convolution first and a dense layer last, unlike {network.name}.",
                other,
            )
        self._head = weighted[-1]
        self._rules: dict[int, Rule] = {}
        for layer, _, output in takewhile(lambda call: call[0] is not self._head, calls):
            after = next((each for each, given, _ in calls if given is output), None)
            if rule := _rule(layer, after, first=layer is weighted[0]):
                self._rules[id(layer)] = rule

    def __call__(
        self, pixels: np.ndarray, landmarks: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        images = self._model.prepared(pixels)
        outputs, signs = self._model.outputs_for(targets, pixels)
        relevance = self._network.traced("relevance", self._relevance, images, outputs)
        return relevance * signs[..., None, None]

    def _relevance(self, images: Any, targets: Any) -> Any:
        """Each layer's gradient is replaced by its rule, so what flows back is relevance."""
        features = []

        def ruled(layer: Any, call: Any, given: Any, *args: Any, **kwargs: Any) -> Any:
            if layer is self._head:
                features.append(given)
            if id(layer) not in self._rules:
                return call(given, *args, **kwargs)
            output = tf.stop_gradient(call(given, *args, **kwargs))
            return _flowing_back(self._rules[id(layer)])(output, *keras.tree.flatten(given))

        layers = [each for each in self._network.leaves.values() if isinstance(each, keras.Layer)]
        with tf.GradientTape(persistent=True, watch_accessed_variables=False) as tape:
            tape.watch(images)
            with replacing(layers, ruled):
                self._network.forward(images)
        by_class = tf.transpose(self._head.kernel)
        maps = [
            tape.gradient(features[0], images, features[0] * tf.gather(by_class, each))
            for each in tf.unstack(targets, axis=1)
        ]
        return tf.reduce_sum(tf.stack(maps, axis=1), axis=-1)


def _kind(layer: Any) -> str:
    """Its class's name. A bare operation, such as x + y, cannot be given a rule."""
    return type(layer).__name__ + ("" if isinstance(layer, keras.Layer) else " (no layer)")


def _flowing_back(rule: Rule) -> Callable[..., Any]:
    @tf.custom_gradient
    def passed(output: Any, *inputs: Any) -> Any:
        return tf.identity(output), lambda relevance: [None, *rule([*inputs], relevance)]

    return passed


def _rule(layer: Any, after: Any, *, first: bool) -> Rule | None:
    kind = _kind(layer)
    if kind in _ELEMENTWISE:
        return lambda inputs, relevance: [relevance]
    if kind in _SUMMING:
        call = layer.call
        summed = (lambda *each: tf.add_n(each)) if kind == "Add" else call
        return lambda inputs, relevance: _shared(summed, [*map(_positive, inputs)], relevance)
    if kind == "ZeroPadding2D":
        return partial(_to_the_edge, layer.padding)
    if kind not in _WEIGHTED:
        return None
    kernel = np.asarray(layer.kernel)
    if first:
        spread = partial(_linear, layer, np.ones_like(kernel))
        return lambda inputs, relevance: _shared(spread, [tf.ones_like(inputs[0])], relevance)
    if _kind(after) == "BatchNormalization" and after.scale:
        # Only the sign of its factor affects a unit's shares.
        channels = kernel.shape[2:] if kind == "DepthwiseConv2D" else -1
        kernel = kernel * np.sign(np.asarray(after.gamma)).reshape(channels)
    return partial(_z_plus, layer, kernel)


def _z_plus(layer: Any, kernel: np.ndarray, inputs: list[Any], relevance: Any) -> list[Any]:
    def contributions(above: Any, below: Any) -> Any:
        raising = _linear(layer, kernel.clip(0) + np.float32(FLOOR), above)
        return raising + _linear(layer, (-kernel).clip(0), below)

    return [sum(_shared(contributions, [_positive(inputs[0]), tf.nn.relu(-inputs[0])], relevance))]


def _shared(summed: Callable[..., Any], inputs: list[Any], relevance: Any) -> list[Any]:
    """Split each output's relevance in proportion to what the inputs add to it."""
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        totals = summed(*inputs)
    shares = tape.gradient(totals, inputs, relevance / totals)
    return [each * share for each, share in zip(inputs, shares, strict=True)]


def _positive(values: Any) -> Any:
    return tf.nn.relu(values) + FLOOR


def _linear(layer: Any, kernel: np.ndarray, values: Any) -> Any:
    if _kind(layer) == "Dense":
        return values @ kernel
    convolve = keras.ops.conv if _kind(layer) == "Conv2D" else keras.ops.depthwise_conv
    return convolve(values, kernel, layer.strides, layer.padding, None, layer.dilation_rate)


def _to_the_edge(padding: Any, inputs: list[Any], relevance: Any) -> list[Any]:
    """Move the relevance that fell on the padding to the nearest position in the image."""
    for axis, (before, after) in enumerate(padding, start=1):
        length = inputs[0].shape[axis]
        nearest = np.arange(-before, length + after).clip(0, length - 1)
        moved = keras.ops.moveaxis(relevance, axis, 0)
        relevance = keras.ops.moveaxis(
            tf.math.unsorted_segment_sum(moved, nearest, length), 0, axis
        )
    return [relevance]
