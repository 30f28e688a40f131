"""Saving the files that a browser uploads, and deleting them once no study needs them."""

import atexit
import filecmp
import json
import re
import secrets
import shutil
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import filelock

from trustskin_core.datasets.archive import close_archives
from trustskin_core.errors import InputError
from trustskin_core.runtime.files import atomic, digest, digest_of_files
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.home import home, make_private, uploads_of
from trustskin_core.study.manifest import recall
from trustskin_core.study.model_store import ModelStore
from trustskin_core.study.pending import Predicting, pending

_RECORD = ".intake"
_SETTLING = threading.Lock()
_SCRATCH = f".draft-{secrets.token_hex(8)}"
_LOCKS: dict[Path, filelock.BaseFileLock] = {}
_MAKING = threading.Lock()


def scratch() -> Path:
    """A private folder for copies of uploads that must not outlast this process.

    It stays locked, so that no other process deletes it.
    """
    folder = home() / "uploads" / _SCRATCH
    with _MAKING:
        make_private(folder.parent)
        if folder not in _LOCKS:
            _LOCKS[folder] = _lock_of(folder)
            _LOCKS[folder].acquire()
        folder.mkdir(exist_ok=True)
    return folder


@atexit.register
def remove_scratch() -> None:
    while _LOCKS:
        folder, lock = _LOCKS.popitem()
        lock.release()
        _remove_if_abandoned(folder)


def remove_abandoned() -> None:
    """Delete the scratch folders of processes that were killed."""
    for path in (home() / "uploads").glob(".draft-*"):
        _remove_if_abandoned(path.with_suffix(""))


def _remove_if_abandoned(folder: Path) -> None:
    lock = _lock_of(folder)
    with suppress(filelock.Timeout, OSError):
        with lock.acquire(timeout=0):
            for record in folder.glob(f"*{_RECORD}"):
                settle(record)
            remove_uploads(folder)
        Path(lock.lock_file).unlink(missing_ok=True)


def _lock_of(folder: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(folder.with_suffix(".lock"), thread_local=False)


def save_uploads(folder: Path, files: Iterable[tuple[str, bytes]]) -> list[Path]:
    """Write these files into a new folder. Names are cleaned so that they stay inside it."""
    contents: dict[Path, bytes] = {}
    seen: dict[str, bytes] = {}
    for name, content in files:
        parts = [re.sub(r'[<>:"|?*\0]', "_", part) for part in re.split(r"[\\/]", name)]
        path = folder.joinpath(*([part for part in parts if part.strip(". ")] or ["unnamed"]))
        if seen.setdefault(str(path).casefold(), content) != content:
            raise InputError(
                f"Two different uploads are named {name!r}. Rename one, or upload a ZIP of their "
                "folders."
            )
        contents[path] = content
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return list(contents)


def remove_uploads(folder: Path) -> None:
    close_archives()
    shutil.rmtree(folder, ignore_errors=True)


class Intake:
    """The uploads for one piece of work on a study. They are saved beside its earlier uploads.

    The work may be refused, so nothing is deleted until `settle`. A record in `scratch` lets the
    next process do that if this one is killed.
    """

    def __init__(self, study: Path, scratch: Path) -> None:
        self.scratch, self._study = scratch, study.resolve()
        self._record = scratch / f"{secrets.token_hex(8)}{_RECORD}"
        self._uploads = uploads_of(study).resolve()
        used = (path if path.is_dir() else path.parent for path in _used_by(self._study))
        self._folders: list[Path] = []
        self._list(*(folder for folder in used if self._uploads in folder.parents))

    def _list(self, *folders: Path) -> None:
        self._folders += folders
        with atomic(self._record) as record:
            record.write_text(json.dumps([*map(str, [self._study, *self._folders])]), "utf-8")

    def keep(self, kind: str, drafts: Sequence[Path]) -> list[Path]:
        """Copy them to a folder that is named after their content, so that it never changes."""
        ordered = sorted(drafts, key=lambda path: path.name)
        identity = repr([path.name for path in ordered]) + digest_of_files(ordered)
        folder = self._uploads / f"{kind}-{digest(identity.encode())[:16]}"
        self._list(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for draft in drafts:
            if not (folder / draft.name).exists():
                with atomic(folder / draft.name) as copy:
                    shutil.copy2(draft, copy)
        return [folder / draft.name for draft in drafts]

    def with_earlier_photos(self, drafts: Sequence[Path]) -> list[Path]:
        """Add the photos uploaded before, since a resumed study may gain photos but must lose none.

        The study's own files replace their drafts, so that they are not measured again.
        """
        photos = recall(StudyFolder(self._study).read_manifest().photos, self._study)
        by_name = {draft.name: draft for draft in drafts}
        if photos is not None and self._uploads in photos.parents:
            for own in sorted(photos.glob("[!.]*")) if photos.is_dir() else [photos]:
                if own.name not in by_name or not filecmp.cmp(own, by_name[own.name], False):
                    raise InputError(
                        f"A study of this name has other photos, such as {own.name!r}. Choose "
                        "another name, or upload those again with the new ones."
                    )
                by_name[own.name] = own
        return list(by_name.values())

    def settle(self) -> None:
        settle(self._record)


def settle(record: Path) -> None:
    """Delete the uploads in an intake's record, old or new, that its study does not use."""
    with _SETTLING:
        if not record.exists():
            return
        study, *folders = map(Path, json.loads(record.read_text("utf-8")))
        # A study that cannot be read may yet be restored, so it keeps them all.
        with suppress(InputError, OSError):
            used = _used_by(study)
            for folder in folders:
                if not any(path.is_relative_to(folder) for path in used):
                    remove_uploads(folder)
            uploads_of(study).rmdir()  # only if it is empty
        record.unlink()


def _used_by(study: Path) -> list[Path]:
    """The paths of the study's photos and models, with those that a stopped run has yet to use."""
    folder = StudyFolder(study)
    if not folder.is_study:
        return []
    ways = [folder.read_manifest().photos, *(each.info.file for each in ModelStore.all_in(folder))]
    if waiting := pending(folder, Predicting):
        ways += [(each,) for each in (*waiting.models, *waiting.predictions)]
    return [path for each in ways if (path := recall(each, study))]
