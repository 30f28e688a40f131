"""A command that is refused has changed nothing, also under --overwrite."""

import shutil

import numpy as np
import pytest

import trustskin_core as ts
from tests.models.stand_ins import files_in, mean_colour_network

STATED = {"classes": "red,green,blue", "scale": "0,1", "crop": "none"}


@pytest.fixture
def study(noise, tmp_path):
    file = mean_colour_network(tmp_path / "mean.onnx", 3, 8, np.eye(3))
    ts.predict(noise, file, **STATED)
    return ts.explain(noise, method="minplus", passes=50, per_group=1)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("predict --model broken.onnx --model-name mean", "could not load"),
        ("predict --model mean.onnx --classes red,green,pink", "--unknown-labels"),
        ("predict --model mean.onnx --photos empty", "lacks 45 photos"),
        ("predict --model mean.onnx --photos some", "lacks 1 photo"),
        ("explain --method minplus --per-group 45 --photos some", "lacks"),
        ("explain --method minplus --photos empty", "lacks"),
        ("explain --method minplus --model broken.onnx --model-name mean", "trustskin predict"),
    ],
)
def test_a_refused_overwrite_changes_nothing(
    command, words, study, tmp_path, monkeypatch, trustskin
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.onnx").write_text("not a model")
    (tmp_path / "empty").mkdir()
    some = shutil.copytree(study.manifest.photos[-1], tmp_path / "some")
    (some / study.images[study.maps().available][-1]).unlink()
    before, (name, *options) = files_in(study.folder.path), command.split()
    assert trustskin(name, study.folder.path, *options, "--overwrite").refused(words)
    assert files_in(study.folder.path) == before


def test_overwriting_keeps_other_models_and_the_choice_for_unknown_labels(study, tmp_path):
    before, pink = files_in(study.model_store().path), STATED | {"classes": "red,green,pink"}
    ts.predict(study, tmp_path / "mean.onnx", model_name="pink", unknown_labels="drop", **pink)
    ts.predict(study, tmp_path / "mean.onnx", model_name="pink", crop="box", overwrite=True)
    assert study.model_store("pink").info.unknown_labels == "drop"
    assert files_in(study.model_store("mean").path) == before


def test_measuring_again_as_advised_lets_an_overwrite_pass_a_removed_photo(study, tmp_path):
    some = shutil.copytree(study.manifest.photos[-1], tmp_path / "some")
    (some / "00.png").unlink()
    with pytest.raises(ts.InputError, match="run `trustskin measure`"):
        ts.predict(study, tmp_path / "mean.onnx", photos=some, overwrite=True)
    ts.measure(some, study.folder.path)
    again = ts.predict(study.folder.path, tmp_path / "mean.onnx", overwrite=True)
    assert again.predictions().predicted.count() == 44
