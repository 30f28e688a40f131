"""Reviewers' marks, kept in the study's journal.

A reviewer has one mark on a face under each model. A model error or a note is about that model. A
fault of the data is about the photo, so it holds under every model, and a reviewer gives only one.

Under another target than the expression, a mark is a note or a fault of the photo. It is filed
apart from the model's other marks, and never changes one that is about the expression.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trustskin_core.compute import cached
from trustskin_core.errors import InputError, counted
from trustskin_core.runtime.files import StrPath
from trustskin_core.study import journal
from trustskin_core.study.study import Study, as_study
from trustskin_core.study.ties import rows_of, timestamp
from trustskin_core.tables.names import NO_ANSWER, class_name, in_usual_order, real_classes
from trustskin_core.tables.ratings import rater_key
from trustskin_core.tone import values

MODEL_ERROR = "model_error"
WRONG_LABEL = "wrong_label"
NOTE_ALONE = "note"
KINDS = {
    WRONG_LABEL: "Wrong label",
    "bad_mask": "Bad mask",
    "bad_lighting": "Bad lighting",
    MODEL_ERROR: "True model error",
}
FAULTS_OF_THE_DATA = tuple(kind for kind in KINDS if kind != MODEL_ERROR)
FAULTS_OF_THE_PHOTO = tuple(kind for kind in FAULTS_OF_THE_DATA if kind != WRONG_LABEL)
_BETWEEN_NOTES = " / "


@dataclass(frozen=True)
class Mark:
    """One reviewer's verdict on one face. `kind` is None for a note alone, or a withdrawn mark.

    `label`, `model` and `prediction` are what the reviewer was looking at. A wrong label may come
    with the `right_label`.
    """

    image: str
    digest: str
    kind: str | None
    note: str
    reviewer: str
    time: str
    label: str | None
    model: str | None
    prediction: str | None
    right_label: str | None = None


COLUMNS = [field.name for field in fields(Mark)]


def kinds_under(target: str | None) -> dict[str, str]:
    """The kinds of mark that can be made under this target, with their titles."""
    return {kind: KINDS[kind] for kind in (FAULTS_OF_THE_PHOTO if target else KINDS)}


@cached()
def known_classes(study: Study) -> tuple[str, ...]:
    """Every class of the study's labels and of its models, whether or not a face has it here."""
    found = set(study.labels["label"].dropna().unique())
    for name in study.models:
        found.update(study.all_models[name].classes or study.prediction_codes(name).values)
    return real_classes(in_usual_order(filter(None, found)))


def filed_as(model: str | None, target: str | None) -> str | None:
    """The `model` of the marks that are made under this model and target."""
    return f"{model} ({target})" if target else model


def add_mark(
    study: Study,
    row: int,
    kind: str | None,
    *,
    reviewer: str,
    note: str | None = None,
    model: str | None = None,
    target: str | None = None,
    right_label: str | None = None,
) -> None:
    """Save at once. It replaces this reviewer's mark on the face under this model.

    Without a `note`, the one that they have already written stays.
    """
    blank, kinds = _blank(study, row, reviewer, model, target), [*kinds_under(target)]
    model = blank.model
    mark = replace(
        blank,
        kind=kind and values.choice("mark", kind, kinds),
        note=_own(study, row, reviewer).get(model, blank).note if note is None else note.strip(),
        right_label=_as_label(study, right_label, blank)
        if kind == WRONG_LABEL and right_label
        else None,
    )
    if mark.kind in FAULTS_OF_THE_DATA:
        withdraw_fault(study, row, reviewer=mark.reviewer, besides=model, kinds=kinds)
    _save(study, mark)


def _as_label(study: Study, typed: str, mark: Mark) -> str:
    """Spelt as a table of labels would be read, so that the correction is known once applied."""
    name = class_name(typed)
    if name == mark.label:
        raise InputError(f"Its label is {name!r} already.")
    if name not in known_classes(study) and (name == NO_ANSWER or not any(map(str.isalpha, name))):
        raise InputError(f"{typed!r} is not the name of a class.")
    return name


