"""Rules as people write them: TOML files and `KEY=VALUE` settings."""

import tomllib
from typing import Any

from trustskin_core.errors import InputError
from trustskin_core.runtime.files import StrPath, existing_file, read_text
from trustskin_core.runtime.progress import notice

# What word processors and PDFs put in place of the characters that were typed.
_TYPED = str.maketrans({"“": '"', "”": '"', "\u2018": "'", "’": "'", "−": "-", "\xa0": " "})
_SWITCHES = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
# Lists of names, in which 604134 is not a number and "no" is not a switch.
_TEXT_KEYS = ("groups", "swatches", "override_order")


def read_rules_file(path: StrPath) -> dict[str, Any]:
    text = read_text(existing_file(path, "rules file"))
    if not text.strip():
        notice(f"{path} is empty, so the paper's rules apply.")
    try:
        return _unquoted(tomllib.loads(text))
    except tomllib.TOMLDecodeError:
        pass
    try:
        return _unquoted(tomllib.loads(text.translate(_TYPED)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. A line looks like: hl.dark = 37.5"
        ) from None


def _unquoted(value: Any, key: str = "") -> Any:
    """Numbers and switches that were written in quotes, as `--set` would read them."""
    if isinstance(value, dict):
        return {name: _unquoted(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_unquoted(each, key) for each in value]
    return _value(value) if isinstance(value, str) and key not in (*_TEXT_KEYS, "title") else value


def parse_setting(setting: str) -> tuple[list[str], Any]:
    """
    >>> parse_setting("override.brown.r=100,170")
    (['override', 'brown', 'r'], [100.0, 170.0])
    """
    key, equals, text = setting.translate(_TYPED).partition("=")
    if not equals or not key.strip() or not text.strip():
        raise InputError(f"A setting looks like hl.dark=40, not {setting!r}.")
    path = key.strip().split(".")
    if not text.strip(" []"):
        return path, []
    read = str if path[-1] in _TEXT_KEYS else _value
    parts = [read(part.strip(" \"'")) for part in text.strip(" []").split(",")]
    return path, parts if len(parts) > 1 else parts[0]


def _value(text: str) -> float | bool | str:
    try:
        return float(text)
    except ValueError:
        return _SWITCHES.get(text.lower(), text)
