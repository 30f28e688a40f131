"""The photos to measure, and what is known about them beforehand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from trustskin_core.datasets.layouts import LAYOUTS
from trustskin_core.datasets.layouts.layout import NOT_LISTED, SET_ASIDE, Contents, Layout
from trustskin_core.datasets.sources import Source, open_source
from trustskin_core.errors import InputError, Message, counted, examples, unknown
from trustskin_core.runtime.files import StrPath
from trustskin_core.runtime.limits import check_rows
from trustskin_core.runtime.progress import notice
from trustskin_core.tables.names import in_usual_order, parse_classes
from trustskin_core.tables.table import Table, TableFile


@dataclass(frozen=True, eq=False)
class Dataset:
    """Photos and what is known of them. `labels` has a row for each image, indexed by its id.

    `boxes` has the faces whose place is known. `table` and `from_folders` are as in `Layout`.
    """

    source: Source
    labels: pd.DataFrame
    boxes: pd.Series
    table: TableFile | Table | None
    from_folders: bool


def open_dataset(
    photos: StrPath,
    *,
    layout: str | None = None,
    classes: str | Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    labelled: bool = False,
) -> Dataset:
    """Recognise the photos' layout. `labelled` says that the user has a table for them too."""
    source = open_source(photos)
    images, others = source.listing()
    check_rows(photos, len(images))
    own_columns = None if labelled else columns
    contents = Contents(source, images, others, parse_classes(classes), labelled, own_columns)
    found = _recognise(contents, layout)
    check_rows(photos, len(found.rows))
    present = pd.Index(images, dtype=str)
    rows = found.rows.reindex(present.union(found.rows.index)).astype(str)
    if not len(present) and not any(map(source.stamp, rows.index)):
        holds = f"It holds only {examples(others)}." if others else "It is empty."
        raise InputError(
            f"There are no photos in {photos}. {holds} Give a folder of JPEG, PNG or other images."
        )
    if len(unlisted := present.difference(found.rows.index)):
        rows.loc[unlisted, SET_ASIDE] = NOT_LISTED
    boxes = rows.pop("box").dropna() if "box" in rows else pd.Series(dtype=str)
    first = [name for name in ("label", "split", "subject") if name in rows]
    rows = rows[[*first, *rows.columns.drop(first)]].dropna(axis=1, how="all")

    notice(f"Found {counted(len(rows), 'image')} in {photos}: {found.name}.")
    if others and found.table is None and (found.from_folders or rows.columns.empty):
        notice(f"  Not photos: {examples(others)}.")
    for line in map(Message, (*found.notes, *_summary(rows, found, labelled))):
        notice(Message(f"  {line.cause}", *line.remedies))
    return Dataset(source, rows, boxes, found.table, found.from_folders)


def _recognise(contents: Contents, name: str | None) -> Layout:
    if name is not None and name not in LAYOUTS:
        raise unknown("layout", name, LAYOUTS)
    for read in LAYOUTS.values() if name is None else [LAYOUTS[name]]:
        if found := read(contents):
            return found
    raise InputError(
        f"{contents.source.path} is not laid out as {name!r}. Let the layout be detected."
    )


def _summary(rows: pd.DataFrame, layout: Layout, labelled: bool) -> list[str]:
    lines = []
    if "label" in rows and not (layout.from_folders and (labelled or layout.table)):
        sizes = rows["label"].value_counts()
        classes = [f"{name} {sizes[name]:,}" for name in in_usual_order(sizes.index)]
        lines.append(f"Classes: {', '.join(classes)}.")
    if "split" in rows:
        splits = [f"{name} {size:,}" for name, size in rows["split"].value_counts().items()]
        lines.append(f"Splits: {', '.join(splits)}.")
    if SET_ASIDE in rows:
        for why, aside in rows.groupby(SET_ASIDE):
            lines.append(
                f"Set aside, with no label: {len(aside):,}, {why} ({examples(aside.index, 2)})."
            )
    return lines