def add_note(
    study: Study,
    row: int,
    note: str,
    *,
    was: str,
    reviewer: str,
    model: str | None,
    target: str | None = None,
) -> None:
    """Replace a reviewer's note, which `was` this text on their screen. Their mark stays.

    Anything that they have since written in another tab is kept, in front of the new note.
    """
    own = _own(study, row, reviewer).get(filed_as(model, target))
    mark = own or _blank(study, row, reviewer, model, target)
    note = note.strip()
    unseen = "" if mark.note == was else mark.note.removesuffix(_BETWEEN_NOTES + was)
    if unseen:
        # A browser that got no answer sends the same note again.
        note = unseen if note in unseen else unseen + _BETWEEN_NOTES + note
    _save(study, replace(mark, note=note))


def withdraw_fault(
    study: Study, row: int, *, reviewer: str, besides: str | None, kinds: Collection[str] = KINDS
) -> None:
    """Withdraw this reviewer's fault of these kinds under any other model. Its note stays."""
    for mark in _own(study, row, reviewer).values():
        if mark.kind in FAULTS_OF_THE_DATA and mark.kind in kinds and mark.model != besides:
            _save(study, replace(mark, kind=None, right_label=None))


def _blank(study: Study, row: int, reviewer: str, model: str | None, target: str | None) -> Mark:
    if not reviewer.strip():
        raise InputError("A mark needs the reviewer's name.")
    study = study.for_expression
    seen: list[object] = [None, None]
    if not target:
        seen = [study.labels["label"][row], model and study.predictions(model).predicted[row]]
    label, prediction = (each if isinstance(each, str) else None for each in seen)
    return Mark(
        **study.keys(np.array([row]))[0],
        kind=None,
        note="",
        reviewer=reviewer.strip(),
        time="",
        label=label,
        model=filed_as(model, target),
        prediction=prediction,
    )


def _own(study: Study, row: int, reviewer: str) -> dict[str | None, Mark]:
    return _standing(study)[row, rater_key(reviewer)]


def _save(study: Study, mark: Mark) -> None:
    journal.append(study, [{**asdict(mark), "time": timestamp(), "per_model": True}])


def read_marks(study: Study) -> pd.DataFrame:
    """The marks and notes under all models, oldest first, with the face's `row` in the study.

    `row` is -1 while the study lacks the photo. `current` is False then, and once a label marked as
    wrong has been corrected, or a model marked as wrong no longer gives that answer.
    """
    study = study.for_expression
    standing = [vars(mark) for own in _standing(study).values() for mark in own.values()]
    marks = pd.DataFrame(standing, columns=COLUMNS, dtype=str).sort_values("time", kind="stable")
    marks = marks[marks["kind"].notna() | (marks["note"] != "")].reset_index(drop=True)
    if marks.empty or not len(study):
        return marks.assign(row=-1, current=False)
    rows = rows_of(study, marks)
    # A photo may have been renamed since it was marked.
    marks["image"] = marks["image"].mask(rows >= 0, study.images[rows].to_numpy())

    def same(column: str, now: pd.Series) -> pd.Series:
        return marks[column].fillna("") == now.iloc[rows].fillna("").to_numpy()

    errors = marks["model"].where(marks["kind"] == MODEL_ERROR)
    lapsed = errors.notna()
    for model in set(errors) & set(study.models):
        lapsed &= ~((errors == model) & same("prediction", study.predictions(model).predicted))
    lapsed |= (marks["kind"] == WRONG_LABEL) & ~same("label", study.labels["label"])
    return marks.assign(row=rows, current=(rows >= 0) & ~lapsed)


