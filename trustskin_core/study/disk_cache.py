"""What is derived from a study and kept on disk: its index, and results that no rule changes.

All of it is disposable. It lies in a folder whose name is a key made from the study's files and
TrustSkin's code, so that a stale entry is never found. An entry ends with its checksum, and a
damaged one counts as absent. A failure to write is ignored.
"""

import os
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Self, TypeAlias

import numpy as np
import pyarrow as pa

from trustskin_core import compute
from trustskin_core.runtime.bundle import DEMO
from trustskin_core.runtime.files import digest, draft_of
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.home import review_folders, user_cache

# A study with no more images than this opens quickly without an index.
INDEXED_ABOVE = 50_000
# A small file can be rewritten within one tick of the clock, so its content is in the key too.
_SMALL_FILE = 1 << 18
_CHECKSUM_BYTES = 4
_BLOCK = 1 << 18

Column: TypeAlias = pa.Array | pa.ChunkedArray


@dataclass(frozen=True)
class DiskCache:
    """The cache entries for a study in the state in which it was opened.

    `scope` separates the results of different tones and cohorts.
    """

    folder: StudyFolder
    key: str
    scope: tuple[object, ...] = ()

    @classmethod
    def of(cls, folder: StudyFolder) -> Self | None:
        """Call this before reading the study. It is None while this process writes to the study."""
        folder = StudyFolder(folder.path.resolve())
        key = None if folder.being_written else _key(folder)
        return cls(folder, key) if key else None

    def within(self, *scope: object) -> Self:
        return replace(self, scope=(*self.scope, *scope))

    @property
    def is_current(self) -> bool:
        """Whether the study's files and the code are still those that the key was made from."""
        return _key(self.folder) == self.key and compute.code_stamp() == compute.LOADED_CODE

    def result_name(self, question: str) -> str | None:
        """The name of a result's entry, or None if the study has changed since it was opened.

        Marks and ratings are added while a study is open, so they are part of the name.
        """
        with suppress(OSError):
            reviews = [stamp for each in review_folders(self.folder) for stamp in _stamps(each)]
            if self.is_current:
                return f"result-{digest(repr((self.scope, question, reviews)).encode())}"
        return None

    def read(self, name: str) -> bytes | None:
        content = self._mapped(name)
        return None if content is None else content.to_pybytes()

    def write(self, name: str, content: bytes) -> None:
        self._write(name, lambda file: file.write(content))

    def read_columns(self, name: str) -> dict[str, pa.ChunkedArray] | None:
        """The columns are memory-mapped, so they take memory only where they are used."""
        if (content := self._mapped(_index_name(name))) is None:
            return None
        table = pa.ipc.open_file(content).read_all()
        return dict(zip(table.column_names, table.columns, strict=True))

    def write_columns(self, entries: Mapping[str, Mapping[str, Column | np.ndarray]]) -> None:
        """Write nothing if the study has changed, since the columns may be from either state."""
        if not entries or not self._is_writable or not self.is_current:
            return
        for name, columns in entries.items():
            table = pa.table(dict(columns))

            def write(file: BinaryIO, table: pa.Table = table) -> None:
                with pa.ipc.new_file(file, table.schema) as writer:
                    writer.write_table(table.combine_chunks())

            self._write(_index_name(name), write)

    def mapped_copy(
        self, name: str, columns: Mapping[str, Column | np.ndarray]
    ) -> dict[str, pa.ChunkedArray] | None:
        """Write an entry and map it, so that the columns can be freed. None if that fails."""
        self.write_columns({name: columns})
        return self.read_columns(name)

    @property
    def _root(self) -> Path:
        return user_cache() / "demo-results" if self.folder.path == DEMO else self.folder.cache

    @property
    def _is_writable(self) -> bool:
        """An administrator can write anywhere, so the folder's mode is checked as well."""
        path = self.folder.path
        with suppress(OSError):
            return path == DEMO or (os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222))
        return False

    def _mapped(self, name: str) -> pa.Buffer | None:
        path = self._root / self.key / name
        with suppress(OSError), path.open("rb") as file, pa.memory_map(str(path)) as mapped:
            size = mapped.size() - _CHECKSUM_BYTES
            # If another reader has just replaced the file, the one that was mapped is not checked.
            same = os.path.samestat(os.fstat(file.fileno()), path.stat())
            if same and size > 0 and _checksum(file, size, name) == file.read():
                return mapped.read_buffer(size)
        return None

    def _write(self, name: str, write: Callable[[BinaryIO], object]) -> None:
        """The entry appears in one step. A file that is mapped is never changed in place."""
        if not self._is_writable:
            return
        with suppress(OSError):
            path = self._made_folder() / name
            draft = draft_of(path)
            try:
                with draft.open("xb+") as file:
                    write(file)
                    size = file.tell()
                    file.seek(0)
                    checksum = _checksum(file, size, name)
                    file.seek(size)
                    file.write(checksum)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _made_folder(self) -> Path:
        """Make this key's folder, and remove those of other keys."""
        root = self._root
        if root.is_symlink():  # in a study from someone else, it could lead to the user's files
            raise NotADirectoryError(root)
        root.mkdir(mode=0o700, parents=self.folder.path == DEMO, exist_ok=True)
        if not (root / self.key).is_dir():
            for stale in root.glob("[0-9a-f]" * len(self.key)):
                if stale.name != self.key:
                    shutil.rmtree(stale, ignore_errors=True)
            (root / self.key).mkdir(exist_ok=True)
            (root / ".gitignore").unlink(missing_ok=True)
            (root / ".gitignore").write_text("*\n", encoding="utf-8")
        return root / self.key


def _index_name(name: str) -> str:
    """Return a safe file name for an entry, whose own name may contain any character."""
    return f"index-{digest(name.encode())}"


def _checksum(file: BinaryIO, size: int, name: str) -> bytes:
    """The file is read in blocks, since pages that were read through a map would stay in memory."""
    checksum = zlib.crc32(name.encode())
    for start in range(0, size, _BLOCK):
        checksum = zlib.crc32(file.read(min(_BLOCK, size - start)), checksum)
    return checksum.to_bytes(_CHECKSUM_BYTES)


def _key(folder: StudyFolder) -> str | None:
    """Return a key for the study's present state, or None if a file cannot be read."""
    parts = {folder.manifest, *folder.results, *folder.judgements}
    parts -= {folder.reviews, folder.faceless.folder}
    try:
        stamps = [stamp for part in sorted(parts) for stamp in _stamps(part)]
    except OSError:
        return None
    return digest(repr((compute.LOADED_CODE, stamps)).encode())


def _stamps(path: str | Path) -> Iterator[tuple[object, ...]]:
    """Yield a stamp for the present state of a file, or of each file in a folder."""
    if os.path.isdir(path):
        for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
            if entry.name[:6].isdigit() and entry.is_file():  # a shard, which is never rewritten
                yield compute.file_stamp(entry.path)
            elif not entry.name.startswith("."):
                yield from _stamps(entry.path)
    elif os.path.exists(path):
        content = Path(path).read_bytes() if os.path.getsize(path) <= _SMALL_FILE else b""
        yield *compute.file_stamp(path), digest(content)
