"""Redoing, without the padding, what TrustSkin 1.0.0 computed on padded crops."""

import shutil
from dataclasses import replace
from functools import partial

import numpy as np

from trustskin_core.errors import InputError, Remedy, counted, examples
from trustskin_core.models.experiments import deletion_tested, probed, run_trial
from trustskin_core.models.explain import make_maps
from trustskin_core.models.explainers import METHODS, Options
from trustskin_core.models.inputs import check_photos_present
from trustskin_core.models.make_predictions import make_predictions
from trustskin_core.models.map_rows import map_targets
from trustskin_core.models.runner import Runner
from trustskin_core.runtime.files import draft_of
from trustskin_core.runtime.progress import notice
from trustskin_core.study.experiments import deletion_shards, probe_shards
from trustskin_core.study.manifest import tool_versions
from trustskin_core.study.maps import Maps, map_methods
from trustskin_core.study.model_store import ModelInfo, ModelStore
from trustskin_core.study.schema import BOX
from trustskin_core.study.shards import Shards, latest_places, read_parquet
from trustskin_core.study.study import Study

_KEYS = ("image", "digest")


def redo_unpadded(earlier: Runner, info: ModelInfo, scheduler: str | None) -> Runner:
    """Redo the predictions whose input changes, with their maps, deletion tests and probes.

    All is computed aside and then appended, so a run that fails leaves the study as it was.
    Returns the runner of the model as `info` describes it.
    """
    info = replace(info, tools=tool_versions(*sorted(info.tools.keys() - {"trustskin"})))
    study, store = earlier.study, ModelStore(earlier.store.path, info)
    changed = study.predictions(info.name).predicted.notna().to_numpy(copy=True)
    if replace(earlier.input, padded=False) == info.input:
        changed &= earlier.input.framing.padding(study.columns(*BOX, "width", "height")) > 1e-9
    if changed.any():
        check_photos_present(study, np.flatnonzero(changed), earlier.source)
        notice(
            f"TrustSkin 1.0.0 showed {info.name!r} padded crops, so "
            f"{counted(int(changed.sum()), 'prediction')} and dependent results are redone."
        )
        draft = ModelStore(draft_of(store.path), info)
        try:
            _redo(replace(earlier, store=draft), store, changed, scheduler)
            for file in sorted(draft.path.rglob("[0-9]*.parquet")):
                table, place = read_parquet(file), file.parent.relative_to(draft.path)
                Shards(store.path / place, table.schema).append(table)
        finally:
            shutil.rmtree(draft.path, ignore_errors=True)
    # This comes last, so that the next run finishes one that was stopped.
    store.begin()
    return replace(earlier, store=store)


def _redo(runner: Runner, kept: ModelStore, changed: np.ndarray, scheduler: str | None) -> None:
    study, draft, rows = runner.study, runner.store, np.flatnonzero(changed)
    make_predictions(runner, rows, np.zeros_like(changed), scheduler, proven=True, afresh=False)
    faces = study.columns(*_KEYS)
    predicted = draft.read(faces, ()).predicted
    if len(failed := study.images[changed & predicted.isna().to_numpy()]):
        raise InputError(
            f"{examples(failed)} could not be predicted again, so the earlier predictions are "
            "kept.",
            Remedy("measure the photos that have changed", command="measure"),
        )
    targets = map_targets(runner.codes(predicted), runner.codes(study.labels["label"]))
    for method in map_methods(kept):
        # Imported maps are the user's own, and stay as they are.
        if method in METHODS:
            due = np.where((changed & _has_row(study, kept.maps(method)))[:, None], targets, -1)
            make_maps(runner, method, Options(**kept.map_options(method)), due, afresh=False)
        maps = Maps((draft if method in METHODS else kept).maps(method), faces, predicted)
        tested = _has_row(study, deletion_shards(kept, method)) & (maps.numbers["empty"] == 0)
        trial, shards = partial(deletion_tested, maps), deletion_shards(draft, method)
        run_trial(runner, "Deleting", np.flatnonzero(tested), trial, shards)
    rows = np.flatnonzero(changed & _has_row(study, probe_shards(kept)))
    run_trial(runner, "Probing", rows, probed, probe_shards(draft), colour=True)


def _has_row(study: Study, shards: Shards) -> np.ndarray:
    return latest_places(shards.read(_KEYS), study.columns(*_KEYS), _KEYS) >= 0
