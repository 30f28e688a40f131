"""A table that only grows: numbered Parquet files, each written whole or not at all.

Where several rows are about one image, the latest counts.
"""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from trustskin_core.errors import InputError
from trustskin_core.runtime.files import atomic

ROWS_PER_SHARD = 512
SECONDS_PER_SHARD = 30
READERS = 4
RECENT_ROWS = 1000
# A reader's buffers are far larger than the columns, so shards are merged in batches of this size.
_JOINED = 64
_MANY_ROWS = 100_000
_NAME = re.compile(r"[0-9]{6}\.parquet")
_WRITING = {"compression": "zstd", "write_page_checksum": True}

Value = TypeVar("Value")


@dataclass(frozen=True)
class Shards:
    folder: Path
    schema: pa.Schema

    def numbers(self) -> list[int]:
        names = os.listdir(self.folder) if self.folder.is_dir() else []
        return sorted(int(name[:6]) for name in names if _NAME.fullmatch(name))

    def table_of(self, rows: pd.DataFrame | Sequence[Mapping[str, Any]]) -> pa.Table:
        """Convert rows to this schema. Columns that the rows lack are null."""
        if not isinstance(rows, pd.DataFrame):
            return pa.Table.from_pylist(list(rows), schema=self.schema)
        # Empty columns of one type share an array, since even nulls take memory.
        nulls = {kind: pa.nulls(len(rows), kind) for kind in set(self.schema.types)}
        columns = [
            pa.array(rows[field.name], from_pandas=True).cast(field.type)
            if field.name in rows and rows[field.name].notna().any()
            else nulls[field.type]
            for field in self.schema
        ]
        return pa.table(columns, schema=self.schema)

    def append(
        self, rows: pa.Table | pd.DataFrame | Sequence[Mapping[str, Any]], after: int | None = None
    ) -> int:
        """Add a shard, and return its number.

        `after` is the number that the last call returned. It saves listing the folder.
        """
        table = rows if isinstance(rows, pa.Table) else self.table_of(rows)
        self.folder.mkdir(parents=True, exist_ok=True)
        if after is None or self._path(after + 1).exists():
            after = max(self.numbers(), default=0)
        with atomic(self._path(after + 1)) as draft:
            # Shards are small, so dictionaries and statistics would only make reading slower.
            pq.write_table(table, draft, use_dictionary=False, write_statistics=False, **_WRITING)
        hand_back(len(table))
        return after + 1

    @contextmanager
    def writer(self) -> Iterator["ShardWriter"]:
        """Collect rows into shards. What has been added is saved even if the run is stopped."""
        writer = ShardWriter(self)
        try:
            yield writer
        finally:
            writer.flush()

    def read(self, columns: Sequence[str]) -> pd.DataFrame:
        """Every row ever written, oldest first, with the `shard` and `row` where it lies."""
        return pa.table(self.columns(columns)).to_pandas()

    def columns(
        self, names: Sequence[str], numbers: list[int] | None = None
    ) -> dict[str, pa.ChunkedArray]:
        """Like `read`, but as separate columns that can be freed one by one.

        `numbers` selects shards. By default all of them are read.
        """
        numbers, wanted = self.numbers() if numbers is None else numbers, self._only(names)
        parts, sizes = [wanted.empty_table()], [0]
        for start in range(0, len(numbers), _JOINED):
            tables = _for_each(lambda at: self._read(at, wanted), numbers[start : start + _JOINED])
            sizes += map(len, tables)
            parts.append(pa.concat_tables(tables).combine_chunks())
        whole = pa.concat_tables(parts[1:] or parts)
        hand_back(len(whole))
        return dict(zip(whole.column_names, whole.columns, strict=True)) | {
            "shard": pa.chunked_array([np.repeat(np.array([0, *numbers], np.int32), sizes)]),
            "row": pa.chunked_array(
                [np.concatenate([np.arange(n, dtype=np.int32) for n in sizes])]
            ),
        }

    def stamp(self) -> int | None:
        """Return a value that changes if the table is made anew, which can move its rows."""
        first = self._path(1)
        return first.stat().st_mtime_ns if first.exists() else None

    def fetch(self, places: pd.DataFrame, columns: Sequence[str]) -> list[dict[str, Any]]:
        """The rows at these places (`shard` and `row`), opening only the shards that hold them."""
        rows, wanted = places["row"].to_numpy(dtype=int), self._only(columns)
        by_shard = places.groupby(places["shard"].to_numpy(dtype=int)).indices

        def rows_of(number: Any) -> list[dict[str, Any]]:
            return self._read(number, wanted).take(rows[by_shard[number]]).to_pylist()

        fetched: dict[int, dict[str, Any]] = {}
        for at, values in zip(by_shard.values(), _for_each(rows_of, list(by_shard)), strict=True):
            fetched.update(zip(at.tolist(), values, strict=True))
        return [fetched[at] for at in range(len(places))]

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:06d}.parquet"

    def _only(self, columns: Sequence[str]) -> pa.Schema:
        return pa.schema([self.schema.field(name) for name in columns])

    def _read(self, number: int, wanted: pa.Schema) -> pa.Table:
        path = self._path(number)
        with _opened(path) as file:
            table = file.read(wanted.names, use_threads=False)
            if len(table) != file.metadata.num_rows:
                raise _damaged(path)
            if table.schema.equals(wanted):
                return table
            # A column that is newer than this shard reads as null. An unknown name means damage.
            lacking = table.num_columns < len(wanted)
            if lacking and not set(file.schema_arrow.names) <= set(self.schema.names):
                raise _damaged(path)
            stored = dict(zip(table.column_names, table.columns, strict=True))
            return pa.table(
                [stored.get(field.name, pa.nulls(len(table), field.type)) for field in wanted],
                schema=wanted,
            )


