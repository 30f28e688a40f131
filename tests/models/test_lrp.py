import numpy as np
import pytest

from trustskin_core import InputError
from trustskin_core.models.backend import keras

layers = keras.layers
RANDOM = np.random.default_rng(0)
PIXELS = RANDOM.integers(0, 256, (3, 16, 16, 3), dtype=np.uint8)
TARGETS = np.array([[0, 1], [2, 0], [1, 2]])


def logits_less_bias(model, images, targets):
    head = model.layers[-1]
    features = np.asarray(keras.Model(model.inputs[0], head.input)(images))
    return np.take_along_axis(features @ head.get_weights()[0], targets, axis=1)


def test_relevance_is_conserved_through_every_kind_of_layer(maps_of):
    inputs = keras.Input((16, 16, 3))
    x = layers.Conv2D(6, 3, 2)(layers.ZeroPadding2D(2)(layers.Rescaling(2, -1)(inputs)))
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(layers.ReLU()(x)))
    y = layers.BatchNormalization()(layers.DepthwiseConv2D(3, padding="same")(x))
    y = layers.BatchNormalization()(layers.Conv2D(6, 1)(layers.ReLU(6)(y)))
    x = layers.GlobalAveragePooling2D()(layers.ReLU()(layers.Add()([x, y])))
    x = layers.Dropout(0.5)(layers.Dense(5, activation="relu")(x))
    model = keras.Model(inputs, layers.Dense(3, activation="softmax")(x))
    for weight in model.trainable_weights:
        weight.assign(RANDOM.normal(size=weight.shape))
    expected = logits_less_bias(model, PIXELS / 255, TARGETS)
    relevance = maps_of("lrp", model, PIXELS, TARGETS, raw=True)
    assert np.abs(expected).min() > 0.01
    assert relevance.sum(axis=(2, 3)) == pytest.approx(expected, rel=1e-3)


def test_relevance_is_conserved_in_a_mobilenet_that_we_trained(maps_of):
    from trustskin_core.runtime.bundle import DEMO

    model = keras.saving.load_model(DEMO / "keras" / "skewed.keras")
    pixels = RANDOM.integers(0, 256, (3, 224, 224, 3), dtype=np.uint8)
    relevance = maps_of("lrp", model, pixels, TARGETS, classes=8, raw=True)
    expected = logits_less_bias(model, pixels / 255, TARGETS)
    assert relevance.sum(axis=(2, 3)) == pytest.approx(expected, rel=1e-3, abs=1e-3)


def test_a_negative_batch_normalisation_turns_which_inputs_count(maps_of):
    """The unit is -(left - right), worked by hand: only the right pixel speaks for it."""
    stack = [layers.Conv2D(1, 1), layers.Conv2D(1, (1, 2)), layers.BatchNormalization()]
    model = keras.Sequential([keras.Input((1, 2, 3)), *stack, layers.Flatten(), layers.Dense(3)])
    stack[0].kernel.assign(np.ones((1, 1, 3, 1)))
    stack[1].kernel.assign(np.array([1, -1]).reshape(1, 2, 1, 1))
    stack[2].gamma.assign([-1.0])
    model.layers[-1].kernel.assign(np.ones((1, 3)))
    pixels = np.array([[[[85] * 3, [255] * 3]]], dtype=np.uint8)
    relevance = maps_of("lrp", model, pixels, [[0]], raw=True)
    assert relevance.ravel() == pytest.approx([0, 2], abs=2e-3)


def test_a_layer_without_a_rule_is_named(maps_of):
    stack = [layers.Conv2D(2, 3), layers.LayerNormalization(), layers.Flatten(), layers.Dense(3)]
    with pytest.raises(InputError, match="no rule for 'LayerNormalization'"):
        maps_of("lrp", keras.Sequential([keras.Input((16, 16, 3)), *stack]), PIXELS, TARGETS)
