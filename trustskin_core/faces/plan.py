"""Which images a measuring run covers, and what its table says about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from trustskin_core.datasets.dataset import Dataset
from trustskin_core.errors import InputError, counted, unknown
from trustskin_core.progress import notice
from trustskin_core.study.model_store import Predictions
from trustskin_core.study.study import EVERY_SPLIT
from trustskin_core.study.table_content import TableContent
from trustskin_core.tables.join import join, repeated_rows
from trustskin_core.tables.labels import LABEL_ROLES
from trustskin_core.tables.names import parse_classes, split_name
from trustskin_core.tables.table import TableSource, is_photo, read_table


@dataclass(frozen=True, eq=False)
class Plan:
    """`labels` has a row for each image. `model` predicts the images in `predicted_images`."""

    labels: pd.DataFrame
    model: Predictions | None = None
    predicted_images: Sequence[str] = ()


def plan_run(
    dataset: Dataset,
    table: TableSource | None,
    *,
    split: str | None,
    classes: str | Sequence[str] | None,
    columns: Mapping[str, str] | None,
    unknown_labels: str | None,
) -> Plan:
    split = None if split is None or split == EVERY_SPLIT else split_name(split)
    if table is None:
        return Plan(_of_split(dataset.labels, split))
    content = TableContent.read(read_table(table, LABEL_ROLES, columns), parse_classes(classes))
    content.table.require("image")
    if content.values().columns.empty:
        raise content.table.lacks("label or attribute column", "Add a column named 'label'.")
    images = dataset.labels.index
    splits = dataset.labels.reindex(columns=["split"])["split"].tolist()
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
    if split is not None and "split" not in given and "split" not in dataset.labels:
        given = given.assign(split=split)
    order = list(dict.fromkeys([*dataset.labels.columns, *given.columns]))
    labels = given.combine_first(dataset.labels).reindex(
        index=images.union(given.index), columns=order
    )
    _report_disagreement(dataset.labels, given, content.table.name)

    model = content.model(rows, listed, None, unknown_labels)
    if model and "label" in given:
        model.info.check_labels(given["label"].dropna().unique())
    return Plan(_of_split(labels, split), model, listed)


def _of_split(labels: pd.DataFrame, split: str | None) -> pd.DataFrame:
    if split is None:
        return labels
    if "split" not in labels:
        raise InputError("--split needs splits. Give a table with a split column by --labels.")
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
