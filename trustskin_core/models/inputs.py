"""From a study's photos to a model's input. Models read the photos, never the thumbnails."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from trustskin_core.datasets.sources import Source
from trustskin_core.errors import InputError, counted, examples
from trustskin_core.faces.decode import NotDecodedError, decode
from trustskin_core.faces.face import POINTS
from trustskin_core.files import digest
from trustskin_core.progress import notice
from trustskin_core.study.box import Box
from trustskin_core.study.framing import Framing
from trustskin_core.study.model_store import ModelInput
from trustskin_core.study.study import Study, stored_folder

CROPS = ("face", "box", "none")
# As a value of --crop, it asks for `face` with padding.
PADDED = "padded"
BATCH = 32
UNREAD = "could not be read"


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

    def singly(self) -> Iterator["Batch"]:
        """A batch for each face, and an empty one for those that were passed over."""
        count = len(self.rows)
        for at in range(count + 1):
            one, asked = slice(at, at + 1), 1 if at < count else self.asked - count
            yield Batch(
                self.rows[one], self.pixels[one], self.boxes[one], self.landmarks[one], asked
            )


class Cut(NamedTuple):
    """One face to cut from its photo, which needs no study and so can be done on any machine."""

    row: int
    image: str
    digest: str
    box: Box
    shorter_side: float
    landmarks: np.ndarray

    def pixels(self, source: Source, size: tuple[int, int]) -> np.ndarray | str:
        """The pixels, or why there are none."""
        height, width = size
        finest = max(width / self.box.width, height / self.box.height)
        try:
            content = source.read(self.image)
            if digest(content) != self.digest:
                return "changed after measuring"
            picture = decode(content, self.shorter_side * finest)
        except (OSError, NotDecodedError):
            return UNREAD
        return picture.crop(self.box, (width, height))


@dataclass
class PassedOver:
    """The photos that a run could not read, by cause."""

    images: dict[str, list[str]] = field(default_factory=dict)

    def add(self, cause: str, image: str) -> None:
        self.images.setdefault(cause, []).append(image)

    def merge(self, other: Self) -> None:
        for cause, images in other.images.items():
            self.images.setdefault(cause, []).extend(images)

    def report(self, asked: int, source: Source) -> None:
        if asked and sum(map(len, self.images.values())) == asked:
            cause, images = next(iter(self.images.items()))
            raise InputError(
                f"None of the {counted(asked, 'photo')} to be read is in {source.path} as it was "
                f"measured: {examples(images, 1)} {cause}. Give the right folder with "
                "--photos DIR, or run `trustskin measure` again."
            )
        for cause, images in self.images.items():
            notice(
                f"Passed over {counted(len(images), 'photo')} that {cause} ({examples(images)}). "
                "Run `trustskin measure` again to bring the study up to date."
            )


def decodable(study: Study) -> np.ndarray:
    """The images that a model can be shown, whether or not their skin could be measured."""
    return study.faces["width"].notna().to_numpy()


def batches(
    study: Study, rows: np.ndarray, source: Source, wanted: ModelInput, workers: int
) -> Iterator[Batch]:
    """Crop these faces, reading one batch ahead. Those that cannot be read are reported."""
    passed_over = PassedOver()
    yield from read_ahead(cuts(study, rows, *wanted.framing), source, wanted, workers, passed_over)
    passed_over.report(len(rows), source)


def read_ahead(
    parts: Iterable[list[Cut]],
    source: Source,
    wanted: ModelInput,
    workers: int,
    passed_over: PassedOver,
) -> Iterator[Batch]:
    ahead: deque[tuple[list[Cut], Iterable[np.ndarray | str]]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for part in parts:
            ahead.append((part, pool.map(lambda cut: cut.pixels(source, wanted.size), part)))
            if len(ahead) > 1:
                yield gathered(*ahead.popleft(), passed_over)
        if ahead:
            yield gathered(*ahead.popleft(), passed_over)


def cuts(study: Study, rows: np.ndarray, crop: str, padded: bool = False) -> Iterator[list[Cut]]:
    """What to cut for these faces, a batch at a time."""
    for start in range(0, len(rows), BATCH):
        some = rows[start : start + BATCH]
        faces = study.faces.iloc[some]
        sizes = faces[["width", "height"]].to_numpy(dtype=float)
        boxes = [
            Framing(crop, padded).region(box, Box(0, 0, *size))
            for box, size in zip(study.boxes(some), sizes, strict=True)
        ]
        points = _landmarks_in(study, some, boxes)
        yield [*map(Cut, some, faces["image"], faces["digest"], boxes, sizes.min(axis=1), points)]


def gathered(part: list[Cut], crops: Iterable[np.ndarray | str], passed_over: PassedOver) -> Batch:
    kept, pixels = [], []
    for cut, crop in zip(part, crops, strict=True):
        if isinstance(crop, str):
            passed_over.add(crop, cut.image)
        else:
            kept.append(cut)
            pixels.append(crop)
    return Batch(
        np.array([cut.row for cut in kept], dtype=int),
        np.array(pixels),
        [cut.box for cut in kept],
        np.array([cut.landmarks for cut in kept]).reshape(-1, POINTS, 2),
        len(part),
    )


def _landmarks_in(study: Study, rows: np.ndarray, boxes: list[Box]) -> np.ndarray:
    points = np.full((len(rows), POINTS, 2), np.nan, dtype=np.float32)
    stored = stored_folder(study).faces.fetch(study.faces.iloc[rows], ["landmarks"])
    for face, row, box in zip(points, stored, boxes, strict=True):
        found = np.reshape(row["landmarks"] or [], (-1, 2))
        face[: len(found)] = (found - (box.x, box.y)) / (box.width, box.height)
    return points
