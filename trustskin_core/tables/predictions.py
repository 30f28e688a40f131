"""A model's output from a table: a column of predictions, a column of scores per class, or both."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from trustskin_core.errors import InputError, examples
from trustskin_core.progress import notice
from trustskin_core.tables.names import EMOTIONS, class_name, class_names
from trustskin_core.tables.table import Table, parse_numbers

_SCORE_WORD = r"(?:probabilities|probability|probs?|proba|p|scores?|logits?|conf|class|output)"
_MARKED = re.compile(
    rf"{_SCORE_WORD}(?:[ _.:(\[]+|(?=[0-9]))(.+?)[)\]]?|(.+?)[ _.]{_SCORE_WORD}", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class TablePredictions:
    """`classes` is None where the table does not reveal all that the model can predict."""

    predicted: pd.Series
    classes: tuple[str, ...] | None
    scores: np.ndarray | None
    score_columns: tuple[str, ...]


def read_predictions(
    table: Table, classes: Sequence[str] | None, labels: Collection[str] = ()
) -> TablePredictions:
    """Read predictions. `labels` are the study's classes, by which score columns are known."""
    stated = None
    if "prediction" in table:
        where = f"{table.name}'s prediction column"
        stated = class_names(where, table.cells["prediction"], classes)
    known = {*EMOTIONS, *labels, *(classes or ()), *(() if stated is None else stated.dropna())}
    columns = _score_columns(table, classes, known, needed=stated is None)
    if not columns:
        if stated is None:
            raise table.lacks(
                "prediction column and no column of scores for each class",
                "Name it 'prediction', or add --column prediction=NAME.",
            )
        if classes:
            outside = stated.notna() & ~stated.isin(classes)
            table.refuse("prediction", outside, "is not one of --classes.")
        return TablePredictions(stated, tuple(classes) if classes else None, None, ())

    names = tuple(columns.values())
    scores = np.column_stack([_score(table, column) for column in columns])
    complete = ~np.isnan(scores).any(axis=1)
    partial = ~complete & ~np.isnan(scores).all(axis=1)
    if partial.any():
        raise InputError(
            f"{table.name}, row {table.cells.index[partial][0]}, lacks some of its scores. "
            "Fill them all in, or leave them all empty."
        )
    if stated is None:
        if classes is None:
            _check_scores_are_all_there(table, columns, scores[complete])
        notice(f"{table.name}: predicting the highest of {examples(columns, 12)}.")
        best = np.array(names, dtype=object)[np.nan_to_num(scores).argmax(axis=1)]
        # All zeros is how scripts mark an image that they failed on; it is not the first class.
        decided = complete & (np.ptp(scores, axis=1) > 0)
        stated = pd.Series(best, index=table.cells.index, dtype=str).where(decided)
    else:
        table.refuse("prediction", stated.notna() & ~stated.isin(names), "has no score column.")
    return TablePredictions(stated, names, scores, tuple(columns))


def has_scores(table: Table) -> bool:
    """Whether columns such as `prob_happy` and `prob_sad` are there."""
    marked = filter(None, map(_MARKED.fullmatch, table.others))
    return sum(class_name(each[1] or each[2]) in EMOTIONS for each in marked) > 1


def _check_scores_are_all_there(table: Table, columns: Collection[str], scores: np.ndarray) -> None:
    """Bare class names are known by their spelling alone, which can miss some or take labels."""
    if any(map(_MARKED.fullmatch, columns)) or not len(scores):
        return
    if np.isin(scores, (0, 1)).all():
        raise InputError(
            f"{table.name}: {examples(columns)} hold only 0 and 1, so they may be the labels. Name "
            "the model's column with --column prediction=NAME. If they are its answers, list them "
            "with --classes A,B,…"
        )
    whole = any(np.isclose(scores.sum(axis=1), total, rtol=1e-3).mean() > 0.5 for total in (1, 100))
    others = [name for name in table.others if name not in columns]
    doubtful = [name for name in others if (parse_numbers(table.cells[name]) % 1 > 0).any()]
    if doubtful and not whole:
        raise InputError(
            f"{table.name} has scores for {examples(columns, 12)}, and {examples(doubtful)} may be "
            "a class too. List all of the model's classes with --classes A,B,…"
        )


def _score(table: Table, column: str) -> pd.Series:
    text = table.cells[column]
    bare = replace(table, cells=text.str.replace(r"\s*%$", "", regex=True).to_frame())
    return bare.numbers(column) / np.where(text.str.endswith("%"), 100, 1)


def as_probabilities(scores: np.ndarray) -> np.ndarray | None:
    """Probabilities from probabilities, percentages or logits; None from unrelated 0-1 scores."""
    known = scores[~np.isnan(scores).any(axis=1)]
    if len(known) and known.min() >= 0:
        sums = scores.sum(axis=1, keepdims=True)
        for total in (1, 100):
            whole = np.isclose(sums, total, rtol=0.05)
            # A few odd rows must not make logits of all the others.
            if 2 * whole.sum() > len(known):
                return scores / np.where(whole, sums, np.nan)
        if known.max() <= 1:
            return None
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def _score_columns(
    table: Table, classes: Sequence[str] | None, known: Collection[str], *, needed: bool
) -> dict[str, str]:
    """Each score column's class. Columns count as one set only if they are named alike."""
    sets: dict[str, dict[str, str]] = {}
    for column in table.others:
        marked = _MARKED.fullmatch(column)
        part = (marked[1] or marked[2]) if marked else column
        name = class_name(part)
        # Beside a prediction column, bare class names are more often votes than scores.
        if marked or (needed and (name in known or name.isdecimal())):
            sets.setdefault(column.replace(part, "", 1).lower(), {})[column] = name
    usable = [
        columns
        for columns in sets.values()
        if sum(name in known or name.isdecimal() for name in columns.values()) > 1
    ]
    if not usable:
        return {}
    if len(usable) > 1:
        if not needed:
            return {}
        raise InputError(
            f"{table.name} has several sets of scores, starting at "
            f"{examples(next(iter(columns)) for columns in usable)}. Keep one set."
        )
    columns = usable[0]
    if len(set(columns.values())) < len(columns):
        raise InputError(f"{table.name} has two score columns for one class. Keep one.")
    if not all(name.isdecimal() for name in columns.values()):
        return columns
    if classes is None and not needed:
        return {}
    if classes is None or len(classes) != len(columns):
        raise InputError(
            f"{table.name} has {len(columns)} score columns that do not name their class "
            f"({examples(columns)}). Give {len(columns)} names in that order with --classes A,B,…"
        )
    return dict(zip(sorted(columns, key=lambda column: int(columns[column])), classes, strict=True))