class ShardWriter:
    def __init__(self, shards: Shards) -> None:
        self._shards = shards
        self._rows: list[Mapping[str, Any]] = []
        self._flushed = time.monotonic()
        self._last: int | None = None

    def add(self, rows: Iterable[Mapping[str, Any]]) -> None:
        self._rows.extend(rows)
        waited = time.monotonic() - self._flushed
        if len(self._rows) >= ROWS_PER_SHARD or waited >= SECONDS_PER_SHARD:
            self.flush()

    def flush(self) -> None:
        rows, self._rows, self._flushed = self._rows, [], time.monotonic()
        if rows:
            self._last = self._shards.append(rows, self._last)


def read_parquet(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    with _opened(path) as file:
        return file.read(columns=columns and list(columns), use_threads=False)


def read_frame(path: Path, columns: Sequence[str] = ()) -> pd.DataFrame:
    """A table of text. Where the file is absent, it is empty and has these columns."""
    if not path.exists():
        return pd.DataFrame(columns=list(columns), dtype=str)
    parts = {}
    with _opened(path) as file:
        # Reading a wide table one column at a time keeps the reader's buffers small.
        for name in file.schema_arrow.names:
            parts[name] = file.read([name], use_threads=False)[name]
            hand_back(file.metadata.num_rows)
    return pa.table(parts).to_pandas()


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True, pre_buffer=False) as file:
            yield file
    except (PermissionError, MemoryError):
        raise
    except (pa.ArrowException, OSError, UnicodeDecodeError):
        raise _damaged(path) from None


def _damaged(path: Path) -> InputError:
    return InputError(
        f"{path} is damaged. Restore it from a copy, or delete it and run the command that "
        "made it again; the rest of the study is kept."
    )


def _for_each(read: Callable[[int], Value], numbers: list[int]) -> list[Value]:
    """Read in several threads. Arrow releases the GIL, so they run in parallel."""
    if len(numbers) < READERS:
        return [read(number) for number in numbers]
    with ThreadPoolExecutor(READERS) as readers:
        return list(readers.map(read, numbers))


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    with atomic(path) as draft:
        pq.write_table(table, draft, **_WRITING)


def hand_back(rows: int) -> None:
    """After work on many rows, return Arrow's freed memory to the system, for NumPy to use."""
    if rows >= _MANY_ROWS:
        pa.default_memory_pool().release_unused()


def current_rows(
    rows: pd.DataFrame, faces: pd.DataFrame, keys: Sequence[str] = ("image", "digest")
) -> pd.DataFrame:
    """Return each face's latest row for its present photo, or NaN if there is none."""
    current = rows.drop(columns=[*keys]).reset_index(drop=True)
    current = current.reindex(latest_places(rows, faces, keys))
    return faces[[*keys]].reset_index(drop=True).join(current.reset_index(drop=True))


def latest_places(rows: pd.DataFrame, faces: pd.DataFrame, keys: Sequence[str]) -> np.ndarray:
    """Return the position of each face's last row with the same keys, or -1.

    This sorts the keys, which takes less memory than a join.
    """
    if 2 * len(rows) < len(faces):
        near = pc.is_in(_text(faces[keys[0]]), _text(rows[keys[0]])).to_numpy()
        if not near.all():
            places = np.full(len(faces), -1, dtype=np.int32)
            places[near] = latest_places(rows, faces[[*keys]][near], keys)
            return places
    columns = [[_text(table[key]) for table in (rows, faces)] for key in keys]
    both = pa.table([pa.chunked_array([*a.chunks, *b.chunks], a.type) for a, b in columns], keys)
    # The sort is stable, so a face comes after all the rows that have its keys.
    order = pc.sort_indices(both, [(key, "ascending") for key in keys]).to_numpy().astype(np.int32)
    before = np.maximum.accumulate(np.where(order < len(rows), np.arange(len(order)), 0))
    places = np.empty(len(faces), dtype=np.int32)
    is_face = order >= len(rows)
    places[order[is_face] - len(rows)] = order[before[is_face]]
    del order, before
    places[places >= len(rows)] = -1
    for stored, own in columns:
        same = pc.equal(stored.take(pa.array(places, mask=places < 0)), own)
        places[~same.fill_null(False).to_numpy()] = -1
        hand_back(len(faces))
    return places


def _text(column: pd.Series) -> pa.ChunkedArray:
    values = pa.array(column.astype(str), pa.large_string())
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


class Recent(Generic[Value]):
    """A cache of the rows that were read last.

    Moving a slider leaves most faces on screen, and reading each one again would open a shard.
    """

    def __init__(self) -> None:
        self._values: dict[int, Value] = {}

    def get(self, rows: np.ndarray, read: Callable[[list[int]], Iterable[Value]]) -> list[Value]:
        wanted, recent = list(map(int, rows)), self._values
        found = {row: recent[row] for row in wanted if row in recent}
        if new := [row for row in wanted if row not in found]:
            found |= zip(new, read(new), strict=True)
            # The dictionary is replaced, not changed, since other threads may be reading it.
            self._values = dict(list((recent | found).items())[-RECENT_ROWS:])
        return [found[row] for row in wanted]