def _standing(study: Study) -> dict[tuple[object, str], dict[str | None, Mark]]:
    """The latest marks, by face and reviewer, and then by model.

    A face is its row, or its name and digest while the study lacks it.
    However a reviewer has spelt their name, all their marks have the first spelling.
    """
    events = [event for file in journal.files(study) for event in journal.kept(_read, *file)]
    events.sort(key=lambda event: event[0].time)
    photos = [(mark.image, mark.digest, mark.time) for mark, _ in events]
    rows = rows_of(study, pd.DataFrame(photos, columns=["image", "digest", "time"], dtype=str))
    standing: dict[tuple[object, str], dict[str | None, Mark]] = defaultdict(dict)
    names: dict[str, str] = {}
    for (mark, per_model), row in zip(events, rows.tolist(), strict=True):
        reviewer = rater_key(mark.reviewer)
        if (name := names.setdefault(reviewer, mark.reviewer)) != mark.reviewer:
            mark = replace(mark, reviewer=name)
        own = standing[row if row >= 0 else (mark.image, mark.digest), reviewer]
        # Version 1.0.0 changed or withdrew a fault without naming the model it was marked under.
        if not per_model and mark.kind != MODEL_ERROR:
            for model in [name for name in own if own[name].kind in FAULTS_OF_THE_DATA]:
                del own[model]
        own[mark.model] = mark
    return standing


def current_marks(marks: pd.DataFrame) -> pd.DataFrame:
    """The marks that still hold. If a mark has lapsed but its photo remains, its note holds."""
    current = marks["current"]
    kept = marks.assign(**{name: marks[name].where(current) for name in ("kind", "right_label")})
    return kept[current | ((marks["row"] >= 0) & (marks["note"] != ""))].assign(current=True)


def shown_under(marks: pd.DataFrame, model: str | None, target: str | None) -> pd.DataFrame:
    """Under a target, these are the faults of the photos and the notes that were made there."""
    if not target:
        return marks
    here = marks["model"] == filed_as(model, target)
    return marks[here | marks["kind"].isin(FAULTS_OF_THE_PHOTO)]


def holding_for(marks: pd.DataFrame, model: str | None) -> pd.DataFrame:
    """The current marks that were made under this model, or are about the photo."""
    ours = marks["model"].isna() | (marks["model"] == model)
    return marks[marks["current"] & (ours | marks["kind"].isin(FAULTS_OF_THE_DATA))]


def own_marks(
    marks: pd.DataFrame, row: int, reviewer: str, model: str | None
) -> tuple[str, str, str, str]:
    """This reviewer's kind and note under a model, their fault under any other, and right label.

    Each is empty text where there is none.
    """
    own = holding_for(marks[(marks["row"] == row) & (marks["reviewer"] == reviewer)], model)
    here, others = own[own["model"] == model].fillna(""), own[own["model"] != model]
    kind, note = here[["kind", "note"]].iloc[0] if len(here) else ("", "")
    fault = next((each for each in others["kind"] if each in FAULTS_OF_THE_DATA), "")
    return kind, note, fault, next(iter(own["right_label"].dropna()), "")


def said(mark: Mapping[Any, Any]) -> str:
    """Such as "Wrong label, should be sad". What the mark lacks must be empty text."""
    right = f", should be {mark['right_label']}" if mark["right_label"] else ""
    return KINDS.get(mark["kind"], "") + right


def tally(marks: pd.DataFrame, model: str | None, target: str | None = None) -> str:
    """A sentence that counts the current marks, in all and by kind."""
    held, kinds = holding_for(marks, filed_as(model, target)), kinds_under(target)
    counts = held["kind"].value_counts()
    parts = [f"{counts[kind]:,} {title.lower()}" for kind, title in kinds.items() if kind in counts]
    if notes := int(held["kind"].isna().sum()):
        parts.append(f"{counted(notes, 'note')} alone")
    others = marks["current"].sum() - len(held)
    faces = counted(held["row"].nunique(), "face")
    sentence = f"{counted(len(held), 'mark')} on {faces}: {', '.join(parts)}."
    if held.empty:
        sentence = "No face is marked yet."
    return f"{sentence} Other models have {others:,} of their own." if others else sentence


def marks_table(study: Study | StrPath) -> pd.DataFrame:
    """The marks and notes made on the Review page, as `trustskin marks` saves them.

    Args:
        study: A study, or its folder.
    """
    first = [name for name in COLUMNS if name not in ("digest", "right_label")]
    return read_marks(as_study(study))[[*first, "current", "right_label"]]


def _read(file: Path) -> tuple[tuple[Mark, bool], ...]:
    return tuple(
        (Mark(**{name: stored[name] for name in COLUMNS if name in stored}), "per_model" in stored)
        for stored in journal.entries(file)
    )
