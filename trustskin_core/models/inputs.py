"""From a study's photos to a model's input. Models read the photos, never the thumbnails."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from trustskin_core.datasets.sources import Source
from trustskin_core.errors import InputError, Message, Remedy, counted, examples
from trustskin_core.faces.decode import NotDecodedError
from trustskin_core.faces.face import POINTS
from trustskin_core.models.frame import Frame
from trustskin_core.runtime.files import digest
from trustskin_core.runtime.progress import notice
from trustskin_core.study.box import Box
from trustskin_core.study.model_store import ModelInput
from trustskin_core.study.study import Study, stored_folder

# This name of a crop means the `face` crop with padding.
PADDED = "padded"
BATCH = 32
UNREAD = "could not be read"
_FIND_THEM = (
    Remedy("say where the photos are now", option="photos", value="DIR"),
    Remedy(
        "repeat the whole run on their new folder",
        command="run DIR",
        option="output",
        value="STUDY",
    ),
    Remedy("accept that photos were changed or removed", command="measure"),
)


class FaceCrop(NamedTuple):
    """One face to crop from its photo. It needs no study, so any machine can do it.

    `landmarks` [point, x or y] are those of `Face`, as shares of the crop's width and height. They
    are NaN where the detector gave none.
    """

    row: int
    image: str
    digest: str
    frame: Frame
    shorter_side: float
    landmarks: np.ndarray

    @property
    def key(self) -> dict[str, str]:
        """The columns that tie a stored result to this photo."""
        return {"image": self.image, "digest": self.digest}

    def pixels(self, source: Source, wanted: ModelInput) -> np.ndarray | str:
        """The pixels, or why there are none."""
        try:
            content = source.read(self.image)
            if digest(content) != self.digest:
                return "changed after measuring"
            return self.frame.pixels(content, self.shorter_side, wanted)
        except (OSError, NotDecodedError):
            return UNREAD


@dataclass(frozen=True, eq=False)
class Batch:
    """Some faces and their pixels, as 8-bit RGB. `asked` also counts the skipped faces."""

    faces: list[FaceCrop]
    pixels: np.ndarray
    asked: int

    @property
    def rows(self) -> np.ndarray:
        return np.array([face.row for face in self.faces], dtype=int)

    @property
    def landmarks(self) -> np.ndarray:
        return np.array([face.landmarks for face in self.faces])

    def singly(self) -> Iterator["Batch"]:
        """A batch for each face, and then an empty batch that counts the skipped faces."""
        for face, pixels in zip(self.faces, self.pixels, strict=True):
            yield Batch([face], pixels[None], 1)
        yield Batch([], self.pixels[:0], self.asked - len(self.faces))


@dataclass
class SkippedPhotos:
    """The photos that a run could not read, by cause."""

    images: dict[str, list[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return sum(map(len, self.images.values()))

    def add(self, cause: str, image: str) -> None:
        self.images.setdefault(cause, []).append(image)

    def merge(self, other: Self) -> None:
        for cause, images in other.images.items():
            self.images.setdefault(cause, []).extend(images)

    def report(self, asked: int, source: Source) -> None:
        if asked and len(self) == asked:
            cause, images = next(iter(self.images.items()))
            raise InputError(
                f"None of the {counted(asked, 'photo')} to be read is in {source.path} as it was "
                f"measured: {examples(images, 1)} {cause}.",
                *_FIND_THEM,
            )
        for cause, images in self.images.items():
            notice(
                Message(
                    f"Passed over {counted(len(images), 'photo')} that {cause} "
                    f"({examples(images)}).",
                    Remedy("bring the study up to date", command="measure"),
                )
            )


def check_photos_present(study: Study, rows: np.ndarray, source: Source) -> None:
    """Call this before replacing results, because those of a missing photo cannot be made again."""
    if missing := [image for image in study.images[rows] if source.stamp(image) is None]:
        raise InputError(
            f"{source.path} lacks {counted(len(missing), 'photo')} of the study "
            f"({examples(missing)}), so nothing was replaced.",
            *_FIND_THEM,
        )


def decodable(study: Study) -> np.ndarray:
    """The images that a model can be shown, whether or not their skin could be measured."""
    return study.column("width").notna().to_numpy()


def evenly(items: np.ndarray, count: int) -> np.ndarray:
    """At most `count` items, evenly spaced from the first to the last."""
    return items[np.linspace(0, len(items) - 1, min(count, len(items))).astype(int)]


def over_tones(study: Study, rows: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of these faces, from the darkest to the lightest."""
    lightness = study.column("lab_l").to_numpy(float)[rows]
    return evenly(rows[np.argsort(lightness, kind="stable")], count)


def batches(
    study: Study, rows: np.ndarray, source: Source, wanted: ModelInput, workers: int
) -> Iterator[Batch]:
    """Crop these faces, reading one batch ahead. Those that cannot be read are reported."""
    skipped = SkippedPhotos()
    yield from read_ahead(cuts(study, rows, wanted), source, wanted, workers, skipped)
    skipped.report(len(rows), source)


def read_ahead(
    parts: Iterable[list[FaceCrop]],
    source: Source,
    wanted: ModelInput,
    workers: int,
    skipped: SkippedPhotos,
) -> Iterator[Batch]:
    ahead: deque[tuple[list[FaceCrop], Iterable[np.ndarray | str]]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for part in parts:
            ahead.append((part, pool.map(lambda cut: cut.pixels(source, wanted), part)))
            if len(ahead) > 1:
                yield gathered(*ahead.popleft(), skipped)
        if ahead:
            yield gathered(*ahead.popleft(), skipped)


def cuts(
    study: Study, rows: np.ndarray, wanted: ModelInput, batch: int = BATCH
) -> Iterator[list[FaceCrop]]:
    """The crops to make for these faces, a batch at a time."""
    every = study.columns("image", "digest", "width", "height")
    for start in range(0, len(rows), batch):
        some = rows[start : start + batch]
        faces = every.iloc[some]
        sizes, points = faces[["width", "height"]].to_numpy(dtype=float), _landmarks(study, some)
        frames = [
            Frame.around(box, found, Box(0, 0, *size), wanted)
            for box, found, size in zip(study.boxes(some), points, sizes, strict=True)
        ]
        shares = map(Frame.shares, frames, points)
        yield [
            *map(FaceCrop, some, faces["image"], faces["digest"], frames, sizes.min(axis=1), shares)
        ]


def gathered(
    part: list[FaceCrop], crops: Iterable[np.ndarray | str], skipped: SkippedPhotos
) -> Batch:
    kept, pixels = [], []
    for cut, crop in zip(part, crops, strict=True):
        if isinstance(crop, str):
            skipped.add(crop, cut.image)
        else:
            kept.append(cut)
            pixels.append(crop)
    return Batch(kept, np.array(pixels), len(part))


def _landmarks(study: Study, rows: np.ndarray) -> np.ndarray:
    points = np.full((len(rows), POINTS, 2), np.nan)
    stored = stored_folder(study).faces.fetch(
        study.columns("shard", "row").iloc[rows], ["landmarks"]
    )
    for face, row in zip(points, stored, strict=True):
        found = np.reshape(row["landmarks"] or [], (-1, 2))
        face[: len(found)] = found
    return points
