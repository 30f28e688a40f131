"""A study's model, ready to be shown the study's faces."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from trustskin_core.datasets.hub import HUB
from trustskin_core.datasets.photos import find_photos
from trustskin_core.datasets.sources import Source
from trustskin_core.errors import InputError, Remedy
from trustskin_core.models.inputs import BATCH, Batch, SkippedPhotos, cuts, over_tones, read_ahead
from trustskin_core.models.model import Model
from trustskin_core.models.origin import IN_MEMORY, ModelSource, Origin
from trustskin_core.runtime.files import StrPath
from trustskin_core.runtime.workers import worker_count
from trustskin_core.study.manifest import recall
from trustskin_core.study.model_store import ModelInfo, ModelInput, ModelStore
from trustskin_core.study.study import Study, stored_folder

# This is more than devices differ by rounding, and far less than two models differ.
_SAME_PROBABILITY = 2e-3


@dataclass(frozen=True, eq=False)
class Runner:
    """A model with the study's photos. `folds` says which of its parts predicts each face."""

    study: Study
    store: ModelStore
    origin: Origin
    source: Source
    workers: int
    folds: np.ndarray

    @classmethod
    def of(
        cls,
        study: Study,
        model: ModelSource | None = None,
        *,
        model_name: str | None = None,
        photos: StrPath | None = None,
        workers: int | None = None,
    ) -> Self:
        """A model that has predictions in the study.

        `model` is its name, or what `predict` was given, if that has moved or was in memory.
        """
        if isinstance(model, str) and model in study.all_models and not Path(model).exists():
            model, model_name = None, model
        origin = None if model is None else Origin.of(model)
        store = study.model_store(model_name or (_name_of(origin, study) if origin else None))
        if reason := study.why_not_runnable(store.info.name):
            raise InputError(reason)
        store.info.check_has_classes()
        origin = origin or Origin.of(recalled(store.info, study))
        folds = study.predictions(store.info.name).fold
        assert folds is not None
        runner = cls(study, store, origin, find_photos(study, photos), worker_count(workers), folds)
        runner.check_unchanged()
        return runner

    @property
    def input(self) -> ModelInput:
        assert self.store.info.input is not None
        return self.store.info.input

    def codes(self, names: pd.Series) -> np.ndarray:
        """Each name's position among the model's classes, or -1 if it is not one of them."""
        return pd.Index(self.store.info.classes or ()).get_indexer(pd.Index(names))

    def by_part(self, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        parts = self.folds[rows]
        for part in np.unique(parts):
            yield int(part), rows[parts == part]

    def batches(self, rows: np.ndarray, *, colour: bool = False) -> Iterator[tuple[Model, Batch]]:
        """These faces, each with the model that predicts it.

        With `colour`, they stay in colour until they are given to a model that takes grey.
        """
        skipped = SkippedPhotos()
        shown = replace(self.input, channels="rgb") if colour else self.input
        for part, some in self.by_part(rows):
            model = Model(self.origin.load(part), self.store.info)
            wanted = cuts(self.study, some, shown)
            for batch in read_ahead(wanted, self.source, shown, self.workers, skipped):
                yield model, batch
        skipped.report(len(rows), self.source)

    def check_unchanged(self) -> None:
        """A model in memory has no file to compare, so it must repeat its stored answers."""
        info = self.store.info
        if self.origin.digest != info.digest or (
            info.digest == IN_MEMORY and not self._repeats_itself()
        ):
            raise InputError(
                f"{self.origin.path or self.origin.name} is not the model that made the "
                f"predictions {info.name!r}. Give that model instead.",
                Remedy(
                    "add this one under a new name",
                    command="predict",
                    option="model-name",
                    value="NAME",
                ),
                Remedy("replace the earlier predictions", command="predict", option="overwrite"),
            )

    def _repeats_itself(self) -> bool:
        earlier = self.study.predictions(self.store.info.name)
        stored = earlier.values if earlier.info.values_only else earlier.probabilities
        if stored is None:
            return True

        def again(model: Model, batch: Batch) -> np.ndarray:
            predicted, values = model.answer(batch.pixels, batch.landmarks)
            return predicted.probabilities if predicted else values

        rows = np.flatnonzero(np.isfinite(stored[:, 0]))
        spread = np.sort(over_tones(self.study, rows, BATCH))
        return all(
            np.allclose(again(model, batch), stored[batch.rows], atol=_SAME_PROBABILITY)
            for model, batch in self.batches(spread)
            if batch.faces
        )


def _name_of(origin: Origin, study: Study) -> str:
    alike = [name for name, info in study.all_models.items() if info.digest == origin.digest]
    if not alike:
        raise InputError(
            f"The study has no predictions by {origin.path or origin.name}.",
            Remedy("add them", command="predict"),
        )
    return origin.name if origin.name in alike else alike[0]


def recalled(info: ModelInfo, study: Study) -> StrPath:
    """The file or the name by which a model of the study can be run again."""
    if not info.file:
        raise InputError(
            f"The model {info.name!r} was given in Python, and a study stores no code. Give it "
            "again there, as in `trustskin_core.explain(study, model)`."
        )
    on_hub = info.file[0].startswith(HUB)
    found = info.file[0] if on_hub else recall(info.file, stored_folder(study).path)
    found = found or info.published
    if found is None:
        raise InputError(
            f"The model {info.name!r} is no longer at {info.file[-1]}.",
            Remedy("say where it is now", option="model", value="FILE"),
        )
    return found
