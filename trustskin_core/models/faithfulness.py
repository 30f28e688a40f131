"""The deletion test: blurring what a map marks, against blurring the same shapes elsewhere.

A fill of grey or black would be a small change on one skin tone and a large one on another. A
blur leaves every face its own colour.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from trustskin_core.errors import InputError, Remedy
from trustskin_core.models.experiment import USUAL_FACES, Experiment, predict_versions, sample_size
from trustskin_core.models.frame import turned
from trustskin_core.models.inputs import Batch
from trustskin_core.models.model import Model
from trustskin_core.models.origin import ModelSource
from trustskin_core.questions.explanations.faithfulness import Faithfulness
from trustskin_core.questions.explanations.stored_maps import chosen_maps
from trustskin_core.runtime.files import StrPath
from trustskin_core.study.experiments import AT_RANDOM, BY_MAP, DELETED, deletion_shards
from trustskin_core.study.maps import Maps
from trustskin_core.study.study import Study, as_study

# The blur's standard deviation, as a share of the crop's side.
BLUR = 1 / 8
_NOISE_CELLS = 7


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
    map's own, moved by a random amount and wrapped around the edges.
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
    shown = batch.pixels, batch.landmarks, batch.boxes, batch.turns
    for pixels, landmarks, box, turn, heat, checksum in zip(
        *shown, maps.fetch(batch.rows), checksums, strict=True
    ):
        assert heat is not None
        # Seeded by the face, so that a resumed run gives what an unbroken one does.
        rng = np.random.default_rng([checksum, int(pixels.sum())])
        size = pixels.shape[1::-1]
        versions = [pixels, *deletions(pixels, turned(heat.over(box, size), turn, size), rng)]
        probabilities = predict_versions(model, versions, landmarks).probabilities
        kept = probabilities[:, model.classes.index(heat.target)]
        steps = zip(("unedited", *BY_MAP, *AT_RANDOM), kept.round(4).tolist(), strict=True)
        yield {"checksum": checksum, **dict(steps)}
