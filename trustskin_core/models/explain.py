"""Explaining a model's predictions, and keeping the maps in the study."""

import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from datetime import timedelta
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from trustskin_core.errors import InputError, Remedy, counted
from trustskin_core.models.explainers import METHODS, SLOW_METHOD, Options, explainer
from trustskin_core.models.explainers.minplus import FEWEST_PASSES, MOST_PASSES
from trustskin_core.models.imported_maps import import_maps
from trustskin_core.models.inputs import check_photos_present
from trustskin_core.models.map_rows import map_targets, rows_of_batch
from trustskin_core.models.origin import ModelSource
from trustskin_core.models.runner import Runner
from trustskin_core.questions.explanations.sample import in_turns
from trustskin_core.runtime.files import StrPath, existing_file
from trustskin_core.runtime.progress import notice, progress
from trustskin_core.study.study import Study, stored_folder, updated
from trustskin_core.tone import values
from trustskin_core.tone.groups import assign_groups
from trustskin_core.tone.rules import Rules

USUAL_PER_GROUP = 20


def explain(
    study: Study | StrPath,
    model: ModelSource | None = None,
    *,
    model_name: str | None = None,
    method: str | None = None,
    layer: str | None = None,
    passes: int | None = None,
    per_group: int | None = None,
    seed: int = 0,
    maps: StrPath | None = None,
    crop: str | None = None,
    split: str | None = None,
    photos: StrPath | None = None,
    workers: int | None = None,
    overwrite: bool = False,
) -> Study:
    """Map the evidence for each face's prediction and label, and return the study as it then is.

    By default this is Grad-CAM over the audit split. `model` is the model's name, or what `predict`
    was given, if that has moved or was in memory. `maps` is an .npz file of maps to store instead.
    """
    folder = stored_folder(study)
    if maps is not None:
        if any(each is not None for each in (model, method, layer, passes, per_group)):
            raise InputError(
                "Imported maps are stored as they are, so they take only a model's name and a "
                "crop. Leave out the other settings."
            )
        file = existing_file(maps, "file of maps")
        with folder.locked():
            opened = Study.open(folder.path)
            import_maps(opened, opened.model_store(model_name), file, crop, split, overwrite)
        return updated(study)

    method = values.choice("method", method or "gradcam", [*METHODS])
    options = _options(method, layer, passes, crop)
    if per_group is None and method == SLOW_METHOD:
        per_group = USUAL_PER_GROUP
    with folder.locked():
        opened = Study.open(folder.path)
        runner = Runner.of(opened, model, model_name=model_name, photos=photos, workers=workers)
        name, split = runner.store.info.name, split or opened.audit_split()
        wanted = opened.in_split(split) & _predicted(opened, name)
        if not wanted.any():
            raise InputError(
                f"The split {split!r} has no predictions.", Remedy("add them", command="predict")
            )
        if per_group is not None:
            wanted = _sample(opened, wanted, per_group, seed)
        due = _due(opened, name, None if overwrite else method, wanted)
        if overwrite and runner.store.maps(method).numbers():
            check_photos_present(opened, np.flatnonzero(wanted), runner.source)
        faces = counted(int((due >= 0).any(axis=1).sum()), "face")
        notice(f"Model {name!r}, split {split!r}: {faces} to explain.")
        make_maps(runner, method, options, due, afresh=overwrite)
    return updated(study)


def _options(method: str, layer: str | None, passes: int | None, crop: str | None) -> Options:
    for setting, value, applies in (
        ("A layer", layer, method.startswith("gradcam")),
        ("A number of passes", passes, method == SLOW_METHOD),
        ("A crop", crop, False),
    ):
        if value is not None and not applies:
            raise InputError(f"{setting} has no use with the method {method}. Leave it out.")
    if passes is not None:
        values.number("The number of passes", passes, FEWEST_PASSES, MOST_PASSES)
    return Options(layer, passes)


def _predicted(study: Study, model: str) -> np.ndarray:
    """Which faces have a prediction that an audit may use."""
    predictions = study.predictions(model)
    found = predictions.predicted.notna().to_numpy()
    return found if predictions.trained_on is None else found & ~predictions.trained_on


def _sample(study: Study, wanted: np.ndarray, per_group: int, seed: int) -> np.ndarray:
    """Sample `per_group` faces from each of the paper's H*-L* groups.

    They are of different people if possible, and a larger sample includes a smaller one.
    """
    values.number("The number of faces per group", per_group, 1, np.inf)
    grouping = assign_groups(study.colours, Rules.paper()).methods["hl"]
    order, chosen = np.random.default_rng(seed).permutation(len(study)), np.zeros_like(wanted)
    for group in grouping.compared:
        members = order[(wanted & grouping.members(group))[order]]
        chosen[members[in_turns(study.labels["subject"].iloc[members])[:per_group]]] = True
    return chosen


def unexplained(study: Study, model: str, method: str, among: np.ndarray) -> bool:
    """Whether some of these faces have a prediction, and lack a map."""
    return bool((_due(study, model, method, among & _predicted(study, model)) >= 0).any())


def _due(study: Study, name: str, made_by: str | None, wanted: np.ndarray) -> np.ndarray:
    """For each face, the codes of its prediction and of its label, or -1 where no map is needed."""
    classes = pd.Index(study.model_store(name).info.classes or ())
    columns = (study.predictions(name).predicted, study.labels["label"])
    due = map_targets(*(classes.get_indexer(pd.Index(each)) for each in columns))
    due[~wanted] = -1
    for column, of_label in enumerate((False, True)):
        if made_by and (earlier := study.maps(name, made_by, of_label=of_label)):
            due[earlier.available, column] = -1
    return due


def make_maps(
    runner: Runner, method: str, options: Options, due: np.ndarray, *, afresh: bool
) -> None:
    """Make and store maps. `due` [face of the study, map] holds the class of each one, or -1."""
    faces, empty = np.flatnonzero((due >= 0).any(axis=1)), 0
    with progress("Explaining", len(faces)) as advance:
        batches = _explained(runner, method, options, faces, due, advance)
        # A run that cannot succeed must fail before it stores or replaces anything.
        first = next(batches, [])
        runner.store.begin_maps(method, asdict(options), afresh=afresh and len(faces) > 0)
        with runner.store.maps(method).writer() as writer:
            for rows in chain([first], batches):
                writer.add(rows)
                empty += sum(row["empty"] for row in rows)
    if empty:
        notice(f"Flagged {counted(empty, 'map')} as empty, because no region supported the class.")


def _explained(
    runner: Runner,
    method: str,
    options: Options,
    faces: np.ndarray,
    due: np.ndarray,
    advance: Callable[[int], None],
) -> Iterator[list[dict[str, Any]]]:
    """The rows to store for each batch that has a readable face."""
    slow = must_estimate = method == SLOW_METHOD
    explained = None
    for model, whole in runner.batches(faces):
        if model is not explained:  # in cross-validation, each fold needs its own explainer
            explaining = explainer(method, model, options)
            if explained is None:
                notice(explaining.about)
            explained = model
        for batch in whole.singly() if slow else [whole]:
            if batch.faces:
                began, targets = time.monotonic(), due[batch.rows]
                evidence = explaining(batch.pixels, batch.landmarks, targets)
                rows = rows_of_batch(batch, evidence, targets, model.classes)
                if must_estimate:
                    seconds = (time.monotonic() - began) / len(rows) * (due >= 0).sum()
                    notice(f"This will take about {timedelta(seconds=round(seconds))}.")
                    must_estimate = False
                yield rows
            advance(batch.asked)
