"""A class map on a model that TrustSkin runs."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import trustskin_core as ts
from trustskin_core.models.backend import keras
from trustskin_core.study.experiments import deletion_shards, probe_shards

STATED = {"classes": "red,green,blue", "scale": "0,1", "crop": "none"}
MERGED = {"*": "other"}


@pytest.fixture
def model(tmp_path):
    """Its logits are the mean of each channel, so no class has half of the probability."""
    mean = keras.layers.Conv2D(3, 1, use_bias=False)
    stack = [keras.Input((32, 32, 3)), mean, keras.layers.GlobalAveragePooling2D()]
    network = keras.Sequential(stack)
    mean.set_weights([np.eye(3)[None, None]])
    network.save(tmp_path / "channels.keras")
    return tmp_path / "channels.keras"


@pytest.fixture
def study(noise):
    labels = noise.labels["label"].replace(["green", "blue"], "other").to_numpy()
    return ts.add_labels(noise, pd.DataFrame({"image": noise.images, "label": labels}))


def test_the_top_class_is_mapped_and_probabilities_add(study, model, noise_pixels):
    found = ts.predict(study, model, class_map=MERGED, **STATED).predictions()
    own = softmax(noise_pixels.mean(axis=(1, 2)) / 255, axis=1)
    assert found.info.classes == ("red", "other") and (own[:, 0] < 0.5).all()
    assert found.predicted.tolist() == study.labels["label"].tolist()
    expected = np.column_stack([own[:, 0], own[:, 1] + own[:, 2]])
    assert found.probabilities == pytest.approx(expected, abs=1e-5)


def test_the_map_is_stored_with_the_model(study, model):
    ts.predict(study, model, class_map=MERGED, **STATED)
    for again in ({}, STATED | {"class_map": MERGED}, {"resample": "nearest", "overwrite": True}):
        for shard in study.model_store().predictions.folder.iterdir():
            shard.unlink()
        found = ts.predict(study, model, **again).predictions()
        assert found.predicted.tolist() == study.labels["label"].tolist()
    with pytest.raises(ts.InputError, match="other settings"):
        ts.predict(study, model, class_map={"green": "other", "blue": "red"})


def test_a_class_that_the_model_lacks_is_refused(study, model):
    with pytest.raises(ts.InputError, match="'grene'"):
        ts.predict(study, model, class_map={"grene": "other"}, **STATED)
    assert ts.Study.open(study.folder.path).models == ()


def test_maps_deletions_and_probes_follow_the_map(study, model):
    ts.predict(study, model, class_map=MERGED, **STATED)
    ts.predict(study, model, model_name="own", unknown_labels="keep", **STATED)
    rows, found = np.arange(len(study)), study.predictions("channels")
    mapped, own = (
        ts.explain(study, model_name=name).maps(name).fetch(rows) for name in ("channels", "own")
    )
    assert [heat.target for heat in mapped] == found.predicted.tolist()
    assert all(np.array_equal(a.values, b.values) for a, b in zip(mapped, own, strict=True))

    ts.faithfulness(study, faces=4)
    tested = deletion_shards(study.model_store(), "gradcam").read(["image", "unedited"])
    confidence = found.confidence()[study.images.get_indexer(tested["image"])]
    assert tested["unedited"].to_numpy() == pytest.approx(confidence, abs=1e-3)
    ts.probe(study, faces="all")
    probed = probe_shards(study.model_store()).read(["image", "unedited"])
    predicted = found.predicted.iloc[study.images.get_indexer(probed["image"])]
    assert probed["unedited"].tolist() == predicted.tolist() and "red" in set(predicted)
