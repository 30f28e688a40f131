"""A model's answer for each image, and its confidence, in the forms that tools print them."""

import ast
import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from trustskin_core.errors import examples
from trustskin_core.runtime.progress import notice
from trustskin_core.tables.columns import key
from trustskin_core.tables.table import Table, parse_numbers

_CONFIDENCE = re.compile(
    r"(pred|predicted|predictions?|top|max)?conf(idence)?(score)?|(pred|predicted|predictions?|top|max)(score|prob|proba|probability)"
)
_RANKED_CLASS = re.compile(r"(top|rank)?(pred|predicted|prediction)?(label|class|emotion)?")
_RANKED_SCORE = re.compile(r"(top|rank|pred)?(p|probs?|proba|probability|score|conf|confidence)")
# Ratings, such as 1 to 5, stay below this.
_LEAST_PERCENTAGE = 10


def with_plain_answers(table: Table) -> Table:
    """The table with one class in each cell of `prediction`, and any `confidence` beside it."""
    table = _best_of_ranks(table)
    if "prediction" not in table:
        return table
    text = table.cells["prediction"]
    printed = text[text.str.match(r"[(\[{]")].unique()
    if not len(printed):
        return table
    answers = pd.DataFrame(map(_answer, printed), printed, ["prediction", "confidence"], str)
    unread = answers.index[answers["prediction"].isna()]
    table.refuse("prediction", text.isin(unread), "is not one class. Give each image's class.")
    plain = text.map(answers["prediction"]).fillna(text).astype(str)
    table = replace(table, cells=table.cells.assign(prediction=plain))
    return _with_confidence(table, text.map(answers["confidence"]).astype(str))


def _with_confidence(table: Table, text: pd.Series) -> Table:
    if "confidence" in table.cells or text.isna().all():
        return table
    cells = table.cells.assign(confidence=text)
    return replace(table, cells=cells, roles=table.roles | {"confidence"})


def _answer(printed: str) -> tuple[str | None, str | None]:
    """
    >>> _answer("('sad', 0.6)"), _answer("[{'label': 'sad', 'score': 0.6}]"), _answer("[3]")
    (('sad', '0.6'), ('sad', '0.6'), ('3', None))
    """
    try:
        value = ast.literal_eval(re.sub(r"np\.\w+\(([^()]*)\)", r"\1", printed))
        best, score = _best(value)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None, None
    if isinstance(value, int):  # a spreadsheet may show -1 as (1)
        return None, None
    return str(best), None if score is None else str(score)


def _best(value: Any) -> tuple[object, Any]:
    match value:
        case [] | [None, None]:
            return None, None
        case str() | int():
            return value, None
        case [str() | int() as name, float(score)] | [str(name), int(score)]:
            return name, score
        case {"label": name, "score": score}:
            return name, score
        case [only]:
            return _best(only)
        case dict():
            return _best(list(value.items()))
        case [*several]:
            return max(map(_best, several), key=lambda answer: float(answer[1]))
    raise ValueError(value)


def _best_of_ranks(table: Table) -> Table:
    """Of top1, prob1, top2, prob2 and the like, only the first pair is the model's answer."""
    sets: dict[str, dict[int, str]] = defaultdict(dict)
    for column in table.others:
        if parts := re.fullmatch(r"([a-z]+)([0-9]+)([a-z]*)", key(column)):
            sets[parts[1] + parts[3]][int(parts[2])] = column
    for word, answers in sets.items():
        first = table.cells[answers[min(answers)]]
        numbers = parse_numbers(first).dropna()
        ranked = word.startswith(("top", "rank"))
        # Fractions are scores, and 0 and 1 under such a name as label_0 are one-hot labels.
        one_hot = len(numbers) and numbers.isin((0, 1)).all() and word in ("label", "class")
        if not _RANKED_CLASS.fullmatch(word) or (numbers % 1 > 0).any() or one_hot:
            continue
        paired = (
            [columns[at] for at in sorted(columns)]
            for name, columns in sets.items()
            if _RANKED_SCORE.fullmatch(name) and max(columns) == max(answers)
        )
        scores = next(paired, [])
        # Without falling scores, label1 and label2 may be raters, and pred1 and pred2 models.
        if ranked or (len(scores) > 1 and _falling(table, scores)):
            cells = table.cells.drop(columns=[*answers.values(), *scores])
            cells["prediction"] = cells.get("prediction", first)
            plain = replace(table, cells=cells, roles=table.roles | {"prediction"})
            # With a column for each rank, another prediction column need not be the first rank.
            own = len(scores) > len(answers) or cells["prediction"].equals(first)
            return _with_confidence(plain, table.cells[scores[0]]) if scores and own else plain
        if scores and word.startswith("pred"):  # each model's confidence, and no class's score
            return replace(table, cells=table.cells.drop(columns=scores))
    return table


def _falling(table: Table, columns: list[str]) -> bool:
    scores = np.column_stack([parse_shares(table.cells[column]) for column in columns])
    return not (np.diff(scores, axis=1) > 0).any()


def parse_shares(text: pd.Series) -> pd.Series:
    """Parse numbers, and read a percentage such as 70% as 0.7."""
    numbers = parse_numbers(text.str.replace(r"\s*%$", "", regex=True))
    return numbers / np.where(text.str.endswith("%"), 100, 1)


def read_confidence(table: Table) -> tuple[np.ndarray | None, tuple[str, ...]]:
    """The probability of each predicted class, and the column that gave it."""
    named = [name for name in table.others if _CONFIDENCE.fullmatch(key(name))]
    named = ["confidence"] if "confidence" in table.cells else named
    if len(named) != 1:
        return None, ()
    text = table.cells[named[0]].where(table.cells["prediction"].notna())
    shares = parse_shares(text)
    if text.isna().all():
        return None, tuple(named)
    shares = shares / 100 if shares.max() > _LEAST_PERCENTAGE else shares
    odd = text.notna() & ~shares.between(0, 1)
    if odd.any():
        notice(
            f"{table.name}: {named[0]!r} holds {examples(text[odd], 1)}, which is no probability, "
            "so it is not used as the model's confidence."
        )
        return None, ()
    return shares.to_numpy(np.float32), tuple(named)
