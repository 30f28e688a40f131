"""A study's folder: where each part lies, and who may write to it."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import filelock
import pandas as pd
import pyarrow as pa

from trustskin_core.bundle import DEMO
from trustskin_core.errors import InputError
from trustskin_core.files import StrPath, atomic, draft_of, patiently, remove_drafts
from trustskin_core.study import schema
from trustskin_core.study.manifest import Manifest
from trustskin_core.study.shards import Shards, read_parquet, write_parquet

_MANIFEST = "manifest.json"
_LOCK = ".lock"
# The names of the parts that are being moved in, for as long as that lasts.
_ARRIVING = ".arriving"
_FACELESS = pa.schema([schema.FACES.field(name) for name in ("image", "stamp", "given_box")])


@dataclass(frozen=True)
class StudyFolder:
    path: Path

    @classmethod
    def find(cls, path: StrPath) -> Self:
        """An existing study. Where no such path exists, `demo` names the bundled one."""
        folder = Path(path).expanduser()
        if str(path) == "demo" and not folder.exists() and DEMO.is_dir():
            folder = DEMO
        if not folder.exists():
            raise InputError(
                f"There is no study at {folder}. Check the path, or make one with "
                "`trustskin measure` or `trustskin import`."
            )
        found = cls(folder)
        if found._half_replaced:
            raise InputError(
                f"The `trustskin import` or `trustskin copy` that makes {folder} has not "
                "finished. If it was stopped, run it again."
            )
        if not found.is_study:
            raise InputError(
                f"{folder} is not a study: it has no {_MANIFEST}. Make one from photos with "
                "`trustskin measure`, or from a table of colours with `trustskin import`."
            )
        return found

    @classmethod
    def for_output(cls, path: StrPath) -> Self:
        """A place that holds nothing yet, or a study. Anything else is never written into."""
        folder = cls(Path(path).expanduser())
        if folder.is_study:
            folder.read_manifest()
        elif folder.path.is_file() or (
            any(folder.path.glob("[!.]*")) and not folder._half_replaced
        ):
            raise InputError(
                f"{folder.path} already exists and is not a study. Choose a new or empty folder."
            )
        return folder

    @property
    def is_study(self) -> bool:
        return (self.path / _MANIFEST).is_file()

    @property
    def _half_replaced(self) -> bool:
        return (self.path / _ARRIVING).is_file() and not self.is_study

    def check_free(self, *, overwrite: bool) -> None:
        if self.is_study and not overwrite:
            raise InputError(f"{self.path} is already a study. Choose another, or add --overwrite.")

    @property
    def faces(self) -> Shards:
        return Shards(self.path / "faces", schema.FACES)

    @property
    def faceless(self) -> Shards:
        """Photos that await the second detector. Only an unfinished study has any."""
        return Shards(self.path / ".faceless", _FACELESS)

    @property
    def models(self) -> Path:
        return self.path / "models"

    @property
    def relit(self) -> Path:
        return self.path / "relit"

    @property
    def mitigation(self) -> Path:
        return self.path / "mitigation"

    @property
    def reviews(self) -> Path:
        return self.path / "reviews"

    @property
    def ratings(self) -> Path:
        """Those that came from tables. The rating view's are among the `reviews`."""
        return self.path / "ratings.parquet"

    @property
    def _parts(self) -> tuple[Path, ...]:
        """The folders that only the holder of the lock writes to."""
        return self.models, self.relit, self.mitigation, self.faceless.folder, self.faces.folder

    @property
    def _labels(self) -> Path:
        return self.path / "labels.parquet"

    @property
    def _listed(self) -> Path:
        return self.path / "listed.parquet"

    @property
    def _folder_labels(self) -> Path:
        return self.path / "folder_labels.parquet"

    @property
    def _tables(self) -> tuple[Path, ...]:
        return self._labels, self._listed, self._folder_labels, self.ratings

    def read_manifest(self) -> Manifest:
        return Manifest.read(self.path / _MANIFEST)

    def write_manifest(self, manifest: Manifest) -> None:
        manifest.write(self.path / _MANIFEST)

    def read_labels(self) -> pd.DataFrame:
        """Labels and attributes as text, indexed by image."""
        return _read_by_image(self._labels)

    def write_labels(self, labels: pd.DataFrame) -> None:
        _write_by_image(labels, self._labels)

    def read_listed(self) -> pd.DataFrame:
        """The labels as `measure` was last given them, before any corrections."""
        return _read_by_image(self._listed)

    def write_listed(self, labels: pd.DataFrame) -> None:
        _write_by_image(labels, self._listed)

    def read_folder_labels(self) -> pd.Series | None:
        """The labels that came from folders' names. None for a study that kept no record."""
        if not self._folder_labels.exists():
            return None
        return _read_by_image(self._folder_labels)["label"]

    def write_folder_labels(self, labels: pd.Series) -> None:
        _write_by_image(labels.to_frame("label"), self._folder_labels)

    def revision(self) -> tuple[int, ...]:
        """Changes whenever the study does, since every write renames a file into some folder."""
        folders = [self.path, self.faces.folder, self.relit, self.mitigation]
        for pattern in ("", "*/", "*/*/", "*/maps/*/"):
            folders += sorted(self.models.glob(pattern)) if pattern else [self.models]
        return tuple(folder.stat().st_mtime_ns for folder in folders if folder.exists())

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the study's only writer. Readers need no lock."""
        if self.path.resolve() == DEMO:
            raise InputError(
                "The bundled demo is read-only. Work on a copy: `trustskin copy demo -o STUDY`."
            )
        self.path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path / _LOCK)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(
                f"Another TrustSkin command is writing to {self.path}. Wait for it, or stop it."
            ) from None
        try:
            remove_drafts(self.path)
            for part in self._parts:
                for folder, _, _ in os.walk(part):
                    remove_drafts(Path(folder))
            self._undo_half_replacement()
            yield
        finally:
            lock.release()

    @contextmanager
    def replaced(self) -> Iterator[Self]:
        """Yield a hidden folder to write a study in, which takes this one's place once it is whole.

        The caller holds the lock.
        """
        draft = draft_of(self.path / "study")
        draft.mkdir()
        try:
            yield type(self)(draft)
            # Without its manifest a folder is no study, so one that is cut short misleads nobody.
            names = sorted(os.listdir(draft), key=lambda name: name == _MANIFEST)
            with atomic(self.path / _ARRIVING) as listing:
                listing.write_text(json.dumps(names), encoding="utf-8")
            _remove(self.path / _MANIFEST)
            self.clear()
            for name in names:
                patiently(self.path / name, partial((draft / name).replace, self.path / name))
            _remove(self.path / _ARRIVING)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _undo_half_replacement(self) -> None:
        if self._half_replaced:
            arriving = json.loads((self.path / _ARRIVING).read_bytes())
            self.clear()
            for name in set(os.listdir(self.path)).intersection(arriving):
                _remove(self.path / name)
        _remove(self.path / _ARRIVING)

    def kept_on_clearing(self) -> list[str]:
        """The names of the marks, and of whatever a user put here, less hidden files."""
        own = {self.path / _MANIFEST, *self._tables, *self._parts}
        others = [path.name for path in self.path.iterdir() if path not in own]
        return sorted(name for name in others if not name.startswith("."))

    def delete(self) -> list[str]:
        """Delete the study with its marks, and name the user's own files, which stay."""
        with self.locked():
            self.clear()
            _remove(self.reviews)
            _remove(self.path / _MANIFEST)
        (self.path / _LOCK).unlink(missing_ok=True)
        if not (left := sorted(os.listdir(self.path))):
            self.path.rmdir()
        return left

    def clear(self) -> None:
        """Delete what the study stores, and nothing that a user put beside it."""
        for part in (*self._tables, *self._parts):
            _remove(part)


def _remove(path: Path) -> None:
    if path.is_dir():  # in one step, so that a kill cannot leave half of it
        aside = draft_of(path)
        patiently(path, lambda: path.rename(aside))
        shutil.rmtree(aside)
    elif path.exists():
        patiently(path, path.unlink)


def _read_by_image(file: Path) -> pd.DataFrame:
    if not file.exists():
        return pd.DataFrame(index=pd.Index([], name="image", dtype=str))
    return read_parquet(file).to_pandas().set_index("image")


def _write_by_image(table: pd.DataFrame, file: Path) -> None:
    write_parquet(table.astype(str).rename_axis("image").reset_index(), file)
