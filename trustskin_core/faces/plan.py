"""Which images a measuring run covers, and what its table says about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from trustskin_core.datasets.dataset import Dataset
from trustskin_core.datasets.layouts.layout import SET_ASIDE
from trustskin_core.errors import InputError, Remedy, counted, unknown
from trustskin_core.runtime.files import is_photo
from trustskin_core.runtime.progress import notice
from trustskin_core.study.label_sources import LAYOUT, table_name
from trustskin_core.study.model_store import Predictions
from trustskin_core.study.study import EVERY_SPLIT
from trustskin_core.study.table_content import TableContent
from trustskin_core.tables.boxes import BOX_ROLES
from trustskin_core.tables.join import join, repeated_rows
from trustskin_core.tables.labels import LABEL_ROLES
from trustskin_core.tables.names import EMOTIONS, parse_classes, split_name
from trustskin_core.tables.table import Table, TableSource, read_table


@dataclass(frozen=True)
class Reading:
    """How the user wants a table read. The fields are named as the functions' parameters are."""

    classes: str | Sequence[str] | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    split: str | None = None
    unknown_labels: str | None = None
    class_map: Mapping[str, str] | None = None


@dataclass(frozen=True, eq=False)
class Plan:
    """`labels` has a row for each image, and `boxes` for those whose face's place is known.

    `model` predicts the images in `predicted_images`. The labels of the images `from_folders` are
    only their folders' names. `source` names the table or layout that the labels came from.
    """

    labels: pd.DataFrame
    model: Predictions | None = None
    predicted_images: Sequence[str] = ()
    boxes: pd.Series = field(default_factory=lambda: pd.Series(dtype=str))
    from_folders: pd.Index = field(default_factory=lambda: pd.Index([], dtype=str))
    source: str = LAYOUT
    split: str | None = None
    has_table: bool = False


def plan_run(
    dataset: Dataset, table: TableSource | None, how: Reading, layout: str | None = None
) -> Plan:
    split = None if how.split is None or how.split == EVERY_SPLIT else split_name(how.split)
    how = replace(how, split=split)
    source = f"{LAYOUT} {layout or 'as recognised'}"
    if table is not None:
        plan, source = _with_table(dataset, table, how), table_name(table)
    elif dataset.table is None:
        labels = _of_split(dataset.labels, split)
        plan = Plan(labels, boxes=dataset.boxes, from_folders=_named_by_folder(dataset, labels[[]]))
    else:
        try:
            plan = _with_table(dataset, dataset.table, how)
        except InputError as error:
            raise InputError(
                error.message,
                Remedy(f"leave {dataset.table.name} unread", option="layout", value="flat"),
            ) from None
    has_table = table is not None or dataset.table is not None
    return replace(plan, source=source, split=split, has_table=has_table)


def _with_table(dataset: Dataset, table: TableSource | Table, how: Reading) -> Plan:
    split, classes = how.split, parse_classes(how.classes)
    if not isinstance(table, Table):
        table = read_table(table, (*LABEL_ROLES, *BOX_ROLES), how.columns)
    content = TableContent.read(table, classes, with_boxes=True, class_map=how.class_map)
    content.table.require("image")
    if content.values().columns.empty:
        raise content.table.lacks("label or attribute column", "Add a column named 'label'.")
    known = _without_other_folders(dataset, content.labels)
    images = known.index
    splits = known.reindex(columns=["split"])["split"].tolist()
    matched = join(content.table, content.values(), images.tolist(), splits, split)
    notice(matched.report())

    # A photo that the table lists and the folder lacks stays in the study, as `missing`.
    absent = matched.unmatched[[is_photo(path) for path in matched.unmatched]]
    absent = absent[
        ~repeated_rows(content.table, content.values().loc[absent.index], absent.to_numpy())
    ]
    rows = np.concatenate([matched.rows, content.labels.index.get_indexer(absent.index)])
    listed = [*images[matched.images], *absent]
    given = content.labels.iloc[rows].set_axis(pd.Index(listed, dtype=str))
    if split is not None and "split" not in given and "split" not in known:
        given = given.assign(split=split)
    order = list(dict.fromkeys([*known.columns, *given.columns]))
    labels = given.combine_first(known).reindex(index=images.union(given.index), columns=order)
    if SET_ASIDE in known and "label" in given:
        labels[SET_ASIDE] = labels[SET_ASIDE].where(labels["label"].isna())
    _report_disagreement(known, given, content.table.name)
    boxes = dataset.boxes
    if content.boxes is not None:
        boxes = content.boxes.iloc[rows].set_axis(given.index).dropna().combine_first(boxes)

    model = content.model(rows, listed, None, how.unknown_labels, labels.reindex(listed))
    if model and "label" in labels:
        model.info.check_labels(labels["label"][listed].dropna().unique(), model.predicted)
    return Plan(_of_split(labels, split), model, listed, boxes, _named_by_folder(dataset, given))


def _named_by_folder(dataset: Dataset, given: pd.DataFrame) -> pd.Index:
    images = dataset.labels.index if dataset.from_folders else dataset.labels.index[:0]
    return images.difference(given["label"].dropna().index) if "label" in given else images


def _without_other_folders(dataset: Dataset, given: pd.DataFrame) -> pd.DataFrame:
    """If a table gives labels, a folder's name is a label only if it is a known class."""
    known = dataset.labels
    if not dataset.from_folders or "label" not in given:
        return known
    known = known.drop(columns="folder", errors="ignore")
    if "label" not in known:
        return known
    classes = [*EMOTIONS, *given["label"].dropna().unique()]
    return known.assign(label=known["label"].where(known["label"].isin(classes)))


def _of_split(labels: pd.DataFrame, split: str | None) -> pd.DataFrame:
    if split is None:
        return labels
    if "split" not in labels:
        raise InputError(
            "A split was asked for, but these photos have no splits.",
            Remedy("give a table with a split column", option="labels", value="TABLE"),
        )
    if not (labels["split"] == split).any():
        raise unknown("split", split, sorted(labels["split"].dropna().unique()))
    return labels[labels["split"] == split]


def _report_disagreement(known: pd.DataFrame, given: pd.DataFrame, table: str) -> None:
    for column in known.columns.intersection(given.columns):
        own = known[column].reindex(given.index)
        if differ := int((own.notna() & given[column].notna() & (own != given[column])).sum()):
            notice(
                f"{table} gives another {column} than the photos' layout for "
                f"{counted(differ, 'image')}. The table's is used."
            )
