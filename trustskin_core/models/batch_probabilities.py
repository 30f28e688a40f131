"""A model's probabilities for many faces, from this process or from a cluster."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import starmap
from pathlib import Path

import numpy as np

from trustskin_core.cluster import run_on_cluster
from trustskin_core.datasets.sources import Source, check_seen, open_source
from trustskin_core.errors import InputError
from trustskin_core.models.inputs import UNREAD, Batch, Cut, PassedOver, cuts, gathered
from trustskin_core.models.model import Model
from trustskin_core.models.origin import Origin
from trustskin_core.models.runner import Runner
from trustskin_core.study.model_store import ModelInput
from trustskin_core.workers import SECONDS_PER_BATCH


@dataclass(frozen=True, eq=False)
class Answers:
    """`asked` also counts the faces that were passed over."""

    rows: np.ndarray
    probabilities: np.ndarray
    asked: int


# The answers to a batch; or its faces, of which one is to blame, to be tried one by one.
_Outcome = tuple[Answers, PassedOver] | list[Cut]


def batch_probabilities(
    runner: Runner, rows: np.ndarray, scheduler: str | None
) -> Iterator[Answers]:
    if scheduler is None:
        yield from starmap(_answered, runner.batches(rows))
        return
    origin, passed_over = runner.origin, PassedOver()
    assert origin.path is not None
    model, photos = origin.path.resolve(), runner.source.path
    for part, some in runner.by_part(rows):
        task = _Predicting(model, origin.digest, part, runner.classes, runner.input, photos)
        planned = cuts(runner.study, some, *runner.input.framing)
        yield from _from_cluster(task, planned, scheduler, passed_over)
    passed_over.report(len(rows), runner.source)


def _from_cluster(
    task: "_Predicting", planned: Iterable[list[Cut]], scheduler: str, passed_over: PassedOver
) -> Iterator[Answers]:
    suspects: list[Cut] = []
    items = ([part] for part in planned)
    for [result] in run_on_cluster(task, items, scheduler, SECONDS_PER_BATCH):
        if isinstance(result, list):
            suspects += result
            continue
        answered, unread = result
        if UNREAD in unread.images:
            check_seen(open_source(task.photos), unread.images[UNREAD])
        passed_over.merge(unread)
        yield answered
    if suspects:
        yield from _from_cluster(task, [[cut] for cut in suspects], scheduler, passed_over)


def _answered(model: Model, batch: Batch) -> Answers:
    if not len(batch.rows):
        return Answers(batch.rows, np.empty((0, len(model.classes))), batch.asked)
    return Answers(batch.rows, model.probabilities(batch.pixels, batch.landmarks), batch.asked)


@dataclass(frozen=True)
class _Predicting:
    """A worker reads the model and the photos itself, at the same paths."""

    model: Path
    digest: str
    part: int
    classes: tuple[str, ...]
    input: ModelInput
    photos: Path

    def prepare(self) -> None:
        _opened(self)

    def run(self, item: list[Cut]) -> _Outcome:
        (model, source), unread = _opened(self), PassedOver()
        crops = [cut.pixels(source, self.input.size) for cut in item]
        return _answered(model, gathered(item, crops, unread)), unread

    def failed(self, item: list[Cut], cause: str) -> _Outcome:
        if len(item) > 1:
            return item
        unread = PassedOver({f"failed on a worker ({cause})": [cut.image for cut in item]})
        return Answers(np.empty(0, int), np.empty((0, len(self.classes))), len(item)), unread


@lru_cache(maxsize=1)
def _opened(task: _Predicting) -> tuple[Model, Source]:
    origin = Origin.of(task.model)
    if origin.digest != task.digest:
        raise InputError(f"Its {task.model} is another model. Give all machines the same file.")
    return Model(origin.load(task.part), task.classes, task.input), open_source(task.photos)
