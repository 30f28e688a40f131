"""Downloads from the Hugging Face Hub, with a folder in place of the Hub."""

import shutil
from types import SimpleNamespace

import pytest

import trustskin_core as ts
from trustskin_core.datasets import hub

WEIGHTS = hub.HUB_WEIGHTS["resnet18"]


@pytest.fixture
def mock_hub(tmp_path, monkeypatch):
    """The Hub's files are in `published`, and its client copies them into `cache`."""
    published, cache, asked = tmp_path / "published", tmp_path / "cache", []
    published.mkdir()
    cache.mkdir()
    (published / "config.json").write_text("{}")
    (published / "model.safetensors").write_text("weights")

    def hf_hub_download(repository, name, *, revision, token, force_download):
        asked.append((repository, revision, token))
        if force_download or not (cache / name).exists():
            shutil.copy(published / name, cache)
        return str(cache / name)

    def snapshot_download(name, *, allow_patterns):
        for pattern in allow_patterns:
            for file in published.glob(pattern):
                shutil.copy(file, cache)
        return str(cache)

    client = SimpleNamespace(hf_hub_download=hf_hub_download, snapshot_download=snapshot_download)
    monkeypatch.setattr(hub, "hub_client", lambda: client)
    return SimpleNamespace(published=published, cache=cache, asked=asked)


def test_weights_are_fetched_at_their_commit_without_the_users_token(mock_hub, tmp_path):
    file = WEIGHTS.download(tmp_path / "own")
    assert file == tmp_path / "own" / "resnet18.a1_in1k" / "model.safetensors"
    assert (file.read_text(), file.with_name("config.json").read_text()) == ("weights", "{}")
    assert set(mock_hub.asked) == {("timm/resnet18.a1_in1k", WEIGHTS.revision, False)}


def test_a_wrong_file_in_the_users_folder_is_replaced_only_when_asked(mock_hub, tmp_path):
    file = WEIGHTS.download(tmp_path / "own")
    assert WEIGHTS.download(tmp_path / "own") == file
    file.write_text("their own")
    file.with_name("config.json").unlink()
    with pytest.raises(ts.InputError, match="is not the published file"):
        WEIGHTS.download(tmp_path / "own")
    assert [each.read_text() for each in file.parent.iterdir()] == ["their own"]
    assert WEIGHTS.download(tmp_path / "own", overwrite=True).read_text() == "weights"


def test_overwriting_replaces_a_wrong_file_in_the_cache(mock_hub):
    (mock_hub.cache / "model.safetensors").write_text("cut short")
    assert WEIGHTS.download(overwrite=True).read_text() == "weights"


def test_weights_in_the_models_folder_need_no_hub(mock_hub, tmp_path, monkeypatch):
    shutil.copytree(mock_hub.published, tmp_path / "models" / WEIGHTS.name)
    monkeypatch.setenv("TRUSTSKIN_MODELS", str(tmp_path / "models"))
    assert WEIGHTS.locate().is_relative_to(tmp_path / "models") and not mock_hub.asked


def test_a_failed_download_says_how_to_supply_the_weights(mock_hub, tmp_path):
    (mock_hub.published / "model.safetensors").unlink()
    with pytest.raises(ts.InputError, match=r"could not be downloaded.*--weights"):
        WEIGHTS.download(tmp_path / "own")
    assert not (tmp_path / "own").exists()


def test_a_classifier_is_fetched_without_code_and_pickled_only_if_it_must_be(mock_hub):
    for name in ("own.py", "pytorch_model.bin"):
        (mock_hub.published / name).touch()
    folder = hub.fetch_classifier("owner/name")
    assert {file.name for file in folder.iterdir()} == {"config.json", "model.safetensors"}
    for place in (mock_hub.published, folder):
        (place / "model.safetensors").unlink()
    folder = hub.fetch_classifier("owner/name")
    assert {file.name for file in folder.iterdir()} == {"config.json", "pytorch_model.bin"}
