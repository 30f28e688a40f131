"""What the deletion test and the probe share: choosing faces, and showing the model their edits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from trustskin_core.cohorts.cohort import Cohort, select_cohort
from trustskin_core.compute import lazy
from trustskin_core.errors import InputError, Remedy
from trustskin_core.models.inputs import Batch
from trustskin_core.models.model import Model, Predicted
from trustskin_core.models.origin import ModelSource
from trustskin_core.models.runner import Runner
from trustskin_core.questions.explanations.sample import spread_over_tones
from trustskin_core.questions.gaps.caveats import nothing_to_audit
from trustskin_core.runtime.files import StrPath
from trustskin_core.runtime.progress import progress
from trustskin_core.study.model_store import ModelStore
from trustskin_core.study.shards import Shards
from trustskin_core.study.study import Study, stored_folder

USUAL_FACES = 500
EVERY_FACE = "all"

Trial = Callable[[Model, Batch], Iterator[dict[str, Any]]]


def sample_size(faces: int | str) -> int | None:
    if faces == EVERY_FACE:
        return None
    if not str(faces).isdecimal() or int(faces) < 1:
        raise InputError(
            f"The number of faces must be a whole number from 1 up, or `all`, not {faces!r}.",
            Remedy("test every face", option="faces", value=EVERY_FACE),
        )
    return int(faces)


@dataclass(frozen=True)
class Experiment:
    """A deletion test or a probe. It needs the model and photos only for results not yet stored."""

    study: Study
    model: ModelSource | None
    model_name: str | None
    split: str | None
    photos: StrPath | None
    workers: int | None

    @lazy
    def _runner(self) -> Runner:
        return Runner.of(
            self.study,
            self.model,
            model_name=self.model_name,
            photos=self.photos,
            workers=self.workers,
        )

    @lazy
    def store(self) -> ModelStore:
        stored_folder(self.study)
        return self.study.model_store(self.model_name) if self.model is None else self._runner.store

    @lazy
    def cohort(self) -> Cohort:
        cohort = select_cohort(self.study, self.store.info.name, self.split)
        if reason := nothing_to_audit(cohort):
            raise InputError(reason)
        return cohort

    def due(self, among: np.ndarray, most: int | None, done: np.ndarray) -> np.ndarray:
        """Sample these audited faces, and return the study's rows of those not yet done."""
        wanted = spread_over_tones(self.cohort, among, most)
        return self.cohort.rows[self.cohort.audited][np.setdiff1d(wanted, done)]

    def run(
        self, title: str, rows: np.ndarray, trial: Trial, shards: Shards, *, colour: bool = False
    ) -> None:
        runner = self._runner
        with stored_folder(self.study).locked():
            run_trial(runner, title, rows, trial, shards, colour=colour)


def run_trial(
    runner: Runner, title: str, rows: np.ndarray, trial: Trial, shards: Shards, *, colour: bool
) -> None:
    """`trial` gives one row to store for each face of a batch."""
    with shards.writer() as writer, progress(title, len(rows)) as advance:
        for model, batch in runner.batches(rows, colour=colour):
            for key, row in zip(runner.study.keys(batch.rows), trial(model, batch), strict=True):
                writer.add([key | row])
                advance(1)
            advance(batch.asked - len(batch.rows))


def predict_versions(model: Model, versions: list[np.ndarray], landmarks: np.ndarray) -> Predicted:
    """Predict several versions of one face."""
    return model.predict(np.array(versions), np.repeat(landmarks[None], len(versions), 0))
