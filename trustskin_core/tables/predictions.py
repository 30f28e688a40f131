"""A model's output from a table: a column of predictions, a column of scores per class, or both."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from trustskin_core.errors import InputError, Remedy, counted, examples
from trustskin_core.runtime.progress import notice
from trustskin_core.tables.class_map import apply_class_map
from trustskin_core.tables.failures import check_all_are_classes, failures, without_failures
from trustskin_core.tables.names import EMOTIONS, UNNAMED_OUTPUT, class_name, class_names
from trustskin_core.tables.printed_predictions import (
    parse_shares,
    read_confidence,
)
from trustskin_core.tables.table import Table, parse_numbers

_SCORE_WORD = r"(?:probabilities|probability|probs?|proba|p|scores?|logits?|conf|class|output)"
_MARKED = re.compile(
    rf"{_SCORE_WORD}(?:[ _.:(\[]+|(?=[0-9]))(.+?)[)\]]?|(.+?)[ _.]{_SCORE_WORD}", re.IGNORECASE
)
# Another class order explains the disagreements if it leaves at most this share of them.
_LEFT_UNEXPLAINED = 0.1
# Rounded probabilities miss their total by no more than this share.
_ROUNDING = 0.05


@dataclass(frozen=True, eq=False)
class TablePredictions:
    """A table's predictions. `classes` is None if the table does not show all of the model's.

    `score_columns` are those that gave the scores or the confidence. Under a class map,
    `merging` has a row for each score, with a 1 in the column of the class that it adds to.
    Of the rows with no prediction, those in `failed` say that the model failed, and those in
    `blank` say nothing.
    """

    predicted: pd.Series
    classes: tuple[str, ...] | None
    scores: np.ndarray | None
    score_columns: tuple[str, ...]
    confidence: np.ndarray | None = None
    merging: np.ndarray | None = None
    class_map: dict[str, str] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    failed: np.ndarray | None = None
    blank: np.ndarray | None = None

    def probabilities(self, rows: np.ndarray) -> np.ndarray | None:
        """The probabilities of `classes`. Only these rows decide which scale the scores are on."""
        own = None if self.scores is None else as_probabilities(self.scores[rows])
        return own if own is None or self.merging is None else own @ self.merging


def read_predictions(
    table: Table,
    classes: Sequence[str] | None,
    labels: Collection[str] = (),
    class_map: Mapping[str, str] | None = None,
) -> TablePredictions:
    """Read predictions. `labels` are the study's classes, by which score columns are known."""
    if class_map:
        found = _mapped(table, classes, labels, class_map)
    else:
        found = _as_given(table, classes, labels)
    lacking = found.predicted.isna().to_numpy()
    if not lacking.any():
        return found
    own = table.cells.columns.intersection(["prediction", *found.score_columns])
    blank = lacking & table.cells[own].isna().all(axis=1).to_numpy()
    return replace(found, failed=lacking & ~blank, blank=blank)


def _mapped(
    table: Table,
    classes: Sequence[str] | None,
    labels: Collection[str],
    class_map: Mapping[str, str],
) -> TablePredictions:
    mentioned = {*labels, *class_map, *class_map.values()}
    given = _as_given(table, classes, {*mentioned, *_rest_of_the_sum(table, mentioned)})
    unmerged = None if given.classes is None else np.eye(len(given.classes))
    renamed, predicted, merging = apply_class_map(
        class_map, given.classes, given.predicted, unmerged, labels
    )
    names = None if given.classes is None else tuple(dict.fromkeys(renamed.values()))
    # One class's confidence is not that of the several classes that it was merged with.
    merged = predicted.nunique() < given.predicted.nunique()
    confidence = None if merged else given.confidence
    return TablePredictions(
        predicted,
        names,
        given.scores,
        given.score_columns,
        confidence,
        merging,
        dict(class_map),
        renamed,
    )


def _rest_of_the_sum(table: Table, known: Collection[str]) -> list[str]:
    """The classes of the columns that bring the known classes' scores to 1 or 100 in each row."""
    numbers = pd.DataFrame({name: parse_shares(table.cells[name]) for name in table.others})
    is_class = np.array([class_name(name) in {*EMOTIONS, *known} for name in numbers], dtype=bool)
    scores = numbers.loc[:, is_class].dropna()
    sums = scores.sum(axis=1)[scores.max(axis=1) > scores.min(axis=1)]
    others = numbers.loc[sums.index, ~is_class].dropna(axis="columns")
    for total in () if others.empty else (1, 100):
        parts = others.loc[:, ((others >= 0) & (others <= total)).all()]
        parts = parts.loc[:, np.linalg.lstsq(parts, total - sums)[0].round() == 1]
        if np.allclose(sums + parts.sum(axis=1), total, rtol=_ROUNDING):
            return [class_name(name) for name in parts]
    return []


