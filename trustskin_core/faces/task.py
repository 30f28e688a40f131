"""What a worker process is asked to do with a photo."""

import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from PIL import Image

from trustskin_core.datasets.sources import Source
from trustskin_core.faces.detectors import DETECTORS, Detector, load_detector
from trustskin_core.faces.measurement import Measurement
from trustskin_core.heavy import loading
from trustskin_core.study.manifest import Settings
from trustskin_core.study.schema import Status

THUMBNAIL_QUALITY = 82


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
        with loading("opencv-contrib-python"):
            import cv2

        cv2.setNumThreads(1)
        return load_detector(self.detector, self.model_file)

    def measure(self, content: bytes) -> Measurement:
        detector = self.prepare()
        from trustskin_core.faces.pipeline import measure_photo

        measurement = measure_photo(content, detector, self.settings)
        return replace(measurement, detector=self.detector if measurement.face else None)


@dataclass(frozen=True)
class MeasureTask:
    """From an image's id to its row in the study."""

    measurer: Measurer
    source: Source

    def prepare(self) -> None:
        self.measurer.prepare()

    def run(self, image: str) -> dict[str, Any]:
        try:
            stamp, content = self.source.stamp(image), self.source.read(image)
        except FileNotFoundError:
            return missing_row(image)
        measurement = self.measurer.measure(content)
        row = {"image": image, "stamp": stamp, **measurement.to_row()}
        if measurement.portrait is not None:
            thumbnail = io.BytesIO()
            Image.fromarray(measurement.portrait).save(
                thumbnail, "JPEG", quality=THUMBNAIL_QUALITY, optimize=True
            )
            row["thumbnail"] = thumbnail.getvalue()
        return row

    def failed(self, image: str, cause: str) -> dict[str, Any]:
        """With no stamp, the next run tries this photo again."""
        return {"image": image, **Measurement(Status.UNREADABLE, cause).to_row()}


def missing_row(image: str) -> dict[str, Any]:
    return {"image": image, **Measurement(Status.MISSING, "there is no such file").to_row()}
