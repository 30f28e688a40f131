"""A model that has made a study's predictions, ready to see the same faces again."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from trustskin_core.datasets.photos import find_photos
from trustskin_core.datasets.sources import Source
from trustskin_core.files import StrPath
from trustskin_core.models.inputs import Batch, batches
from trustskin_core.models.model import Model
from trustskin_core.study.manifest import recall
from trustskin_core.study.model_store import ModelStore
from trustskin_core.study.study import Study
from trustskin_core.workers import worker_count

ModelSource = Any


@dataclass(frozen=True)
class Runner:
    study: Study
    store: ModelStore
    source: Source
    workers: int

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
        return cls(
            study, study.model_store(model_name), find_photos(study, photos), worker_count(workers)
        )

    def batches(self, rows: np.ndarray) -> Iterator[tuple[Model, Batch]]:
        """These faces, each with the model that predicted it: under cross-validation, its fold."""
        from trustskin_core.models.network import Network

        info = self.store.info
        model = Model(
            Network.load(recall(info.file, self.study.folder.path)), info.classes, info.input
        )
        for batch in batches(self.study, rows, self.source, info.input, self.workers):
            yield model, batch
