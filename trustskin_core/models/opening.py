"""Opening a model, and settling how it is run, before any photo is read."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from trustskin_core.errors import InputError
from trustskin_core.faces.face import POINTS
from trustskin_core.models.answering import loaded
from trustskin_core.models.batch_answers import crashed_loading
from trustskin_core.models.classifier import Classifier, Stated
from trustskin_core.models.describe import Described, describe
from trustskin_core.models.explainers import Options
from trustskin_core.models.explainers.cam import GradCam
from trustskin_core.models.host import HostLostError, hosting
from trustskin_core.models.model import Model
from trustskin_core.models.origin import Origin
from trustskin_core.study.manifest import tool_versions
from trustskin_core.study.model_store import ModelInfo
from trustskin_core.study.study import Study


@dataclass(frozen=True)
class Opened:
    """`classifier` is that of a model in memory. `maps_lack` says why it can have no Grad-CAM."""

    origin: Origin
    info: ModelInfo
    classifier: Classifier | None
    maps_lack: str | None


def open_model(
    origin: Origin,
    given: Stated,
    study: Study | None,
    *,
    name: str | None = None,
    unknown_labels: str | None = None,
    overwrite: bool = False,
    try_out: bool = False,
) -> Opened:
    """`study` may have run it before. `try_out` shows it an image of noise, and seeks a map."""
    name = origin.name if name is None else name
    earlier = study.model_store(name).info if study and name in study.models else None
    # A model in memory that replaces another has only its name in common with it.
    same = earlier and earlier.digest == origin.digest and (origin.path or not overwrite)
    settle = partial(_described, origin, given, earlier if same else None, overwrite, try_out)
    classifier = None
    if origin.path is None:
        found = settle(classifier := origin.load())
    else:
        _ = origin.cards, origin.digest  # read here, so that the host need not
        with hosting() as host:
            try:
                found = host.call(settle, None)
            except HostLostError:
                raise crashed_loading(origin.name) from None
    tools = tool_versions(*found.tools)
    info = ModelInfo(name, origin.digest, found.classes, found.input, (), unknown_labels, tools)
    if published := origin.published:
        info = replace(info, published=published.name, training_data=published.training_data)
    return Opened(origin, info, classifier, found.maps_lack)


def _described(
    origin: Origin,
    given: Stated,
    earlier: ModelInfo | None,
    afresh: bool,
    try_out: bool,
    classifier: Classifier | None,
) -> Described:
    classifier = classifier or loaded(origin, anew=True)
    found = describe(classifier, given, origin, earlier, afresh=afresh)
    if not try_out:
        return found
    model = Model(classifier, found.classes, found.input)
    noise = np.random.default_rng(0).integers(0, 256, (2, *found.input.size, 3))
    model.probabilities(noise, np.full((len(noise), POINTS, 2), np.nan))
    try:
        GradCam(model, Options()).with_predictions(noise, np.zeros(len(noise), int))
    except Exception as error:
        cause = error if isinstance(error, InputError) else model.failure(error)
        return replace(found, maps_lack=str(cause))
    return found
