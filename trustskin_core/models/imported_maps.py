"""Reading an .npz file of maps from elsewhere, and storing them with the matching faces."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trustskin_core.errors import InputError, Remedy, counted, examples
from trustskin_core.models.explainers import stored_form
from trustskin_core.models.inputs import PADDED, cuts, decodable
from trustskin_core.models.map_rows import map_row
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
MOST_BYTES = 8 * 2**30
_FORMS = "It needs the arrays `images` and `maps`, or one array for each image under its name."


@dataclass(frozen=True, eq=False)
class MapFile:
    """`arrays[keys[entry]]` is the map of `images[entry]`, for the class `targets[entry]`."""

    path: Path
    images: list[str]
    targets: list[str] | None
    arrays: Any
    keys: list[Any]

    def map(self, entry: int) -> np.ndarray:
        """One map, in the form that a study stores."""
        values = np.squeeze(self.arrays[self.keys[entry]])
        which = f"{self.path}: the map of {self.images[entry]!r}"
        if values.ndim != 2 or not values.size or values.dtype.kind not in "biuf":
            raise InputError(
                f"{which} has shape {values.shape} and type {values.dtype}, but must be rows and "
                "columns of numbers. If it has colour channels, add them up."
            )
        if not np.isfinite(values).all():
            raise InputError(
                f"{which} holds values that are not numbers. Give an empty map as zeros."
            )
        return stored_form(values)


@contextmanager
def open_maps(file: Path) -> Iterator[MapFile]:
    if not zipfile.is_zipfile(file):
        raise InputError(f"{file} is not an .npz file. Save it with numpy.savez. {_FORMS}")
    try:
        with np.load(file, allow_pickle=False) as arrays:
            if any(entry.file_size > MOST_BYTES for entry in arrays.zip.infolist()):
                raise InputError(
                    f"{file} holds an array of over {MOST_BYTES >> 30} GB. Make the maps smaller, "
                    "or import them in several files."
                )
            given = _read(arrays, file)
            if not given.images:
                raise InputError(f"{file} holds no maps. {_FORMS}")
            yield given
    except InputError:
        raise
    except (ValueError, zipfile.BadZipFile, EOFError) as error:
        cause = "Python objects, which could run code" if "pickle" in str(error) else "damage"
        raise InputError(f"{file} holds {cause}. Save it again as plain arrays.") from None


def _read(arrays: Any, file: Path) -> MapFile:
    # An array of names shows that the first form was meant.
    if not {"images", "maps"} & {*arrays.files} and all(
        arrays[key].dtype.kind not in "US" for key in arrays.files[:3]
    ):
        return MapFile(file, arrays.files, None, arrays, arrays.files)
    if not {"images", "maps"} <= {*arrays.files}:
        raise InputError(f"{file} holds {examples(arrays.files)}. {_FORMS}")
    names = {
        key: arrays[key].astype(str).ravel().tolist() for key in {"images", "targets"} & {*arrays}
    }
    maps = np.atleast_1d(arrays["maps"])
    for key, each in names.items():
        if len(each) != len(maps):
            raise InputError(
                f"{file} has {len(each):,} {key} but {counted(len(maps), 'map')}. Give one of each."
            )
    return MapFile(file, names["images"], names.get("targets"), maps, [*range(len(maps))])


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
            Remedy("name the crop", option="crop", value="face"),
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
            writer.add([map_row(cut, heat, target)])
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
    """The entries whose image is in the study, with its `row`. Names match as in a table."""
    images = entries[["image"]].drop_duplicates()
    table = replace(read_table(images, ["image"]), name=str(file))
    found = join_to_study(study, table, table.cells[[]])
    return entries.merge(images.iloc[found.rows].assign(row=found.images)).sort_values("row")


def _for_prediction_or_label(
    entries: pd.DataFrame, study: Study, model: str, file: Path
) -> pd.DataFrame:
    """Keep the maps of a face's prediction or label. The default `target` is the prediction."""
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
