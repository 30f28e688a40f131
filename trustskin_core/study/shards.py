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
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from trustskin_core.errors import InputError
from trustskin_core.files import atomic

ROWS_PER_SHARD = 512
SECONDS_PER_SHARD = 30
READERS = 4
_NAME = re.compile(r"[0-9]{6}\.parquet")
_WRITING = {"compression": "zstd", "write_page_checksum": True}

Read = TypeVar("Read")


@dataclass(frozen=True)
class Shards:
    folder: Path
    schema: pa.Schema

    def numbers(self) -> list[int]:
        names = os.listdir(self.folder) if self.folder.is_dir() else []
        return sorted(int(name[:6]) for name in names if _NAME.fullmatch(name))

    def append(
        self, rows: pd.DataFrame | Sequence[Mapping[str, Any]], after: int | None = None
    ) -> int:
        """Add a shard, and return its number. Columns that the rows lack are null.

        `after` is the number that the last call returned. It saves listing the folder.
        """
        if isinstance(rows, pd.DataFrame):
            columns = [
                pa.array(rows[field.name], from_pandas=True).cast(field.type)
                if field.name in rows and rows[field.name].notna().any()
                else pa.nulls(len(rows), field.type)
                for field in self.schema
            ]
            table = pa.table(columns, schema=self.schema)
        else:
            table = pa.Table.from_pylist(list(rows), schema=self.schema)
        self.folder.mkdir(parents=True, exist_ok=True)
        if after is None or self._path(after + 1).exists():
            after = max(self.numbers(), default=0)
        with atomic(self._path(after + 1)) as draft:
            # In so few rows, dictionaries and statistics save nothing and slow every reading.
            pq.write_table(table, draft, use_dictionary=False, write_statistics=False, **_WRITING)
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
        numbers = self.numbers()
        wanted = self._only(columns)
        tables = _for_each(lambda number: self._read(number, wanted), numbers)
        sizes = [len(table) for table in tables]
        frame = pa.concat_tables(tables or [wanted.empty_table()]).to_pandas()
        frame["shard"] = np.repeat(np.array(numbers, dtype=np.int32), sizes)
        frame["row"] = np.concatenate([np.arange(size, dtype=np.int32) for size in [0, *sizes]])
        return frame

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
            # A column that is newer than this shard reads as null. One that is misspelt must not.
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


def _for_each(read: Callable[[int], Read], numbers: list[int]) -> list[Read]:
    """Arrow reads without Python's lock, so threads use every core, and hide a network's delay."""
    if len(numbers) < READERS:
        return [read(number) for number in numbers]
    with ThreadPoolExecutor(READERS) as readers:
        return list(readers.map(read, numbers))


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    with atomic(path) as draft:
        pq.write_table(table, draft, **_WRITING)


def current_rows(
    rows: pd.DataFrame, faces: pd.DataFrame, keys: Sequence[str] = ("image", "digest")
) -> pd.DataFrame:
    """For each face, the latest row that was made from the photo as it is now; else NaN."""
    newest_first = rows.iloc[::-1].reset_index(drop=True)
    current = newest_first.drop(columns=[*keys]).reindex(places_in(newest_first, faces, keys))
    return faces[[*keys]].reset_index(drop=True).join(current.reset_index(drop=True))


def places_in(rows: pd.DataFrame, faces: pd.DataFrame, keys: Sequence[str]) -> np.ndarray:
    """Each face's first row with the same keys, or -1. Arrow does this faster than pandas."""
    found = pc.index_in(_joined(faces, keys), _joined(rows, keys), skip_nulls=True)
    return found.fill_null(-1).to_numpy()


def _joined(table: pd.DataFrame, keys: Sequence[str]) -> pa.Array:
    columns = [pa.array(table[key].astype(str), pa.large_string()) for key in keys]
    return pc.binary_join_element_wise(*columns, pa.scalar("\0", pa.large_string()))
