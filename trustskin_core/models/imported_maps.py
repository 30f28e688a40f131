"""Maps that were computed elsewhere, from an .npz file."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trustskin_core.errors import InputError, counted, examples
from trustskin_core.models.explainers.grids import stored_form
from trustskin_core.models.inputs import BATCH, CROPS, cuts, decodable
from trustskin_core.models.map_rows import map_rows
from trustskin_core.progress import notice, progress
from trustskin_core.study.model_store import ModelStore
from trustskin_core.study.study import Study
from trustskin_core.tables.join import join
from trustskin_core.tables.names import class_names
from trustskin_core.tables.table import read_table
from trustskin_core.tone import values

METHOD = "imported"
MOST_BYTES = 8 * 2**30
_FORMS = "It needs the arrays `images` and `maps`, or one array for each image under its name."


@dataclass(frozen=True, eq=False)
class _Given:
    """`maps[keys[i]]` belongs to `images[i]`."""

    images: list[str]
    targets: list[str] | None
    maps: Any
    keys: list[Any]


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
            "Say what the maps cover: --crop none for the whole photo, box for the face's box, or "
            "face for the square around it."
        )
    crop = values.choice("--crop", crop or (info.input and info.input.crop), CROPS)
    with _opened(file) as given:
        rows, entries, targets = _matched(study, store, given, str(file), split)
        # All are read before any is stored, so that a bad one changes nothing.
        maps = [_checked(given, entry, file) for entry in entries]
    held = pd.MultiIndex.from_frame(
        store.maps(METHOD).read(["image", "digest", "target"]).iloc[:, :3]
    )
    new = study.faces.iloc[rows][["image", "digest"]].assign(target=targets)
    if not overwrite and (again := pd.MultiIndex.from_frame(new).isin(held)).any():
        raise InputError(
            f"{info.name!r} already has imported maps of {examples(new['image'][again])}. Replace "
            "all its imported maps with --overwrite."
        )
    store.begin_maps(METHOD, {}, afresh=overwrite)
    with store.maps(METHOD).writer() as writer, progress("Storing maps", len(rows)) as advance:
        for start, part in zip(range(0, len(rows), BATCH), cuts(study, rows, crop), strict=True):
            for at, cut in enumerate(part, start):
                [row] = map_rows(maps[at][None], [targets[at]], [cut.box], cut.landmarks[None])
                writer.add([{"image": cut.image, "digest": cut.digest} | row])
            advance(len(part))


@contextmanager
def _opened(file: Path) -> Iterator[_Given]:
    if not zipfile.is_zipfile(file):
        raise InputError(f"{file} is not an .npz file. Save it with numpy.savez. {_FORMS}")
    try:
        with np.load(file, allow_pickle=False) as arrays:
            if any(entry.file_size > MOST_BYTES for entry in arrays.zip.infolist()):
                raise InputError(
                    f"{file} holds an array of over {MOST_BYTES >> 30} GB. Make the maps smaller, "
                    "or import them in several files."
                )
            yield _read(arrays, file)
    except InputError:
        raise
    except (ValueError, zipfile.BadZipFile, EOFError) as error:
        cause = "Python objects, which could run code" if "pickle" in str(error) else "damage"
        raise InputError(f"{file} holds {cause}. Save it again as plain arrays.") from None


def _read(arrays: Any, file: Path) -> _Given:
    if not {"images", "maps"} & {*arrays.files}:
        return _Given(arrays.files, None, arrays, arrays.files)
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
    return _Given(names["images"], names.get("targets"), maps, [*range(len(maps))])


def _matched(
    study: Study, store: ModelStore, given: _Given, name: str, split: str | None
) -> tuple[np.ndarray, list[int], list[str]]:
    """For each map to store: its row in the study, its place in the file, and its class."""
    if not given.images:
        raise InputError(f"{name} holds no maps. {_FORMS}")
    entries = pd.DataFrame({"image": given.images, "entry": range(len(given.images))})
    if given.targets is not None:
        where = f"{name}'s targets"
        entries["target"] = class_names(where, pd.Series(given.targets), store.info.classes)
    if (twice := entries.drop(columns="entry").duplicated()).any():
        raise InputError(
            f"{name} has several maps for {examples(entries['image'][twice])}. Keep one."
        )
    images = entries[["image"]].drop_duplicates()
    table = replace(read_table(images, ["image"]), name=name)
    found = join(table, table.cells[[]], study.images.tolist(), study.labels["split"].tolist())
    notice(found.report())
    entries = entries.merge(images.iloc[found.rows].assign(row=found.images)).sort_values("row")
    entries = entries[(study.in_split(split) & decodable(study))[entries["row"]]]
    labels = study.labels["label"].to_numpy()[entries["row"]]
    predicted = study.predictions(store.info.name).predicted.to_numpy()[entries["row"]]
    entries = entries.assign(target=entries.get("target", predicted))
    shown = pd.notna(predicted) & ((entries["target"] == predicted) | (entries["target"] == labels))
    if not shown.any():
        raise InputError(
            f"No map in {name} is for a prediction of {store.info.name!r} or for its label. Check "
            "--model-name and the file's targets."
        )
    if passed := entries["image"][~shown].tolist():
        notice(
            f"Passed over {counted(len(passed), 'map')} for neither the prediction nor the label "
            f"({examples(passed)})."
        )
    kept = entries[shown]
    return kept["row"].to_numpy(), kept["entry"].tolist(), kept["target"].tolist()


def _checked(given: _Given, entry: int, file: Path) -> np.ndarray:
    values = np.squeeze(given.maps[given.keys[entry]])
    which = f"{file}: the map of {given.images[entry]!r}"
    if values.ndim != 2 or not values.size or values.dtype.kind not in "biuf":
        raise InputError(
            f"{which} has shape {values.shape} and type {values.dtype}, but must be rows and "
            "columns of numbers. If it has colour channels, add them up."
        )
    if not np.isfinite(values).all():
        raise InputError(f"{which} holds values that are not numbers. Give an empty map as zeros.")
    return stored_form(values)
