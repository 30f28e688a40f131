"""A model's probabilities for many faces, from this process or from a cluster."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import numpy as np

from trustskin_core.datasets.sources import Source, open_source
from trustskin_core.errors import InputError
from trustskin_core.models.inputs import Batch, Cut, PassedOver, cuts, gathered
from trustskin_core.models.model import Model
from trustskin_core.models.origin import Origin
from trustskin_core.models.runner import Runner
from trustskin_core.study.model_store import ModelInput
from trustskin_core.workers import run_all

# So many batches are planned at a time, which keeps memory flat however many faces there are.
_PLANNED = 1000


@dataclass(frozen=True, eq=False)
class Answers:
    """`asked` also counts the faces that were passed over."""

    rows: np.ndarray
    probabilities: np.ndarray
    asked: int


def answers(runner: Runner, rows: np.ndarray, scheduler: str | None) -> Iterator[Answers]:
    if scheduler is None:
        for model, batch in runner.batches(rows):
            yield _answered(model, batch)
        return
    origin, passed_over = runner.origin, PassedOver()
    assert origin.path is not None
    for part, some in runner.by_part(rows):
        task = _Predicting(
            origin.path.resolve(),
            origin.digest,
            part,
            runner.classes,
            runner.input,
            runner.source.path,
        )
        planned = cuts(runner.study, some, runner.input.crop)
        while items := list(islice(planned, _PLANNED)):
            results = run_all(task, items, runner.workers, per_batch=1, scheduler=scheduler)
            for answered, unread in chain.from_iterable(results):
                passed_over.merge(unread)
                yield answered
    passed_over.report(len(rows), runner.source)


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

    def run(self, item: list[Cut]) -> tuple[Answers, PassedOver]:
        (model, source), unread = _opened(self), PassedOver()
        crops = [cut.pixels(source, self.input.size) for cut in item]
        return _answered(model, gathered(item, crops, unread)), unread

    def failed(self, item: list[Cut], cause: str) -> tuple[Answers, PassedOver]:
        unread = PassedOver({f"failed on a worker ({cause})": [cut.image for cut in item]})
        return Answers(np.empty(0, int), np.empty((0, len(self.classes))), len(item)), unread


@lru_cache(maxsize=1)
def _opened(task: _Predicting) -> tuple[Model, Source]:
    origin = Origin.of(task.model)
    if origin.digest != task.digest:
        raise InputError(f"Its {task.model} is another model. Give all machines the same file.")
    return Model(origin.load(task.part), task.classes, task.input), open_source(task.photos)
