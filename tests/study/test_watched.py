"""One shared copy of a study, while a command writes to it."""

import shutil

import pandas as pd
import pytest

from trustskin_core.study import watched as watching
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.manifest import Manifest
from trustskin_core.study.watched import watched


def add(folder, *images):
    folder.faces.append(pd.DataFrame({"image": images, "status": "no_face"}))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A study counts as large from its third image."""
    monkeypatch.setattr(watching, "FOLLOWED_IMAGES", 2)
    made = StudyFolder(tmp_path)
    made.write_manifest(Manifest(found=9))
    return made


def test_everyone_gets_one_copy_by_any_path(folder):
    assert watched(folder.path).study() is watched(folder.path / ".." / folder.path.name).study()


def test_a_small_study_is_followed_and_a_large_one_only_when_asked(folder):
    shared = watched(folder.path)
    assert (len(shared.study()), shared.study().unfinished) == (0, 9)
    add(folder, "a", "b", "c")
    three = shared.study()
    assert list(three.images) == ["a", "b", "c"] and not shared.behind

    add(folder, "d")
    assert shared.behind and shared.study() is three
    assert len(shared.study(catch_up=True)) == 4 and not shared.behind


def test_a_large_study_that_was_started_afresh_is_never_shown_with_the_old_rows(folder):
    add(folder, "a", "b", "c")
    assert len(watched(folder.path).study()) == 3
    shutil.rmtree(folder.faces.folder)
    add(folder, "x")
    assert list(watched(folder.path).study().images) == ["x"]
