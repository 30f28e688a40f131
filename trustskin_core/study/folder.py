"""A study's folder: where each part lies, and who may write to it."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import filelock
import pandas as pd
import pyarrow as pa

from trustskin_core.errors import InputError, Remedy
from trustskin_core.runtime.bundle import DEMO
from trustskin_core.runtime.files import StrPath, draft_of, patiently, remove_drafts
from trustskin_core.study import schema
from trustskin_core.study.manifest import Manifest
from trustskin_core.study.shards import Shards, read_frame, write_parquet

_MANIFEST = "manifest.json"
_LOCK = ".lock"
# `.incoming` is a complete study that is being moved in. Its `.outgoing` lists the parts to remove.
_INCOMING, _OUTGOING = ".incoming", ".outgoing"
_MAKING_A_STUDY = (
    Remedy("make one from photos", command="measure PHOTOS"),
    Remedy("make one from a table of colours", command="import"),
)
# A study holds faces, so other accounts cannot read it unless its owner allows that.
_PRIVATE = 0o700
_FACELESS = pa.schema([schema.FACES.field(name) for name in ("image", "stamp", "given_box")])
# The studies whose lock this process holds.
_LOCKED: set[Path] = set()


@dataclass(unsafe_hash=True)
class StudyFolder:
    """The paths of a study's parts. docs/study-format.md says what each part holds."""

    path: Path

    def __post_init__(self) -> None:
        path = self.path
        self.manifest = path / _MANIFEST
        self.cache = path / ".cache"
        self.faces = Shards(path / "faces", schema.FACES)
        # Photos that are waiting for the second detector. Only an unfinished study has any.
        self.faceless = Shards(path / ".faceless", _FACELESS)
        # What a stopped run has yet to do.
        self.to_measure, self.to_predict = path / ".to_measure", path / ".to_predict"
        self.earlier_faces = path / "earlier_faces.parquet"
        self.changed_faces = path / "changed_faces.parquet"
        self.labels = path / "labels.parquet"
        self.label_sources = path / "label_sources.parquet"
        # TrustSkin 1 kept these two files in place of `label_sources`.
        self.earlier_label_records = path / "listed.parquet", path / "folder_labels.parquet"
        self.models = path / "models"
        self.relit = path / "relit"
        self.mitigation = path / "mitigation"
        self.reviews = path / "reviews"
        self.corrections = path / "corrections.parquet"
        # The ratings that came from tables. Those from the Rate page are in `reviews`.
        self.ratings = path / "ratings.parquet"
        self.rated_people = path / "rated_people.parquet"

    @classmethod
    def find(cls, path: StrPath) -> Self:
        """Find an existing study. `demo` means the bundled study, unless that path exists."""
        folder = Path(path).expanduser()
        if str(path) == "demo" and not folder.exists() and DEMO.is_dir():
            folder = DEMO
        if not folder.exists():
            raise InputError(f"There is no study at {folder}. Check the path.", *_MAKING_A_STUDY)
        found = cls(folder)
        if found.half_replaced:
            raise InputError(
                f"The import or copy that makes {folder} has not finished. "
                "If it was stopped, run it again."
            )
        if not found.is_study:
            raise InputError(f"{folder} is not a study: it has no {_MANIFEST}.", *_MAKING_A_STUDY)
        return found

    @classmethod
    def for_output(cls, path: StrPath) -> Self:
        """Accept only a new folder, an empty folder or a study as a place to write."""
        folder = cls(Path(path).expanduser())
        if folder.is_study:
            folder.read_manifest()
        elif folder.path.is_file() or (any(folder.path.glob("[!.]*")) and not folder.half_replaced):
            raise InputError(
                f"{folder.path} already exists and is not a study. Choose a new or empty folder."
            )
        return folder

    @property
    def is_study(self) -> bool:
        return self.manifest.is_file()

    @property
    def half_replaced(self) -> bool:
        return (self.path / _INCOMING).is_dir() and not self.is_study

    def check_free(self, *, overwrite: bool) -> None:
        if self.is_study and not overwrite:
            raise InputError(
                f"{self.path} is already a study. Choose another folder.",
                Remedy("replace it", option="overwrite"),
            )

    @property
    def being_written(self) -> bool:
        """Whether this process holds the study's lock, or the folder is a draft inside one."""
        path = self.path.resolve()
        return path in _LOCKED or path.parent in _LOCKED

    @property
    def judgements(self) -> tuple[Path, ...]:
        """The files that hold ratings, marks and corrections, or that link them to faces."""
        return self.reviews, self.ratings, self.corrections, self.rated_people, self.changed_faces

    @property
    def measurements(self) -> tuple[Path, ...]:
        return self.relit, self.faceless.folder, self.faces.folder

    @property
    def results(self) -> tuple[Path, ...]:
        """Every part that a command can make again from the user's photos, tables and models."""
        labels = (self.labels, self.label_sources, *self.earlier_label_records)
        return *labels, self.earlier_faces, self.models, self.mitigation, *self.measurements

    def read_manifest(self) -> Manifest:
        return Manifest.read(self.manifest)

    def write_manifest(self, manifest: Manifest) -> None:
        manifest.write(self.manifest)

    def read_labels(self) -> pd.DataFrame:
        """Labels and attributes as text, indexed by image."""
        return read_frame(self.labels, ["image"]).set_index("image")

    def write_labels(self, labels: pd.DataFrame) -> None:
        write_parquet(labels.astype(str).rename_axis("image").reset_index(), self.labels)

    def revision(self) -> tuple[int, ...]:
        """Return a value that changes whenever the study does.

        Every write renames a file into some folder, which changes that folder's date. The top
        folder also holds the cache, so its files are checked one by one.
        """
        files = [part for part in (self.manifest, *self.results, *self.judgements) if part.suffix]
        folders = [self.faces.folder, self.faceless.folder, self.relit, self.mitigation]
        for pattern in ("*/", "*/*/", "*/maps/*/"):
            folders += sorted(self.models.glob(pattern))
        found = [part.stat() for part in (*files, self.models, *folders) if part.exists()]
        return tuple(number for each in found for number in (each.st_mtime_ns, each.st_ino))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the lock that makes this process the study's only writer. Readers need no lock."""
        if self.path.resolve() == DEMO:
            raise InputError(
                "The bundled demo is read-only.",
                Remedy("work on a copy", command="copy demo -o STUDY"),
            )
        self.path.mkdir(mode=_PRIVATE, parents=True, exist_ok=True)
        if not self.is_study and not self.half_replaced:
            with suppress(PermissionError):  # an empty folder that another account made for us
                self.path.chmod(_PRIVATE)
        lock = filelock.FileLock(self.path / _LOCK)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(
                f"Another TrustSkin command is writing to {self.path}. Wait for it, or stop it."
            ) from None
        _LOCKED.add(resolved := self.path.resolve())
        try:
            remove_drafts(self.path)
            for part in (self.models, self.mitigation, *self.measurements):
                for folder, _, _ in os.walk(part):
                    remove_drafts(Path(folder))
            if self.half_replaced:
                self._move_in()
            remove(self.path / _INCOMING)
            yield
        finally:
            _LOCKED.discard(resolved)
            lock.release()

    @contextmanager
    def replaced(self, parts: Iterable[Path]) -> Iterator[Self]:
        """Yield a hidden folder to write a study in. When it is complete, it replaces `parts`.

        The caller holds the lock. If the process is killed during the move, the next writer
        finishes it.
        """
        draft = draft_of(self.path / "study")
        (draft / _OUTGOING).mkdir(parents=True)
        try:
            yield type(self)(draft)
            for part in parts:
                if not (draft / part.name).exists():
                    (draft / _OUTGOING / part.name).touch()
            remove(self.to_measure, self.to_predict)
            patiently(self.path, lambda: draft.rename(self.path / _INCOMING))
            # A folder without a manifest is not a study, so nobody opens a half-moved one.
            remove(self.manifest)
            self._move_in()
            shutil.rmtree(self.path / _INCOMING)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _move_in(self) -> None:
        incoming = self.path / _INCOMING
        for name in os.listdir(incoming / _OUTGOING):
            remove(self.path / name)
        for name in sorted(set(os.listdir(incoming)) - {_OUTGOING}, key=_MANIFEST.__eq__):
            remove(self.path / name)
            patiently(self.path / name, partial((incoming / name).replace, self.path / name))

    def other_files(self) -> list[str]:
        """Return the names of the visible files that are not part of the study, such as photos."""
        own = {self.manifest, *self.results, *self.judgements}
        others = [path.name for path in self.path.iterdir() if path not in own]
        return sorted(name for name in others if not name.startswith("."))

    def delete(self) -> list[str]:
        """Delete the study and people's work. The user's own files stay, and are returned."""
        with self.locked():
            remove(self.to_measure, self.to_predict, *self.results, *self.judgements, self.manifest)
            shutil.rmtree(self.cache, ignore_errors=True)
        (self.path / _LOCK).unlink(missing_ok=True)
        if not (left := sorted(os.listdir(self.path))):
            self.path.rmdir()
        return left


def remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir():  # in one step, so that a kill cannot leave half of it
            aside = draft_of(path)
            patiently(path, partial(path.rename, aside))
            shutil.rmtree(aside)
        elif path.exists():
            patiently(path, path.unlink)
