"""Where uploads are kept."""

import os

import pytest

from trustskin_core import InputError
from trustskin_core.datasets.uploads import save_uploads
from trustskin_core.study.home import private_folder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TRUSTSKIN_HOME", str(tmp_path / "home"))
    return private_folder("uploads", "wave 2")


def test_no_name_leads_out_of_the_private_folder(folder):
    saved = save_uploads(folder, [(name, b"x") for name in ("../../a.jpg", "/b.jpg", "C:\\c.jpg")])
    assert all(path.resolve().is_relative_to(folder) and path.is_file() for path in saved)
    assert os.name != "posix" or folder.parent.stat().st_mode & 0o077 == 0
    with pytest.raises(InputError, match="Name the study"):
        private_folder("studies", "../elsewhere")


def test_two_photos_with_one_name_are_refused(folder):
    with pytest.raises(InputError, match="Two different uploads"):
        save_uploads(folder, [("a.jpg", b"one"), ("A.jpg", b"two")])


def test_a_study_s_photos_are_added_to_and_never_replaced(folder):
    save_uploads(folder, [("a.jpg", b"one")])
    save_uploads(folder, [("a.jpg", b"one"), ("b.jpg", b"two")], in_use=True)
    with pytest.raises(InputError, match="has other photos"):
        save_uploads(folder, [("a.jpg", b"another"), ("b.jpg", b"two")], in_use=True)
    assert (folder / "a.jpg").read_bytes() == b"one"
