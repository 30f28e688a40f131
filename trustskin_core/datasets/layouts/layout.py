"""What a layout is given, and what it makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from trustskin_core.datasets.listing import Files, Listing, read_file
from trustskin_core.datasets.sources import further_face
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

    files: Files
    listing: Listing
    classes: Sequence[str] | None = None
    labelled: bool = False
    columns: Mapping[str, str] | None = None

    def table(self, name: str) -> TableFile:
        return TableFile(name, read_file(self.files, name))

    def lines(self, name: str) -> list[tuple[int, list[str]]]:
        """The number and the words of each line that has any."""
        lines = decode_text(name, read_file(self.files, name)).split("\n")
        return [(number, line.split()) for number, line in enumerate(lines, 1) if line.strip()]

    def photo(self, path: str, *near: str) -> str | None:
        """The photo that a list means by `path`. Of several, the one in the folders `near`."""
        found = self.listing.ending_with(path)
        for folder in near:
            found = [photo for photo in found if f"/{folder}/" in f"/{photo.lower()}"] or found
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

    `table` is one beside the photos, to be read as if the user had named it. With `from_folders`,
    the labels are only the names of folders, which need not be classes.
    """

    name: str
    rows: pd.DataFrame
    notes: Sequence[str] = ()
    table: TableFile | Table | None = None
    from_folders: bool = False

    @classmethod
    def listed(cls, name: str, rows: pd.DataFrame, notes: Sequence[str] = ()) -> Self:
        """From a data set's own list, with a column `image` and perhaps `face`, a face's number."""
        rows = rows.astype(str).drop_duplicates()
        if "face" in rows:
            first = rows.groupby("image")["face"].transform("first")
            pairs = zip(rows["image"], rows["face"], first, strict=True)
            images = [
                further_face(image, int(face)) if isinstance(face, str) and face != one else image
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


def beside(file: str, path: str) -> str:
    """A path from the folder of this file."""
    return file[: file.rfind("/") + 1] + path
