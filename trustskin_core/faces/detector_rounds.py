"""Handing photos to the workers: one pass, then a second where the first found no face."""

import shutil
from collections.abc import Iterator, Sequence
from typing import Any

from trustskin_core.datasets.sources import Source, check_seen
from trustskin_core.faces.remeasuring import ShownFaces
from trustskin_core.faces.task import Measurer, MeasureTask, PhotoJob
from trustskin_core.runtime.dispatch import run_all
from trustskin_core.runtime.progress import progress
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.schema import Status
from trustskin_core.study.shards import ShardWriter


def measure_all(
    folder: StudyFolder, task: MeasureTask, due: list[PhotoJob], workers: int, scheduler: str | None
) -> None:
    """Store a row for each image. `no_face` is stored only once every detector has looked."""
    settings = task.measurer.settings
    faceless = _still_faceless(folder, task.source, due)
    first = [job for job in due if job not in faceless]
    shown = ShownFaces(folder)
    changed: list[dict[str, Any]] = []

    def store(row: dict[str, Any], writer: ShardWriter) -> None:
        # Stored last, so that a killed run never leaves a new face with the old one's predictions.
        if shown.differs(row):
            changed.append(row)
        else:
            writer.add([row])

    with folder.faces.writer() as writer, folder.faceless.writer() as held:
        for row in _rows("Measuring", task, first, workers, scheduler):
            if settings.fallback and row["status"] == Status.NO_FACE:
                faceless.add(PhotoJob(row["image"], row["given_box"]))
                held.add([{name: row[name] for name in folder.faceless.schema.names}])
            else:
                store(row, writer)
    if faceless and settings.fallback:
        # Separate processes keep TensorFlow out of the MediaPipe workers.
        task = MeasureTask(Measurer.using(settings.fallback, settings), task.source)
        title = f"Looking again with {settings.fallback}"
        with folder.faces.writer() as writer:
            for row in _rows(title, task, sorted(faceless), workers, scheduler):
                store(row, writer)
    if changed:
        shown.outdate(changed)
        folder.faces.append(changed)
    shutil.rmtree(folder.faceless.folder, ignore_errors=True)


def _still_faceless(folder: StudyFolder, source: Source, due: list[PhotoJob]) -> set[PhotoJob]:
    """The photos in which the first detector found no face, in a run that was then stopped."""
    held = folder.faceless.read(["image", "stamp", "given_box"])
    unchanged = {
        PhotoJob(image, box if isinstance(box, str) else None)
        for image, stamp, box in zip(held["image"], held["stamp"], held["given_box"], strict=True)
        if source.stamp(image) == stamp
    }
    return unchanged.intersection(due)


def _rows(
    title: str, task: MeasureTask, images: Sequence[PhotoJob], workers: int, scheduler: str | None
) -> Iterator[dict[str, Any]]:
    with progress(title, len(images)) as advance:
        for rows in run_all(task, images, workers, scheduler=scheduler):
            if scheduler is not None:
                check_seen(task.source, [r["image"] for r in rows if r["status"] == Status.MISSING])
            yield from rows
            advance(len(rows))
