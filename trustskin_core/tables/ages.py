"""Age bands that a spreadsheet has turned into dates."""

import calendar
import re

import pandas as pd

from trustskin_core.errors import counted
from trustskin_core.runtime.progress import notice

_MONTHS = {name.lower(): str(number) for number, name in enumerate(calendar.month_abbr)}
# Of FairFace's bands, only these two can be read as dates.
_BANDS = ("3-9", "10-19")


def restore_bands(table: str, ages: pd.Series) -> pd.Series:
    bands = {text: band for text in ages.dropna().unique() if (band := _band(text))}
    if bands:
        changed = counted(int(ages.isin(list(bands)).sum()), "age")
        pairs = ", ".join(f"{text} as {band}" for text, band in list(bands.items())[:4])
        notice(f"{table}: a spreadsheet made dates of {changed}. Reading {pairs}.")
    return ages.replace(bands) if bands else ages


def _band(text: str) -> str | None:
    """
    >>> _band("9-Mar"), _band("Oct-19"), _band("2019-10-01"), _band("20-29")
    ('3-9', '10-19', '10-19', None)
    """
    parts = re.split(r"[-/. ]", text.lower().removesuffix(" 00:00:00"))
    if text in _BANDS or len(parts) not in (2, 3):
        return None
    if len(parts) == 2 and not any(part in _MONTHS for part in parts if part):
        return None
    numbers = {_MONTHS.get(part, part[-2:].lstrip("0")) for part in parts}
    fitting = [band for band in _BANDS if set(band.split("-")) <= numbers]
    return fitting[0] if len(fitting) == 1 else None
