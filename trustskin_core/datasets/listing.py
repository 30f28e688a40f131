"""The files of a folder or an archive, by their relative path with forward slashes."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Protocol

from trustskin_core.compute import lazy
from trustskin_core.errors import InputError
from trustskin_core.runtime.limits import MOST_ROWS

# A data set may keep a file of labels beside each photo.
MOST_FILES = 2 * MOST_ROWS
LARGEST_FILE = 2**30
_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG")
_NEVER_PHOTOS = (".csv", ".txt", ".npy", ".json", ".xml", ".yaml", ".parquet", ".md")


@dataclass(frozen=True)
class Listing:
    photos: list[str]
    other_files: list[str]

    def named(self, *names: str) -> list[str]:
        """The other files with one of these lower-case names, the shallowest first."""
        found = [file for file in self.other_files if file.rpartition("/")[2].lower() in names]
        return sorted(found, key=lambda file: file.count("/"))

    def ending_with(self, path: str) -> list[str]:
        """The photos whose path ends with these folders and name, in any letter case."""
        ending = "/" + _folded(path)
        same_name = self._by_name.get(ending.rpartition("/")[2], [])
        return [photo for photo in same_name if f"/{_folded(photo)}".endswith(ending)]

    @lazy
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for photo in self.photos:
            by_name[_folded(photo.rpartition("/")[2])].append(photo)
        return by_name


class TooLargeError(OSError):
    """A file over `LARGEST_FILE`, which is never read into memory."""


class Files(Hashable, Protocol):
    """The files of a folder or an archive. It is sent to worker processes, so it must pickle."""

    @property
    def path(self) -> Path: ...

    def open(self, name: str) -> IO[bytes]:
        """Raises FileNotFoundError if the file is not there."""

    def stamp(self, name: str) -> str | None:
        """A cheap value that changes whenever the file does, or None if the file is missing."""

    def listing(self) -> Listing:
        """Every file, less hidden ones and what archivers leave behind."""


def list_files(files: Files, names: Iterable[str]) -> Listing:
    # Imported here, since it loads pandas, which workers do not need.
    from trustskin_core.tables.table import is_photo

    found = list(islice(names, MOST_FILES + 1))
    if len(found) > MOST_FILES:
        raise InputError(
            f"{files.path} holds over {MOST_FILES:,} files, which is more than a study can take. "
            "Check the path, or measure its folders into separate studies."
        )
    listing = Listing([], [])
    for name in sorted(found):
        photo = is_photo(name) or _starts_like_photo(files, name)
        (listing.photos if photo else listing.other_files).append(name)
    return listing


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir", "$RECYCLE.BIN")


def read_file(files: Files, name: str) -> bytes:
    with files.open(name) as file:
        return file.read()


def _starts_like_photo(files: Files, name: str) -> bool:
    if name.lower().endswith(_NEVER_PHOTOS):
        return False
    try:
        with files.open(name) as file:
            start = file.read(12)
    except OSError:
        return False
    return start.startswith(_SIGNATURES) or start[8:] in (b"WEBP", b"heic", b"avif")


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()
