import json
import shutil
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import trustskin_core as ts
from tests.models.stand_ins import files_in
from tests.training.conftest import draw_stripes
from trustskin_core.study.mitigation import MitigationStore
from trustskin_core.training.trainer import Trainer


@pytest.mark.parametrize("epochs", [0, pytest.param(2, marks=pytest.mark.slow)])
def test_a_run_is_the_model_that_train_gives(own_stripes, tiny, tmp_path, epochs):
    study = ts.Study.open(own_stripes)
    # Labels at random, so that models differ in their answers.
    noise = np.random.default_rng(0).choice(["happy", "sad"], len(study))
    ts.add_labels(study, pd.DataFrame({"image": study.faces["image"], "label": noise}))
    options = {"backbone": "vit", "weights": tiny["vit"], "epochs": epochs}
    runs = ts.mitigate(study, strategies="augment", seeds=2, **options).runs
    file = ts.train(study, tmp_path / "m.keras", balance="augment", seed=1, **options)
    predicted = ts.predict(study, file).predictions().predicted[study.in_split("test")]
    assert np.array(runs.experiment.classes)[runs.predicted["augment"][1]].tolist() == list(
        predicted
    )
    assert not np.array_equal(runs.predicted["augment"][1], runs.predicted["none"][1])


def test_the_command_goes_on_from_what_the_study_has(trustskin, own_stripes):
    command = ("mitigate", own_stripes, "--backbone", "handcrafted", "--strategies", "reweight,dro")
    assert trustskin(*command, "--show").refused("`trustskin mitigate`")
    first = trustskin(*command, "--seeds", 1)
    assert first.err.count("Reading faces: 0/") == 2 and "Run 3 of 3" in first.err
    assert "on 24 faces (Light 18, Dark 6)" in first.out and "same 16 faces" in first.out
    (own_stripes / "mitigation" / "dro-0.parquet").unlink()
    second = trustskin(*command, "--seeds", 2, "--json")
    assert "Run 1 of 4: dro, seed 0" in second.err
    strategies = json.loads(second.out)["methods"]["hl"]["strategies"]
    assert list(strategies) == ["none", "reweight", "dro"]
    assert strategies["dro"]["accuracy"]["by_seed"] == [1, 1]
    assert trustskin(*command, "--seeds", 2).err == ""

    other = (*command, "--seeds", 1, "--groups", "ita")
    assert trustskin(*other).refused("other faces or settings", "--overwrite")
    assert trustskin(*other, "--overwrite", "--photos", own_stripes / "faces").code == 2
    assert MitigationStore(own_stripes / "mitigation").has("dro", 1)
    assert trustskin(*other, "--overwrite").code == 0
    assert not MitigationStore(own_stripes / "mitigation").has("dro", 1)
    assert trustskin("mitigate", own_stripes, "--strategies", "none").refused("besides none")
    assert trustskin("mitigate", "demo").refused("read-only")


def test_a_second_study_gives_the_training_faces_less_the_test_people(own_stripes, tmp_path):
    labels = draw_stripes(tmp_path / "others", 3 * [("light", "x"), ("dark", "x")], 1)
    tested = ts.Study.open(own_stripes)
    labels.loc[:1, "subject"] = tested.labels["subject"][tested.in_split("test")].iloc[0]
    second = ts.measure(
        tmp_path / "others",
        tmp_path / "second",
        labels=labels.drop(columns="split"),
        detector="none",
        workers=1,
    )
    runs = ts.mitigate(
        tested, train_on=second, backbone="handcrafted", strategies=["reweight"], seeds=1
    ).runs
    assert (sum(runs.experiment.trained_on.values()), len(runs.true)) == (10, 16)


def test_overwrite_keeps_the_runs_when_the_new_ones_cannot_be_trained(
    stripes, own_stripes, tmp_path
):
    options = {"backbone": "handcrafted", "strategies": "reweight", "seeds": 1}
    ts.mitigate(own_stripes, **options)
    photos = shutil.copytree(stripes.folder.path.with_name("photos"), tmp_path / "photos")
    for photo in photos.glob("train-*-sad.png"):
        photo.write_bytes(b"")
    with pytest.raises(ts.InputError, match="no photo of 'sad'"):
        ts.mitigate(own_stripes, groups="ita", photos=photos, overwrite=True, **options)
    assert MitigationStore(own_stripes / "mitigation").has("reweight", 0)


def test_overwrite_keeps_the_runs_until_the_first_new_one_is_trained(own_stripes, monkeypatch):
    options = {"backbone": "handcrafted", "strategies": "reweight", "seeds": 1}
    ts.mitigate(own_stripes, **options)
    before = files_in(own_stripes)
    monkeypatch.setattr(Trainer, "fit", Mock(side_effect=MemoryError))
    with pytest.raises(MemoryError):
        ts.mitigate(own_stripes, groups="ita", overwrite=True, **options)
    assert files_in(own_stripes) == before


def test_nothing_is_overwritten_while_a_photo_is_missing(stripes, own_stripes, tmp_path):
    photos = shutil.copytree(stripes.folder.path.with_name("photos"), tmp_path / "some")
    (photos / "train-00-sad.png").unlink()
    (tmp_path / "earlier.keras").write_text("an earlier model")
    options = {"backbone": "handcrafted", "photos": photos, "overwrite": True}
    with pytest.raises(ts.InputError, match="lacks 1 photo"):
        ts.mitigate(own_stripes, **options)
    with pytest.raises(ts.InputError, match="lacks 1 photo"):
        ts.train(own_stripes, tmp_path / "earlier.keras", **options)
    assert (tmp_path / "earlier.keras").read_text() == "an earlier model"
