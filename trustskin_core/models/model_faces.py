"""A few faces exactly as a model receives them, to be looked at before trusting its numbers."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from trustskin_core.datasets.dataset import open_dataset
from trustskin_core.datasets.named_models import named
from trustskin_core.datasets.photos import find_photos
from trustskin_core.errors import InputError, Remedy, counted
from trustskin_core.faces.one_photo import measure_with
from trustskin_core.faces.settings import Options
from trustskin_core.faces.task import parse_box
from trustskin_core.models.classifier import ModelSettings
from trustskin_core.models.describe import Numbers, user_settings
from trustskin_core.models.frame import Frame
from trustskin_core.models.inputs import batches, decodable, evenly, over_tones
from trustskin_core.models.model import in_channels
from trustskin_core.models.opening import open_model
from trustskin_core.models.origin import ModelSource, Origin
from trustskin_core.runtime.files import StrPath
from trustskin_core.runtime.progress import noted
from trustskin_core.study.box import Box
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.model_store import ModelInfo, ModelInput
from trustskin_core.study.study import Study
from trustskin_core.tone import values

_SHOWN_SIDE, _GAP, _ACROSS, _MOST_FACES = 128, 6, 8, 64


@dataclass(frozen=True, eq=False, repr=False)
class ModelFaces:
    """`pixels` [face, row, column, RGB] are the model's input before it is scaled."""

    model: str
    classes: tuple[str, ...]
    input: ModelInput
    images: tuple[str, ...]
    pixels: np.ndarray

    @property
    def description(self) -> str:
        return f"{self.model} is shown {self.input}. Its classes are {', '.join(self.classes)}."

    def png(self) -> bytes:
        """The faces side by side. Small ones are enlarged by whole pixels, so nothing is added."""
        zoom = -(-_SHOWN_SIDE // self.pixels.shape[1])
        faces = self.pixels.repeat(zoom, axis=1).repeat(zoom, axis=2)
        down, across = np.add(faces.shape[1:3], _GAP)
        size = min(len(faces), _ACROSS) * across - _GAP, -(-len(faces) // _ACROSS) * down - _GAP
        sheet, file = Image.new("RGBA", size), io.BytesIO()
        for at, face in enumerate(faces):
            sheet.paste(Image.fromarray(face), (at % _ACROSS * across, at // _ACROSS * down))
        sheet.save(file, "PNG")
        return file.getvalue()

    _repr_png_ = png

    def __repr__(self) -> str:
        return f"<ModelFaces: {counted(len(self.images), 'face')} as {self.model!r} gets them>"


def model_faces(
    photos: Study | StrPath,
    model: ModelSource | None = None,
    *,
    model_name: str | None = None,
    faces: int = 8,
    classes: str | Sequence[str] | None = None,
    size: Numbers = None,
    scale: Numbers = None,
    mean: Numbers = None,
    std: Numbers = None,
    channels: str | None = None,
    crop: str | None = None,
    resample: str | None = None,
    detector: str | None = None,
) -> ModelFaces:
    """Some faces as a model would receive them, or did. Nothing is stored.

    Args:
        photos: A study, whose faces are taken from the darkest to the lightest; or photos.
        model: As for `predict`. Leave it out for a model that the study has run.
        model_name: Which of the study's models. The default is the first.
        faces: How many.
        classes, size, scale, mean, std, channels, crop, resample: As for `predict`.
        detector: As for `measure`, for photos that are not yet a study.
    """
    values.number("faces", faces, 1, _MOST_FACES)
    given = user_settings(classes, size, scale, mean, std, channels, crop, resample)
    study = photos if isinstance(photos, Study) else _study_at(photos)
    info = _info(study, model, model_name, given)
    assert info.input is not None and info.classes is not None
    if study is None:
        assert not isinstance(photos, Study)
        found = dict(_from_photos(photos, info.input, faces, detector))
    else:
        found = dict(_from_study(study, info.input, faces))
    if not found:
        raise InputError("None of the photos that were tried could be read. Check the folder.")
    pixels = np.array([*found.values()])
    if info.input.is_grey:
        pixels = in_channels(pixels, replace(info.input, channels="grey3")).round().astype(np.uint8)
    return ModelFaces(info.name, info.classes, info.input, tuple(found), pixels)


def _study_at(path: StrPath) -> Study | None:
    is_demo = path == "demo" and not Path(path).exists()
    return Study.open(path) if is_demo or StudyFolder(Path(path).expanduser()).is_study else None


def _info(
    study: Study | None, model: ModelSource | None, name: str | None, given: ModelSettings
) -> ModelInfo:
    if model is None:
        if study is None or given != ModelSettings():
            raise InputError(
                "No model was given.", Remedy("choose one", option="model", value="FILE")
            )
        info = study.model_store(name).info
        if reason := study.why_not_runnable(info.name):
            raise InputError(reason)
        return info
    published = named(model)
    if (
        published
        and given == ModelSettings()
        and not (study and (name or published.name) in study.models)
    ):
        return ModelInfo(published.name, "", published.classes, published.input)
    opened = open_model(Origin.of(model), given, study, name=name)
    return replace(opened.info, input=opened.unpadded or opened.info.input)


def _from_study(study: Study, wanted: ModelInput, count: int) -> Iterator[tuple[str, np.ndarray]]:
    source = find_photos(study, None)
    rows = np.flatnonzero(study.measured if study.measured.any() else decodable(study))
    for batch in batches(study, over_tones(study, rows, count), source, wanted, 1):
        yield from zip(study.images[batch.rows], batch.pixels, strict=True)


def _from_photos(
    photos: StrPath, wanted: ModelInput, count: int, detector: str | None
) -> Iterator[tuple[str, np.ndarray]]:
    with noted():
        dataset, settings = open_dataset(photos, labelled=True), Options(detector).settle()
    for image in evenly(dataset.labels.index.to_numpy(), count):
        try:
            content = dataset.source.read(image)
        except OSError:
            continue
        found = measure_with(content, settings, parse_box(dataset.boxes.get(image)))
        if found.size is not None:
            box, points = (
                (found.face.box, found.face.landmarks) if found.face else (None, np.empty(0))
            )
            frame = Frame.around(box, points, Box(0, 0, *found.size), wanted)
            yield image, frame.pixels(content, min(found.size), wanted)


def in_plain_values(photos: StrPath, model: str, **given: Any) -> tuple[str, bytes]:
    """The description and the picture, for a process that imports no detector."""
    faces = model_faces(photos, model, **given)
    return faces.description, faces.png()
