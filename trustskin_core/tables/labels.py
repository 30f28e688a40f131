"""Labels, splits, people, reference colours and other attributes from a table."""

import calendar
import re
from collections.abc import Collection, Sequence

import pandas as pd

from trustskin_core.errors import counted
from trustskin_core.runtime.progress import notice
from trustskin_core.tables.names import class_names, split_name
from trustskin_core.tables.rating_tools import check_annotated_labels
from trustskin_core.tables.ratings import monk_attributes
from trustskin_core.tables.table import Table, parse_numbers

REFERENCE = ("ref_l", "ref_a", "ref_b")
LABEL_ROLES = ("image", "label", "prediction", "split", "subject", "confidence", *REFERENCE)
MOST_GROUPS = 50
_MONTHS = {name.lower(): str(number) for number, name in enumerate(calendar.month_abbr)}
# Of FairFace's bands, only these two can be read as dates.
_BANDS = ("3-9", "10-19")


def read_labels(
    table: Table, classes: Sequence[str] | None = None, skip: Collection[str] = ()
) -> pd.DataFrame:
    """The table's label, split, subject and attributes as text, less the columns in `skip`."""
    columns = {}
    if "label" in table:
        check_annotated_labels(table)
        columns["label"] = class_names(
            f"{table.name}'s label column", table.cells["label"], classes
        )
    if "split" in table:
        columns["split"] = table.cells["split"].map(split_name, na_action="ignore").astype(str)
    if "subject" in table:
        columns["subject"] = _without_point_zero(table.cells["subject"])
    for role, (low, high) in zip(REFERENCE, ((0, 100), (-128, 128), (-128, 128)), strict=True):
        if role in table:
            numbers = table.numbers(role)
            table.refuse(role, (numbers < low) | (numbers > high), f"is not from {low} to {high}.")
            columns[role] = numbers.astype(str)
    attributes = [
        name for name in [*table.others, *table.roles & {"confidence"}] if name not in skip
    ]
    steps = monk_attributes(table, attributes)
    # The first column of ratings is the one that counts, so a chosen one goes before any other.
    for name in sorted(attributes, key=lambda name: name not in table.chosen):
        text = steps.get(name, table.cells[name])
        if name.lower() == "age":
            text = _restore_age_bands(table.name, text)
        columns[name] = _one_case(_without_point_zero(_with_decimal_points(text)))
    return pd.DataFrame(columns, index=table.cells.index)


def _with_decimal_points(text: pd.Series) -> pd.Series:
    """Turn decimal commas into points, unless every comma could separate thousands, as in 1,234."""
    known = text.dropna()
    commas = known[known.str.contains(",")]
    decimal = ~commas.str.fullmatch(r"-?[1-9][0-9]{0,2},[0-9]{3}")
    if decimal.any() and parse_numbers(known).notna().all():
        return text.str.replace(",", ".")
    return text


def _without_point_zero(text: pd.Series) -> pd.Series:
    """Turn 12.0 back into 12.

    pandas writes whole numbers that way in a column with an empty cell.
    """
    if text.str.endswith(".0").any() and text.dropna().str.fullmatch(r"-?[0-9]+(\.0)?").all():
        return text.str.removesuffix(".0")
    return text


def _one_case(text: pd.Series) -> pd.Series:
    """Merge spellings such as Female and female under the commoner one. Ids keep their case."""
    spellings = text.value_counts().index
    if len(spellings) > MOST_GROUPS:
        return text
    usual = {spelling.casefold(): spelling for spelling in spellings[::-1]}
    usual |= {"true": "true", "false": "false"}
    # One-letter codes may differ in case on purpose, as grades and genotypes do.
    folded = {each: usual[each.casefold()] if len(each) > 1 else each for each in spellings}
    if all(each == spelt for each, spelt in folded.items()):
        return text.astype(str)
    return text.map(folded).astype(str)


def typed(text: pd.Series) -> pd.Series:
    """An attribute as numbers, if that loses nothing. Ids such as 007 stay text."""
    known = text.dropna().drop_duplicates().astype(str)
    if known.empty:
        return text
    if known.str.fullmatch(r"-?(0|[1-9][0-9]{0,14})").all():
        return text.astype(float).astype("Int64")
    if known.str.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][+-][0-9]{1,2})?").all():
        return text.astype(float)
    return text


def _restore_age_bands(table: str, ages: pd.Series) -> pd.Series:
    """Restore the age bands that a spreadsheet has turned into dates."""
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
