"""Reading photos from a folder, a ZIP archive or Parquet files.

A photo's id is its relative path with forward slashes. If a data set has several faces in one
photo, the id of each face after the first ends in `#N`. The id of a photo inside a Parquet file is
`FILE.parquet/ROW[/ITS NAME]`.
"""

import io
import lzma
import os
import re
import threading
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice
from pathlib import Path
from typing import IO
from urllib.parse import unquote_to_bytes

import pyarrow as pa
import pyarrow.parquet as pq

from trustskin_core.datasets.archive import is_hidden, open_archive
from trustskin_core.errors import InputError, examples
from trustskin_core.runtime.files import StrPath, is_photo
from trustskin_core.runtime.limits import MOST_ROWS
from trustskin_core.runtime.progress import notice

# A data set may keep a file of labels beside each photo.
MOST_FILES = 2 * MOST_ROWS
LARGEST_FILE = 2**30
_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG")
_NEVER_PHOTOS = (".csv", ".txt", ".npy", ".json", ".xml", ".yaml", ".parquet", ".md")
_FURTHER_FACE = re.compile(r"#[0-9]+$")
_EMBEDDED = re.compile(r"(.+\.parquet)/([0-9]{6,})(?:/[^/]+)?", re.IGNORECASE)
# Threads that want the same row group of a Parquet file should wait for one reading of it.
_READING = threading.Lock()


class TooLargeError(OSError):
    """A file over `LARGEST_FILE`, which is never read into memory."""


@dataclass(frozen=True)
class Source(ABC):
    """The files that hold a study's photos. It is sent to worker processes, so it must pickle."""

    path: Path

    @abstractmethod
    def names(self) -> Iterable[str]:
        """Every file, except hidden ones and those that archivers leave behind."""

    @abstractmethod
    def open(self, name: str) -> IO[bytes]:
        """Open a file. Raises FileNotFoundError if it is not there."""

    @abstractmethod
    def file_stamp(self, name: str) -> str | None:
        """A cheap value that changes whenever the file does, or None if the file is missing."""

    def stamp(self, image: str) -> str | None:
        """The stamp of the file that holds this photo."""
        return self.file_stamp(self._place(image)[0])

    def read(self, image: str) -> bytes:
        """The photo's bytes. Raises FileNotFoundError if it is not there."""
        file, row = self._place(image)
        if row is not None:
            return _read_embedded(self, file, row)
        with self.open(file) as opened:
            if opened.seek(0, os.SEEK_END) > LARGEST_FILE:
                raise TooLargeError(None, "the file is over 1 GB")
            opened.seek(0)
            return opened.read()

    def listing(self) -> tuple[list[str], list[str]]:
        """The photos and the other files, each sorted by name."""
        names = sorted(islice(self.names(), MOST_FILES + 1))
        if len(names) > MOST_FILES:
            raise InputError(
                f"{self.path} holds over {MOST_FILES:,} files, which is more than a study can "
                "take. Check the path, or measure its folders into separate studies."
            )
        photos: list[str] = []
        others: list[str] = []
        for name in names:
            (photos if is_photo(name) or self._starts_like_photo(name) else others).append(name)
        return photos, others

    def _place(self, image: str) -> tuple[str, int | None]:
        """The file that holds a photo, and its row if that is a Parquet file."""
        found = _EMBEDDED.fullmatch(image)
        file, row = (found[1], int(found[2])) if found else (_FURTHER_FACE.sub("", image), None)
        # A real file's name may look like either kind of id.
        return (image, None) if file == image or self.file_stamp(image) else (file, row)

    def _starts_like_photo(self, name: str) -> bool:
        if name.lower().endswith(_NEVER_PHOTOS):
            return False
        try:
            with self.open(name) as file:
                start = file.read(12)
        except OSError:
            return False
        return start.startswith(_SIGNATURES) or start[8:] in (b"WEBP", b"heic", b"avif")


class Folder(Source):
    @property
    def root(self) -> Path:
        return self.path

    def names(self) -> Iterable[str]:
        return _walk(self.path, "", frozenset())

    def open(self, name: str) -> IO[bytes]:
        file = self._file(name)
        if file is None:
            raise FileNotFoundError(name)
        return open(file, "rb")

    def file_stamp(self, name: str) -> str | None:
        file = self._file(name)
        if file is None:
            return None
        status = os.stat(file)
        return f"{status.st_size}:{status.st_mtime_ns}"

    def _file(self, name: str) -> str | None:
        """The file's path, if it exists. It is text, as a `Path` costs more than the lookup."""
        for spelling in (name, os.fsdecode(unquote_to_bytes(name))) if "%" in name else (name,):
            # Ids come from tables and from other people's studies, and must stay inside the folder.
            parts = spelling.replace(os.sep, "/").split("/")
            inside = parts[0] and ".." not in parts and not os.path.splitdrive(spelling)[0]
            if inside and os.path.isfile(file := os.path.join(self.root, spelling)):
                return file
        return None


