import shutil
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import trustskin_core as ts
from trustskin_core.models.backend import keras
from trustskin_core.models.card import Card
from trustskin_core.models.handcrafted import Handcrafted, features, geometry
from trustskin_core.training.backbones import Backbone

slow = pytest.mark.slow


def accuracy(study, model):
    result = ts.audit(ts.predict(study, model)).overall
    assert result.n == 16
    return result.accuracy


@pytest.mark.parametrize(
    ("backbone", "published"),
    [
        ("resnet18", False),
        ("vit", False),
        pytest.param("mobilenet-0.25", True, marks=slow),
        pytest.param("resnet18", True, marks=slow),
        pytest.param("resnet50", True, marks=slow),
        pytest.param("vit", True, marks=slow),
    ],
)
def test_each_network_is_really_tuned_and_loads_in_plain_keras(
    shared, own_stripes, tiny, tmp_path, backbone, published
):
    weights = None if published else tiny[backbone]
    file = ts.train(
        own_stripes, tmp_path / "m.keras", backbone=backbone, weights=weights, epochs=1, workers=1
    )
    assert accuracy(own_stripes, file) == 1
    saved = keras.saving.load_model(file, safe_mode=True)
    before = Backbone.named(backbone, weights).build().network
    moved = {
        bool(np.any(old.numpy() != new.numpy()))
        for old, new in zip(before.weights, saved.weights[:-2], strict=True)
        if old.trainable and old.name == "kernel"
    }
    assert moved == {True}
    assert np.array_equal(before.weights[0], saved.weights[0])


def test_the_handcrafted_baseline_learns_smiles_from_real_faces(london, tmp_path):
    study = shutil.copytree(london.folder.path, tmp_path / "study")
    file = ts.train(study, tmp_path / "m.keras", backbone="handcrafted")
    assert ts.audit(ts.predict(study, file)).overall.accuracy >= 0.8

    random = np.random.default_rng(0)
    images, landmarks = random.uniform(0, 255, (2, 96, 96, 3)), random.random((2, 87, 2))
    loaded = Handcrafted.load(file)
    in_keras = keras.saving.load_model(file)(features(images, landmarks))
    assert np.allclose(keras.ops.softmax(loaded.scores(images, landmarks)), in_keras, atol=1e-3)
    landmarks[0, 5:] = landmarks[1] = np.nan
    assert np.isfinite(loaded.scores(images, landmarks)).all()


def test_the_handcrafted_baseline_trains_without_any_landmarks(own_stripes, tmp_path):
    file = ts.train(own_stripes, tmp_path / "m.keras", backbone="handcrafted", balance="augment")
    assert Card.read(file).recipe["backbone"] == "handcrafted"
    assert accuracy(own_stripes, file) == 1


def test_geometry_ignores_where_the_face_is_and_how_it_is_turned():
    upright = np.array([[[0.3, 0.4], [0.7, 0.4], [0.5, 0.6]]])
    turned = 0.5 * upright @ np.array([[0.8, 0.6], [-0.6, 0.8]]) + 0.2
    for face in (upright, turned):
        assert np.allclose(geometry(face), [[-5, 5, 0, 0, 0, 5]])


def test_weights_that_are_not_the_backbones_are_refused(trustskin, stripes, tiny, tmp_path):
    def train(backbone, weights, *more):
        options = ("--backbone", backbone, "--weights", weights, *more)
        return trustskin("train", stripes.folder.path, "-o", tmp_path / "m.keras", *options)

    assert train("resnet50", tmp_path).refused("model.safetensors", tmp_path)
    assert train("resnet18", tiny["vit"]).refused("no plain ResNet")
    assert train("handcrafted", tmp_path).refused("Leave out the weights")
    other = shutil.copytree(tiny["resnet18"], tmp_path / "other")
    tensors = load_file(other / "model.safetensors")
    save_file(tensors | {"layer1.0.se.weight": np.ones(1)}, other / "model.safetensors")
    assert train("resnet18", other).refused("also has 'layer1.0.se.weight'")
    (other / "model.safetensors").write_bytes(b"cut short")
    assert train("resnet18", other).refused("damaged")
    assert [path.name for path in tmp_path.iterdir()] == ["other"]


def test_the_missing_extra_is_named(trustskin, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert trustskin("download", "resnet18").refused("pip install huggingface-hub")


@pytest.fixture(scope="module")
def pixels(shared):
    from PIL import Image

    photos = sorted((shared / "london" / "smiling_front").glob("0*.jpg"))[:2]
    return np.array([Image.open(path).convert("RGB").resize((224, 224)) for path in photos])


def as_tensor(pixels, mean, std):
    import torch

    return torch.tensor((pixels / 255 - mean) / std, dtype=torch.float32).permute(0, 3, 1, 2)


IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


@slow
@pytest.mark.parametrize("name", ["resnet50", "vit"])
def test_the_port_gives_the_features_that_transformers_gives(pixels, name):
    import transformers

    backbone = Backbone.named(name)
    theirs = transformers.AutoModel.from_pretrained(backbone.weights.parent).eval()
    if name == "vit":
        expected = theirs(as_tensor(pixels, 0.5, 0.5)).last_hidden_state[:, 0]
    else:
        expected = theirs(as_tensor(pixels, *IMAGENET)).pooler_output.flatten(1)
    assert np.abs(backbone.build().features(pixels) - expected.detach().numpy()).max() < 1e-3


@slow
def test_resnet18_gives_the_features_of_the_same_weights_in_pytorch(pixels, trustskin, tmp_path):
    from safetensors.torch import load_file
    from torch.nn import functional as f

    folder = trustskin("download", "resnet18", "-o", tmp_path).out.strip()
    w = load_file(f"{folder}/model.safetensors")

    def unit(x, conv, norm, stride, padding):
        x = f.conv2d(x, w[f"{conv}.weight"], stride=stride, padding=padding)
        parts = ("running_mean", "running_var", "weight", "bias")
        return f.batch_norm(x, *(w[f"{norm}.{part}"] for part in parts))

    x = f.max_pool2d(unit(as_tensor(pixels, *IMAGENET), "conv1", "bn1", 2, 3).relu(), 3, 2, 1)
    for name in (f"layer{stage}.{block}" for stage in "1234" for block in "01"):
        halves = name in ("layer2.0", "layer3.0", "layer4.0")
        y = unit(x, f"{name}.conv1", f"{name}.bn1", 1 + halves, 1).relu()
        skip = unit(x, f"{name}.downsample.0", f"{name}.downsample.1", 2, 0) if halves else x
        x = (unit(y, f"{name}.conv2", f"{name}.bn2", 1, 1) + skip).relu()
    ours = Backbone.named("resnet18", folder).build().features(pixels)
    assert np.abs(ours - x.mean((2, 3)).numpy()).max() < 1e-3
