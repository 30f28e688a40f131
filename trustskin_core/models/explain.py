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
from trustskin_core.study.study import Study, stored_folder
from trustskin_core.tone import values
from trustskin_core.workers import worker_count

# Each is made from a network, and then called with images and their target classes.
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
    """Map what led to each prediction in the audit split, and return the study as it then is.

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
        store = opened.model_store(model_name or (file and _name_of(file, opened)))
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
        earlier = opened.maps(info.name, method)
        rows = np.flatnonzero(wanted if earlier is None else wanted & ~earlier.available)
        notice(f"Model {info.name!r}, split {split!r}: {counted(len(rows), 'map')} to make.")
        if not len(rows):
            return opened

        from trustskin_core.models.network import Network

        explainer: Explainer = resolve_name(METHODS[method])(Network.load(file))
        targets = pd.Index(info.classes).get_indexer(pd.Index(predicted))
        with store.maps(method).writer() as writer, progress("Explaining", len(rows)) as advance:
            for batch in batches(opened, rows, source, info.input, workers):
                if len(batch.rows):
                    maps = explainer(scaled(batch.pixels, info.input.scale), targets[batch.rows])
                    made = map(Map, predicted.iloc[batch.rows], batch.boxes, maps)
                    writer.add(
                        key | each.to_row()
                        for key, each in zip(opened.keys(batch.rows), made, strict=True)
                    )
                advance(batch.asked)
    return Study.open(folder.path)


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
