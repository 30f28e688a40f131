"""The Vision Transformer (Dosovitskiy et al., 2021), from weights as transformers saves them."""

from typing import Any

import numpy as np

from trustskin_core.models.backend import keras
from trustskin_core.training.backbones import Backbone
from trustskin_core.training.backbones.pretrained import (
    Pretrained,
    Published,
    applied,
    porting,
    tune_from,
)

MEAN = STD = (0.5, 0.5, 0.5)
LEARNING_RATE = 3e-5


def build(backbone: Backbone) -> Pretrained:
    with porting(backbone.weights, "ViT") as published:
        side = published.config["image_size"]
        images = keras.Input((side, side, 3))
        tokens = _embedded(published, published.normalised(images, MEAN, STD))
        for at in range(published.config["num_hidden_layers"]):
            tokens = _block(published, tokens, f"encoder.layer.{at}")
        tokens = _normed(published, tokens, "layernorm")
        first = keras.layers.Cropping1D((0, tokens.shape[1] - 1))(tokens)
        network = keras.Model(images, keras.layers.Flatten()(first), name="vit")
        tune_from(network, "encoder_layer_0_layernorm_before")
    return Pretrained(network, LEARNING_RATE)


def _embedded(published: Published, images: Any) -> Any:
    """Keras has no layer for a class token or for positions, and one of ours would not load.

    So the class token starts as 0, and is added together with the positions, as a layer's bias.
    """
    kernel, bias = published.take("embeddings.patch_embeddings.projection", "weight", "bias")
    width, patch = len(kernel), kernel.shape[-1]
    cut = keras.layers.Conv2D(width, patch, patch, name="patches")
    patches = applied(cut, [kernel.transpose(2, 3, 1, 0), bias], images)
    in_a_row = keras.layers.Reshape((patches.shape[1] * patches.shape[2], width))(patches)
    tokens = keras.layers.ZeroPadding1D((1, 0))(in_a_row)
    first, positions = published.take("embeddings", "cls_token", "position_embeddings")
    positions[:, :1] += first
    place = keras.layers.EinsumDense(
        "btw,w->btw", tokens.shape[1:], bias_axes="tw", name="positions"
    )
    return applied(place, [np.ones(width), positions[0]], tokens)


def _block(published: Published, tokens: Any, name: str) -> Any:
    normed = _normed(published, tokens, f"{name}.layernorm_before")
    tokens = keras.layers.Add()([tokens, _attended(published, normed, f"{name}.attention")])
    x = _normed(published, tokens, f"{name}.layernorm_after")
    for part, activation in (("intermediate", published.config["hidden_act"]), ("output", None)):
        kernel, bias = published.take(f"{name}.{part}.dense", "weight", "bias")
        dense = keras.layers.Dense(len(bias), activation, kernel_initializer="zeros")
        x = applied(dense, [kernel.T, bias], x)
    return keras.layers.Add()([tokens, x])


def _attended(published: Published, tokens: Any, name: str) -> Any:
    width, heads = tokens.shape[-1], published.config["num_attention_heads"]
    weights = []
    for part in ("query", "key", "value"):
        kernel, bias = published.take(f"{name}.attention.{part}", "weight", "bias")
        weights += [kernel.T.reshape(width, heads, -1), bias.reshape(heads, -1)]
    kernel, bias = published.take(f"{name}.output.dense", "weight", "bias")
    weights += [kernel.T.reshape(heads, -1, width), bias]
    layer = keras.layers.MultiHeadAttention(heads, width // heads, kernel_initializer="zeros")
    return applied(layer, weights, tokens, tokens)


def _normed(published: Published, tokens: Any, name: str) -> Any:
    layer = keras.layers.LayerNormalization(
        epsilon=published.config["layer_norm_eps"], name=name.replace(".", "_")
    )
    return applied(layer, published.take(name, "weight", "bias"), tokens)
