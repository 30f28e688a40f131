"""Running an explanation over a study's faces, and storing its maps as they come."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

import numpy as np

from trustskin_core.errors import counted
from trustskin_core.models.explainers import SLOW_METHOD, Explainer, Options, explainer
from trustskin_core.models.inputs import Batch
from trustskin_core.models.map_rows import rows_of_batch
from trustskin_core.models.runner import Runner, start_eagerly
from trustskin_core.runtime.progress import notice, progress


@dataclass(frozen=True, eq=False)
class _Mapped:
    """One row to store for each map. `asked` counts the faces, including skipped ones."""

    rows: list[dict[str, Any]]
    asked: int


def make_maps(
    runner: Runner, method: str, options: Options, due: np.ndarray, *, afresh: bool
) -> None:
    """`due` [face of the study, map] holds the class of each map to make, or -1."""
    faces, empty = np.flatnonzero((due >= 0).any(axis=1)), 0
    with progress("Explaining", len(faces)) as advance:
        results = start_eagerly(_results(runner, method, options, faces, due))
        runner.store.begin_maps(method, asdict(options), afresh=afresh and len(faces) > 0)
        with runner.store.maps(method).writer() as writer:
            for result in results:
                writer.add(result.rows)
                empty += sum(row["empty"] for row in result.rows)
                advance(result.asked)
    if empty:
        notice(f"Flagged {counted(empty, 'map')} as empty, because no region supported the class.")


def _results(
    runner: Runner, method: str, options: Options, faces: np.ndarray, due: np.ndarray
) -> Iterator[_Mapped]:
    slow = must_estimate = method == SLOW_METHOD
    for explaining, whole in _with_explainers(runner, method, options, faces):
        for batch in whole.singly() if slow else [whole]:
            began = time.monotonic()
            rows = _rows(runner, explaining, batch, due[batch.rows]) if len(batch.rows) else []
            if must_estimate and rows:
                seconds = (time.monotonic() - began) / len(rows) * (due >= 0).sum()
                notice(f"This will take about {timedelta(seconds=round(seconds))}.")
                must_estimate = False
            yield _Mapped(rows, batch.asked)


def _with_explainers(
    runner: Runner, method: str, options: Options, faces: np.ndarray
) -> Iterator[tuple[Explainer, Batch]]:
    """Pair each batch with an explainer. In cross-validation, each fold has its own."""
    explained = None
    for model, batch in runner.batches(faces):
        if model is not explained:
            explaining = explainer(method, model, options)
            if explained is None:
                notice(explaining.about)
            explained = model
        yield explaining, batch


def _rows(
    runner: Runner, explaining: Explainer, batch: Batch, targets: np.ndarray
) -> list[dict[str, Any]]:
    evidence = explaining(batch.pixels, batch.landmarks, targets)
    return rows_of_batch(batch, runner.study.keys(batch.rows), evidence, targets, runner.classes)
