"""Running the lighting experiment: photos are relit in linear light and measured again."""

import io
import shutil
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from trustskin_core.datasets.photos import find_photos
from trustskin_core.datasets.sources import Source
from trustskin_core.errors import InputError, Remedy, counted
from trustskin_core.faces.decode import decode
from trustskin_core.faces.search import FIRST_LOOK
from trustskin_core.faces.task import Measurer
from trustskin_core.questions.measurement.lighting import Lighting, judge_lighting
from trustskin_core.questions.measurement.trials import (
    LIGHTING_SPLIT,
    RECORDED,
    SIMULATED,
    find_trials,
)
from trustskin_core.runtime.dispatch import run_all
from trustskin_core.runtime.files import StrPath, digest
from trustskin_core.runtime.progress import notice, progress
from trustskin_core.runtime.workers import worker_count
from trustskin_core.study.box import Box
from trustskin_core.study.experiments import relit_shards
from trustskin_core.study.schema import MEASURE_VERSION
from trustskin_core.study.study import Study, as_study, stored_folder, updated
from trustskin_core.tone import values
from trustskin_core.tone.light import CHANGED_LIGHTS, REFERENCE_LIGHT
from trustskin_core.tone.rules import Rules

USUAL_FACES = 300
# The face is decoded at this many pixels, and cut out with this many face sizes around it.
_FACE_PIXELS, _SURROUNDINGS = 128, 2.5


def lighting(
    study: Study | StrPath,
    *,
    rules: Rules | None = None,
    simulate: bool = False,
    faces: int | None = None,
    seed: int = 0,
    photos: StrPath | None = None,
    workers: int | None = None,
) -> Lighting:
    """How many faces change group when the light changes.

    A study's own split `lighting` is used if it has one. Otherwise photos are relit, once: their
    colours are kept in the study.

    Args:
        study: A study, or its folder.
        rules: They group the photos' own colours, whatever their `tone`.
        simulate: Relights photos even if the study has that split.
        faces: How many photos to relight, by default 300. Giving it implies `simulate`.
        seed: For the interval's resamples.
        photos: Where the photos are, if they moved.
        workers: How many processes read the photos. By default one for each core.
    """
    opened = as_study(study)
    found = find_trials(opened)
    source = RECORDED if RECORDED in found and not simulate and faces is None else SIMULATED
    if source == SIMULATED and (faces is not None or not _finished(opened)):
        wanted = int(
            values.number("The number of faces", USUAL_FACES if faces is None else faces, 1, 10**9)
        )
        _relight(opened, wanted, photos, worker_count(workers))
        found = find_trials(updated(study).snapshot)
    if source not in found:
        raise InputError(
            "No photo could be relit.",
            Remedy("take in photos that have changed", command="measure"),
            Remedy("say where the photos are", option="photos", value="DIR"),
        )
    return judge_lighting(found[source], rules or Rules(), seed)


def _finished(study: Study) -> bool:
    return len(_relit(study)) >= min(USUAL_FACES, len(_candidates(study))) > 0


def _relit(study: Study) -> np.ndarray:
    if study.folder is None:
        return np.array([], dtype=int)
    stored = relit_shards(study.folder).read(["image", "digest"])
    keys = ["image", "digest"]
    return np.flatnonzero(study.faces.set_index(keys).index.isin(stored.set_index(keys).index))


def _candidates(study: Study) -> np.ndarray:
    """The faces to relight, in a fixed random order, so that asking for more adds to those done."""
    rows = np.flatnonzero(study.measured & (study.labels["split"] != LIGHTING_SPLIT).to_numpy())
    return rows[np.argsort(study.column("digest").iloc[rows].to_numpy(), kind="stable")]


class Shot(NamedTuple):
    image: str
    digest: str
    face: Box
    shorter_side: float


@dataclass(frozen=True)
class RelightTask:
    """Measures one photo under every light, or gives the reason why it cannot."""

    measurer: Measurer
    source: Source

    def prepare(self) -> None:
        self.measurer.prepare()

    def run(self, shot: Shot) -> list[dict[str, Any]] | str:
        content = self.source.read(shot.image)
        if digest(content) != shot.digest:
            return "it changed after measuring"
        scale = _FACE_PIXELS / max(shot.face.width, shot.face.height)
        picture = decode(content, max(FIRST_LOOK, scale * shot.shorter_side))
        x, y, side, _ = shot.face.square(_SURROUNDINGS).scaled(picture.scale)
        corners = np.clip([x, y, x + side, y + side], 0, picture.image.size * 2).round().astype(int)
        scene = picture.image.crop(tuple(corners))
        face = shot.face.scaled(picture.scale)
        face = face._replace(x=face.x - corners[0], y=face.y - corners[1])
        rows = []
        for light in (REFERENCE_LIGHT, *CHANGED_LIGHTS):
            relit = io.BytesIO()
            scene.point(light.levels().ravel().tolist()).save(relit, "BMP")
            found = self.measurer.measure(relit.getvalue(), face)
            rows.append(
                {"image": shot.image, "digest": shot.digest, "status": found.status.value}
                | {"measure_version": MEASURE_VERSION}
                | light._asdict()
                | dict(zip("rgb", found.rgb or (), strict=False))
            )
        return rows

    def failed(self, shot: Shot, cause: str) -> str:
        return cause


def _relight(study: Study, faces: int, photos: StrPath | None, workers: int) -> None:
    source = find_photos(study, photos)
    settings = study.manifest.settings
    assert settings is not None
    wanted = _candidates(study)[:faces]
    rows = wanted[~np.isin(wanted, _relit(study))]
    if not len(rows):
        return
    folder = stored_folder(study)
    versions = relit_shards(folder).read(["measure_version"])["measure_version"]
    if (versions != MEASURE_VERSION).any():
        notice("The faces relit so far were measured with an earlier mask, and are relit again.")
        rows = wanted
        with folder.locked():
            shutil.rmtree(folder.relit)
    chosen = study.faces.iloc[rows]
    sides = chosen[["width", "height"]].min(axis=1)
    shots = list(
        map(Shot, chosen["image"], chosen["digest"], filter(None, study.boxes(rows)), sides)
    )
    task = RelightTask(Measurer.using(settings.detector, settings), source)
    passed_over: Counter[str] = Counter()
    with (
        folder.locked(),
        relit_shards(folder).writer() as writer,
        progress("Relighting", len(shots)) as advance,
    ):
        for batch in run_all(task, shots, workers):
            for result in batch:
                if isinstance(result, str):
                    passed_over[result] += 1
                else:
                    writer.add(result)
            advance(len(batch))
    for cause, count in passed_over.items():
        notice(f"Passed over {counted(count, 'photo')}: {cause}.")
