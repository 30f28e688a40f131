"""Predicting one batch of faces, and making its Grad-CAM maps, in any process."""

import secrets
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from trustskin_core.datasets.sources import open_source
from trustskin_core.errors import InputError
from trustskin_core.models.classifier import Classifier
from trustskin_core.models.explainers import Options
from trustskin_core.models.explainers.cam import GradCam
from trustskin_core.models.explainers.grids import stored_form
from trustskin_core.models.inputs import BATCH, Batch, FaceCrop, SkippedPhotos, gathered, read_ahead
from trustskin_core.models.map_rows import rows_of_batch
from trustskin_core.models.model import Model
from trustskin_core.models.origin import Origin
from trustskin_core.study.model_store import ModelInput

# We promise agreement within 0.0001. Only some faces are checked, so the limit is a fifth of that.
AGREEMENT = 2e-5
_MAP_AGREEMENT = 1 / 255
_FACES_FOR_A_CORE = 4


class FaceRequest(NamedTuple):
    """One face to predict. `label` is the code of its class, or -1 if it has none."""

    cut: FaceCrop
    mapped: bool = False
    label: int = -1


@dataclass(eq=False)
class BatchResult:
    """The results for the study's `rows`. `asked` also counts the `unread` and `failed` faces."""

    asked: int
    rows: list[int] = field(default_factory=list)
    codes: list[int] = field(default_factory=list)
    probabilities: list[np.ndarray] = field(default_factory=list)
    maps: list[dict[str, Any]] = field(default_factory=list)
    unread: SkippedPhotos = field(default_factory=SkippedPhotos)
    failed: SkippedPhotos = field(default_factory=SkippedPhotos)

    def merge(self, other: "BatchResult") -> None:
        self.rows += other.rows
        self.codes += other.codes
        self.probabilities += other.probabilities
        self.maps += other.maps
        self.unread.merge(other.unread)
        self.failed.merge(other.failed)


@dataclass(frozen=True, eq=False)
class PredictionTask:
    """A task that reads the model and the photos itself, at the same paths on any machine.

    A faster runtime is used if it agrees with the model's own on the faces of `trial`.
    """

    origin: Origin
    digest: str
    part: int
    classes: tuple[str, ...]
    input: ModelInput
    photos: Path
    with_maps: bool
    threads: int
    renamed: dict[str, str] = field(default_factory=dict)
    trial: tuple[FaceRequest, ...] = ()
    key: str = field(default_factory=partial(secrets.token_hex, 8))

    def prepare(self) -> None:
        if self.key not in _ready:
            _ready.clear()
            if replace(self.origin).digest != self.digest:
                raise InputError(
                    f"{self.origin.path} holds a different model there. Give all machines the same "
                    "file."
                )
            _ready[self.key] = BatchPredictor(self, loaded(self.origin, self.part))

    def run(self, item: list[FaceRequest]) -> BatchResult | list[FaceRequest]:
        self.prepare()
        return _ready[self.key](item)

    def failed(self, item: list[FaceRequest], cause: str) -> BatchResult | list[FaceRequest]:
        """Handle a lost batch. If it has several faces, return them to be retried one by one."""
        if len(item) > 1:
            return item
        return BatchResult(1, failed=SkippedPhotos({f"On a worker, {cause}.": [item[0].cut.image]}))


