"""Filters on images, as `--where` takes them: `yaw<20`, `|pitch|<9`, `20<age<40`, `site=a`."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from trustskin_core.compute import cached
from trustskin_core.errors import InputError, unknown
from trustskin_core.study import schema
from trustskin_core.study.numbers import column_name, numbers_of, numeric_columns
from trustskin_core.study.study import Study
from trustskin_core.tables.table import parse_numbers

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MIRRORED = str.maketrans("<>", "><")
_TYPED = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!="})
_RANGE = re.compile(r"([^<>=]+)([<>]=?)([^<>=]+)([<>]=?)([^<>=]+)")
_SINGLE = re.compile(r"(.+?)(<=|>=|!=|==|=|<|>)(.+)")


@dataclass(frozen=True)
class Condition:
    """A column or signal, and the comparisons that it must pass, each as a sign and a value."""

    column: str
    tests: tuple[tuple[str, str], ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """
        >>> Condition.parse("-20 < yaw <= 20")
        Condition(column='yaw', tests=(('>', '-20'), ('<=', '20')))
        """
        typed = text.translate(_TYPED).strip()
        if found := _RANGE.fullmatch(typed):
            low, first, column, second, high = map(str.strip, found.groups())
            return cls(column, ((first.translate(_MIRRORED), low), (second, high)))
        if found := _SINGLE.fullmatch(typed):
            column, sign, value = map(str.strip, found.groups())
            return cls(column, ((sign.replace("==", "="), value),))
        raise InputError(
            f"A filter is ATTRIBUTE=VALUE or a comparison, as in light=even or 'yaw<20', not "
            f"{text!r}. In a shell, put < and > in quotes."
        )

    @property
    def limit(self) -> float:
        """The number in its last comparison."""
        return _number(self, self.tests[-1][1])

    def __str__(self) -> str:
        *before, (sign, value) = self.tests
        start = "".join(low + first.translate(_MIRRORED) for first, low in before)
        return f"{start}{self.column}{sign}{value}"


def conditions(study: Study, where: str | Iterable[str]) -> tuple[str, ...]:
    """Return the filters with their column names spelt as in the study."""
    parsed = map(Condition.parse, [where] if isinstance(where, str) else where)
    spelt = (Condition(column_name(study, each.column), each.tests) for each in parsed)
    return tuple(dict.fromkeys(map(str, spelt)))


def matching(study: Study, where: Iterable[str]) -> np.ndarray:
    """Return a mask of the images that pass every filter. A missing value does not pass.

    An image that could not be measured has no signals. It passes filters on signals, so that a
    filter never hides who was left out.
    """
    kept = np.ones(len(study), dtype=bool)
    for text in where:
        kept &= _passing(study.as_photographed, Condition.parse(text))
    return kept


@cached(8)
def _passing(study: Study, condition: Condition) -> np.ndarray:
    name, (sign, wanted) = column_name(study, condition.column), condition.tests[0]
    if sign not in _ORDERS and name in study.labels and name not in numeric_columns(study):
        column = study.labels[name]
        return column.notna().to_numpy() & (_among(column, wanted) == (sign == "="))
    values = numbers_of(study, name)
    if sign in _ORDERS:
        passed = np.logical_and.reduce(
            [_ORDERS[each](values, _number(condition, limit)) for each, limit in condition.tests]
        )
    else:
        listed = np.isin(values, [_number(condition, each) for each in wanted.split(",")])
        passed = ~np.isnan(values) & (listed == (sign == "="))
    if name.strip("|") in schema.SIGNALS and name.strip("|") not in study.labels:
        passed |= ~study.measured & np.isnan(values)
    return passed


def _among(column: pd.Series, wanted: str) -> np.ndarray:
    """Match one value, or several values that are separated by commas."""
    known = sorted(column.dropna().unique())
    chosen: list[str] = []
    for value in [wanted] if wanted in known else map(str.strip, wanted.split(",")):
        alike = [each for each in known if each.casefold() == value.casefold()]
        if not alike:
            raise unknown(str(column.name), value, known)
        chosen += [value] if value in alike else alike
    return column.isin(chosen).to_numpy()


def _number(condition: Condition, text: str) -> float:
    value = float(parse_numbers(pd.Series([text.strip()])).iloc[0])
    if np.isnan(value):
        raise InputError(f"In the filter {str(condition)!r}, {text!r} must be a number.")
    return value
