"""Reading photos by their id, which is their relative path with forward slashes.

Where a data set has several faces in one photo, the id of each after the first ends in `#N`.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from trustskin_core.datasets.archive import Archive
from trustskin_core.datasets.embedded import place_of, read_embedded
from trustskin_core.datasets.folder import Folder
from trustskin_core.datasets.listing import LARGEST_FILE, Files, Listing, TooLargeError
from trustskin_core.errors import InputError, examples
from trustskin_core.runtime.files import StrPath

_FURTHER_FACE = re.compile(r"#[0-9]+$")


@dataclass(frozen=True)
class Source:
    """A folder, a ZIP archive or one Parquet file, whose `files` are those of its folder."""

    path: Path
    files: Files

    def read(self, image: str) -> bytes:
        """The photo's bytes. Raises FileNotFoundError if it is not there."""
        file, row = self._place(image)
        if row is not None:
            return read_embedded(self.files, file, row)
        with self.files.open(file) as opened:
            if opened.seek(0, os.SEEK_END) > LARGEST_FILE:
                raise TooLargeError(None, "the file is over 1 GB")
            opened.seek(0)
            return opened.read()

    def stamp(self, image: str) -> str | None:
        """A cheap value that changes whenever the photo does, or None if the photo is missing."""
        return self.files.stamp(self._place(image)[0])

    def listing(self) -> Listing:
        if self.path != self.files.path:
            return Listing([], [self.path.name])
        return self.files.listing()

    def _place(self, image: str) -> tuple[str, int | None]:
        file, row = place_of(image) or (_FURTHER_FACE.sub("", image), None)
        # A real file's name may look like either kind of id.
        return (image, None) if file == image or self.files.stamp(image) else (file, row)


def further_face(image: str, number: int) -> str:
    return f"{image}#{number}"


def open_source(photos: StrPath) -> Source:
    given = Path(photos).expanduser()
    if not given.exists():
        raise InputError(f"The photo folder {given} does not exist. Check the path.")
    # Hugging Face's cache links each file to a blob whose name says nothing.
    path = given.parent.resolve() / given.name if given.is_file() else given.resolve()
    if path.is_dir():
        return Source(path, Folder(path))
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PAR1" and path.suffix.lower() == ".parquet":
        return Source(path, Folder(path.parent))
    if start.startswith(b"PK") and path.suffix.lower() != ".xlsx":
        return Source(path, Archive(path))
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
