"""The numbers that a study holds about each image: its signals, and users' numeric columns."""

import re

import numpy as np
import pandas as pd

from trustskin_core.compute import cached
from trustskin_core.errors import InputError, Message, Remedy, joined, unknown
from trustskin_core.study import schema
from trustskin_core.study.study import Study
from trustskin_core.study.votes import VOTE_SHARE, columns_of_votes, vote_share
from trustskin_core.tables.table import parse_numbers
from trustskin_core.tone.values import choice

# These columns hold names, even if the names are written in digits.
_NEVER_NUMBERS = ("label", "split", "subject")
_SAMPLE = 1000
_PARSED_COLUMNS = 1000


@cached()
def numeric_columns(study: Study) -> tuple[str, ...]:
    """The signals that were measured, then the table's columns that hold only numbers."""
    own = [name for name in table_columns(study) if _table_column(study, name) is not None]
    signals = [name for name in schema.SIGNALS if name not in study.labels]
    return (*(name for name in signals if study.column(name).notna().any()), *own, *_derived(study))


def table_columns(study: Study) -> list[str]:
    """The columns of the labels, without those that count votes."""
    votes = columns_of_votes(study)
    return [name for name in study.labels.columns if name not in votes]


def _derived(study: Study) -> list[str]:
    return [VOTE_SHARE] if columns_of_votes(study) and VOTE_SHARE not in study.labels else []


def column_name(study: Study, name: str) -> str:
    """Return the study's spelling of a column or signal. `|NAME|` is its absolute value."""
    known = tuple(dict.fromkeys([*study.labels.columns, *schema.SIGNALS, *_derived(study)]))
    if name in known:
        return name
    if inner := _unsigned(name):
        return f"|{column_name(study, inner)}|"
    return choice("column or signal", name, known)


def _unsigned(name: str) -> str | None:
    found = re.fullmatch(r"\|(.+)\||abs\((.+)\)", name)
    return found and (found[1] or found[2]).strip()


def numbers_of(study: Study, name: str) -> np.ndarray:
    """Each image's value, NaN where it has none. A table's column outranks a signal of its name."""
    if name not in study.labels and (inner := _unsigned(name)):
        return np.abs(numbers_of(study, inner))
    if name in study.labels:
        if (parsed := _table_column(study, name)) is None:
            raise InputError(f"The column {name!r} does not hold numbers only.")
        values, codes = parsed
        return values[codes]
    if name in _derived(study):
        return vote_share(study)
    if name not in schema.SIGNALS:
        raise unknown("signal or numeric column", name, numeric_columns(study))
    values = study.column(name).to_numpy(dtype=float)
    if np.isnan(values).all():
        raise InputError(joined(f"No face of this study has {name}.", _why_unmeasured(study, name)))
    return values


def _why_unmeasured(study: Study, name: str) -> str:
    settings = study.manifest.settings
    if settings is None:
        return Message("Its colours came from a table.", Remedy("add the column", command="labels"))
    if settings.detector == "none" and name in schema.POSE:
        return "Head pose needs a detector, and it was measured with none."
    return Message(
        "Measuring again adds it, and keeps all else.", Remedy("do so", command="measure")
    )


@cached(_PARSED_COLUMNS)
def _table_column(study: Study, name: str) -> tuple[np.ndarray, np.ndarray] | None:
    """A column's distinct numbers, and each image's place among them. None if it holds others."""
    text = study.labels[name]
    if name in _NEVER_NUMBERS or parse_numbers(text.iloc[:_SAMPLE].dropna()).isna().any():
        return None
    codes, spellings = pd.factorize(text)
    values = parse_numbers(pd.Series(spellings)).to_numpy(dtype=float)
    if not len(values) or not np.isfinite(values).all():
        return None
    return np.append(values, np.nan), codes.astype(np.min_scalar_type(-1 - len(values)))
