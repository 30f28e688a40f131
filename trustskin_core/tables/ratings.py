"""Ratings on the Monk scale, as tables spell them."""

import unicodedata
from collections.abc import Iterable

import pandas as pd

from trustskin_core.tables.columns import key
from trustskin_core.tables.table import parse_numbers
from trustskin_core.tone.rules import CANNOT_TELL, MONK_STEPS

MONK_NAMES = ("monk", "mst", "monkskintone", "monkscale", "refmonk", "monktone", "monkrating")
_RATER_NAMES = ("rater", "raterid", "ratername", "annotator", "annotatorid", "coder", "workerid")
_UNTOLD = ("cannottell", "canttell", "unsure", "unknown", "unclear", "")


def rater_key(name: str) -> str:
    """Names that differ only in case, spacing or Unicode form are one person's.

    >>> rater_key(" Rene\\u0301e  LI") == rater_key("ren\\xe9e li")
    True
    """
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    return "".join(
        letter for letter in folded if not letter.isspace() and unicodedata.category(letter) != "Cf"
    )


def monk_columns(names: Iterable[str]) -> list[str]:
    return [name for name in names if key(name) in MONK_NAMES]


def rater_columns(names: Iterable[str]) -> list[str]:
    return [name for name in names if key(name) in _RATER_NAMES]


def monk_steps(cells: pd.Series) -> pd.Series:
    """NaN where a cell holds no step. A mean of several ratings may lie between two.

    >>> monk_steps(pd.Series(["4", "MST-7", "2,5", "Can't tell", "?", "11", None])).tolist()
    [4.0, 7.0, 2.5, 0.0, 0.0, nan, nan]
    """
    spellings = pd.Series(cells.dropna().unique(), dtype=str)
    steps = parse_numbers(spellings.str.upper().str.replace(r"^(MONK|MST)[ _-]*", "", regex=True))
    steps = steps.where(steps.between(MONK_STEPS[0], MONK_STEPS[-1]))
    steps = steps.mask(spellings.map(key).isin(_UNTOLD), CANNOT_TELL)
    return cells.map(dict(zip(spellings, steps, strict=True))).astype(float)