def _as_given(
    table: Table, classes: Sequence[str] | None, labels: Collection[str]
) -> TablePredictions:
    stated, confidence, used = None, None, tuple[str, ...]()
    if "prediction" in table:
        scored = [_scored_class(column)[0] for column in table.others if _MARKED.fullmatch(column)]
        named = {*labels, *(classes or ()), *scored}
        answers = without_failures(table, named)
        table = replace(table, cells=table.cells.assign(prediction=answers))
        stated = class_names(f"{table.name}'s prediction column", answers, classes)
        _check_outputs_are_named(table, stated, labels)
        confidence, used = read_confidence(table)
        if not classes:
            check_all_are_classes(table, stated, named, confidence)
    known = {*EMOTIONS, *labels, *(classes or ()), *(() if stated is None else stated.dropna())}
    columns = _score_columns(table, classes, known, needed=stated is None)
    if not columns:
        if stated is None:
            raise table.lacks(
                "prediction column and no column of scores for each class",
                "Name it 'prediction'.",
                Remedy("use a column with another name", option="column", value="prediction=NAME"),
            )
        if classes:
            outside = stated.notna() & ~stated.isin(classes)
            table.refuse(
                "prediction",
                outside,
                "is not one of the class names given. If it marks a failure, empty the cells.",
                Remedy("list it with the other classes", option="classes"),
            )
        return TablePredictions(stated, tuple(classes) if classes else None, None, used, confidence)

    names = tuple(columns.values())
    scores = np.column_stack([_score(table, column) for column in columns])
    complete = ~np.isnan(scores).any(axis=1)
    partial = ~complete & ~np.isnan(scores).all(axis=1)
    given = (~np.isnan(scores)).sum(axis=1)
    only_highest = partial.any() and len(set(given[given > 0])) == 1
    if partial.any() and not only_highest:
        raise InputError(
            f"{table.name}, row {table.cells.index[partial][0]}, lacks some of its scores. Fill "
            "them all in, give every row as many of its highest, or leave them all empty."
        )
    filled = ~np.isnan(scores).all(axis=0)
    if stated is None and filled.sum() == 1 and not (scores % 1 > 0).any():
        raise InputError(
            f"{table.name}: of the classes' columns, only {list(columns)[filled.argmax()]!r} "
            "is filled, and with whole numbers. If they are class codes, name that column "
            "'prediction'.",
            Remedy("name the classes in order from 0", option="classes", value="A,B,…"),
        )
    ranked = np.nan_to_num(scores, nan=-np.inf)
    if stated is None:
        if classes is None:
            _check_scores_are_all_there(table, columns, scores[complete])
        notice(f"{table.name}: predicting the highest of {examples(columns, 12)}.")
        best = np.array(names, dtype=object)[ranked.argmax(axis=1)]
        # All zeros is how scripts mark an image that they failed on; it is not the first class.
        decided = ranked.max(axis=1) > ranked.min(axis=1)
        stated = pd.Series(best, index=table.cells.index, dtype=str).where(decided)
    elif not only_highest:
        table.refuse(
            "prediction",
            stated.notna() & ~stated.isin(names),
            "has no score column. Empty the cells if it marks a failure.",
        )
        _check_scores_agree(table, stated, columns, ranked)
    if only_highest:
        own = np.where(stated.to_numpy()[:, None] == np.array(names), ranked, -np.inf).max(axis=1)
        if confidence is None and np.nanmin(scores) >= 0 and np.nanmax(scores) <= 1:
            confidence = np.where(own >= 0, own, np.nan).astype(np.float32)
        all_classes = tuple(classes) if classes else None
        return TablePredictions(stated, all_classes, None, (*columns, *used), confidence)
    if all("logit" in column.lower() for column in columns):
        # This changes no probability, and keeps positive logits from passing for intensities.
        scores = scores - scores.max(axis=1, keepdims=True)
    return TablePredictions(stated, names, scores, (*columns, *used), confidence)


def has_scores(table: Table, classes: Collection[str] = ()) -> bool:
    """Whether columns such as `prob_happy` and `prob_sad` are there, and are not one-hot labels."""
    known = {*EMOTIONS, *classes, *map(str, range(len(classes)))}
    marked = filter(_MARKED.fullmatch, table.others)
    columns = [column for column in marked if _scored_class(column)[0] in known]
    return len(columns) > 1 and any(
        not parse_shares(table.cells[column]).dropna().isin((0, 1)).all() for column in columns
    )


def _check_outputs_are_named(table: Table, stated: pd.Series, labels: Collection[str]) -> None:
    unnamed = sorted(filter(UNNAMED_OUTPUT.fullmatch, stated.dropna().unique()))
    if unnamed and len(labels) and not set(unnamed) & set(labels):
        raise InputError(
            f"{table.name}'s predictions, such as {examples(unnamed, 2)}, number the model's "
            "classes.",
            Remedy("name them in order from 0", option="classes", value="A,B,…"),
        )


