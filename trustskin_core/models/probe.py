"""The counterfactual probe: showing a model the same faces with another skin colour or light."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from trustskin_core.errors import InputError, Message
from trustskin_core.models.experiment import USUAL_FACES, Experiment, predict_versions, sample_size
from trustskin_core.models.inputs import Batch
from trustskin_core.models.model import Model
from trustskin_core.models.origin import ModelSource
from trustskin_core.models.recolour import edits, relit
from trustskin_core.questions.explanations.probe import Probe
from trustskin_core.runtime.files import StrPath
from trustskin_core.runtime.progress import notice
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
    """How often predictions flip with the skin's colour alone, and what light alone costs.

    Args:
        study: A study, or its folder. Each face is probed once, and the result is kept there.
        model: Only needed if its file has moved, or if it was given as a Python object.
        model_name: Which of the study's models. By default the first.
        split: A split, or `all`. By default the one that is audited.
        faces: How many of the audited faces, spread over tones, or `all`.
        photos: Where the photos are, if they moved.
        workers: By default one for each core.
    """
    most = sample_size(faces)
    experiment = Experiment(as_study(study), model, model_name, split, photos, workers)
    cohort = experiment.cohort
    found = Probe.of(cohort)
    every = np.arange(len(cohort.true))
    rows = experiment.due(every, most, found.light.sample.faces)
    if not len(rows):
        return found
    try:
        experiment.run("Probing", rows, probed, probe_shards(experiment.store), colour=True)
    except InputError as error:
        if model is not None or len(experiment.due(every, most, found.faces)):
            raise
        cause = "An earlier TrustSkin probed the skin, and the light cannot be added."
        notice(Message(f"{cause} {error.message.cause}", *error.message.remedies))
    return Probe.of(cohort)


def probed(model: Model, batch: Batch) -> Iterator[dict[str, Any]]:
    for pixels, landmarks in zip(batch.pixels, batch.landmarks, strict=True):
        made = edits(pixels, landmarks)
        versions = {"unedited": pixels} | {name: edit.pixels for name, edit in made.items()}
        versions |= relit(pixels)
        found = predict_versions(model, list(versions.values()), landmarks).codes
        answers = [model.classes[at] for at in found]
        sizes = {f"{name}_size": round(edit.size, 1) for name, edit in made.items()}
        yield dict(zip(versions, answers, strict=True)) | sizes
