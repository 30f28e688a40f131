"""What a worker process is asked to do with a photo."""

import io
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from PIL import Image

from trustskin_core.datasets.sources import Source, TooLargeError
from trustskin_core.faces.decode import NotDecodedError
from trustskin_core.faces.detectors import DETECTORS, Detector, load_detector
from trustskin_core.faces.measurement import Measurement
from trustskin_core.runtime.files import digest
from trustskin_core.study.box import Box
from trustskin_core.study.manifest import Settings, tool_versions, tools_text
from trustskin_core.study.schema import MEASURE_VERSION, Status
from trustskin_core.study.stored_masks import pack_masks

THUMBNAIL_QUALITY = 82
TOOLS = ("mediapipe", "mtcnn", "tensorflow", "opencv-contrib-python", "pillow", "numpy")
MISSING = Measurement(Status.MISSING, "there is no such file")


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

        first = self.detector == self.settings.detector
        last = self.settings.fallback in (None, self.detector)
        try:
            found = measure_photo(
                content, detector, self.settings, box, first_look=first, last_look=last
            )
        except NotDecodedError as failure:
            found = Measurement(failure.status, failure.reason)
        found_by = found.detector or (self.detector if found.face else None)
        return replace(found, digest=digest(content), detector=found_by)


class PhotoJob(NamedTuple):
    """An image to measure, and which face in it, if that is known."""

    image: str
    given_box: str | None = None

    def row(self, measurement: Measurement) -> dict[str, Any]:
        return self._asdict() | measurement.to_row()


@dataclass(frozen=True)
class MeasureTask:
    """Measures one image, and gives its row in the study."""

    measurer: Measurer
    source: Source

    def prepare(self) -> None:
        self.measurer.prepare()

    def run(self, job: PhotoJob) -> dict[str, Any]:
        stamp = self.source.stamp(job.image)
        try:
            content = self.source.read(job.image)
        except FileNotFoundError:
            return job.row(MISSING)
        except TooLargeError as error:
            measurement = Measurement(Status.TOO_LARGE, error.strerror)
        else:
            measurement = self.measurer.measure(content, parse_box(job.given_box))
        row = job.row(measurement) | {"stamp": stamp} | _versions()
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
        """The row of a photo that failed. It has no stamp, so the next run tries it again."""
        return job.row(Measurement(Status.UNREADABLE, cause))


@cache
def _versions() -> dict[str, Any]:
    """This worker's versions. On a cluster, they may differ from those of the main process."""
    return {"measure_version": MEASURE_VERSION, "measured_with": tools_text(tool_versions(*TOOLS))}


def parse_box(given_box: object) -> Box | None:
    return Box(*map(float, given_box.split())) if isinstance(given_box, str) else None
