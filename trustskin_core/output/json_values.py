"""Results as plain JSON values. What is undefined is None."""

from dataclasses import field, fields, is_dataclass
from typing import Any

import numpy as np

from trustskin_core.tone.rules import Rules
from trustskin_core.version import __version__

_IN_JSON = "in JSON"


def not_in_json(**options: Any) -> Any:
    """A result's field that only its description needs. The options are those of `field`."""
    return field(metadata={_IN_JSON: False}, **options)


def header(
    rules: Rules,
    *,
    model: str | None = None,
    split: str | None = None,
    seed: int | None = None,
    unfinished: int | None = None,
) -> dict[str, Any]:
    """How the JSON of every command begins."""
    return {
        "version": __version__,
        "model": model,
        "split": split,
        "seed": plain_values(seed),
        "rules": rules.to_dict(),
        "exploratory": bool(rules.exploratory_methods()),
        "unfinished": unfinished,
    }


def plain_values(value: Any) -> Any:
    """
    >>> plain_values({"ci": (0.5, np.nan), "n": np.arange(2)})
    {'ci': [0.5, None], 'n': [0, 1]}
    """
    if is_dataclass(value):
        value = {
            each.name: getattr(value, each.name)
            for each in fields(value)
            if each.metadata.get(_IN_JSON, True)
        }
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {name: plain_values(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain_values(each) for each in value]
    return None if value != value else value
