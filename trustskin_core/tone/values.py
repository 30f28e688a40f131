"""Checks on single values of the rules. Each names the key, what it expected and what it got."""

import math
import re
from collections.abc import Sequence
from numbers import Real

from trustskin_core.errors import InputError, unknown


def store(rule: object, **checked: object) -> None:
    """Put checked values into a frozen rule."""
    for field, value in checked.items():
        object.__setattr__(rule, field, value)


def name(kind: str, value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"\w([\w -]*\w)?", value):
        raise InputError(f"Name each {kind} with letters, digits, _ and - only, not {value!r}.")
    return value


def several(value: object) -> tuple[object, ...]:
    """A list, where one value stands for a list of one."""
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def number(key: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or math.isnan(value):
        raise InputError(f"{key} must be one number such as 37.5, not {value!r}.")
    checked = float(value)
    if not low <= checked <= high:
        raise InputError(f"{key} must lie between {low:g} and {high:g}, not {checked:g}.")
    return int(checked) if checked.is_integer() else checked


def bounds(key: str, value: object, low: float, high: float) -> tuple[float, float]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise InputError(f"{key} must be two numbers, the lower first, not {value!r}.")
    first, second = (number(key, bound, low, high) for bound in value)
    if first > second:
        raise InputError(f"The bounds of {key} are crossed: put {second:g} before {first:g}.")
    return first, second


def switch(key: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{key} must be true or false, not {value!r}.")
    return value


def choice(key: str, value: object, choices: Sequence[str]) -> str:
    for known in choices:
        if isinstance(value, str) and value.casefold() == known.casefold():
            return known
    raise unknown(key, value, choices)
