"""The files that a data set reader is given, and the labels that it reads from them."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from trustskin_core.compute import lazy
from trustskin_core.datasets.sources import Source
from trustskin_core.errors import InputError, Remedy, examples
from trustskin_core.runtime.files import decode_text
from trustskin_core.tables.table import Table, TableFile

SET_ASIDE = "set_aside"
NOT_LISTED = "not in the data set's list"
CONFLICT = "listed more than once, differently"


@dataclass(frozen=True)
class Contents:
    """The files to recognise. `labelled` says that the user gives a table of their own too.

    `columns` are the user's choices for the data set's own table.
    """

    source: Source
    photos: list[str]
    other_files: list[str]
    classes: Sequence[str] | None
    labelled: bool
    columns: Mapping[str, str] | None

    def read(self, name: str) -> bytes:
        with self.source.open(name) as file:
            return file.read()

    def table(self, name: str) -> TableFile:
        return TableFile(name, self.read(name))

    def lines(self, name: str) -> list[tuple[int, list[str]]]:
        """The number and the words of each line that has any."""
        lines = decode_text(name, self.read(name)).split("\n")
        return [(number, line.split()) for number, line in enumerate(lines, 1) if line.strip()]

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

    def photo(self, path: str, near: str | None = None) -> str | None:
        """The photo that a list means by `path`. Of several, it prefers the folder `near`."""
        found = self.ending_with(path)
        if near:
            found = [photo for photo in found if f"/{near}/" in f"/{photo.lower()}"] or found
        if len(found) > 1:
            raise InputError(
                f"The data set's list names {path!r}, which could be {examples(found)}. Keep one "
                "copy.",
                Remedy("ignore the list", option="layout", value="folders"),
            )
        return found[0] if found else None


@dataclass(frozen=True, eq=False)
class Layout:
    """`rows` is indexed by image. Its column `box`, if any, is not an attribute: see `box_text`.

    `table` lies beside the photos, and is read as if the user had named it. With `from_folders`,
    the labels are only the names of folders, which need not be classes.
    """

    name: str
    rows: pd.DataFrame
    notes: Sequence[str] = ()
    table: TableFile | Table | None = None
    from_folders: bool = False

    @classmethod
    def listed(cls, name: str, rows: pd.DataFrame, notes: Sequence[str] = ()) -> Self:
        """Make it from a data set's list, which has an `image` and perhaps a `face` number."""
        rows = rows.astype(str).drop_duplicates()
        if "face" in rows:
            first = rows.groupby("image")["face"].transform("first")
            pairs = zip(rows["image"], rows["face"], first, strict=True)
            images = [
                f"{image}#{int(face)}" if isinstance(face, str) and face != one else image
                for image, face, one in pairs
            ]
            rows = rows.drop(columns="face").assign(image=images)
        return cls(name, _one_row_each(rows.set_index("image")), notes)


def _one_row_each(rows: pd.DataFrame) -> pd.DataFrame:
    """Merge the rows about each face. Where they disagree, only what they share is kept."""
    repeated = rows.index.duplicated(keep=False)
    if not repeated.any():
        return rows
    groups = rows[repeated].groupby(level=0)
    agreed = groups.first().where(groups.nunique(dropna=False) == 1)
    agreed = agreed.drop(columns="label", errors="ignore").assign(**{SET_ASIDE: CONFLICT})
    return pd.concat([rows[~repeated], agreed]).astype(str)


def decoded(codes: pd.Series, classes: Sequence[str], first: int = 0) -> pd.DataFrame:
    """The label of each code, or else why its row is set aside."""
    names = {str(code): name for code, name in enumerate(classes, first)}
    labels = codes.str.strip().str.removesuffix(".0").map(names).astype(str)
    why = ("the unknown code " + codes.str.slice(0, 12)).fillna("no code").where(labels.isna())
    return pd.DataFrame({"label": labels, SET_ASIDE: why})


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def beside(file: str, path: str) -> str:
    """Resolve a path that is relative to the folder of this file."""
    return file[: file.rfind("/") + 1] + path
