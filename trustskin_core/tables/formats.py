"""From a file to a grid of text cells. The content decides the format, not the extension."""

import csv
import io
import json
import re
import zipfile
from collections import Counter

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trustskin_core.errors import InputError, examples
from trustskin_core.files import decode_text
from trustskin_core.limits import check_rows
from trustskin_core.tables.columns import count_known

HEADER_SEARCH_ROWS = 40
_SEPARATORS = (",", ";", "\t", "|", " ")


def read_grid(name: str, content: bytes) -> pd.DataFrame:
    """Every cell as text, with the header as a row like any other. The index is the row number."""
    if content.startswith(b"PAR1"):
        return _parquet(name, content)
    if content.startswith(b"PK\x03\x04"):
        return _workbook(name, content)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old or locked Excel file. Save it as .xlsx or CSV.")
    # Before any parsing, which would take minutes. An array of JSON has many lines to a row.
    if not content[:100].lstrip().startswith(b"["):
        check_rows(name, content.count(b"\n") - content.endswith(b"\n"))
    text = decode_text(name, content)
    if not text.strip():
        raise InputError(f"{name} is empty. It needs a header and a row for each image.")
    if re.match(r'(\s*(#|//).*\n)*\s*(\[\s*)?\{\s*"', text):
        return _json(name, re.sub(r"(?m)^[ \t]*(#|//).*", "", text))
    return _separated(name, text)


def frame_grid(frame: pd.DataFrame) -> pd.DataFrame:
    """The grid of a table that is already in memory. A named index counts as a column."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    cells = pd.DataFrame({at: _as_text(frame.iloc[:, at]) for at in range(frame.shape[1])})
    header = pd.DataFrame([[str(name) for name in frame.columns]], dtype=str)
    return _numbered(pd.concat([header, cells]))


def _as_text(column: pd.Series) -> pd.Series:
    # One empty cell turns a column of codes into floats, and code 3 must not become "3.0".
    if pd.api.types.is_float_dtype(column):
        known = column.dropna()
        if ((known % 1 == 0) & (known.abs() < 2**53)).all():
            column = column.astype("Int64")
    return column.astype(str).where(column.notna(), "").reset_index(drop=True)


def _numbered(grid: pd.DataFrame) -> pd.DataFrame:
    grid = grid.fillna("").astype(str).set_axis(range(1, len(grid) + 1))
    return pd.DataFrame({at: grid[at].str.strip(" \t\n\xa0\u200b\ufeff") for at in grid.columns})


def _parquet(name: str, content: bytes) -> pd.DataFrame:
    try:
        check_rows(name, pq.read_metadata(io.BytesIO(content)).num_rows)
        return frame_grid(pd.read_parquet(io.BytesIO(content)))
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{name} cannot be read as a Parquet table: {error}") from None


def _workbook(name: str, content: bytes) -> pd.DataFrame:
    try:
        sheets = pd.read_excel(
            io.BytesIO(content),
            sheet_name=None,
            header=None,
            dtype=str,
            na_filter=False,
            engine="openpyxl",
        )
    except (zipfile.BadZipFile, KeyError, ValueError, OSError):
        raise InputError(f"{name} is not a readable .xlsx file. Save it as CSV.") from None
    grids = {title: _numbered(sheet) for title, sheet in sheets.items() if not sheet.empty}
    headed = {
        title: grid
        for title, grid in grids.items()
        if any(count_known(row) > 1 for row in grid.head(HEADER_SEARCH_ROWS).to_numpy())
    }
    candidates = headed or grids
    if len(candidates) != 1:
        found = f"tables on the sheets {examples(candidates)}" if candidates else "no table"
        raise InputError(f"{name} has {found}. Save the one to use in a file of its own.")
    return next(iter(candidates.values()))


def _json(name: str, text: str) -> pd.DataFrame:
    decoder, records, at = json.JSONDecoder(), [], 0
    more = re.compile(r"\S")
    try:
        while found := more.search(text, at):
            value, at = decoder.raw_decode(text, found.start())
            records += value if isinstance(value, list) else [value]
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}, is not valid JSON: {error.msg}.") from None
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f"{name} must hold one JSON object for each image.")
    check_rows(name, len(records))
    return frame_grid(pd.json_normalize(records, sep="_"))


def _separated(name: str, text: str) -> pd.DataFrame:
    sample = [line for line in text[:200_000].split("\n")[:200] if line.strip()]
    separator = max(_SEPARATORS, key=lambda candidate: _fit(sample, candidate))
    width = max(len(row) for row in _split(sample, separator))
    try:
        grid = pd.read_csv(
            io.StringIO(text),
            sep=separator,
            header=None,
            # One to spare, so that a row with a cell too many is reported and not shifted.
            names=list(range(width + 1)),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        cause = str(error).split("C error: ")[-1].strip()
        raise InputError(f"{name} has a stray quote or separator: {cause}.") from None
    return _numbered(grid)


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return [
        next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
        for line in lines
    ]


def _fit(lines: list[str], separator: str) -> tuple[bool, bool, int, int]:
    """How well a separator explains the first lines: by an even width, then a known header."""
    rows = _split(lines, separator)
    width, even = Counter(len(row) for row in rows).most_common(1)[0]
    known = max(count_known(row) for row in rows[:HEADER_SEARCH_ROWS])
    splits = width > 1 or known > 1
    # A space is the last resort, since titles and file names are full of them.
    return splits and separator != " ", splits, known, even
