"""FairFace and its like: CSV files of `file, age, gender, race`, with no emotions."""

import re

import pandas as pd

from trustskin_core.datasets.layouts.layout import Contents, Layout, beside
from trustskin_core.tables.join import portable
from trustskin_core.tables.labels import LABEL_ROLES, read_labels
from trustskin_core.tables.names import SPLITS, split_name
from trustskin_core.tables.table import read_table

_DEEPEST = 2


def read(contents: Contents) -> Layout | None:
    parts, notes = [], []
    for file in contents.other_files:
        if (
            file.lower().endswith(".csv")
            and file.count("/") <= _DEEPEST
            and _has_its_header(contents, file)
        ):
            rows = _rows(contents, file)
            if rows["image"].isin(contents.photos).any():
                parts.append(rows)
            else:
                notes.append(f"Passed over {file}: none of its {len(rows):,} photos is here.")
    if not parts:
        return None
    return Layout.listed("a FairFace-style table of attributes", pd.concat(parts), notes)


def _has_its_header(contents: Contents, file: str) -> bool:
    with contents.source.open(file) as opened:
        header = re.split(rb"[,;\t\r]", opened.readline(2000).lower())
    names = {re.sub(rb"[\W_]", b"", name) for name in header}
    return b"file" in names and len(names & {b"age", b"gender", b"race"}) > 1


def _rows(contents: Contents, file: str) -> pd.DataFrame:
    table = read_table(contents.table(file), LABEL_ROLES, contents.columns)
    table = table.where(table.cells["image"].notna().to_numpy())
    rows = read_labels(table, contents.classes, skip=("prediction",))
    paths = portable(table.cells["image"])
    rows["image"] = [contents.photo(path) or beside(file, path) for path in paths]
    if "split" not in rows:
        folders = paths.str.partition("/")[0].map(split_name)
        rows["split"] = folders.where(folders.isin(SPLITS))
    return rows
