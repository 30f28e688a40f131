"""Training an expression model on a study's faces. The study itself is left as it is."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from trustskin_core.datasets.model_files import MOBILENET_WEIGHTS
from trustskin_core.datasets.photos import find_photos
from trustskin_core.errors import InputError, counted, examples
from trustskin_core.files import StrPath, atomic, new_file
from trustskin_core.models.card import Card
from trustskin_core.models.inputs import batches
from trustskin_core.progress import notice, progress
from trustskin_core.study.manifest import tool_versions
from trustskin_core.study.model_store import ModelInput
from trustskin_core.study.study import Study, as_study
from trustskin_core.tables.names import in_usual_order
from trustskin_core.tone import values
from trustskin_core.training.holdout import training_rows
from trustskin_core.workers import worker_count

BACKBONES = {"mobilenet": 1.0, "mobilenet-0.75": 0.75, "mobilenet-0.5": 0.5, "mobilenet-0.25": 0.25}
INPUT = ModelInput(size=(224, 224), scale=(0.0, 255.0), crop="face")


def train(
    study: Study | StrPath,
    output: StrPath,
    *,
    backbone: str = "mobilenet",
    epochs: int | None = None,
    holdout: float | None = None,
    seed: int = 0,
    photos: StrPath | None = None,
    workers: int | None = None,
    overwrite: bool = False,
) -> Path:
    """Fine-tune from ImageNet weights, and save a .keras file that says how it is to be run."""
    opened = as_study(study)
    file = new_file(output, overwrite=overwrite)
    if file.suffix != ".keras":
        raise InputError(f"The name {file.name!r} must end in .keras.")
    backbone = values.choice("--backbone", backbone, [*BACKBONES])
    values.number("--seed", seed, 0, 2**32 - 1)
    values.number("--epochs", epochs or 0, 0, 10_000)
    source = find_photos(opened, photos)
    rows = training_rows(opened, holdout, seed)
    _classes(opened, rows)
    weights = MOBILENET_WEIGHTS[BACKBONES[backbone]].locate()

    from trustskin_core.training.finetune import default_epochs, finetune

    # On disk, so that memory does not grow with the set; unnamed, so that no face is left behind.
    with tempfile.TemporaryFile(dir=file.parent) as crops:
        read: list[int] = []
        with progress("Reading faces", len(rows)) as advance:
            for batch in batches(opened, rows, source, INPUT, worker_count(workers)):
                crops.write(batch.pixels.tobytes())
                read.extend(batch.rows)
                advance(batch.asked)
        crops.flush()
        rows = np.array(read)
        classes = _classes(opened, rows)
        epochs = default_epochs(len(rows)) if epochs is None else epochs
        notice(
            f"Training {backbone} on {counted(len(rows), 'face')} ({', '.join(classes)}) for "
            f"{counted(epochs, 'epoch')}."
        )
        pixels = np.memmap(crops, np.uint8, "r", shape=(len(rows), *INPUT.size, 3))
        targets = pd.Index(classes).get_indexer(pd.Index(opened.labels["label"].iloc[rows]))
        model = finetune(pixels, targets, BACKBONES[backbone], weights, epochs, seed)

    recipe = {"backbone": backbone, "epochs": epochs, "seed": seed, "faces": len(rows)}
    trained_on = tuple(sorted(set(opened.faces["digest"].iloc[rows])))
    with atomic(file) as draft:
        model.save(draft)
        tools = tool_versions("tensorflow", "keras")
        Card(classes, INPUT, trained_on, recipe | {"tools": tools}).attach(draft)
    return file


def _classes(study: Study, rows: np.ndarray) -> tuple[str, ...]:
    classes = in_usual_order(study.labels["label"].iloc[rows].unique())
    if len(classes) < 2:
        found = f"only {examples(classes)}" if classes else "none"
        raise InputError(
            f"Training needs two or more classes, and the faces to train on have {found}. "
            "Add labelled photos, or hold out fewer people."
        )
    return classes
