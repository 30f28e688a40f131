"""Telling a model's classes from what programs write where they have no prediction.

No list of such marks can be complete. So a value counts as a class only on some evidence, and one
that is neither clearly a class nor clearly a failure stops the reading.
"""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from trustskin_core.errors import Message, Remedy, counted, examples
from trustskin_core.runtime.progress import notice
from trustskin_core.tables.columns import words
from trustskin_core.tables.names import EMOTIONS, class_name
from trustskin_core.tables.table import Table

# A whole cell: nothing, a negative code, only punctuation, or a spreadsheet's error.
_MARK = re.compile(
    r"none|null|nil|nan|nat|n\W?[ad]\W?|[-−]?inf|[-−][1-9][0-9]*(\.0+(e\+00)?)?|[-–—?_.*]+|#.+[!?]"
)
# Words anywhere in a cell, as in FaceReader's FIT_FAILED or "Face could not be detected".
_WORDS = re.compile(
    r"\b(err(ors?)?|fail(s|ed|ure)?|exception|traceback|timeout|timed out|invalid|skip(ped)?"
    r"|missing|corrupt(ed)?|unknown|un(defined|detected|available|readable|recogni[sz]ed)"
    r"|(can|could) ?not|unable|noface|multiple faces"
    r"|(no|non|not) (an? )?(faces?|detect\w*|found|predict\w*|results?|answer|data|available))\b"
)
# Beside the basic emotions, these are classes of well-known models and data sets.
_OTHER_CLASSES = re.compile(
    r"others?|calm|confus(ed|ion)|bored(om)?|pain|smil(e|ing)|scared|excited|frustrat(ed|ion)"
    r"|engaged|amus(ed|ement)|sleepy|tired|positive|negative"
)
_SHORTEST_ABBREVIATION = 3


def failures(cells: pd.Series) -> list[str]:
    """The values among these that clearly mark a failure.

    >>> failures(pd.Series(["FIND_FAILED", "not_happy", "ValueError: empty", "terror", "#NUM!"]))
    ['FIND_FAILED', 'ValueError: empty', '#NUM!']
    """
    return [
        cell
        for cell in cells.dropna().unique()
        if _MARK.fullmatch(class_name(cell)) or _WORDS.search(" ".join(words(cell)))
    ]


def without_failures(table: Table, classes: Collection[str]) -> pd.Series:
    """The predictions, without the values that mark a failure and are not among `classes`."""
    text = table.cells["prediction"]
    marks = failures(text)
    if real := [
        each for each in marks if re.sub(r"\.0+(e\+00)?$", "", class_name(each)) in classes
    ]:
        notice(f"{table.name}: the prediction {examples(real)} is a class here, not a failure.")
    marks = [each for each in marks if each not in real]
    failed = text.isin(marks)
    if marks:
        notice(
            Message(
                f"{table.name}: {examples(marks)} is read as no prediction, in "
                f"{counted(int(failed.sum()), 'row')}. An audit counts those as errors.",
                Remedy("read it as a class, by listing all of the classes", option="classes"),
            )
        )
    return text.mask(failed)


def blank_failures(blank: np.ndarray, labels: pd.DataFrame) -> np.ndarray:
    """Which of a table's blank predictions are failures. `labels` has each row's label and split.

    Where most are blank, the model was not run on them. That is judged in each split, and for the
    labelled rows apart from the others.
    """
    if not blank.any():
        return blank
    parts = [pd.factorize(labels["split"])[0], labels["label"].notna().to_numpy()]
    return blank & (pd.Series(blank).groupby(parts).transform("mean") <= 0.5).to_numpy()


def check_all_are_classes(
    table: Table, predicted: pd.Series, classes: Collection[str], confidence: np.ndarray | None
) -> None:
    """Refuse a prediction that is not a known class, since it may be a program's error value.

    `classes` are those that the labels, the score columns or the user name.
    """
    known, names = {*EMOTIONS, *classes}, predicted.dropna().unique()
    if known.isdisjoint(names):
        return
    if confidence is not None:
        known.update(predicted[confidence > 0].unique())
    doubtful = (name for name in names if name not in known and not _is_like(name, known))
    table.refuse(
        "prediction",
        predicted == next(doubtful, ""),
        "is neither a label nor a known expression, so it may be a program's error value. If it "
        "is, empty those cells.",
        Remedy(
            "read it as a class, by listing all of the model's classes",
            option="classes",
            value="A,B,…",
        ),
    )


def _is_like(name: str, known: Collection[str]) -> bool:
    """Whether a name resembles a class, as `not_happy`, `hap` and `confused` do."""
    if len(name) >= _SHORTEST_ABBREVIATION and any(each.startswith(name) for each in known):
        return True
    return any(class_name(word) in known or _OTHER_CLASSES.fullmatch(word) for word in words(name))
