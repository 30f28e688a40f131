"""Reading photos by their id, which is their relative path with forward slashes."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote_to_bytes

from trustskin_core.errors import InputError
from trustskin_core.files import StrPath
from trustskin_core.tables.table import is_photo

_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG")
_NEVER_PHOTOS = (".csv", ".txt", ".npy", ".json", ".xml", ".yaml", ".parquet", ".md")


class Source(Protocol):
    """Sent to worker processes, so it must pickle."""

    @property
    def path(self) -> Path: ...

    def read(self, image: str) -> bytes:
        """The photo's bytes. Raises FileNotFoundError if it is not there."""

    def stamp(self, image: str) -> str | None:
        """Something cheap that changes when the photo does. None if it is not there."""


@dataclass(frozen=True)
class Listing:
    photos: list[str]
    other_files: list[str]


@dataclass(frozen=True)
class Folder:
    path: Path

    def read(self, image: str) -> bytes:
        file = self._file(image)
        if file is None:
            raise FileNotFoundError(image)
        return file.read_bytes()

    def stamp(self, image: str) -> str | None:
        file = self._file(image)
        if file is None:
            return None
        status = file.stat()
        return f"{status.st_size}:{status.st_mtime_ns}"

    def listing(self) -> Listing:
        """Every file below the folder, less hidden ones and what archivers leave behind."""
        listing = Listing([], [])
        self._list(self.path, "", frozenset(), listing)
        listing.photos.sort()
        listing.other_files.sort()
        return listing

    def _list(self, folder: Path, prefix: str, above: frozenset[Path], listing: Listing) -> None:
        real = folder.resolve()
        if real in above:  # a link back up the tree
            return
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith(".") or entry.name == "__MACOSX":
                    continue
                name = prefix + _storable(entry.name)
                if entry.is_dir():
                    self._list(Path(entry.path), f"{name}/", above | {real}, listing)
                elif is_photo(name) or _starts_like_photo(entry):
                    listing.photos.append(name)
                else:
                    listing.other_files.append(name)

    def _file(self, image: str) -> Path | None:
        # Ids come from tables and from other people's studies, and must stay inside the folder.
        if Path(image).anchor or ".." in Path(image).parts:
            return None
        file = self.path / image
        if "%" in image and not os.path.isfile(file):
            file = self.path / os.fsdecode(unquote_to_bytes(image))
        return file if os.path.isfile(file) else None


def _storable(name: str) -> str:
    """Bytes of a file name that are not UTF-8 cannot be stored as text, so they become %XX."""
    if name.isascii():
        return name
    return "".join(f"%{ord(c) - 0xDC00:02X}" if "\udc80" <= c <= "\udcff" else c for c in name)


def _starts_like_photo(entry: os.DirEntry[str]) -> bool:
    if entry.name.lower().endswith(_NEVER_PHOTOS) or not entry.is_file():
        return False
    try:
        with open(entry.path, "rb") as file:
            return file.read(4).startswith(_SIGNATURES)
    except OSError:
        return False


def open_source(photos: StrPath) -> Folder:
    path = Path(photos).expanduser()
    if not path.exists():
        raise InputError(f"The photo folder {path} does not exist. Check the path.")
    if not path.is_dir():
        raise InputError(f"{path} is a file. Give the folder that holds the photos.")
    return Folder(path.resolve())
