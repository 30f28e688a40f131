"""Showing a model edited faces.

The deletion test blurs what a map marks, and the probe changes the skin's colour or the light.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from trustskin_core.cohorts.cohort import select_cohort
from trustskin_core.errors import InputError, Message, Remedy
from trustskin_core.models.frame import turned
from trustskin_core.models.inputs import Batch
from trustskin_core.models.model import Model, Predicted
from trustskin_core.models.origin import ModelSource
from trustskin_core.models.recolour import edits, relit
from trustskin_core.models.runner import Runner
from trustskin_core.questions.explanations.faithfulness import Faithfulness
from trustskin_core.questions.explanations.probe import Probe
from trustskin_core.questions.explanations.sample import spread_over_tones
from trustskin_core.questions.explanations.stored_maps import chosen_maps
from trustskin_core.questions.gaps.caveats import nothing_to_audit
from trustskin_core.runtime.files import StrPath
from trustskin_core.runtime.progress import notice, progress
from trustskin_core.study.experiments import (
    AT_RANDOM,
    BY_MAP,
    DELETED,
    deletion_shards,
    probe_shards,
)
from trustskin_core.study.maps import Maps
from trustskin_core.study.shards import Shards
from trustskin_core.study.study import Study, as_study, stored_folder
from trustskin_core.tables.names import real_classes

USUAL_FACES = 500
EVERY_FACE = "all"

Trial = Callable[[Model, Batch], Iterator[dict[str, Any]]]
# The blur's standard deviation, as a share of the crop's side.
BLUR = 1 / 8
_NOISE_CELLS = 7


def sample_size(faces: int | str) -> int | None:
    if faces == EVERY_FACE:
        return None
    if not str(faces).isdecimal() or int(faces) < 1:
        raise InputError(
            f"The number of faces must be a whole number from 1 up, or `all`, not {faces!r}.",
            Remedy("test every face", option="faces", value=EVERY_FACE),
        )
    return int(faces)


class Experiment:
    """A deletion test or a probe. It needs the model and photos only for results not yet stored."""

    def __init__(
        self,
        study: Study,
        model: ModelSource | None,
        name: str | None,
        split: str | None,
        photos: StrPath | None,
        workers: int | None,
    ) -> None:
        self._folder = stored_folder(study)
        self._open = partial(
            Runner.of, study, model, model_name=name, photos=photos, workers=workers
        )
        self._runner = None if model is None else self._open()
        self.store = self._runner.store if self._runner else study.model_store(name)
        self.cohort = select_cohort(study, self.store.info.name, split)
        if reason := nothing_to_audit(self.cohort):
            raise InputError(reason)

    def due(self, among: np.ndarray, most: int | None, done: np.ndarray) -> np.ndarray:
        """Sample these audited faces, and return the study's rows of those not yet done."""
        wanted = spread_over_tones(self.cohort, among, most)
        return self.cohort.rows[self.cohort.audited][np.setdiff1d(wanted, done)]

    def run(
        self, title: str, rows: np.ndarray, trial: Trial, shards: Shards, *, colour: bool = False
    ) -> None:
        runner = self._runner or self._open()
        with self._folder.locked():
            run_trial(runner, title, rows, trial, shards, colour=colour)


def run_trial(
    runner: Runner,
    title: str,
    rows: np.ndarray,
    trial: Trial,
    shards: Shards,
    *,
    colour: bool = False,
) -> None:
    """`trial` gives one row to store for each face of a batch."""
    with shards.writer() as writer, progress(title, len(rows)) as advance:
        for model, batch in runner.batches(rows, colour=colour):
            for face, row in zip(batch.faces, trial(model, batch), strict=True):
                writer.add([face.key | row])
                advance(1)
            advance(batch.asked - len(batch.faces))


