"""ResNet (He et al., 2016), with the stride on the 3 × 3 convolution, as PyTorch has it.

The depth and the widths are read from the weights, which may be named as timm or as transformers
names them.
"""

import re
from itertools import count, takewhile
from typing import Any

from trustskin_core.models.backend import keras
from trustskin_core.training.backbones import Backbone
from trustskin_core.training.backbones.pretrained import (
    Pretrained,
    Published,
    applied,
    porting,
    tune_from,
)

SHAPE = (224, 224, 3)
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
LEARNING_RATE = 3e-4
_UNSUPPORTED = ("downsample_in_first_stage", "downsample_in_bottleneck")


def build(backbone: Backbone) -> Pretrained:
    layers = keras.layers
    with porting(backbone.weights, "ResNet") as published:
        tensors, config = published.tensors, published.config
        if any(map(config.get, _UNSUPPORTED)) or config.get("hidden_act", "relu") != "relu":
            raise ValueError
        for name in list(tensors):
            tensors[_as_timm(name)] = tensors.pop(name)
        images = keras.Input(SHAPE)
        x = _convolved(published, published.normalised(images, MEAN, STD), "conv1", "bn1", 2)
        # After a ReLU nothing is below 0, so padding with 0 leaves each maximum as it is.
        x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(layers.ReLU()(x)))
        for stage in takewhile(lambda at: f"layer{at}.0.conv1.weight" in tensors, count(1)):
            for block in count():
                if f"layer{stage}.{block}.conv1.weight" not in tensors:
                    break
                stride = 2 if stage > 1 and block == 0 else 1
                x = _block(published, x, f"layer{stage}.{block}", stride)
        network = keras.Model(images, layers.GlobalAveragePooling2D()(x), name="resnet")
        tune_from(network, "layer2_0_conv1")
    return Pretrained(network, LEARNING_RATE)


def _block(published: Published, given: Any, name: str, stride: int) -> Any:
    depth = 3 if f"{name}.conv3.weight" in published.tensors else 2
    x = given
    for at in range(1, depth + 1):
        step = stride if at == depth - 1 else 1
        x = _convolved(published, x, f"{name}.conv{at}", f"{name}.bn{at}", step)
        if at < depth:
            x = keras.layers.ReLU()(x)
    if f"{name}.downsample.0.weight" in published.tensors:
        given = _convolved(published, given, f"{name}.downsample.0", f"{name}.downsample.1", stride)
    return keras.layers.ReLU()(keras.layers.Add()([x, given]))


def _convolved(published: Published, x: Any, convolution: str, norm: str, stride: int) -> Any:
    kernel = published.take(convolution, "weight")[0].transpose(2, 3, 1, 0)
    # With a stride, Keras's "same" pads one side more than the other, and PyTorch does not.
    if stride > 1 and len(kernel) > 1:
        x = keras.layers.ZeroPadding2D(len(kernel) // 2)(x)
    layer = keras.layers.Conv2D(
        kernel.shape[-1],
        len(kernel),
        stride,
        "valid" if stride > 1 else "same",
        use_bias=False,
        kernel_initializer="zeros",
        name=convolution.replace(".", "_"),
    )
    return applied(
        keras.layers.BatchNormalization(epsilon=1e-5, name=norm.replace(".", "_")),
        published.take(norm, "weight", "bias", "running_mean", "running_var"),
        applied(layer, [kernel], x),
    )


def _as_timm(name: str) -> str:
    """
    >>> _as_timm("encoder.stages.0.layers.2.layer.1.normalization.bias")
    'layer1.2.bn2.bias'
    """
    found = re.fullmatch(
        r"(?:embedder\.embedder|encoder\.stages\.(\d+)\.layers\.(\d+)\.(?:shortcut|layer\.(\d+)))"
        r"\.(convolution|normalization)\.(\w+)",
        name,
    )
    if not found:
        return name
    stage, block, at, kind, part = found.groups()
    convolves = kind == "convolution"
    place = "" if stage is None else f"layer{int(stage) + 1}.{block}."
    if place and at is None:
        return f"{place}downsample.{0 if convolves else 1}.{part}"
    return f"{place}{'conv' if convolves else 'bn'}{int(at or 0) + 1}.{part}"
