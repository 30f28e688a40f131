"""Running a model over a study's photos, and keeping its predictions."""

from collections.abc import Sequence

import numpy as np

from trustskin_core.datasets.photos import find_photos
from trustskin_core.errors import InputError, counted
from trustskin_core.files import StrPath
from trustskin_core.models.batch_probabilities import batch_probabilities
from trustskin_core.models.describe import Numbers, describe, stated_by_user
from trustskin_core.models.inputs import decodable
from trustskin_core.models.origin import ModelSource, Origin
from trustskin_core.models.runner import Runner, under_way
from trustskin_core.progress import notice, progress
from trustskin_core.study.class_order import warn_of_class_order
from trustskin_core.study.framing import padding_warning
from trustskin_core.study.manifest import tool_versions
from trustskin_core.study.model_store import ModelInfo, ModelStore
from trustskin_core.study.study import Study, stored_folder, updated
from trustskin_core.workers import worker_count


def predict(
    study: Study | StrPath,
    model: ModelSource,
    *,
    model_name: str | None = None,
    classes: str | Sequence[str] | None = None,
    size: Numbers = None,
    scale: Numbers = None,
    mean: Numbers = None,
    std: Numbers = None,
    channels: str | None = None,
    crop: str | None = None,
    split: str | None = None,
    unknown_labels: str | None = None,
    photos: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Study:
    """Predict each image that has no prediction yet, and return the study as it then is.

    `model` is a .keras, .h5 or .onnx file, the folder of a SavedModel, of a Hugging Face model or
    of folds, or a name on the Hugging Face Hub; or a Keras model, a torch module or a function.
    Faces that the model was trained on get no prediction, so no export or audit can count them.
    """
    folder = stored_folder(study)
    given = stated_by_user(classes, size, scale, mean, std, channels, crop)
    origin, workers = Origin.of(model), worker_count(workers)
    if scheduler is not None and origin.path is None:
        raise InputError("A cluster's workers read the model from a file. Save it, and give that.")
    name = origin.name if model_name is None else model_name
    with folder.locked():
        opened = Study.open(folder.path)
        source = find_photos(opened, photos)
        wanted = opened.in_split(split) & decodable(opened)
        earlier = opened.model_store(name).info if name in opened.models else None
        # A model in memory that replaces another has only its name in common with it.
        same = earlier and earlier.digest == origin.digest and (origin.path or not overwrite)
        classifier = origin.load()
        names, model_input = describe(
            classifier,
            given,
            next(iter(origin.cards), None),
            earlier if same else None,
            afresh=overwrite,
        )
        tools = tool_versions(*classifier.tools)
        ways = origin.ways(folder.path)
        info = ModelInfo(name, origin.digest, names, model_input, ways, unknown_labels, tools)
        store = ModelStore.claim(folder, info, overwrite=overwrite)
        # A face goes to the first fold that never saw its person.
        seen = [opened.seen_in(card.trained_on) for card in origin.cards] or [np.zeros_like(wanted)]
        folds, trained_on = np.argmin(seen, axis=0), np.all(seen, axis=0)
        runner = Runner(opened, store, origin, source, workers, folds, {0: classifier})
        if left_out := int((wanted & trained_on).sum()):
            notice(f"Leaving out {counted(left_out, 'photo')} of people it was trained on.")
        wanted &= ~trained_on
        if earlier and overwrite and not wanted.any():
            raise InputError(
                f"No photo is left to predict, so the predictions {name!r} are kept. Check --split."
            )
        store.info.check_labels(opened.labels["label"][wanted].dropna().unique())
        if earlier and not overwrite:
            runner.check_unchanged()
            wanted &= opened.predictions(name).predicted.isna().to_numpy()
        if warning := padding_warning(model_input.framing, opened.faces[wanted]):
            notice(warning)
        _run(runner, np.flatnonzero(wanted), scheduler, afresh=overwrite)
    result = updated(study)
    warn_of_class_order(result, name)
    return result


def _run(runner: Runner, rows: np.ndarray, scheduler: str | None, *, afresh: bool) -> None:
    with progress("Predicting", len(rows)) as advance:
        results = under_way(batch_probabilities(runner, rows, scheduler))
        runner.store.begin([card.trained_on for card in runner.origin.cards], afresh=afresh)
        with runner.store.predictions.writer() as writer:
            for result in results:
                keys, folds = runner.study.keys(result.rows), runner.folds[result.rows]
                writer.add(
                    dict(
                        key, prediction=runner.classes[each.argmax()], probabilities=each, fold=fold
                    )
                    for key, each, fold in zip(keys, result.probabilities, folds, strict=True)
                )
                advance(result.asked)
