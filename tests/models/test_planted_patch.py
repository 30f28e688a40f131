"""A patch alone decides the class, anywhere in the picture, and each method must point at it."""

import numpy as np
import pytest
import torch
import transformers

from trustskin_core.models.backend import keras

SIDE, PATCH = 32, 8
layers = keras.layers


def planted(count, seed):
    random = np.random.default_rng(seed)
    pixels = random.integers(60, 160, (count, SIDE, SIDE, 3), dtype=np.uint8)
    classes, corners = random.integers(3, size=count), PATCH * random.integers(4, size=(count, 2))
    for image, label, (top, left) in zip(pixels, classes, corners, strict=True):
        image[top : top + PATCH, left : left + PATCH] = 255 * np.eye(3)[label]
    return pixels, classes, corners


def found(maps, corners):
    """How many maps peak in their patch. By chance, one in sixteen would."""
    side = maps.shape[-1]
    peaks = np.column_stack(np.divmod(maps.reshape(len(maps), -1).argmax(axis=1), side))
    inside = ((peaks + 0.5) * SIDE / side - corners) // PATCH == 0
    return int((inside.all(axis=1) & maps.any(axis=(1, 2, 3))).sum())


def new_cnn(seed):
    keras.utils.set_random_seed(seed)
    stack = [layers.Conv2D(16, 2, 2, activation="relu") for _ in range(2)]
    head = [layers.GlobalAveragePooling2D(), layers.Dense(3, activation="softmax")]
    return keras.Sequential([keras.Input((SIDE, SIDE, 3)), *stack, *head])


@pytest.fixture(scope="module")
def cnn():
    network, (pixels, classes, _) = new_cnn(0), planted(640, 0)
    network.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    network.fit(pixels / 255, classes, epochs=8, verbose=0)
    pixels, classes, _ = planted(16, 1)
    assert (np.argmax(network(pixels / 255), axis=1) == classes).all()
    return network


@pytest.fixture(scope="module")
def vit():
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "image_size": SIDE, "patch_size": PATCH}
    config = transformers.ViTConfig(
        num_hidden_layers=2, num_attention_heads=2, num_labels=3, **sizes
    )
    module = transformers.ViTForImageClassification(config)
    # Blind to plain grey, as normalising the input would make it, so that it learns in seconds.
    kernel = module.vit.embeddings.patch_embeddings.projection.weight.data
    kernel += 0.02 * torch.randn(16, 3, 1, 1)
    kernel -= kernel.mean(dim=1, keepdim=True)
    optimizer = torch.optim.Adam(module.parameters(), 2e-3)
    for step in range(120):
        pixels, classes, _ = planted(16, 100 + step)
        images = torch.tensor(pixels / 255).float().permute(0, 3, 1, 2)
        loss = module(images, labels=torch.tensor(classes)).loss
        optimizer.zero_grad(), loss.backward(), optimizer.step()
    assert loss < 0.3
    return module


@pytest.mark.parametrize("method", ["gradcam", "gradcam++", "lrp"])
def test_gradient_methods_find_the_patch(method, cnn, maps_of):
    pixels, classes, corners = planted(16, 1)
    assert found(maps_of(method, cnn, pixels, classes[:, None]), corners) == 16


@pytest.mark.parametrize("passes", [50, 400])
def test_minplus_finds_the_patch_through_a_plain_function_within_its_passes(passes, cnn, maps_of):
    pixels, classes, corners = planted(6, 1)
    seen = []

    def black_box(images):
        seen.append(len(images))
        return cnn.predict_on_batch(images)

    assert (
        found(maps_of("minplus", black_box, pixels, classes[:, None], passes=passes), corners) == 6
    )
    assert sum(seen) <= 6 * (passes + 2)


def test_rollout_finds_the_patch_in_a_transformer(vit, maps_of):
    pixels, classes, corners = planted(16, 1)
    assert found(maps_of("rollout", vit, pixels, classes[:, None]), corners) == 16


def test_grad_cam_takes_a_transformers_last_tokens_that_still_matter(vit, maps_of):
    pixels, classes, _ = planted(16, 1)
    maps = maps_of("gradcam", vit, pixels, classes[:, None])
    names = [name for name, _ in vit.named_modules() if name.endswith("layernorm_before")]
    assert maps.shape[2:] == (4, 4) and maps.any()
    assert np.array_equal(maps, maps_of("gradcam", vit, pixels, classes[:, None], layer=names[-1]))


def test_grad_cam_changes_when_the_weights_are_randomised(cnn, maps_of):
    """Adebayo et al.'s check: a map that ignores the weights only draws the picture's edges."""
    pixels, classes, _ = planted(16, 1)
    trained = maps_of("gradcam", cnn, pixels, classes[:, None]).ravel()
    others = [maps_of("gradcam", new_cnn(seed), pixels, classes[:, None]) for seed in range(1, 6)]
    assert np.mean([np.corrcoef(trained, each.ravel())[0, 1] for each in others]) < 0.5
