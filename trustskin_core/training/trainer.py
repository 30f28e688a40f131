"""Fitting models of one recipe to faces that are read only once."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from trustskin_core.datasets.sources import Source
from trustskin_core.models.inputs import BATCH, batches
from trustskin_core.runtime.progress import progress
from trustskin_core.study.model_store import ModelInput
from trustskin_core.study.study import Study
from trustskin_core.training.examples import Balanced, Examples
from trustskin_core.training.head import Head, fit_head
from trustskin_core.training.jitter import augmented
from trustskin_core.training.recipe import Recipe

if TYPE_CHECKING:
    from trustskin_core.training.finetune import Tuner

FACES_FOR_FIRST_HEAD = 4000


@dataclass(frozen=True, eq=False)
class Faces:
    """The `rows` that could be read. `values` are their crops, or their features if frozen."""

    study: Study
    source: Source
    rows: np.ndarray
    values: np.ndarray
    pretrained_features: dict[int, np.ndarray] = field(default_factory=dict)


class Trainer:
    """The faces that it reads are kept in temporary files in the folder `scratch`."""

    def __init__(self, recipe: Recipe, scratch: Path, workers: int) -> None:
        self.recipe, self.extractor = recipe, recipe.backbone.build()
        self.input = ModelInput(size=self.extractor.size, scale=(0.0, 255.0), crop="face")
        self._scratch, self._workers = scratch, workers
        self._tuner: Tuner | None = None

    def read(self, study: Study, source: Source, rows: np.ndarray) -> Faces:
        # A file keeps memory use constant. It has no name, so it is never left behind.
        with tempfile.TemporaryFile(dir=self._scratch) as file:
            read: list[int] = []
            for some, values in self._values(study, source, rows, None):
                file.write(values.tobytes())
                read.extend(some)
            file.flush()
            # The mapping keeps the file's content for as long as it is in use.
            stored = np.memmap(file, values.dtype, "r", shape=(len(read), *values.shape[1:]))
        return Faces(study, source, np.array(read), stored)

    def fit(
        self,
        faces: Faces,
        examples: Examples,
        strategy: str,
        seed: int,
        checkpoint: Path,
        *,
        overwrite: bool,
    ) -> Head:
        """Fit a head. After fine-tuning, `extractor` matches it only until the next fit."""
        examples = examples.among(faces.rows)
        shown = examples.balanced(strategy, seed)
        if not self.recipe.epochs:
            return self._fit_frozen(faces, examples, shown, seed)
        from trustskin_core.training.backbones.pretrained import Pretrained
        from trustskin_core.training.finetune import Checkpoint, TrainingSet, Tuner

        assert isinstance(self.extractor, Pretrained)
        self._tuner = self._tuner or Tuner(self.extractor, len(examples.classes), self._workers)
        self._tuner.reset()
        places = np.searchsorted(faces.rows, examples.rows)
        head = self._first_head(faces, places, examples.targets, shown, seed)
        if shown.robust:
            # Weights alone would leave a rare cell out of most batches, and its loss unknown.
            shown = replace(examples.balanced("oversample", seed), robust=True)
        training_set = TrainingSet(
            faces.values, places, examples.targets, examples.cells, shown, self.recipe.epochs, seed
        )
        identity = self.recipe.identity(examples.identity, strategy, seed)
        return self._tuner.tune(head, training_set, Checkpoint(checkpoint, identity, overwrite))

    def predict(self, head: Head, faces: Faces) -> np.ndarray:
        """Each face's class, by the model that was fitted last."""
        parts = (faces.values[at : at + BATCH] for at in range(0, len(faces.rows), BATCH))
        if self.recipe.epochs:
            parts = (self._features_of_crops(part) for part in parts)
        return np.concatenate([head.logits(part).argmax(axis=1) for part in parts])

    def _values(
        self, study: Study, source: Source, rows: np.ndarray, random: np.random.Generator | None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        with progress("Augmenting faces" if random else "Reading faces", len(rows)) as advance:
            for batch in batches(study, rows, source, self.input, self._workers):
                if batch.faces:
                    values = batch.pixels
                    if random:
                        values = np.array([augmented(face, random) for face in values])
                    if not self.recipe.epochs:
                        values = self.extractor.features(values, batch.landmarks)
                    yield batch.rows, values
                advance(batch.asked)

    def _features_of_crops(self, crops: np.ndarray) -> np.ndarray:
        return self.extractor.features(crops, np.empty((len(crops), 0, 2)))

    def _fit_frozen(self, faces: Faces, examples: Examples, shown: Balanced, seed: int) -> Head:
        # To a linear head, a face shown twice is a face of twice the weight.
        weights = np.bincount(shown.faces[~shown.changed], shown.weights[~shown.changed])
        used = np.flatnonzero(weights)
        real, weights = len(used), weights[used]
        features = [faces.values[np.searchsorted(faces.rows, examples.rows[used])]]
        if shown.changed.any():
            copies = np.sort(examples.rows[shown.faces[shown.changed]])
            random = np.random.default_rng([seed, 1])
            for rows, values in self._values(faces.study, faces.source, copies, random):
                features.append(values)
                used = np.append(used, np.searchsorted(examples.rows, rows))
            weights = np.append(weights, np.ones(len(used) - real))
        cells = examples.cells[used] if shown.robust else None
        # Copies are not more evidence, so they do not loosen the penalty.
        weights *= real / weights.sum()
        return fit_head(np.concatenate(features), examples.targets[used], weights, cells)

    def _first_head(
        self, faces: Faces, places: np.ndarray, targets: np.ndarray, shown: Balanced, seed: int
    ) -> Head:
        """Fit a head before fine-tuning. A random head would damage the pretrained weights."""
        weights = np.bincount(shown.faces, shown.weights)
        used = np.random.default_rng(seed).permutation(np.flatnonzero(weights))
        one_of_each = used[np.unique(targets[used], return_index=True)[1]]
        used = np.union1d(used[:FACES_FOR_FIRST_HEAD], one_of_each)
        known = faces.pretrained_features
        due = [place for place in places[used].tolist() if place not in known]
        with progress("Fitting the head", len(due)) as advance:
            for start in range(0, len(due), BATCH):
                some = due[start : start + BATCH]
                known.update(zip(some, self._features_of_crops(faces.values[some]), strict=True))
                advance(len(some))
        features = np.array([known[place] for place in places[used].tolist()])
        return fit_head(features, targets[used], weights[used] / weights[used].mean())