def predict_versions(model: Model, versions: list[np.ndarray], landmarks: np.ndarray) -> Predicted:
    """Predict several versions of one face."""
    return model.predict(np.array(versions), np.repeat(landmarks[None], len(versions), 0))


def faithfulness(
    study: Study | StrPath,
    model: ModelSource | None = None,
    *,
    model_name: str | None = None,
    method: str | None = None,
    split: str | None = None,
    faces: int | str = USUAL_FACES,
    photos: StrPath | None = None,
    workers: int | None = None,
) -> Faithfulness:
    """Test whether a method's maps mark the regions that the predictions depend on.

    `faces` is a number or `all`. That many audited faces with a map, spread over the tones, are
    tested once, and the results are stored in the study. `model` is only needed if its file has
    moved, or if it was a Python object.
    """
    most = sample_size(faces)
    experiment = Experiment(as_study(study), model, model_name, split, photos, workers)
    cohort = experiment.cohort
    method, maps = chosen_maps(cohort, method)
    among = np.flatnonzero(maps.numbers["empty"].to_numpy()[cohort.rows[cohort.audited]] == 0)
    if not len(among):
        raise InputError(
            f"No audited face has a map by {method!r} that is not empty.",
            Remedy("make maps for this split", command="explain"),
            Remedy("test other maps", option="method", value="METHOD"),
        )
    found = Faithfulness.of(cohort, method)
    rows = experiment.due(among, most, found.readings.faces)
    if not len(rows):
        return found
    shards = deletion_shards(experiment.store, method)
    experiment.run("Deleting", rows, partial(deletion_tested, maps), shards)
    return Faithfulness.of(cohort, method)


def deletions(pixels: np.ndarray, heat: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """The crop with each share of `DELETED` blurred: by the map, and then at random.

    Scattered pixels would harm a model in other ways than patches do, so the random masks are the
    map's own, moved by a random amount and wrapped around the edges. A fill of grey or black would
    be a small change on one skin tone and a large one on another. A blur leaves every face its own
    colour.
    """
    blur = ImageFilter.GaussianBlur(BLUR * max(heat.shape))
    blurred = np.asarray(Image.fromarray(pixels).filter(blur))
    # Where the map is flat, such as where it is 0, a smooth random field breaks the ties.
    field = Image.fromarray(rng.random((_NOISE_CELLS, _NOISE_CELLS), dtype=np.float32))
    ties = np.asarray(field.resize(heat.shape[::-1], Image.Resampling.BICUBIC), dtype=float)
    order = heat.clip(0).round(4) + 1e-5 * ties
    masks = [order > level for level in np.percentile(order, 100 - np.array(DELETED))]
    masks += [np.roll(mask, tuple(rng.integers(heat.shape)), (0, 1)) for mask in masks]
    return [np.where(mask[..., None], blurred, pixels) for mask in masks]


def deletion_tested(maps: Maps, model: Model, batch: Batch) -> Iterator[dict[str, Any]]:
    checksums = maps.numbers["checksum"].to_numpy()[batch.rows].astype(int).tolist()
    heats = maps.fetch(batch.rows)
    for face, pixels, heat, checksum in zip(
        batch.faces, batch.pixels, heats, checksums, strict=True
    ):
        assert heat is not None
        # Seeded by the face, so that a resumed run gives what an unbroken one does.
        rng = np.random.default_rng([checksum, int(pixels.sum())])
        size, (box, _, turn) = pixels.shape[1::-1], face.frame
        versions = [pixels, *deletions(pixels, turned(heat.over(box, size), turn, size), rng)]
        probabilities = predict_versions(model, versions, face.landmarks).probabilities
        kept = probabilities[:, model.classes.index(heat.target)]
        steps = zip(("unedited", *BY_MAP, *AT_RANDOM), kept.round(4).tolist(), strict=True)
        yield {"checksum": checksum, **dict(steps)}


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
    every = np.flatnonzero(cohort.predicted < len(real_classes(cohort.classes)))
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
