"""Which faces an audit covers. No rule changes this, so it is worked out once for all sliders."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from trustskin_core.study.model_store import Predictions
from trustskin_core.study.study import Study
from trustskin_core.tables.names import in_usual_order, split_name
from trustskin_core.tone.colour import Colours


@dataclass(frozen=True)
class Funnel:
    """How many images remain after each step, and how the model did on those not measured."""

    found: int
    in_split: int
    not_trained_on: int
    labelled: int
    predicted: int
    measured: int
    excluded: dict[str, int]
    excluded_accuracy: float | None


@dataclass(frozen=True, eq=False)
class Cohort:
    """The measured faces of one split, of which those with a label and a prediction are `audited`.

    `rows` are their positions in the study. `true` and `predicted` index into `classes`, for the
    audited faces only.
    """

    study: Study
    split: str
    model: Predictions | None
    rows: np.ndarray
    colours: Colours
    audited: np.ndarray
    classes: tuple[str, ...]
    true: np.ndarray
    predicted: np.ndarray
    funnel: Funnel
    dropped_labels: dict[str, int]

    @cached_property
    def outcomes(self) -> np.ndarray:
        return self.true * len(self.classes) + self.predicted

    @cached_property
    def study_exclusions(self) -> dict[str, int]:
        """The excluded images of every split, by status."""
        return _tally(self.study.faces["status"][~self.study.measured])


def select_cohort(study: Study, model: str | None = None, split: str | None = None) -> Cohort:
    """By default, the first model and the audit split."""
    split = study.audit_split() if split is None else split_name(split)
    predictions = study.predictions(model) if study.models or model is not None else None
    labels = study.labels["label"]
    predicted = predictions.predicted if predictions else pd.Series(index=labels.index, dtype=str)

    in_split = study.in_split(split)
    unseen = in_split
    if predictions and predictions.trained_on is not None:
        unseen = in_split & ~predictions.trained_on
    labelled = unseen & labels.notna().to_numpy()
    dropped = np.zeros(len(study), dtype=bool)
    if predictions and predictions.info.classes:
        predictions.info.check_labels(labels[labelled & predicted.notna()].unique())
        if predictions.info.unknown_labels == "drop":
            dropped = labelled & ~labels.isin(predictions.info.classes).to_numpy()
    labelled &= ~dropped
    scored = labelled & predicted.notna().to_numpy()
    audited, excluded = scored & study.measured, scored & ~study.measured

    classes = pd.Index(in_usual_order([*labels[audited].unique(), *predicted[audited].unique()]))
    steps = (in_split, unseen, labelled, scored, audited)
    in_split_n, unseen_n, labelled_n, scored_n, audited_n = (int(step.sum()) for step in steps)
    rows = np.flatnonzero(in_split & study.measured)
    return Cohort(
        study=study,
        split=split,
        model=predictions,
        rows=rows,
        colours=study.colours[rows],
        audited=audited[rows],
        classes=tuple(classes),
        true=classes.get_indexer(pd.Index(labels[audited])),
        predicted=classes.get_indexer(pd.Index(predicted[audited])),
        funnel=Funnel(
            found=len(study) + study.unfinished,
            in_split=in_split_n,
            not_trained_on=unseen_n,
            labelled=labelled_n,
            predicted=scored_n,
            measured=audited_n,
            excluded=_tally(study.faces["status"][excluded]),
            excluded_accuracy=float((labels == predicted)[excluded].mean())
            if excluded.any()
            else None,
        ),
        dropped_labels=_tally(labels[dropped]),
    )


def _tally(values: pd.Series) -> dict[str, int]:
    return {str(value): int(count) for value, count in sorted(values.value_counts().items())}
