"""Predicting many faces and storing the results: in this process, in a host, or on a cluster."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from trustskin_core.datasets.sources import check_seen, open_source
from trustskin_core.errors import InputError, Message, counted, examples
from trustskin_core.models.answering import BatchPredictor, BatchResult, FaceRequest, PredictionTask
from trustskin_core.models.explainers import GRAD_CAM
from trustskin_core.models.host import Host, HostLostError, hosting
from trustskin_core.models.inputs import BATCH, UNREAD, SkippedPhotos, cuts, decodable, over_tones
from trustskin_core.models.runner import Runner
from trustskin_core.runtime.cluster import run_on_cluster
from trustskin_core.runtime.progress import notice, progress
from trustskin_core.runtime.workers import SECONDS_PER_BATCH

# In a smaller study, a faster runtime would not repay the seconds that it takes to set up.
WORTH_SPEEDING_UP = 400
_TRIAL_FACES = 12
# If a model fails on this many faces before it predicts any, the model itself is at fault.
_FAILURES_AT_FIRST = 4


def make_predictions(
    runner: Runner,
    rows: np.ndarray,
    mapped: np.ndarray,
    scheduler: str | None,
    *,
    proven: bool,
    afresh: bool,
) -> None:
    """Predict these rows and store the results. Faces that are `mapped` get Grad-CAM maps too.

    `proven` means that the model has made predictions before. Nothing is stored or replaced until
    it has predicted one face.
    """
    store, with_maps = runner.store, bool(mapped.any())
    with (
        closing(_checked_results(runner, rows, mapped, scheduler, proven=proven)) as found,
        progress("Predicting and explaining" if with_maps else "Predicting", len(rows)) as advance,
    ):
        first = []
        for result in found:
            first.append(result)
            if result.predictions:
                break
        store.begin([card.trained_on for card in runner.origin.cards], afresh=afresh)
        if with_maps:
            store.begin_maps(GRAD_CAM, {}, afresh=False)
        with store.predictions.writer() as writer, store.maps(GRAD_CAM).writer() as maps:
            for result in chain(first, found):
                writer.add(result.predictions)
                # A row with no prediction marks a failed photo, so it does not count as unfinished.
                if failed := [each for images in result.failed.images.values() for each in images]:
                    writer.add(runner.study.keys(runner.study.images.get_indexer(pd.Index(failed))))
                maps.add(result.maps)
                advance(result.asked)


def _checked_results(
    runner: Runner, rows: np.ndarray, mapped: np.ndarray, scheduler: str | None, *, proven: bool
) -> Generator[BatchResult, None, None]:
    """Yield each batch's results, and then report the photos that could not be predicted."""
    unread, failed = SkippedPhotos(), SkippedPhotos()
    for answers in _answers(runner, rows, mapped, scheduler):
        unread.merge(answers.unread)
        failed.merge(answers.failed)
        proven = proven or bool(answers.predictions)
        if not proven and len(failed) >= min(_FAILURES_AT_FIRST, max(1, len(rows) - len(unread))):
            raise InputError(next(iter(failed.images)))
        yield answers
    unread.report(len(rows), runner.source)
    for cause, images in failed.images.items():
        photos, problem = f"{counted(len(images), 'photo')} ({examples(images)})", Message(cause)
        notice(Message(f"No prediction for {photos}. {problem.cause}", *problem.remedies))


def _answers(
    runner: Runner, rows: np.ndarray, mapped: np.ndarray, scheduler: str | None
) -> Iterator[BatchResult]:
    study, origin, info = runner.study, runner.origin, runner.store.info
    labels = runner.codes(study.labels["label"])

    def planned(some: np.ndarray, size: int) -> Iterator[list[FaceRequest]]:
        for part in cuts(study, some, runner.input, size):
            yield [FaceRequest(cut, bool(mapped[cut.row]), int(labels[cut.row])) for cut in part]

    for part, some in runner.by_part(rows):
        with_maps = bool(mapped[some].any())
        task = PredictionTask(origin, part, info, runner.source.path, with_maps, runner.workers)
        size = BATCH * min(max(2, runner.workers // 2), 16)
        if origin.path is None:
            yield from map(BatchPredictor(task, origin.load(part)), planned(some, size))
            continue
        # This depends on the whole study, so that a resumed run uses the same runtime.
        if len(readable := np.flatnonzero(decodable(study))) >= WORTH_SPEEDING_UP:
            spread = over_tones(study, readable, _TRIAL_FACES)
            task = replace(task, trial=tuple(chain.from_iterable(planned(spread, BATCH))))
        with hosting() as host:
            task = _prepared(host, task)
            if scheduler is None:
                yield from _from_host(host, task, planned(some, size))
                continue
        task = replace(task, origin=origin.resolved(), threads=1)
        yield from _from_cluster(task, planned(some, BATCH), scheduler)


def _prepared(host: Host, task: PredictionTask) -> PredictionTask:
    """Prepare the task. If setting up the faster runtime crashes, go on without that runtime."""
    try:
        host.call(task.prepare, seconds=SECONDS_PER_BATCH if task.trial else None)
    except HostLostError:
        if not task.trial:
            raise crashed_loading(task.origin.name) from None
        return _prepared(host, replace(task, trial=()))
    return task


def crashed_loading(name: str) -> InputError:
    return InputError(
        f"The process that runs {name} crashed as it loaded the model. The machine may be out of "
        "memory, or the file may be damaged."
    )


def _from_host(
    host: Host, task: PredictionTask, planned: Iterable[list[FaceRequest]]
) -> Iterator[BatchResult]:
    """The host predicts each batch while this process stores the last one and plans the next."""
    due: deque[list[FaceRequest]] = deque()
    items, finished = iter(planned), None
    while item := due.popleft() if due else next(items, None):
        if not host.running:
            task = _prepared(host, task)
        host.send(task.run, item)
        if finished:
            yield finished
        if not due:
            due.extend(filter(None, [next(items, None)]))
        try:
            finished = host.awaited(SECONDS_PER_BATCH)
        except HostLostError as lost:
            finished = None
            if len(item) > 1:
                due.extendleft([face] for face in reversed(item))
            else:
                cause = f"The process that runs {task.origin.name} {lost}."
                yield BatchResult(1, failed=SkippedPhotos({cause: [item[0].cut.image]}))
    if finished:
        yield finished


def _from_cluster(
    task: PredictionTask, planned: Iterable[list[FaceRequest]], scheduler: str
) -> Iterator[BatchResult]:
    suspects: list[FaceRequest] = []
    items = ([part] for part in planned)
    for [result] in run_on_cluster(task, items, scheduler, SECONDS_PER_BATCH):
        if isinstance(result, list):
            suspects += result
            continue
        if UNREAD in result.unread.images:
            check_seen(open_source(task.photos), result.unread.images[UNREAD])
        yield result
    if suspects:
        yield from _from_cluster(task, [[face] for face in suspects], scheduler)
