"""Roboflow's classification export: each split's _classes.csv has a 0 or 1 for each class."""

import pandas as pd

from trustskin_core.datasets.layouts.layout import SET_ASIDE, Contents, Layout, beside
from trustskin_core.errors import Remedy
from trustskin_core.tables.join import portable
from trustskin_core.tables.names import class_names, split_among
from trustskin_core.tables.table import read_table


def read(contents: Contents) -> Layout | None:
    parts = [_rows(contents, file) for file in contents.named("_classes.csv")]
    return Layout.listed("Roboflow's _classes.csv", pd.concat(parts)) if parts else None


def _rows(contents: Contents, file: str) -> pd.DataFrame:
    table = read_table(contents.table(file), ["image"])
    table.require("image")
    table = table.where(table.cells["image"].notna().to_numpy())
    columns = [name for name in table.others if name.lower() != "unlabeled"]
    if not columns:
        raise table.lacks(
            "column for each class",
            "Export it again.",
            Remedy("ignore it", option="layout", value="flat"),
        )
    marks = pd.DataFrame({name: table.numbers(name).fillna(0) for name in columns})
    for name in columns:
        table.refuse(name, ~marks[name].isin([0, 1]), "is neither 0 nor 1.")
    count = marks.sum(axis=1)
    marked = marks.idxmax(axis=1).where(count == 1)
    why = pd.Series("marked as several classes", count.index).mask(count == 0, "unlabelled")
    return pd.DataFrame(
        {
            "image": beside(file, "") + portable(table.cells["image"]),
            "label": class_names(f"{file}'s header", marked, contents.classes),
            "split": split_among(file.split("/")[:-1]),
            SET_ASIDE: why.where(count != 1),
        }
    )
