import pytest

from trustskin_core import InputError
from trustskin_core.datasets.model_files import FACE_LANDMARKER, MOBILENET_WEIGHTS


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("TRUSTSKIN_MODELS")
    monkeypatch.setenv("TRUSTSKIN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("file", [FACE_LANDMARKER, MOBILENET_WEIGHTS[0.25]])
def test_a_model_is_downloaded_checked_and_then_kept(shared, mirror, cache, monkeypatch, file):
    url, asked = mirror(shared / "models")
    monkeypatch.setenv("TRUSTSKIN_MIRROR", url)
    assert file.locate() == file.locate() == cache / file.name
    assert file.locate().read_bytes() == (shared / "models" / file.name).read_bytes()
    assert asked == [f"/{file.name}"]


def test_a_wrong_file_is_not_kept_and_can_be_supplied_by_hand(mirror, cache, tmp_path, monkeypatch):
    (tmp_path / FACE_LANDMARKER.name).write_bytes(b"another release")
    url, asked = mirror(tmp_path)
    monkeypatch.setenv("TRUSTSKIN_MIRROR", url)
    with pytest.raises(InputError, match=r"checksum.*by hand.*TRUSTSKIN_MODELS"):
        FACE_LANDMARKER.locate()
    assert not list(cache.iterdir())

    monkeypatch.setenv("TRUSTSKIN_MODELS", str(tmp_path))
    assert FACE_LANDMARKER.locate() == tmp_path / FACE_LANDMARKER.name
    assert len(asked) == 1