class BatchPredictor:
    def __init__(self, task: PredictionTask, classifier: Classifier) -> None:
        self._task, self._source = task, open_source(task.photos)
        self._use(classifier)
        if task.trial:
            self._speed_up(classifier)

    def __call__(self, item: list[FaceRequest]) -> BatchResult:
        answers, asked = BatchResult(len(item)), {each.cut.row: each for each in item}
        for found in self._in_parts([each.cut for each in item], asked, answers.unread):
            answers.merge(found)
        return answers

    def _in_parts(
        self, cuts: list[FaceCrop], asked: dict[int, FaceRequest], unread: SkippedPhotos
    ) -> Iterator[BatchResult]:
        task, concurrent = self._task, self._model.classifier.concurrent
        size = _FACES_FOR_A_CORE if concurrent else BATCH
        parts = [cuts[at : at + size] for at in range(0, len(cuts), size)]
        if concurrent:
            with ThreadPoolExecutor(task.threads) as pool:
                yield from pool.map(
                    lambda part: self._answer(self._read(part, unread), asked), parts
                )
        else:
            for batch in read_ahead(parts, self._source, task.input, task.threads, unread):
                yield self._answer(batch, asked)

    def _use(self, classifier: Classifier) -> None:
        self._model = Model(classifier, self._task.classes, self._task.input, self._task.renamed)
        self._cam = GradCam(self._model, Options()) if self._task.with_maps else None

    def _speed_up(self, classifier: Classifier) -> None:
        batch = self._read([each.cut for each in self._task.trial], SkippedPhotos())
        own, labels = (self._model, self._cam), np.zeros(len(batch.rows), int)
        try:
            expected = self._model.probabilities(batch.pixels, batch.landmarks)
            images = self._model.prepared(batch.pixels)
            faster = classifier.faster(images, self._cam.layer if self._cam else None)
            if faster is None:
                return
            self._model = replace(self._model, classifier=faster)
            codes, found = self._model.predict(batch.pixels, batch.landmarks)
            agrees = np.abs(found - expected).max() <= AGREEMENT
            if self._cam:
                targets = np.column_stack([codes, labels])
                maps = stored_form(self._cam(batch.pixels, batch.landmarks, targets))
                self._cam = self._cam.through(self._model)
                again = stored_form(self._cam.with_predictions(batch.pixels, labels)[1])
                agrees &= np.abs(again - maps).max() <= _MAP_AGREEMENT
        except Exception:  # not every network can be converted
            agrees = False
        if not agrees:
            self._model, self._cam = own

    def _read(self, part: list[FaceCrop], unread: SkippedPhotos) -> Batch:
        return gathered(part, [cut.pixels(self._source, self._task.input) for cut in part], unread)

    def _answer(self, batch: Batch, asked: dict[int, FaceRequest]) -> BatchResult:
        """Predict a batch. If the model fails on one face, the others still get predictions."""
        answers, faces = BatchResult(batch.asked), [asked[row] for row in batch.rows]
        try:
            return self._tried(batch, faces) if faces else answers
        except Exception as error:
            failure = error if isinstance(error, InputError) else self._model.failure(error)
            if len(faces) == 1:
                answers.failed.add(failure.message, faces[0].cut.image)
                return answers
        for one in batch.singly():
            answers.merge(self._answer(one, asked))
        return answers

    def _tried(self, batch: Batch, faces: list[FaceRequest]) -> BatchResult:
        mapped, maps = np.array([face.mapped for face in faces]), []
        if self._cam and mapped.any():
            labels = np.array([face.label for face in faces])
            (predicted, probabilities), evidence = self._cam.with_predictions(batch.pixels, labels)
            targets = np.column_stack([predicted, np.where(labels == predicted, -1, labels)])
            targets[~mapped] = -1
            keys = [{"image": face.cut.image, "digest": face.cut.digest} for face in faces]
            maps = rows_of_batch(batch, keys, evidence, targets, self._task.classes)
        else:
            predicted, probabilities = self._model.predict(batch.pixels, batch.landmarks)
        return BatchResult(
            batch.asked, batch.rows.tolist(), predicted.tolist(), [*probabilities], maps
        )


_ready: dict[str, BatchPredictor] = {}
_loaded: dict[tuple[object, ...], Classifier] = {}


def loaded(origin: Origin, part: int = 0, *, anew: bool = False) -> Classifier:
    """Load a model. The last one is cached, because the process that describes it then runs it."""
    key = (origin.path, origin.digest, part)
    if anew or key not in _loaded:
        _loaded.clear()
        _ready.clear()
        _loaded[key] = origin.load(part)
    return _loaded[key]
