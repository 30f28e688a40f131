"""From a study's photos to a model's input. Models read the photos, never the thumbnails."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from trustskin_core.datasets.sources import Source
from trustskin_core.errors import InputError, counted, examples
from trustskin_core.faces.decode import NotDecodedError, decode
from trustskin_core.faces.face import POINTS
from trustskin_core.files import digest
from trustskin_core.progress import notice
from trustskin_core.study.box import Box
from trustskin_core.study.model_store import ModelInput
from trustskin_core.study.study import Study, stored_folder

CROPS = ("face", "box", "none")
BATCH = 32


@dataclass(frozen=True, eq=False)
class Batch:
    """The faces at `rows` of the study, as 8-bit RGB. `asked` counts those passed over too.

    `landmarks` [face, point, x or y] are those of `Face`, as shares of the crop's width and height.
    They are NaN where the detector gave none.
    """

    rows: np.ndarray
    pixels: np.ndarray
    boxes: list[Box]
    landmarks: np.ndarray
    asked: int


def decodable(study: Study) -> np.ndarray:
    """The images that a model can be shown, whether or not their skin could be measured."""
    return study.faces["width"].notna().to_numpy()


def batches(
    study: Study, rows: np.ndarray, source: Source, wanted: ModelInput, workers: int
) -> Iterator[Batch]:
    """Crop these faces, reading one batch ahead. Those that cannot be read are reported."""
    passed_over: dict[str, list[str]] = {}
    with ThreadPoolExecutor(workers) as pool:
        ahead: deque[tuple[np.ndarray, list[Box], list[Future[np.ndarray | str]]]] = deque()
        for start in [*range(0, len(rows), BATCH), None]:
            if start is not None:
                some = rows[start : start + BATCH]
                faces = study.faces.iloc[some]
                sizes = faces[["width", "height"]].to_numpy(dtype=float)
                boxes = [
                    _region(box, Box(0, 0, *size), wanted.crop)
                    for box, size in zip(study.boxes(some), sizes, strict=True)
                ]
                jobs = zip(faces["image"], faces["digest"], boxes, sizes.min(axis=1), strict=True)
                ahead.append(
                    (some, boxes, [pool.submit(_crop, source, wanted, *job) for job in jobs])
                )
            while len(ahead) > (start is not None):
                yield _collect(study, *ahead.popleft(), passed_over)
    if len(rows) and sum(map(len, passed_over.values())) == len(rows):
        cause, images = next(iter(passed_over.items()))
        raise InputError(
            f"None of the {counted(len(rows), 'photo')} to be read is in {source.path} as it was "
            f"measured: {examples(images, 1)} {cause}. Give the right folder with --photos DIR, or "
            "run `trustskin measure` again."
        )
    for cause, images in passed_over.items():
        notice(
            f"Passed over {counted(len(images), 'photo')} that {cause} ({examples(images)}). "
            "Run `trustskin measure` again to bring the study up to date."
        )


def _collect(
    study: Study,
    rows: np.ndarray,
    boxes: list[Box],
    crops: list[Future[np.ndarray | str]],
    passed_over: dict[str, list[str]],
) -> Batch:
    kept, pixels = [], []
    for at, crop in enumerate(crops):
        if isinstance(result := crop.result(), str):
            passed_over.setdefault(result, []).append(study.faces["image"].iloc[rows[at]])
        else:
            kept.append(at)
            pixels.append(result)
    boxes = [boxes[at] for at in kept]
    return Batch(
        rows[kept], np.array(pixels), boxes, landmarks_in(study, rows[kept], boxes), len(rows)
    )


def landmarks_in(study: Study, rows: np.ndarray, boxes: list[Box]) -> np.ndarray:
    points = np.full((len(rows), POINTS, 2), np.nan, dtype=np.float32)
    stored = stored_folder(study).faces.fetch(study.faces.iloc[rows], ["landmarks"])
    for face, row, box in zip(points, stored, boxes, strict=True):
        found = np.reshape(row["landmarks"] or [], (-1, 2))
        face[: len(found)] = (found - (box.x, box.y)) / (box.width, box.height)
    return points


def _region(face: Box | None, whole: Box, crop: str) -> Box:
    if face is None or crop == "none":
        return whole
    return face.portrait() if crop == "face" and face != whole else face


def _crop(
    source: Source, wanted: ModelInput, image: str, measured: str, box: Box, shorter_side: float
) -> np.ndarray | str:
    """The pixels, or why there are none."""
    height, width = wanted.size
    try:
        content = source.read(image)
        if digest(content) != measured:
            return "changed after measuring"
        picture = decode(content, shorter_side * max(width / box.width, height / box.height))
    except (OSError, NotDecodedError):
        return "could not be read"
    return picture.crop(box, (width, height))


def scaled(pixels: np.ndarray, scale: tuple[float, float]) -> np.ndarray:
    low, high = scale
    return pixels.astype(np.float32) * np.float32((high - low) / 255) + np.float32(low)
