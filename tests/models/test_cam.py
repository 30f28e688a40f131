import numpy as np
import pytest
import torch
from captum.attr import LayerGradCam
from torch import nn

from trustskin_core import InputError
from trustskin_core.models.backend import keras, tf

layers = keras.layers
PIXELS = np.random.default_rng(0).integers(0, 256, (4, 16, 16, 3), dtype=np.uint8)
IMAGES = (PIXELS / 255).astype(np.float32)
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


def peaked(maps):
    maps = np.maximum(maps, 0)
    return maps / maps.max(axis=(-2, -1), keepdims=True).clip(1e-30)


def twins():
    """One network with a non-linear head, in both frameworks."""
    keras.utils.set_random_seed(4)
    body, head = convolutions(), [layers.Dense(16, activation="tanh"), layers.Dense(3)]
    in_keras = sequential([*body, layers.Flatten(), *head, layers.Softmax()])

    class ChannelsLast(nn.Module):
        def forward(self, features):
            return features.permute(0, 2, 3, 1).flatten(1)

    in_torch = nn.Sequential(
        *(nn.Conv2d(3, 6, 3, 2), nn.ReLU(inplace=True), nn.Conv2d(6, 5, 3), nn.ReLU(inplace=True)),
        *(ChannelsLast(), nn.Linear(125, 16), nn.Tanh(), nn.Dropout(), nn.Linear(16, 3)),
    )
    for ours, theirs in zip([*body, *head], [in_torch[at] for at in (0, 2, 5, 8)], strict=True):
        kernel = ours.get_weights()[0]
        theirs.weight.data = torch.tensor(
            kernel.transpose(3, 2, 0, 1) if kernel.ndim == 4 else kernel.T
        )
        theirs.bias.data.zero_()
    return in_keras, in_torch


@pytest.mark.parametrize("outer", [functional, sequential])
@pytest.mark.parametrize("nested", [True, False])
@pytest.mark.parametrize("ending", ["logits", "dense softmax", "softmax layer", "activation layer"])
def test_with_a_pooled_linear_head_the_map_is_the_class_activation_map(
    outer, nested, ending, maps_of
):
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
    expected = peaked(np.einsum("nyxc,cnt->ntyx", features, head.get_weights()[0][:, TARGETS]))
    assert maps_of("gradcam", model, PIXELS, TARGETS) == pytest.approx(expected, abs=1e-4)
    assert np.array_equal(model(IMAGES), before)


def test_keras_and_pytorch_give_the_same_grad_cam_as_captum(maps_of):
    in_keras, in_torch = twins()
    reference = LayerGradCam(in_torch.eval(), in_torch[3])
    images = torch.tensor(IMAGES).permute(0, 3, 1, 2)
    by_target = [reference.attribute(images, each.tolist()).detach() for each in TARGETS.T]
    expected = peaked(np.concatenate(by_target, axis=1))
    assert expected.any(axis=(2, 3)).sum() >= 6
    for network in (in_keras, in_torch, nn.Sequential(in_torch, nn.Softmax(dim=1))):
        maps = maps_of("gradcam", network, PIXELS, TARGETS)
        assert np.corrcoef(maps.ravel(), expected.ravel())[0, 1] >= 0.99
        assert maps == pytest.approx(expected, abs=1e-3)


def test_a_users_module_is_left_as_it_was(maps_of):
    module = twins()[1].train()
    module[2].eval()
    maps_of("gradcam", module, PIXELS, TARGETS)
    assert module.training and not module[2].training and torch.is_grad_enabled()
    assert all(weight.grad is None for weight in module.parameters())
    assert not any(each._forward_hooks for each in module.modules())


def test_grad_cam_plus_plus_follows_the_papers_higher_derivatives(maps_of):
    """The paper's equation 10, with the derivatives of exp(logit) taken by TensorFlow."""
    keras.utils.set_random_seed(2)
    body, head = convolutions(), layers.Dense(3)
    model = sequential([*body, layers.Flatten(), head])
    features = body[1](body[0](IMAGES[:1]))
    # One copy of the image for each activation, in which only that one moves.
    steps = tf.zeros(125)
    with tf.GradientTape() as outer:
        outer.watch(steps)
        with tf.GradientTape() as middle:
            middle.watch(steps)
            with tf.GradientTape() as inner:
                inner.watch(steps)
                score = tf.exp(head(tf.reshape(features, (1, 125)) + tf.linalg.diag(steps))[:, 1])
            first = inner.gradient(score, steps)
        second = middle.gradient(first, steps)
    third = outer.gradient(second, steps)
    first, second, third, features = (
        np.reshape(each, (25, 5)) for each in (first, second, third, features)
    )
    alpha = second / (2 * second + features.sum(axis=0) * third)
    expected = peaked((features @ (alpha * first.clip(0)).sum(axis=0)).reshape(5, 5))
    assert maps_of("gradcam++", model, PIXELS[:1], [[1]])[0, 0] == pytest.approx(expected, abs=1e-4)


def test_a_layer_can_be_named(maps_of):
    in_keras, in_torch = twins()
    first = maps_of("gradcam", in_keras, PIXELS, TARGETS, layer=in_keras.layers[0].name)
    assert first.shape[2:] == (7, 7)
    assert maps_of("gradcam", in_torch, PIXELS, TARGETS, layer="1") == pytest.approx(
        first, abs=1e-3
    )
    with pytest.raises(InputError, match=r"Unknown layer '9'.*'3'"):
        maps_of("gradcam", in_torch, PIXELS, TARGETS, layer="9")


def test_a_map_with_no_evidence_is_zero_and_not_nan(maps_of):
    head = layers.Dense(3, kernel_initializer="zeros")
    model = sequential([*convolutions(), layers.GlobalAveragePooling2D(), head])
    assert not maps_of("gradcam", model, PIXELS, TARGETS).any()


def test_a_model_with_no_convolution_or_no_gradients_is_sent_to_minplus(maps_of):
    model = sequential([layers.Rescaling(2), layers.Flatten(), layers.Dense(3)])
    with pytest.raises(InputError, match=r"convolutional layer.*minplus"):
        maps_of("gradcam", model, PIXELS, TARGETS)
    with pytest.raises(InputError, match=r"needs gradients.*minplus"):
        maps_of("gradcam", lambda images: images.mean(axis=(1, 2)), PIXELS, TARGETS)