class OneParquetFile(Folder):
    """Its rows may refer to photos in the folder beside it, but only the file itself is listed."""

    @property
    def root(self) -> Path:
        return self.path.parent

    def names(self) -> Iterable[str]:
        return [self.path.name]


class Archive(Source):
    def names(self) -> Iterable[str]:
        return open_archive(self.path)[1]

    def open(self, name: str) -> IO[bytes]:
        archive, members = open_archive(self.path)
        if name not in members:
            raise FileNotFoundError(name)
        if members[name].file_size > LARGEST_FILE:
            raise TooLargeError(None, "it unpacks to over 1 GB; unzip the archive first")
        try:
            return io.BytesIO(archive.read(members[name]))
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError):
            raise OSError(None, "it is damaged inside the ZIP archive") from None

    def file_stamp(self, name: str) -> str | None:
        member = open_archive(self.path)[1].get(name)
        return None if member is None else f"{member.file_size}:{member.CRC}"


def open_source(photos: StrPath) -> Source:
    given = Path(photos).expanduser()
    if not given.exists():
        raise InputError(f"The photo folder {given} does not exist. Check the path.")
    # Hugging Face's cache links each file to a blob whose name says nothing.
    path = given.parent.resolve() / given.name if given.is_file() else given.resolve()
    if path.is_dir():
        return Folder(path)
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PAR1" and path.suffix.lower() == ".parquet":
        return OneParquetFile(path)
    if start.startswith(b"PK") and path.suffix.lower() != ".xlsx":
        return Archive(path)
    raise InputError(
        f"{given} is a file. Give the folder that holds the photos, a ZIP of it, or a .parquet "
        "file of images."
    )


def check_seen(source: Source, missed: list[str]) -> None:
    """Refuse to go on if a cluster's worker could not find a photo that this machine can read."""
    for image in missed:
        try:
            source.read(image)
        except OSError:
            continue
        raise InputError(
            f"A worker of the cluster cannot see {examples([image])} in {source.path}. Put the "
            "photos where every machine finds them under the same path."
        )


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


def image_columns(schema: pa.Schema) -> list[str]:
    """The columns that hold photos. If one is named `image`, the others are ignored."""
    names = [
        field.name
        for field in schema
        if (pa.types.is_struct(field.type) and {"bytes", "path"} <= {f.name for f in field.type})
        or (field.type in (pa.binary(), pa.large_binary()) and field.name in ("image", "img"))
    ]
    return ["image"] if "image" in names else names


def part_of(photos: pa.ChunkedArray, part: str) -> pa.ChunkedArray:
    """The `bytes` or the `path` of each photo in a column."""
    if pa.types.is_struct(photos.type):
        return photos.flatten()[photos.type.get_field_index(part)]
    return photos if part == "bytes" else pa.chunked_array([pa.nulls(len(photos), pa.string())])


def _read_embedded(source: Source, file: str, row: int) -> bytes:
    stamp = source.file_stamp(file)
    try:
        with _READING:
            ends = _group_ends(source, file, stamp)
            group = next((at for at, end in enumerate(ends) if row < end), None)
            photos = None if group is None else _group(source, file, stamp, group)
    except (pa.ArrowException, IndexError):
        raise OSError(None, "its Parquet file is damaged") from None
    if group is None or photos is None or (content := photos[row - ends[group]].as_py()) is None:
        raise FileNotFoundError(f"{file}, row {row}")
    return content


@lru_cache(maxsize=64)
def _group_ends(source: Source, file: str, stamp: str | None) -> list[int]:
    with source.open(file) as opened:
        layout = pq.read_metadata(opened)
    return list(accumulate(layout.row_group(at).num_rows for at in range(layout.num_row_groups)))


@lru_cache(maxsize=2)
def _group(source: Source, file: str, stamp: str | None, group: int) -> pa.ChunkedArray:
    with source.open(file) as opened, pq.ParquetFile(opened) as parquet:
        column = image_columns(parquet.schema_arrow)[0]
        return part_of(parquet.read_row_group(group, [column], use_threads=False)[0], "bytes")
