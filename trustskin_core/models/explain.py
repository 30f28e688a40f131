"""Explaining a model's predictions, and keeping the maps in the study."""

import time
from dataclasses import asdict
from datetime import timedelta
from operator import or_

import numpy as np
import pandas as pd

from trustskin_core.errors import InputError, counted
from trustskin_core.files import StrPath, existing_file
from trustskin_core.models.explainers import METHODS, Explainer, Options, explainer
from trustskin_core.models.explainers.grids import stored_form
from trustskin_core.models.explainers.minplus import FEWEST_PASSES, MOST_PASSES
from trustskin_core.models.imported_maps import import_maps
from trustskin_core.models.inputs import BATCH
from trustskin_core.models.map_rows import map_rows
from trustskin_core.models.runner import ModelSource, Runner
from trustskin_core.progress import notice, progress
from trustskin_core.study.study import Study, stored_folder, updated
from trustskin_core.tone import values
from trustskin_core.tone.groups import assign_groups
from trustskin_core.tone.rules import Rules

# This one takes seconds a face, so it goes face by face, over so many of each group.
SLOW_METHOD, USUAL_PER_GROUP = "minplus", 20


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
                "--maps stores maps as they are. Give it only --model-name and --crop."
            )
        file = existing_file(maps, "file of maps")
        with folder.locked():
            opened = Study.open(folder.path)
            import_maps(opened, opened.model_store(model_name), file, crop, split, overwrite)
        return updated(study)

    method = values.choice("--method", method or "gradcam", [*METHODS])
    options = _options(method, layer, passes, crop)
    if per_group is None and method == SLOW_METHOD:
        per_group = USUAL_PER_GROUP
    with folder.locked():
        opened = Study.open(folder.path)
        runner = Runner.of(opened, model, model_name=model_name, photos=photos, workers=workers)
        name, split = runner.store.info.name, split or opened.audit_split()
        wanted = opened.in_split(split) & opened.predictions(name).predicted.notna().to_numpy()
        if not wanted.any():
            raise InputError(
                f"The split {split!r} has no predictions. Run `trustskin predict` first."
            )
        if per_group is not None:
            wanted = _sample(opened, wanted, per_group, seed)
        due = _due(runner, None if overwrite else method, wanted)
        faces = counted(int((due >= 0).any(axis=1).sum()), "face")
        notice(f"Model {name!r}, split {split!r}: {faces} to explain.")
        if not (due >= 0).any():
            runner.store.begin_maps(method, asdict(options), afresh=False)
        else:
            _run(runner, method, options, due, afresh=overwrite)
    return updated(study)


def _options(method: str, layer: str | None, passes: int | None, crop: str | None) -> Options:
    for option, value, serves in (
        ("--layer", layer, method.startswith("gradcam")),
        ("--passes", passes, method == SLOW_METHOD),
        ("--crop", crop, False),
    ):
        if value is not None and not serves:
            raise InputError(f"{option} has no use with --method {method}. Leave it out.")
    if passes is not None:
        values.number("--passes", passes, FEWEST_PASSES, MOST_PASSES)
    return Options(layer, passes)


def _sample(study: Study, wanted: np.ndarray, per_group: int, seed: int) -> np.ndarray:
    """So many of each of the paper's H*-L* groups. A larger sample includes a smaller one."""
    values.number("--per-group", per_group, 1, np.inf)
    grouping = assign_groups(study.colours, Rules()).methods["hl"]
    order, chosen = np.random.default_rng(seed).permutation(len(study)), np.zeros_like(wanted)
    for group in grouping.compared:
        chosen[order[(wanted & grouping.members(group))[order]][:per_group]] = True
    return chosen


def _due(runner: Runner, made_by: str | None, wanted: np.ndarray) -> np.ndarray:
    """For each face, the codes of its prediction and of its label, or -1 where no map is needed."""
    study, name, classes = runner.study, runner.store.info.name, pd.Index(runner.classes)
    columns = (study.predictions(name).predicted, study.labels["label"])
    due = np.column_stack([classes.get_indexer(pd.Index(each)) for each in columns])
    due[due[:, 0] == due[:, 1], 1] = -1
    due[~wanted] = -1
    for column, of_label in enumerate((False, True)):
        if made_by and (earlier := study.maps(name, made_by, of_label=of_label)):
            due[earlier.available, column] = -1
    return due


def _run(runner: Runner, method: str, options: Options, due: np.ndarray, *, afresh: bool) -> None:
    rows = np.flatnonzero((due >= 0).any(axis=1))
    explaining: Explainer = explainer(method, model := runner.model(), options)
    notice(explaining.about)
    runner.store.begin_maps(method, asdict(options), afresh=afresh)
    at_once, empty, started = 1 if method == SLOW_METHOD else BATCH, 0, None
    with runner.store.maps(method).writer() as writer, progress("Explaining", len(rows)) as advance:
        for fold, batch in runner.batches(rows):
            if fold.classifier is not model.classifier:
                explaining = explainer(method, model := fold, options)
            for start in range(0, len(batch.rows), at_once):
                part = slice(start, start + at_once)
                targets, began = due[batch.rows[part]], time.monotonic()
                maps = stored_form(explaining(batch.pixels[part], batch.landmarks[part], targets))
                faces, columns = np.nonzero(targets >= 0)
                if method == SLOW_METHOD and started is None:
                    started = began
                    seconds = (time.monotonic() - began) / len(faces) * (due >= 0).sum()
                    notice(f"This will take about {timedelta(seconds=round(seconds))}.")
                names = [runner.classes[code] for code in targets[faces, columns]]
                maps, faces = maps[faces, columns], faces + start
                boxes = [batch.boxes[face] for face in faces]
                stored = map_rows(maps, names, boxes, batch.landmarks[faces])
                writer.add(map(or_, runner.study.keys(batch.rows[faces]), stored))
                empty += int((~maps.any(axis=(1, 2))).sum())
                advance(len(targets))
            advance(batch.asked - len(batch.rows))
    if empty:
        notice(f"No region spoke for the class in {counted(empty, 'map')}, flagged as empty.")
