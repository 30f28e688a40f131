"""Random weights of the smallest ResNet and ViT, laid out as their publishers lay them out."""

import json

import numpy as np
from safetensors.numpy import save_file


def tiny_resnet(folder):
    # On AVX-512, TensorFlow 2.22 crashes in the gradient of a strided 1 × 1 convolution that has
    # under 16 channels. No published ResNet is so narrow.
    shapes = {"conv1.weight": (16, 3, 7, 7)}
    norms = {"bn1": 16}
    for block, (given, made) in {"layer1.0": (16, 16), "layer2.0": (16, 16)}.items():
        shapes[f"{block}.conv1.weight"] = (made, given, 3, 3)
        shapes[f"{block}.conv2.weight"] = (made, made, 3, 3)
        norms |= {f"{block}.bn1": made, f"{block}.bn2": made}
    shapes["layer2.0.downsample.0.weight"] = (16, 16, 1, 1)
    norms["layer2.0.downsample.1"] = 16
    parts = ("weight", "bias", "running_mean", "running_var")
    shapes |= {f"{name}.{part}": (width,) for name, width in norms.items() for part in parts}
    return _saved(folder, shapes | {"fc.weight": (10, 16)}, {})


def tiny_vit(folder):
    block = "encoder.layer.0"
    layers = {
        "embeddings.patch_embeddings.projection": (16, 3, 8, 8),
        **{f"{block}.attention.attention.{part}": (16, 16) for part in ("query", "key", "value")},
        f"{block}.attention.output.dense": (16, 16),
        f"{block}.intermediate.dense": (32, 16),
        f"{block}.output.dense": (16, 32),
        f"{block}.layernorm_before": (16,),
        f"{block}.layernorm_after": (16,),
        "layernorm": (16,),
    }
    shapes = {"vit.embeddings.cls_token": (1, 1, 16)}
    shapes["vit.embeddings.position_embeddings"] = (1, 17, 16)
    for name, shape in layers.items():
        shapes |= {f"vit.{name}.weight": shape, f"vit.{name}.bias": shape[:1]}
    config = {"image_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    return _saved(folder, shapes, config | {"layer_norm_eps": 1e-12, "hidden_act": "gelu"})


def _saved(folder, shapes, config):
    random = np.random.default_rng(0)
    tensors = {}
    for name, shape in shapes.items():
        scales = len(shape) == 1 and name.endswith(("weight", "running_var"))
        spread = 0.1 if len(shape) == 1 else np.prod(shape[1:]) ** -0.5
        tensors[name] = random.normal(scales, spread, shape).astype(np.float32)
    folder.mkdir()
    save_file(tensors, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    return folder
