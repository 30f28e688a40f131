"""A table beside the photos, or one in each split's folder. It outranks the folders' names.

That is how Hugging Face's image folders, FER+ and AffectNet's repackaging on Kaggle give labels.
"""

import re
from dataclasses import replace

import pandas as pd

from trustskin_core.datasets.layouts import folders
from trustskin_core.datasets.layouts.layout import Contents, Layout, beside
from trustskin_core.errors import InputError, Remedy, examples
from trustskin_core.tables.boxes import BOX_ROLES
from trustskin_core.tables.join import portable
from trustskin_core.tables.labels import LABEL_ROLES
from trustskin_core.tables.table import Table, TableFile, read_table

_NAMES = ("labels.csv", "metadata.csv", "metadata.jsonl", "metadata.parquet", "fer2013new.csv")
# FER+'s label.csv has no header, and a box that is always the whole photo.
_FER_PLUS_BOX = re.compile(rb',"\(0, 0, 48, 48\)"(?=(?:,[0-9]+){10}\s*$)', re.MULTILINE)
_FER_PLUS_HEADER = b"image,neutral,happy,surprise,sad,anger,disgust,fear,contempt,unknown,NF\n"


def read(contents: Contents) -> Layout | None:
    if contents.labelled or not (files := _tables(contents)):
        return None
    around = folders.read(replace(contents, labelled=True)) or folders.read_flat(contents)
    first = files[0]
    if all(photo.startswith(beside(first.name, "")) for photo in contents.photos):
        kaggle = b"relFCs" in first.content[:200]
        name = f"photos with the table {first.name}"
        name = "AffectNet as repackaged on Kaggle" if kaggle else name
        return replace(around, name=name, notes=(), table=first)
    name = f"photos with the tables {examples(file.name for file in files)}"
    return replace(around, name=name, notes=(), table=_joined(contents, files))


def _tables(contents: Contents) -> list[TableFile]:
    """The uppermost table above each photo."""
    found: list[TableFile] = []
    for name in contents.named(*_NAMES, "label.csv"):
        folder = beside(name, "")
        covered = any(folder.startswith(beside(each.name, "")) for each in found)
        if covered or not any(photo.startswith(folder) for photo in contents.photos):
            continue
        table = contents.table(name)
        if name.lower().endswith(_NAMES):
            found.append(table)
        elif _FER_PLUS_BOX.search(table.content):
            found.append(TableFile(name, _FER_PLUS_HEADER + _FER_PLUS_BOX.sub(b"", table.content)))
    return found


def _joined(contents: Contents, files: list[TableFile]) -> Table:
    """Join the tables into one, numbering the rows on from one file to the next."""
    parts: list[Table] = []
    for file in files:
        try:
            table = read_table(file, (*LABEL_ROLES, *BOX_ROLES), contents.columns)
            table.require("image")
        except InputError as error:
            raise InputError(
                error.message, Remedy("leave it unread", option="layout", value="folders")
            ) from None
        paths = portable(table.cells["image"].dropna())
        images = paths.map({path: _photo(contents, file.name, path) for path in paths})
        cells = table.cells.assign(image=images)
        cells.index += parts[-1].cells.index.max() if parts else 0
        parts.append(replace(table, cells=cells))
    return Table(
        " + ".join(file.name for file in files[:3]) + (" + …" if len(files) > 3 else ""),
        pd.concat([part.cells for part in parts]).astype(str),
        frozenset().union(*(part.roles for part in parts)),
        parts[0].headers,
        parts[0].columns,
    )


def _photo(contents: Contents, table: str, path: str) -> str:
    """The photo that a row names. Splits reuse names, so only the table's folder is searched."""
    exact, folder = beside(table, path), beside(table, "")
    own = [photo for photo in contents.ending_with(path) if photo.startswith(folder)]
    return own[0] if len(own) == 1 else exact
