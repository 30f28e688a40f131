"""Saving a table, so that text stays text in a spreadsheet and numbers stay numbers."""

from pathlib import Path

import pandas as pd

from trustskin_core.errors import InputError
from trustskin_core.runtime.files import atomic

_FORMULA_START = r"^([=+\-@\t\r])"


def to_csv(frame: pd.DataFrame) -> str:
    """CSV in which text that a spreadsheet would run as a formula begins with an apostrophe."""
    safe = frame.copy()
    for name in frame.columns:
        if not pd.api.types.is_numeric_dtype(frame[name]):
            safe[name] = frame[name].astype(str).str.replace(_FORMULA_START, r"'\1", regex=True)
    safe.columns = frame.columns.astype(str).str.replace(_FORMULA_START, r"'\1", regex=True)
    return safe.to_csv(index=False, lineterminator="\n")


def write_table(frame: pd.DataFrame, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".parquet"):
        raise InputError(f"The name {path.name!r} must end in .csv or .parquet.")
    with atomic(path) as draft:
        if suffix == ".csv":
            draft.write_text(to_csv(frame), encoding="utf-8", newline="")
        else:
            frame.to_parquet(draft, index=False)
