import subprocess
import sys
import time

import numpy as np
import pytest

import trustskin_core as ts
from trustskin_core.models.backend import keras
from trustskin_core.training import finetune
from trustskin_core.training.finetune import Checkpoint

OFTEN = (
    "from trustskin_core.training import finetune; finetune.SECONDS_BETWEEN_CHECKPOINTS = 0; "
    "from trustskin_core.cli import main; main()"
)


def same_weights(first, second):
    weights = (keras.saving.load_model(file).get_weights() for file in (first, second))
    return all(np.allclose(*pair, atol=1e-6, rtol=0) for pair in zip(*weights, strict=True))


def command(stripes, tiny, file, epochs):
    options = ("--backbone", "vit", "--weights", tiny["vit"], "--balance", "dro")
    return ("train", stripes.folder.path, "-o", file, "--epochs", epochs, *options)


def test_an_interrupted_tuning_ends_as_an_unbroken_one_does(
    trustskin, stripes, tiny, tmp_path, monkeypatch
):
    whole, broken = (command(stripes, tiny, tmp_path / f"{name}.keras", 5) for name in "ab")
    assert trustskin(*whole).code == 0
    save = Checkpoint.save

    def save_until_step_4(self, step, arrays):
        save(self, step, arrays)
        if step == 4:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(finetune, "SECONDS_BETWEEN_CHECKPOINTS", 0)
        patch.setattr(Checkpoint, "save", save_until_step_4)
        assert trustskin(*broken).code == 130
    assert trustskin(*broken, "--seed", 1).refused("b.checkpoint", "other faces or settings")
    assert "Resuming from step 4 of 10" in trustskin(*broken).err
    assert same_weights(tmp_path / "a.keras", tmp_path / "b.keras")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.keras", "b.keras"]


@pytest.mark.slow
def test_so_does_a_killed_one(trustskin, stripes, tiny, tmp_path):
    whole, killed = (command(stripes, tiny, tmp_path / f"{name}.keras", 150) for name in "ab")
    with subprocess.Popen([sys.executable, "-c", OFTEN, *map(str, killed)]) as process:
        while not (tmp_path / "b.checkpoint").exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert "Resuming from step" in trustskin(*killed).err
    assert trustskin(*whole).code == 0
    assert same_weights(tmp_path / "a.keras", tmp_path / "b.keras")


@pytest.mark.slow
def test_a_fold_owes_nothing_to_the_fold_before_it(stripes, tiny, tmp_path):
    """The folds share one network, and what is left in it would be of the next one's test faces."""
    options = {"backbone": "vit", "weights": tiny["vit"], "epochs": 2, "folds": 2}
    second = ts.train(stripes, tmp_path / "folds", **options) / "fold-2.keras"
    after_the_first = second.rename(tmp_path / "after.keras")
    ts.train(stripes, tmp_path / "folds", **options)
    assert same_weights(after_the_first, second)
