"""Where uploads are kept."""

import os
import subprocess
import sys

import pytest

from trustskin_core import InputError
from trustskin_core.datasets.uploads import Intake, remove_abandoned, save_uploads
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.home import private_folder
from trustskin_core.study.manifest import Manifest, ways_to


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


@pytest.fixture
def study(folder, tmp_path):
    """One whose only photo, a.jpg, was uploaded."""
    made = StudyFolder(private_folder("studies", folder.name))
    made.path.mkdir()
    (photo,) = save_uploads(folder / "photos", [("a.jpg", b"one")])
    made.write_manifest(Manifest(1, photos=ways_to(photo.parent, made.path)))
    return made


def contents(folder):
    return sorted(path.read_bytes() for path in folder.rglob("*.jpg"))


@pytest.mark.parametrize("accepted", [False, True])
def test_only_the_uploads_that_the_study_ends_up_using_stay(folder, study, tmp_path, accepted):
    intake = Intake(study.path, tmp_path)
    (new,) = intake.keep("photos", save_uploads(tmp_path / "draft", [("a.jpg", b"two")]))
    assert contents(folder) == [b"one", b"two"]
    if accepted:
        study.write_manifest(Manifest(1, photos=ways_to(new.parent, study.path)))
    intake.settle()
    assert contents(folder) == [b"two" if accepted else b"one"]


def test_a_study_that_goes_on_gains_photos_and_loses_none(folder, study, tmp_path):
    intake = Intake(study.path, tmp_path)
    more = save_uploads(tmp_path / "more", [("a.jpg", b"one"), ("b.jpg", b"two")])
    os.utime(folder / "photos" / "a.jpg", (1000, 1000))
    first, second = intake.keep("photos", intake.with_earlier_photos(more))
    assert (first.stat().st_mtime, second.read_bytes()) == (1000, b"two")
    for drafts in (more[1:], save_uploads(tmp_path / "other", [("a.jpg", b"ONE")])):
        with pytest.raises(InputError, match="has other photos"):
            intake.with_earlier_photos(drafts)


def test_what_a_killed_process_left_is_removed_but_not_what_a_living_one_holds(folder, study):
    script = (
        "import pathlib, sys\n"
        "from trustskin_core.datasets.uploads import scratch\n"
        "from trustskin_core.datasets.uploads import Intake, save_uploads\n"
        "drafts = save_uploads(scratch() / 'draft', [('b.jpg', b'two')])\n"
        "Intake(pathlib.Path(sys.argv[1]), scratch()).keep('photos', drafts)\n"
        "print(flush=True)\n"
        "input()"
    )
    save_uploads(folder.parent / ".draft-of_1_1_0", [("c.jpg", b"three")])
    command, pipe = [sys.executable, "-c", script, study.path], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as process:
        process.stdout.readline()
        remove_abandoned()
        held = contents(folder.parent)
        process.kill()
    assert held == [b"one", b"two", b"two"]
    remove_abandoned()
    assert contents(folder.parent) == [b"one"] and os.listdir(folder.parent) == [folder.name]
