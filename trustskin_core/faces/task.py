"""What a worker process is asked to do with a photo."""

import io
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from PIL import Image

from trustskin_core.datasets.listing import TooLargeError
from trustskin_core.datasets.sources import Source
from trustskin_core.faces.detectors import DETECTORS, Detector, load_detector
from trustskin_core.faces.measurement import Measurement
from trustskin_core.study.box import Box
from trustskin_core.study.manifest import Settings, tool_versions, tools_text
from trustskin_core.study.schema import MEASURE_VERSION, Status
from trustskin_core.study.stored_masks import pack_masks

THUMBNAIL_QUALITY = 82
TOOLS = ("mediapipe", "mtcnn", "tensorflow", "opencv-contrib-python", "pillow", "numpy")


@dataclass(frozen=True)
class Measurer:
    """Measures photos with one detector. It is made in the main process and used in a worker."""

    settings: Settings
    detector: str
    model_file: Path | None

    @classmethod
    def using(cls, detector: str, settings: Settings) -> Self:
        model_file = DETECTORS[detector].model_file
        return cls(settings, detector, model_file.locate() if model_file else None)

    def prepare(self) -> Detector:
        return load_detector(self.detector, self.model_file)

    def measure(self, content: bytes, box: Box | None = None) -> Measurement:
        detector = self.prepare()
        from trustskin_core.faces.pipeline import measure_photo

        found = measure_photo(
            content,
            detector,
            self.settings,
            box,
            first_look=self.detector == self.settings.detector,
            last_look=self.settings.fallback in (None, self.detector),
        )
        return replace(found, detector=found.detector or (self.detector if found.face else None))


class PhotoJob(NamedTuple):
    """An image to measure, and which face in it, if that is known."""

    image: str
    given_box: str | None = None


@dataclass(frozen=True)
class MeasureTask:
    """Measures one image, and gives its row in the study."""

    measurer: Measurer
    source: Source

    def prepare(self) -> None:
        self.measurer.prepare()

    def run(self, job: PhotoJob) -> dict[str, Any]:
        image, given_box = job
        try:
            stamp, content = self.source.stamp(image), self.source.read(image)
        except FileNotFoundError:
            return missing_row(job)
        except TooLargeError as error:
            refusal = Measurement(Status.TOO_LARGE, error.strerror).to_row()
            return {**job._asdict(), "stamp": self.source.stamp(image), **refusal, **_way()}
        measurement = self.measurer.measure(content, parse_box(given_box))
        row = {**job._asdict(), "stamp": stamp, **measurement.to_row(), **_way()}
        if measurement.portrait is not None:
            thumbnail = io.BytesIO()
            Image.fromarray(measurement.portrait).save(
                thumbnail, "JPEG", quality=THUMBNAIL_QUALITY, optimize=True
            )
            row["thumbnail"] = thumbnail.getvalue()
        if measurement.masks:
            row["masks"] = pack_masks(measurement.masks)
        return row

    def failed(self, job: PhotoJob, cause: str) -> dict[str, Any]:
        """The row of a photo that failed.

        It has no stamp, so the next run tries the photo again.
        """
        return {**job._asdict(), **Measurement(Status.UNREADABLE, cause).to_row()}


@cache
def _way() -> dict[str, Any]:
    """How this worker measures. On a cluster, its packages may differ from the main process's."""
    return {"measure_version": MEASURE_VERSION, "measured_with": tools_text(tool_versions(*TOOLS))}


def missing_row(job: PhotoJob) -> dict[str, Any]:
    return {**job._asdict(), **Measurement(Status.MISSING, "there is no such file").to_row()}


def parse_box(given_box: object) -> Box | None:
    return Box(*map(float, given_box.split())) if isinstance(given_box, str) else None
