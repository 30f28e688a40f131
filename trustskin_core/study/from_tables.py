"""The commands that put a table into a study: `import`, `labels` and `predict --table`."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from trustskin_core.errors import counted, examples
from trustskin_core.files import StrPath
from trustskin_core.progress import notice
from trustskin_core.study.class_order import warn_of_class_order
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.folder_labels import give_way, outranked
from trustskin_core.study.imported import read_imported
from trustskin_core.study.manifest import Manifest, tool_versions
from trustskin_core.study.model_store import ModelStore, Predictions
from trustskin_core.study.rating_tables import beside_ratings, holds_ratings, read_ratings
from trustskin_core.study.ratings import store_ratings
from trustskin_core.study.schema import COLOUR, Status
from trustskin_core.study.study import EVERY_SPLIT, Study, stored_folder, updated
from trustskin_core.study.table_content import TableContent
from trustskin_core.tables.join import Join, join
from trustskin_core.tables.labels import LABEL_ROLES, REFERENCE
from trustskin_core.tables.names import parse_classes, split_name
from trustskin_core.tables.table import Table, TableSource, read_table

PREDICTION_ROLES = ("image", "prediction", "label", "split", "subject", "confidence", *REFERENCE)


def import_table(
    table: TableSource,
    output: StrPath,
    *,
    classes: str | Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    model_name: str | None = None,
    unknown_labels: str | None = None,
    overwrite: bool = False,
) -> Study:
    """Make a study from colours that were measured elsewhere. It needs no photos.

    Args:
        table: A file or a DataFrame, with a row for each image.
        output: The study folder to make.
        classes: The names of coded classes, in order, or as in `1=happy,2=sad`.
        columns: Settles which column has a role, as in `{"label": "emotion"}`.
        model_name: The name of the table's predictions in the study. By default the file's.
        unknown_labels: `drop` or `keep` the faces whose label the model cannot predict.
        overwrite: Replaces a study that is already there.
    """
    folder = StudyFolder.for_output(output)
    folder.check_free(overwrite=overwrite)
    imported = read_imported(table, classes, columns, unknown_labels, model_name)
    if imported.predictions and "label" in imported.labels:
        imported.predictions.info.check_labels(imported.labels["label"].dropna().unique())
    with folder.locked():
        # Again, since another command may have made a study here while the table was being read.
        folder.check_free(overwrite=overwrite)
        with folder.replaced() as draft:
            draft.write_manifest(Manifest(len(imported.faces), tools=tool_versions()))
            draft.write_labels(imported.labels)
            if imported.predictions:
                store_predictions(draft, imported.predictions, imported.faces, overwrite=False)
            draft.faces.append(imported.faces)
        study = Study.open(folder.path)
    if imported.predictions:
        warn_of_class_order(study)
    return study


def add_labels(
    study: Study | StrPath,
    table: TableSource,
    *,
    classes: str | Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    split: str | None = None,
) -> Study:
    """Add or correct labels, attributes and ratings. An empty cell changes nothing.

    Args:
        study: A study, or its folder.
        table: A file or a DataFrame, with a row for each image. Ratings of skin tone have a row
            for each rater, with the columns `image` or `subject`, `monk`, and optionally `rater`.
        classes: The names of coded classes, in order, or as in `1=happy,2=sad`.
        columns: Settles which column has a role, as in `{"label": "emotion"}`.
        split: Matches only this split's rows and images.
    """
    folder, read = stored_folder(study), read_table(table, LABEL_ROLES, columns)
    if holds_ratings(read):
        return _add_ratings(study, read, classes, split)
    content = TableContent.read(read, parse_classes(classes))
    content.table.require("image")
    if content.labels.columns.empty:
        raise content.table.lacks("label or attribute column", "Add a column named 'label'.")
    with folder.locked():
        opened = Study.open(folder.path)
        _store_content(opened, content, split)
    if content.predictions:
        notice("Its predictions were not read. Add them with `trustskin predict --table`.")
    return updated(study)


def _store_content(study: Study, content: TableContent, split: str | None) -> None:
    folder = stored_folder(study)
    matched = join_to_study(study, content.table, content.values(), split)
    images = study.column("image").iloc[matched.images]
    given = content.labels.iloc[matched.rows].set_axis(pd.Index(images))
    if "label" in given:
        give_way(folder, given["label"].reindex(study.images), content.table.name)
    store_labels(folder, given)


def _add_ratings(
    study: Study | StrPath, table: Table, classes: str | Sequence[str] | None, split: str | None
) -> Study:
    folder = stored_folder(study)
    with folder.locked():
        opened = Study.open(folder.path)
        ratings = read_ratings(opened, table, split)
        if rest := beside_ratings(table):
            _store_content(opened, TableContent.read(rest, parse_classes(classes)), split)
        store_ratings(folder, ratings)
    return updated(study)


def add_predictions(
    study: Study | StrPath,
    table: TableSource,
    *,
    model_name: str | None = None,
    classes: str | Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    split: str | None = None,
    unknown_labels: str | None = None,
    overwrite: bool = False,
) -> Study:
    """Add a model from a table of its predictions.

    Its labels take the place of folders' names. Otherwise its columns only fill in what is lacking.

    Args:
        study: A study, or its folder.
        table: A file or a DataFrame, with a row for each image.
        model_name: The model's name in the study. By default the file's.
        classes: The names of coded classes, in order, or as in `1=happy,2=sad`.
        columns: Settles which column has a role, as in `{"label": "emotion"}`.
        split: Matches only this split's rows and images.
        unknown_labels: `drop` or `keep` the faces whose label the model cannot predict.
        overwrite: Replaces a model of that name.
    """
    folder = stored_folder(study)
    with folder.locked():
        opened = Study.open(folder.path)
        read = read_table(table, PREDICTION_ROLES, columns)
        read.require("image")
        content = TableContent.read(
            read,
            parse_classes(classes),
            predictions_needed=True,
            known_labels=opened.labels["label"].dropna().unique(),
        )
        matched = join_to_study(opened, content.table, content.values(), split)
        faces = opened.faces.iloc[matched.images]
        model = content.model(matched.rows, faces["image"].tolist(), model_name, unknown_labels)
        assert model is not None
        images = pd.Index(faces["image"])
        own = opened.labels.iloc[matched.images].set_axis(images)
        given = _spelt_as(own, content.labels.iloc[matched.rows].set_axis(images))
        given = given.drop(columns=["trained_on", *COLOUR], errors="ignore")
        if "label" in given:
            own["label"] = own["label"].mask(images.isin(outranked(folder, given["label"]).index))
        labels = _filled_in(own.reindex(columns=given.columns).astype(str), given, read.name)
        store = ModelStore.claim(folder, model.info, overwrite=overwrite)
        store.info.check_labels(labels.get("label", own["label"]).dropna().unique())
        if "label" in given:
            give_way(folder, given["label"], read.name)
        store_labels(folder, labels)
        store_predictions(folder, model, faces, overwrite=overwrite)
    result = updated(study)
    warn_of_class_order(result, model.info.name)
    return result


def check_predictions(
    table: TableSource,
    labels: pd.DataFrame,
    *,
    classes: str | Sequence[str] | None,
    columns: Mapping[str, str] | None,
    split: str | None,
    unknown_labels: str | None,
) -> set[str]:
    """Refuse now what `add_predictions` would, for a study with these `labels` and splits by image.

    Returns the labels that the table would add.
    """
    read = read_table(table, PREDICTION_ROLES, columns)
    read.require("image")
    known = labels["label"].dropna().unique()
    content = TableContent.read(
        read, parse_classes(classes), predictions_needed=True, known_labels=known
    )
    only = None if split in (None, EVERY_SPLIT) else split_name(str(split))
    images = labels.index.tolist()
    matched = join(content.table, content.values(), images, labels["split"].tolist(), only)
    model = content.model(matched.rows, labels.index[matched.images].tolist(), None, unknown_labels)
    assert model is not None
    given = content.labels.reindex(columns=["label"])["label"].iloc[matched.rows]
    own = labels["label"].iloc[matched.images]
    found = set(given.where(given.notna(), own.to_numpy()).dropna().unique())
    model.info.check_labels(found)
    return found - set(known)


def store_labels(folder: StudyFolder, labels: pd.DataFrame) -> None:
    """Lay these labels, indexed by image, over the stored ones."""
    stored = folder.read_labels()
    labels = _spelt_as(stored, labels)
    was = stored.reindex(index=labels.index, columns=labels.columns).astype(str)
    changed = (was.notna() & labels.notna() & (was != labels)).sum()
    for column, count in changed[changed > 0].items():
        notice(f"Changed {column!r} for {counted(count, 'image')}.")
    order = list(dict.fromkeys([*stored.columns, *labels.columns]))
    folder.write_labels(labels.combine_first(stored).reindex(columns=order))


def _spelt_as(stored: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    spelt = {name.casefold(): name for name in stored.columns}
    labels = labels.rename(columns=lambda name: spelt.get(name.casefold(), name))
    return labels.loc[:, ~labels.columns.duplicated()]


def store_predictions(
    folder: StudyFolder, model: Predictions, faces: pd.DataFrame, *, overwrite: bool
) -> None:
    """Store a table's predictions for these faces (`image` and `digest`)."""
    store = ModelStore.claim(folder, model.info, overwrite=overwrite)
    rows = faces[["image", "digest"]].reset_index(drop=True).assign(prediction=model.predicted)
    if model.probabilities is not None:
        scores = [None if np.isnan(row[0]) else row for row in model.probabilities]
        rows["probabilities"] = pd.Series(scores, dtype=object)
    rows["confidence"] = model.stated_confidence
    store.begin(afresh=overwrite)
    if rows["prediction"].notna().any():
        store.predictions.append(rows[rows["prediction"].notna()])


def join_to_study(
    study: Study, table: Table, values: pd.DataFrame, split: str | None = None
) -> Join:
    """Match the table's rows to the study's images, and say how that went."""
    matched = join(
        table,
        values,
        study.images.tolist(),
        study.labels["split"].tolist(),
        None if split in (None, EVERY_SPLIT) else split_name(str(split)),
        missing=np.flatnonzero(study.column("status") == Status.MISSING.value).tolist(),
    )
    notice(matched.report())
    return matched


def _filled_in(own: pd.DataFrame, given: pd.DataFrame, table: str) -> pd.DataFrame:
    differ = own.notna() & given.notna() & (own != given)
    for column in differ.columns[differ.any()]:
        images = own.index[differ[column]]
        notice(
            f"{table} gives another {column} than the study for {counted(len(images), 'image')} "
            f"({examples(images)}). The study's is kept; `trustskin labels` replaces it."
        )
    return own.fillna(given)
