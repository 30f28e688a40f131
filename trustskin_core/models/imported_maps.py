"""Matching maps from elsewhere to a study's faces, and storing them."""

import shutil
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd

from trustskin_core.errors import InputError, Remedy, counted, examples
from trustskin_core.models.inputs import PADDED, cuts, decodable
from trustskin_core.models.map_file import MapFile, open_maps
from trustskin_core.models.map_rows import map_rows
from trustskin_core.runtime.progress import notice, progress
from trustskin_core.study.box import CROPS
from trustskin_core.study.experiments import deletion_shards
from trustskin_core.study.from_tables import join_to_study
from trustskin_core.study.model_store import ModelInput, ModelStore
from trustskin_core.study.study import Study
from trustskin_core.tables.names import class_names
from trustskin_core.tables.table import read_table
from trustskin_core.tone import values

METHOD = "imported"


def import_maps(
    study: Study,
    store: ModelStore,
    file: Path,
    crop: str | None,
    split: str | None,
    overwrite: bool,
) -> None:
    info = store.info
    if study.manifest.settings is None:
        raise InputError("This study was imported from a table, so it has no faces to lay maps on.")
    if crop is None and info.input is None:
        raise InputError(
            "Say which crop the maps cover: none for the whole photo, box for the face's box, or "
            "face for the square around it.",
            Remedy("say so", option="crop", value="face"),
        )
    crop = crop and values.choice("crop", crop, (*CROPS, PADDED))
    if info.input and crop in (None, info.input.crop):
        shown = info.input
    else:
        # Maps from elsewhere cover the region as it is defined, wherever the photo ends.
        shown = ModelInput((1, 1), (0, 1), "face" if crop == PADDED else str(crop), padded=True)
    with open_maps(file) as given:
        entries = _located(_entries(given, info.classes), study, file)
        entries = entries[(study.in_split(split) & decodable(study))[entries["row"]]]
        entries = _for_prediction_or_label(entries, study, info.name, file)
        # All are read before any is stored, so that a bad one changes nothing.
        maps = [given.map(entry) for entry in entries["entry"]]
    if overwrite:
        # The deletion test identifies a map by its values, and a new crop does not change those.
        shutil.rmtree(deletion_shards(store, METHOD).folder, ignore_errors=True)
    else:
        _check_new(entries, study, store)
    store.begin_maps(METHOD, {}, afresh=overwrite)
    faces = chain.from_iterable(cuts(study, entries["row"].to_numpy(), shown))
    with store.maps(METHOD).writer() as writer, progress("Storing maps", len(maps)) as advance:
        for cut, heat, target in zip(faces, maps, entries["target"], strict=True):
            box, _, turn = cut.frame
            [row] = map_rows(heat[None], [target], [box], cut.landmarks[None], [turn])
            writer.add([{"image": cut.image, "digest": cut.digest} | row])
            advance(1)


def _entries(given: MapFile, classes: tuple[str, ...] | None) -> pd.DataFrame:
    """Each map's `image`, its place in the file as `entry`, and its `target`, if given."""
    entries = pd.DataFrame({"image": given.images})
    if given.targets is not None:
        where = f"{given.path}'s targets"
        entries["target"] = class_names(where, pd.Series(given.targets), classes)
    if (twice := entries.duplicated()).any():
        raise InputError(
            f"{given.path} has several maps for {examples(entries['image'][twice])}. Keep one."
        )
    return entries.assign(entry=range(len(entries)))


def _located(entries: pd.DataFrame, study: Study, file: Path) -> pd.DataFrame:
    """Those whose image the study has, with its `row` there. Names match as a table's do."""
    images = entries[["image"]].drop_duplicates()
    table = replace(read_table(images, ["image"]), name=str(file))
    found = join_to_study(study, table, table.cells[[]])
    return entries.merge(images.iloc[found.rows].assign(row=found.images)).sort_values("row")


def _for_prediction_or_label(
    entries: pd.DataFrame, study: Study, model: str, file: Path
) -> pd.DataFrame:
    """No other map is ever shown. One with no `target` is taken to be of the prediction."""
    labels = study.labels["label"].to_numpy()[entries["row"]]
    predicted = study.predictions(model).predicted.to_numpy()[entries["row"]]
    entries = entries.assign(target=entries.get("target", predicted))
    shown = pd.notna(predicted) & ((entries["target"] == predicted) | (entries["target"] == labels))
    if not shown.any():
        raise InputError(
            f"No map in {file} is for a prediction of {model!r} or for its label. Check "
            "the file's targets.",
            Remedy("choose another model", option="model-name", value="NAME"),
        )
    if passed := entries["image"][~shown].tolist():
        notice(
            f"Passed over {counted(len(passed), 'map')} for neither the prediction nor the label "
            f"({examples(passed)})."
        )
    return entries[shown]


def _check_new(entries: pd.DataFrame, study: Study, store: ModelStore) -> None:
    keys = ["image", "digest", "target"]
    new = study.faces.iloc[entries["row"].to_numpy()].assign(target=entries["target"].tolist())
    again = new[keys].merge(store.maps(METHOD).read(keys))
    if len(again):
        raise InputError(
            f"{store.info.name!r} already has imported maps of {examples(again['image'])}.",
            Remedy("replace all its imported maps", option="overwrite"),
        )