def _check_scores_agree(
    table: Table, stated: pd.Series, columns: dict[str, str], scores: np.ndarray
) -> None:
    """Check that predictions have the highest scores. If not, the score columns are misnamed."""
    names = list(columns.values())
    rows = stated.notna().to_numpy() & (scores.max(axis=1) > scores.min(axis=1))
    scores, said = scores[rows], pd.Index(names).get_indexer(pd.Index(stated[rows]))
    differ = scores[np.arange(len(said)), said] < scores.max(axis=1)
    if not differ.any():
        return
    from scipy.optimize import linear_sum_assignment

    counts = np.zeros((len(names), len(names)))
    np.add.at(counts, (scores.argmax(axis=1), said), 1)
    # The fraction keeps a column's own name where no other does better.
    own, meant = linear_sum_assignment(counts + np.eye(len(names)) / (2 * len(names)), True)
    found = (
        f"{table.name}: in {int(differ.sum()):,} of {counted(len(said), 'row')}, such as row "
        f"{table.cells.index[rows][differ][0]}, the prediction is not the highest score."
    )
    explained = len(said) - counts[own, meant].sum() <= _LEFT_UNEXPLAINED * differ.sum()
    # Some other order fits any one or two odd rows of a rare class.
    if explained and (differ.sum() > 2 or differ.mean() > 0.5):
        order = ",".join(names[at] for at in meant)
        numbered = _scored_class(next(iter(columns)))[0].isdecimal()
        if numbered:
            raise InputError(found, Remedy("make them agree", option="classes", value=order))
        raise InputError(f"{found} They agree with the score columns renamed to {order}")
    if differ.mean() > 0.5:
        raise InputError(f"{found} Remove the scores or the predictions, whichever is wrong.")
    notice(f"{found} The prediction column is used.")


def _check_scores_are_all_there(table: Table, columns: Collection[str], scores: np.ndarray) -> None:
    """Check score columns that were recognised only by having a class's name.

    That way of finding them can miss a class, or mistake one-hot labels for scores.
    """
    if any(map(_MARKED.fullmatch, columns)) or not len(scores):
        return
    if np.isin(scores, (0, 1)).all():
        raise InputError(
            f"{table.name}: {examples(columns)} hold only 0 and 1, so they may be the labels.",
            Remedy("name the model's column", option="column", value="prediction=NAME"),
            Remedy("read them as the model's answers", option="classes", value="A,B,…"),
        )
    sums = scores.sum(axis=1)[scores.max(axis=1) > scores.min(axis=1)]
    # A class that is rarely predicted leaves the sum short in only a few rows.
    whole = any(
        2 * np.isclose(sums, total, rtol=1e-3).sum() > len(sums)
        and np.allclose(sums, total, rtol=_ROUNDING)
        for total in (1, 100)
    )
    others = [name for name in table.others if name not in columns]
    doubtful = [name for name in others if (parse_numbers(table.cells[name]) % 1 > 0).any()]
    if doubtful and not whole:
        raise InputError(
            f"{table.name} has scores for {examples(columns, 12)}, and {examples(doubtful)} may be "
            "a class too.",
            Remedy("list all of the model's classes", option="classes", value="A,B,…"),
            Remedy(
                "match a class to a label with another name",
                option="class-map",
                value="calm=neutral",
            ),
        )


def _score(table: Table, column: str) -> pd.Series:
    scores = parse_shares(table.cells[column])
    text = table.cells[column][scores.isna()].dropna()
    problem = "is not a number. Empty the row's scores if the model failed on it."
    table.refuse(column, ~text.isin(failures(text)), problem)
    return scores


def as_probabilities(scores: np.ndarray) -> np.ndarray | None:
    """Probabilities from probabilities, percentages or logits; None from independent scores.

    Scores that are never negative and have no common total are intensities, and no logits.
    """
    # A row of equal scores, such as -1, marks a failure and says nothing of the others' scale.
    known = scores[scores.max(axis=1) > scores.min(axis=1)]
    if len(known) and known.min() >= 0:
        sums = scores.sum(axis=1, keepdims=True)
        for total in (1, 100):
            whole = np.isclose(sums, total, rtol=_ROUNDING)
            # A few odd rows must not cause all the others to be read as logits.
            if 2 * whole.sum() > len(known):
                return scores / np.where(whole, sums, np.nan)
        return None
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def _scored_class(column: str) -> tuple[str, str]:
    """The class or number that a column would score, and the rest of its name."""
    marked = _MARKED.fullmatch(column)
    part = (marked[1] or marked[2]) if marked else column
    name = class_name(part)
    output = UNNAMED_OUTPUT.fullmatch(name) if part.isupper() else None
    return output[1] if output else name, column.replace(part, "", 1).lower()


def _score_columns(
    table: Table, classes: Sequence[str] | None, known: Collection[str], *, needed: bool
) -> dict[str, str]:
    """Each score column's class. Columns count as one set only if they are named alike."""
    sets: dict[str, dict[str, str]] = {}
    for column in table.others:
        name, pattern = _scored_class(column)
        # Beside a prediction column, bare class names are more often votes than scores.
        if _MARKED.fullmatch(column) or (needed and (name in known or name.isdecimal())):
            sets.setdefault(pattern, {})[column] = name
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
            f"({examples(columns)}).",
            Remedy(f"give {len(columns)} names in that order", option="classes", value="A,B,…"),
        )
    return dict(zip(sorted(columns, key=lambda column: int(columns[column])), classes, strict=True))
