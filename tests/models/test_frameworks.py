"""One model, brought in every form."""

import os
import subprocess
import sys

import numpy as np
import onnx
import pandas as pd
import pytest
import torch
import transformers
from scipy.special import softmax

import trustskin_core as ts
from trustskin_core.models.backend import keras, tf
from trustskin_core.models.origin import Origin

CLASSES = ["red", "green", "blue"]
STATED = {"classes": CLASSES, "scale": (0, 1), "crop": "none"}
OPTIONS = ("--classes", "red,green,blue", "--scale", "0,1", "--crop", "none")


@pytest.fixture(scope="module")
def network():
    keras.utils.set_random_seed(0)
    stack = [keras.layers.Conv2D(4, 3, 2, activation="relu"), keras.layers.Flatten()]
    network = keras.Sequential([keras.Input((32, 32, 3)), *stack, keras.layers.Dense(3)])
    network.layers[-1].bias.assign(-network(np.full((1, 32, 32, 3), 0.5))[0])
    return network


def as_onnx(network, file, batch):
    """The network with its channels first, as PyTorch exports them, and a label beside it."""
    kernel, bias, dense, offset = network.get_weights()
    weights = {
        "kernel": kernel.transpose(3, 2, 0, 1),
        "bias": bias,
        "dense": dense,
        "offset": offset,
    }
    node, value, real = onnx.helper.make_node, onnx.helper.make_tensor_value_info, 1
    graph = onnx.helper.make_graph(
        [
            node("Conv", ["x", "kernel", "bias"], ["a"], strides=[2, 2]),
            node("Relu", ["a"], ["b"]),
            node("Transpose", ["b"], ["c"], perm=[0, 2, 3, 1]),
            node("Flatten", ["c"], ["d"]),
            node("Gemm", ["d", "dense", "offset"], ["scores"]),
            node("ArgMax", ["scores"], ["label"], axis=1),
        ],
        "network",
        [value("x", real, [batch, 3, 32, 32])],
        [value("label", onnx.TensorProto.INT64, [batch, 1]), value("scores", real, [batch, 3])],
        [onnx.numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    opset = [onnx.helper.make_opsetid("", 17)]
    onnx.save(onnx.helper.make_model(graph, opset_imports=opset, ir_version=9), file)


def test_one_model_gives_the_same_predictions_in_every_form(
    network, noise, noise_pixels, tmp_path, trustskin
):
    expected = softmax(network(noise_pixels / 255), axis=1)
    assert len(set(expected.argmax(axis=1))) > 1
    network.save(tmp_path / "native.keras")
    network.save(tmp_path / "legacy.h5")
    network.export(tmp_path / "saved", verbose=False)
    as_onnx(network, tmp_path / "any.onnx", "batch")
    as_onnx(network, tmp_path / "pairs.onnx", 2)
    table = pd.DataFrame(expected, columns=[f"prob_{name}" for name in CLASSES])
    table.assign(image=noise.images).to_csv(tmp_path / "table.csv", index=False)

    path = noise.folder.path
    for file in ("native.keras", "legacy.h5", "saved", "any.onnx", "pairs.onnx"):
        assert trustskin("predict", path, "--model", tmp_path / file, *OPTIONS).code == 0
    assert trustskin("predict", path, "--table", tmp_path / "table.csv").code == 0
    ts.predict(noise, network, **STATED)
    ts.predict(noise, lambda images: network(images), size=32, **STATED)
    assert len(noise.models) == 8
    for name in noise.models:
        got = noise.predictions(name)
        assert got.probabilities == pytest.approx(expected, abs=1e-5), name
        assert got.predicted.tolist() == [CLASSES[code] for code in expected.argmax(axis=1)]


def test_channel_order_mean_and_std_are_applied_and_stored(noise, noise_pixels):
    def channel_means(images):
        return images.mean(axis=(1, 2))

    stated = {"size": 32, "channels": "bgr", "mean": (0.1, 0.2, 0.3), "std": "0.5,0.25,2"}
    ts.predict(noise, channel_means, **STATED, **stated)
    expected = (noise_pixels.mean(axis=(1, 2))[:, ::-1] / 255 - (0.1, 0.2, 0.3)) / (0.5, 0.25, 2)
    assert noise.predictions().probabilities == pytest.approx(softmax(expected, axis=1), abs=1e-5)
    assert ts.predict(noise, channel_means).predictions().info.input.channels == "bgr"


def test_a_grey_model_gets_what_pillow_calls_grey(noise, noise_pixels):
    from PIL import Image

    stack = [keras.Input((32, 32, 1)), keras.layers.Flatten(), keras.layers.Dense(3)]
    network = keras.Sequential(stack)
    grey = np.array([Image.fromarray(each).convert("L") for each in noise_pixels])[..., None]
    got = ts.predict(noise, network, **STATED).predictions().probabilities
    assert got == pytest.approx(softmax(network(grey / 255), axis=1), abs=3e-3)


def test_a_torch_module_is_predicted_and_explained_and_must_stay_the_same(noise, noise_pixels):
    torch.manual_seed(0)
    nn = torch.nn
    module = nn.Sequential(nn.Conv2d(3, 4, 8, 8), nn.BatchNorm2d(4), nn.Flatten(), nn.Linear(64, 3))
    with pytest.raises(ts.InputError, match="--size"):
        ts.predict(noise, module, **STATED)
    with pytest.raises(ts.InputError, match="failed on rgb images of 64 by 64"):
        ts.predict(noise, module, size=64, **STATED)
    assert ts.Study.open(noise.folder.path).models == ()

    ts.explain(ts.predict(noise, module, size=32, **STATED), module)
    images = torch.tensor(noise_pixels / 255).float().permute(0, 3, 1, 2)
    expected = module.eval()(images).softmax(1).detach().numpy()
    assert noise.predictions().probabilities == pytest.approx(expected, abs=1e-5)
    assert noise.maps().available.all()

    with pytest.raises(ts.InputError, match="given in Python"):
        ts.explain(noise, method="gradcam++")
    module[3].weight.data *= 1.5
    for again in (ts.predict, ts.explain):
        with pytest.raises(ts.InputError, match="not the model that made"):
            again(noise, module)


def test_a_hugging_face_folder_needs_no_options(noise, noise_pixels, tmp_path, trustskin):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "patch_size": 8}
    config = transformers.ViTConfig(
        image_size=32,
        num_hidden_layers=1,
        id2label=dict(enumerate(map(str.title, CLASSES))),
        initializer_range=0.3,
        **sizes,
    )
    module = transformers.ViTForImageClassification(config).eval()
    processor = transformers.ViTImageProcessorPil(
        size={"height": 32, "width": 32}, image_mean=[0.4, 0.5, 0.6], image_std=[0.2, 0.3, 0.4]
    )
    for part in (module, processor):
        part.save_pretrained(tmp_path / "vit")
    path = noise.folder.path
    assert trustskin("predict", path, "--model", tmp_path / "vit", "--crop", "none").code == 0
    assert trustskin("explain", path, "--method", "rollout").code == 0
    expected = module(**processor([*noise_pixels], return_tensors="pt")).logits.softmax(1).detach()
    study = ts.Study.open(path)
    assert study.predictions().info.classes == tuple(CLASSES)
    assert study.predictions().probabilities == pytest.approx(expected.numpy(), abs=1e-4)
    assert study.maps(method="rollout").fetch(np.arange(1))[0].values.shape == (4, 4)

    module.vit.save_pretrained(tmp_path / "headless")
    assert trustskin("predict", path, "--model", tmp_path / "headless").refused("at random")


@pytest.mark.slow
def test_a_model_is_fetched_from_the_hub_by_name(noise, trustskin):
    path, names = noise.folder.path, ",".join(f"class {code}" for code in range(1000))
    options = ("--classes", names, "--unknown-labels", "keep")
    assert trustskin("predict", path, "--model", "microsoft/resnet-50", *options).code == 0
    assert "7 by 7" in trustskin("explain", path, "--per-group", 1).err
    wanted = ts.Study.open(path).predictions("resnet-50").info.input
    assert (wanted.size, wanted.mean) == ((224, 224), (0.485, 0.456, 0.406))


def test_no_file_gets_to_run_code(noise, tmp_path, trustskin):
    trace = tmp_path / "trace"
    stack = [keras.Input((32, 32, 3)), keras.layers.Lambda(lambda x: x[:, 0, 0])]
    for name in ("code.keras", "code.h5"):
        keras.Sequential(stack).save(tmp_path / name)

    @tf.function(input_signature=[tf.TensorSpec((None, 32, 32, 3))])
    def writing(images):
        tf.io.write_file(str(trace), "ran")
        return images[:, 0, 0]

    tf.saved_model.save(tf.Module(), tmp_path / "graph", writing)
    torch.save(torch.nn.Linear(2, 2), tmp_path / "pickle.pt")
    (tmp_path / "remote").mkdir()
    (tmp_path / "remote" / "own.py").write_text(f"open({str(trace)!r}, 'w')")
    (tmp_path / "remote" / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}'
    )
    for name in ("code.keras", "code.h5", "graph", "pickle.pt", "remote"):
        outcome = trustskin("predict", noise.folder.path, "--model", tmp_path / name, *OPTIONS)
        assert outcome.refused("oad it in Python"), name
    assert not trace.exists()


@pytest.mark.parametrize("name", ["x.keras", "x.h5", "x.onnx", "x.txt", "saved/saved_model.pb"])
def test_a_file_that_is_no_model_gets_one_message(name, noise, tmp_path, trustskin):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("<html>Not found</html>")
    given = tmp_path / name.split("/")[0]
    assert trustskin("predict", noise.folder.path, "--model", given, *OPTIONS).refused(given)


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.delitem(sys.modules, "trustskin_core.models.frameworks.onnx_session", raising=False)
    (tmp_path / "x.onnx").touch()
    with pytest.raises(ts.InputError, match="pip install onnxruntime"):
        Origin.of(tmp_path / "x.onnx").load()


def test_onnx_runtime_is_started_with_its_usage_reports_off(network, tmp_path):
    """With them on, it saves a device identifier and a queue of events under the home folder."""
    as_onnx(network, tmp_path / "model.onnx", 1)
    (home := tmp_path / "home").mkdir()
    code = "import sys, trustskin_core.models.origin as o; o.Origin.of(sys.argv[1]).load()"
    bare = {"HOME": str(home), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", code, tmp_path / "model.onnx"], env=bare, check=True)
    assert [*home.iterdir()] == []
