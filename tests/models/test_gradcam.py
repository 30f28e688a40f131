import numpy as np
import pytest

from trustskin_core import InputError
from trustskin_core.models.backend import keras
from trustskin_core.models.gradcam import GradCam
from trustskin_core.models.network import Network

layers = keras.layers
IMAGES = np.random.default_rng(0).random((4, 16, 16, 3), dtype=np.float32)
TARGETS = np.array([[0, 1], [1, 2], [2, 2], [1, 0]])


def convolutions():
    return [layers.Conv2D(6, 3, 2, activation="relu"), layers.Conv2D(5, 3, activation="relu")]


def functional(stack):
    outputs = inputs = keras.Input((16, 16, 3))
    for layer in stack:
        outputs = layer(outputs)
    return keras.Model(inputs, outputs)


def sequential(stack):
    return keras.Sequential([keras.Input((16, 16, 3)), *stack])


@pytest.mark.parametrize("outer", [functional, sequential])
@pytest.mark.parametrize("nested", [True, False])
@pytest.mark.parametrize("ending", ["logits", "dense softmax", "softmax layer", "activation layer"])
def test_with_a_pooled_linear_head_the_map_is_the_class_activation_map(outer, nested, ending):
    """For such a network, Grad-CAM provably equals Zhou et al.'s CAM, which needs no gradient."""
    keras.utils.set_random_seed(1)
    body = convolutions()
    head = layers.Dense(3, activation="softmax" if ending == "dense softmax" else None)
    tail = {"softmax layer": [layers.Softmax()], "activation layer": [layers.Activation("softmax")]}
    stack = [functional(body)] if nested else body
    model = outer([*stack, layers.GlobalAveragePooling2D(), head, *tail.get(ending, [])])
    # So confident that the softmax has no gradient left.
    head.set_weights([(head.get_weights()[0] + 0.4) * 1e4, np.zeros(3)])
    before = np.asarray(model(IMAGES))

    features = np.asarray(body[1](body[0](IMAGES)))
    expected = np.maximum(
        0, np.einsum("nyxc,cnt->ntyx", features, head.get_weights()[0][:, TARGETS])
    )
    expected /= expected.max(axis=(2, 3), keepdims=True)
    assert GradCam(Network(model, "model"))(IMAGES, TARGETS) == pytest.approx(expected, abs=1e-4)
    assert np.array_equal(model(IMAGES), before)


def test_a_map_with_no_evidence_is_zero_and_not_nan():
    head = layers.Dense(3, kernel_initializer="zeros")
    model = sequential([*convolutions(), layers.GlobalAveragePooling2D(), head])
    assert not GradCam(Network(model, "model"))(IMAGES, TARGETS).any()


def test_a_model_with_no_convolution_is_refused():
    model = sequential([layers.Rescaling(2), layers.Flatten(), layers.Dense(3)])
    with pytest.raises(InputError, match="convolutional layer"):
        GradCam(Network(model, "model"))
