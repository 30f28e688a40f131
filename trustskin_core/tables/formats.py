"""From a file to a grid of text cells. The content decides the format, not the extension."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zlib
from collections import Counter
from functools import partial
from statistics import mode

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trustskin_core.errors import InputError, examples
from trustskin_core.runtime.files import decode_text
from trustskin_core.runtime.limits import check_rows, check_table_size
from trustskin_core.tables.columns import count_known
from trustskin_core.tables.json_rows import is_json, json_frame

HEADER_SEARCH_ROWS = 40
_SEPARATORS = (",", ";", "\t", "|", " ")
_COMPRESSED = {b"\x1f\x8b\x08": gzip, b"BZh9": bz2, b"\xfd7zXZ": lzma}


def read_grid(name: str, content: bytes, value_column: str = "label") -> pd.DataFrame:
    """Every cell as text, with the header as a row like any other. The index is the row number.

    `value_column` names the values of a file that only maps each image to one.
    """
    content = _unpacked(name, content)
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
    del content
    if not text.strip():
        raise InputError(f"{name} is empty. It needs a header and a row for each image.")
    if is_json(text):
        return frame_grid(json_frame(name, text, value_column))
    return _separated(name, text)


def _unpacked(name: str, content: bytes) -> bytes:
    for start, library in _COMPRESSED.items():
        if content.startswith(start):
            whole = io.BytesIO()
            try:
                with library.open(io.BytesIO(content)) as file:
                    while whole.write(file.read(2**24)):
                        check_table_size(name, whole.tell())
            except (OSError, EOFError, zlib.error, lzma.LZMAError):
                raise InputError(f"{name} is compressed and damaged. Copy it again.") from None
            return whole.getvalue()
    return content


def frame_grid(frame: pd.DataFrame) -> pd.DataFrame:
    """The grid of a table that is already in memory. An index of names counts as a column."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    elif frame.index.names == [None] and frame.index.inferred_type == "string":
        frame = frame.reset_index(names="", allow_duplicates=True)
    cells = pd.DataFrame({at: _as_text(frame.iloc[:, at]) for at in range(frame.shape[1])})
    header = pd.DataFrame([[str(name) for name in frame.columns]], dtype=str)
    return _numbered(pd.concat([header, cells]))


def _as_text(column: pd.Series) -> pd.Series:
    # One empty cell turns a column of codes into floats, and code 3 must not become "3.0".
    if pd.api.types.is_float_dtype(column):
        known = column.dropna()
        if ((known % 1 == 0) & (known.abs() < 2**53)).all():
            column = column.astype("Int64")
    elif column.dtype == object:
        column = column.map(_cell_text, na_action="ignore")
    return column.astype(str).where(column.notna(), "").reset_index(drop=True)


def _cell_text(cell: object) -> str:
    """A cell as text.

    Bytes are decoded if they are a name, and dropped if they are, say, a photo.
    """
    if isinstance(cell, dict) and "bytes" in cell:  # an image, as Hugging Face keeps it
        return str(cell.get("path") or "")
    if isinstance(cell, bytes):
        return "" if b"\0" in cell else cell.decode(errors="replace")
    return str(cell.tolist() if isinstance(cell, np.ndarray) else cell)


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
    except MemoryError:
        raise
    except Exception:  # openpyxl lets through whatever a damaged part makes its parsers raise
        raise InputError(
            f"{name} is not a readable .xlsx file. Save it as CSV, or unpack it if it is a ZIP."
        ) from None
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


class _TextReader(io.StringIO):
    """Text as a file. A plain `StringIO` would copy it, at four bytes for each character."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._text, self._at = text, 0

    def read(self, size: int | None = -1) -> str:
        end = len(self._text) if size is None or size < 0 else self._at + size
        part, self._at = self._text[self._at : end], end
        return part


def _separated(name: str, text: str) -> pd.DataFrame:
    separator = max(_SEPARATORS, key=partial(_fit, _first_lines(text)))
    if separator == " ":  # NumPy writes "# " before a header, which would count as a column
        text = re.sub(
            r"\A(?:\s*[#%]+ .*)+", lambda top: re.sub(r"(?m)^\s*?[#%]+ ", "", top[0]), text
        )
    widths = [len(row) for row in _split(_first_lines(text), separator)]
    width = max(widths, default=1)
    try:
        parts = pd.read_csv(
            _TextReader(text),
            sep=separator,
            header=None,
            # Read one extra column, so that a row with too many cells is reported and not shifted.
            names=list(range(width + 1)),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            # About two million cells at a time, so that a large table is in memory only once.
            # Just under a power of two, since the allocator rounds each column's size up.
            chunksize=2 ** max(21 - width.bit_length(), 8) - 16,
        )
        grid = pd.concat(map(_numbered, parts))
    except pd.errors.ParserError as error:
        cause = str(error).split("C error: ")[-1].strip()
        raise InputError(f"{name} has a stray quote or separator: {cause}.") from None
    grid.index = pd.RangeIndex(1, len(grid) + 1)
    if '"' in text:
        _check_quotes(name, grid, separator, mode(widths))
    if separator == " ":
        _check_no_gaps(name, grid, text)
    return grid


def _first_lines(text: str) -> list[str]:
    return [line for line in text[:200_000].split("\n")[:200] if line.strip()]


def _check_quotes(name: str, grid: pd.DataFrame, separator: str, width: int) -> None:
    """Refuse stray quotes, which would turn all the rows between them into one cell."""
    for column in grid.columns:
        cells = grid[column][grid[column].str.contains("\n", regex=False)]
        rows_worth = cells.str.count(re.escape(separator)) / max(width - 1, 1)
        swallowed = (rows_worth >= 1) & (2 * rows_worth >= cells.str.count(r"\n+"))
        if swallowed.any():
            row = int(swallowed.idxmax())
            line = row + sum(grid[at][: row - 1].str.count("\n").sum() for at in grid.columns)
            end = line + cells[row].count("\n")
            raise InputError(
                f"{name}, line {line}, has a stray quote that takes in all up to line {end}. "
                "Remove it, or close it on its own line."
            )


def _check_no_gaps(name: str, grid: pd.DataFrame, text: str) -> None:
    """Refuse short rows in a space-separated table, where an empty cell shifts the rest left."""
    top = grid.head(HEADER_SEARCH_ROWS)
    known = top.apply(count_known, axis=1)
    if known.max() > 1:
        header = int(known.idxmax())
        lines = pd.Series(text.split("\n"), dtype=str).set_axis(range(1, text.count("\n") + 2))
        cells = (grid != "").sum(axis=1) + lines.str.count('""').reindex(grid.index)
        short = cells.between(1, cells[header] - 1).loc[header + 1 :]
        if short.any():
            raise InputError(
                f"{name}, line {short.idxmax()}, has fewer cells than the header, and spaces do "
                "not show which is empty. Write NA there, or separate the cells with commas."
            )


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return [
        next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
        for line in lines
    ]


def _fit(lines: list[str], separator: str) -> tuple[bool, bool, int, int]:
    """How well a separator fits the first lines: first by equal widths, then by a known header."""
    rows = _split(lines, separator)
    width, even = Counter(len(row) for row in rows).most_common(1)[0]
    known = max(count_known(row) for row in rows[:HEADER_SEARCH_ROWS])
    splits = width > 1 or known > 1
    # A space is the last resort, since titles and file names are full of them.
    return splits and separator != " ", splits, known, even
