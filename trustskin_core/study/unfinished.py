"""What a study still lacks because measuring or predicting was stopped, or photos came later."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from trustskin_core.compute import cached
from trustskin_core.errors import InputError, Message, Remedy, counted
from trustskin_core.study.pending import Measuring, Predicting, pending
from trustskin_core.study.study import Study


def unfinished_work(
    study: Study, models: Iterable[str] = (), split: str | None = None
) -> list[str]:
    """Why the figures of these models on this split are not final, and how to finish the work."""
    sentences: list[str] = []
    if study.unfinished:
        sentences.append(
            Message(
                f"Measuring is unfinished, with {counted(study.unfinished, 'image')} to go, so no "
                "figure is final.",
                Remedy("finish with the same photos", command="measure PHOTOS"),
            )
        )
    for model in models:
        if left := still_to_predict(study, model, split):
            sentences.append(
                Message(
                    f"Predicting with {model!r} is unfinished, with {counted(left, 'image')} to "
                    "go, so its figures are not final.",
                    Remedy("finish", command="predict"),
                )
            )
    return sentences


def check_measured(study: Study) -> None:
    if study.unfinished:
        raise InputError(
            "Measuring is unfinished, and this would not finish it.",
            Remedy("finish with the same photos", command="measure PHOTOS"),
        )


def can_resume(study: Study) -> bool:
    """Whether work is left, and the study knows enough to do it with nothing given again."""
    if study.folder is None or study.manifest.settings is None:
        return False
    if pending(study.folder, Measuring):
        return True
    stopped = (
        info.file and splits_to_predict(study, name) for name, info in study.all_models.items()
    )
    return not study.unfinished and bool(pending(study.folder, Predicting) or any(stopped))


def splits_to_predict(study: Study, model: str) -> list[str | None]:
    """The splits that the model has begun and not finished. None stands for every image."""
    splits = study.labels["split"][_waiting(study, model, None)]
    return [None] if splits.isna().any() else list(splits.unique())


def still_to_predict(study: Study, model: str, split: str | None = None) -> int:
    """How many of the split's photos the model has yet to be shown."""
    if model not in study.for_expression.all_models:
        return 0
    waiting = _waiting(study.for_expression, model, study.target)
    return int((waiting & study.in_split(split)).sum()) if waiting.any() else 0


@cached(8)
def _waiting(study: Study, model: str, target: str | None) -> np.ndarray:
    """Mark the photos that still need a prediction.

    A split with no prediction at all was left out on purpose, as by `predict --split`.
    """
    predictions = study.predictions(model)
    answered = study.prediction_codes(model).codes >= 0
    if predictions.values is not None and (target or predictions.info.values_only):
        answered = ~np.isnan(predictions.values).any(axis=1)
    # A table is stored in one step, so what it lacks will not come later.
    if predictions.info.input is None or answered.all():
        return np.zeros(len(study), dtype=bool)
    waiting = ~answered
    if predictions.trained_on is not None:
        waiting &= ~predictions.trained_on
    if answered.any():
        splits = pd.factorize(study.labels["split"])[0]
        waiting &= np.isin(splits, np.unique(splits[answered]))
    if waiting.any():
        waiting &= study.column("width").notna().to_numpy()
    return waiting
