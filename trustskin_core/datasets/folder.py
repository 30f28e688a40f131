"""The files below a folder."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from urllib.parse import unquote_to_bytes

from trustskin_core.datasets.listing import Listing, is_hidden, list_files
from trustskin_core.runtime.progress import notice


@dataclass(frozen=True)
class Folder:
    path: Path

    def open(self, name: str) -> IO[bytes]:
        file = self._file(name)
        if file is None:
            raise FileNotFoundError(name)
        return open(file, "rb")

    def stamp(self, name: str) -> str | None:
        file = self._file(name)
        if file is None:
            return None
        status = os.stat(file)
        return f"{status.st_size}:{status.st_mtime_ns}"

    def listing(self) -> Listing:
        return list_files(self, _walk(self.path, "", frozenset()))

    def _file(self, name: str) -> str | None:
        """The file's path, if it exists.

        It is text, since making a `Path` is slower than the lookup.
        """
        for spelling in (name, os.fsdecode(unquote_to_bytes(name))) if "%" in name else (name,):
            # Ids come from tables and from other people's studies, and must stay inside the folder.
            parts = spelling.replace(os.sep, "/").split("/")
            inside = parts[0] and ".." not in parts and not os.path.splitdrive(spelling)[0]
            if inside and os.path.isfile(file := os.path.join(self.path, spelling)):
                return file
        return None


def _walk(folder: Path, prefix: str, above: frozenset[Path]) -> Iterator[str]:
    real = folder.resolve()
    if real in above:  # a link back up the tree
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            if is_hidden(entry.name):
                continue
            name = prefix + _storable(entry.name)
            try:
                is_folder = entry.is_dir()
            except OSError:
                if not entry.is_symlink():
                    raise
                notice(f"Passed over the link {name!r}, which cannot be followed.")
                continue
            if is_folder:
                yield from _walk(Path(entry.path), f"{name}/", above | {real})
            else:
                yield name


def _storable(name: str) -> str:
    """Bytes of a file name that are not UTF-8 cannot be stored as text, so they become %XX."""
    if name.isascii():
        return name
    return "".join(f"%{ord(c) - 0xDC00:02X}" if "\udc80" <= c <= "\udcff" else c for c in name)
