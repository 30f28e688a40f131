"""The counterfactual probe: showing a model the same faces with another skin colour."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from trustskin_core.explanations.probe import Probe
from trustskin_core.files import StrPath
from trustskin_core.models.experiment import USUAL_FACES, Experiment, probabilities, sample_size
from trustskin_core.models.inputs import Batch
from trustskin_core.models.model import Model
from trustskin_core.models.origin import ModelSource
from trustskin_core.models.recolour import edits
from trustskin_core.study.experiments import probe_shards
from trustskin_core.study.study import Study, as_study


def probe(
    study: Study | StrPath,
    model: ModelSource | None = None,
    *,
    model_name: str | None = None,
    split: str | None = None,
    faces: int | str = USUAL_FACES,
    photos: StrPath | None = None,
    workers: int | None = None,
) -> Probe:
    """How often predictions flip when only the skin's lightness or hue changes.

    `faces` of the audited faces, spread over tones, or `all`, are probed once and kept in the
    study. `model` is only needed if its file has moved, or if it was given as a Python object.
    """
    most = sample_size(faces)
    experiment = Experiment(as_study(study), model, model_name, split, photos, workers)
    cohort = experiment.cohort
    found = Probe.of(cohort)
    rows = experiment.due(np.arange(len(cohort.true)), most, found.faces)
    if not len(rows):
        return found
    experiment.run("Probing", rows, _trial, probe_shards(experiment.store))
    return Probe.of(cohort)


def _trial(model: Model, batch: Batch) -> Iterator[dict[str, Any]]:
    for pixels, landmarks in zip(batch.pixels, batch.landmarks, strict=True):
        made = edits(pixels, landmarks)
        versions = [pixels, *(edit.pixels for edit in made.values())]
        answers = [model.classes[at] for at in probabilities(model, versions, landmarks).argmax(1)]
        sizes = {f"{name}_size": round(edit.size, 1) for name, edit in made.items()}
        yield dict(zip(("unedited", *made), answers, strict=True)) | sizes
