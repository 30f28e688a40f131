"""A model's answers for many faces: from this process, from its host, or from a cluster."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from trustskin_core.datasets.sources import check_seen, open_source
from trustskin_core.errors import InputError, counted, examples
from trustskin_core.models.answering import Answerer, Answers, Asked, Predicting
from trustskin_core.models.host import Host, HostLostError, hosting
from trustskin_core.models.inputs import BATCH, UNREAD, PassedOver, cuts, decodable, over_tones
from trustskin_core.models.runner import Runner
from trustskin_core.runtime.cluster import run_on_cluster
from trustskin_core.runtime.progress import notice
from trustskin_core.runtime.workers import SECONDS_PER_BATCH

# In a smaller study, a faster runtime would not repay the seconds that it takes to set up.
WORTH_SPEEDING_UP = 400
_TRIAL_FACES = 12
# A model that fails on this many faces, and has answered for none, is at fault itself.
_FAILURES_AT_FIRST = 4


def batch_answers(
    runner: Runner, rows: np.ndarray, mapped: np.ndarray, scheduler: str | None, *, proven: bool
) -> Generator[Answers, None, None]:
    """The study's faces that are `mapped` get maps too. A `proven` model has answered before."""
    unread, failed = PassedOver(), PassedOver()
    for answers in _answers(runner, rows, mapped, scheduler):
        unread.merge(answers.unread)
        failed.merge(answers.failed)
        proven = proven or bool(answers.rows)
        if not proven and len(failed) >= min(_FAILURES_AT_FIRST, max(1, len(rows) - len(unread))):
            raise InputError(next(iter(failed.images)))
        yield answers
    unread.report(len(rows), runner.source)
    for cause, images in failed.images.items():
        notice(f"No prediction for {counted(len(images), 'photo')} ({examples(images)}). {cause}")


def _answers(
    runner: Runner, rows: np.ndarray, mapped: np.ndarray, scheduler: str | None
) -> Iterator[Answers]:
    study, origin = runner.study, runner.origin
    labels = pd.Index(runner.classes).get_indexer(pd.Index(study.labels["label"]))

    def planned(some: np.ndarray, size: int) -> Iterator[list[Asked]]:
        for part in cuts(study, some, runner.input, size):
            yield [Asked(cut, bool(mapped[cut.row]), int(labels[cut.row])) for cut in part]

    for part, some in runner.by_part(rows):
        shown = runner.classes, runner.input, runner.source.path, bool(mapped[some].any())
        task = Predicting(
            origin, origin.digest, part, *shown, runner.workers, runner.store.info.renamed
        )
        size = BATCH * min(max(2, runner.workers // 2), 16)
        if origin.path is None:
            yield from map(Answerer(task, runner.model(part).classifier), planned(some, size))
            continue
        # By the whole study, so that a resumed run is made as an unbroken one is.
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


def _prepared(host: Host, task: Predicting) -> Predicting:
    """The task, less its faster runtime if setting that up is what crashes."""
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


def _from_host(host: Host, task: Predicting, planned: Iterable[list[Asked]]) -> Iterator[Answers]:
    """The host works on each batch while the last is stored, and the next is planned."""
    due: deque[list[Asked]] = deque()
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
                yield Answers(1, failed=PassedOver({cause: [item[0].cut.image]}))
    if finished:
        yield finished


def _from_cluster(
    task: Predicting, planned: Iterable[list[Asked]], scheduler: str
) -> Iterator[Answers]:
    suspects: list[Asked] = []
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
