"""Explaining a model's predictions, and keeping the maps in the study."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd

from trustskin_core.datasets.photos import find_photos
from trustskin_core.errors import InputError, counted
from trustskin_core.files import StrPath, existing_file
from trustskin_core.models.describe import file_digest
from trustskin_core.models.inputs import batches, scaled
from trustskin_core.progress import notice, progress
from trustskin_core.study.manifest import recall
from trustskin_core.study.maps import Map
from trustskin_core.study.model_store import ModelInfo
from trustskin_core.study.study import Study, stored_folder, updated
from trustskin_core.tone import values
from trustskin_core.workers import worker_count

# Each is made from a network, and then called with images and target classes [image, target].
METHODS = {"gradcam": "trustskin_core.models.gradcam:GradCam"}
Explainer = Callable[[np.ndarray, np.ndarray], np.ndarray]


def explain(
    study: Study | StrPath,
    model: StrPath | None = None,
    *,
    model_name: str | None = None,
    method: str = "gradcam",
    split: str | None = None,
    photos: StrPath | None = None,
    workers: int | None = None,
) -> Study:
    """Map the evidence for each face's prediction and label, and return the study as it then is.

    By default this covers the audit split.
    `model` is the file that `predict` ran, which is only needed if it has moved, or its name.
    """
    folder = stored_folder(study)
    method = values.choice("--method", method, [*METHODS])
    workers = worker_count(workers)
    with folder.locked():
        opened = Study.open(folder.path)
        if isinstance(model, str) and model in opened.models and not Path(model).is_file():
            model, model_name = None, model
        file = None if model is None else existing_file(model, "model")
        store = opened.model_store(model_name or (_name_of(file, opened) if file else None))
        info = store.info
        if info.input is None or info.classes is None:
            raise InputError(
                f"The predictions {info.name!r} came from a table, and maps need the model itself. "
                "Run `trustskin predict --model FILE` first."
            )
        file = _unchanged(info, file or recall(info.file, folder.path))
        source = find_photos(opened, photos)
        predicted = opened.predictions(info.name).predicted
        split = split or opened.audit_split()
        wanted = opened.in_split(split) & predicted.notna().to_numpy()
        if not wanted.any():
            raise InputError(
                f"The split {split!r} has no predictions. Run `trustskin predict` first."
            )
        due = _due(opened, info, method, wanted)
        rows = np.flatnonzero((due >= 0).any(axis=1))
        notice(f"Model {info.name!r}, split {split!r}: {counted(len(rows), 'face')} to explain.")
        if not len(rows):
            return updated(study)

        from trustskin_core.models.network import Network

        explainer: Explainer = resolve_name(METHODS[method])(Network.load(file))
        with store.maps(method).writer() as writer, progress("Explaining", len(rows)) as advance:
            for batch in batches(opened, rows, source, info.input, workers):
                if len(batch.rows):
                    targets, keys = due[batch.rows], opened.keys(batch.rows)
                    maps = explainer(scaled(batch.pixels, info.input.scale), targets.clip(0))
                    writer.add(
                        keys[face]
                        | Map(
                            info.classes[targets[face, at]], batch.boxes[face], maps[face, at]
                        ).to_row()
                        for face, at in np.argwhere(targets >= 0)
                    )
                advance(batch.asked)
    return updated(study)


def _due(study: Study, info: ModelInfo, method: str, wanted: np.ndarray) -> np.ndarray:
    """For each face, the codes of its prediction and of its label, or -1 where no map is needed."""
    classes, predicted, labels = (
        pd.Index(info.classes),
        study.predictions(info.name).predicted,
        study.labels["label"],
    )
    due = np.column_stack([classes.get_indexer(pd.Index(each)) for each in (predicted, labels)])
    due[due[:, 0] == due[:, 1], 1] = -1
    due[~wanted] = -1
    for column, of_label in enumerate((False, True)):
        if earlier := study.maps(info.name, method, of_label=of_label):
            due[earlier.available, column] = -1
    return due


def _name_of(file: Path, study: Study) -> str:
    identity = file_digest(file)
    for name in study.models:
        if study.model_store(name).info.digest == identity:
            return name
    raise InputError(f"The study has no predictions by {file}. Run `trustskin predict` first.")


def _unchanged(info: ModelInfo, file: Path | None) -> Path:
    if file is None:
        raise InputError(
            f"The model {info.name!r} is no longer at {info.file[-1]}. Say where it is with "
            "--model FILE."
        )
    if file_digest(file) != info.digest:
        raise InputError(
            f"{file} is not the model that made the predictions {info.name!r}. Give that one with "
            "--model FILE, or run `trustskin predict --overwrite` again."
        )
    return file
