"""A table that only grows: numbered Parquet files, each written whole or not at all.

Where several rows are about one image, the latest counts.
"""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trustskin_core.errors import InputError
from trustskin_core.files import atomic

ROWS_PER_SHARD = 512
SECONDS_PER_SHARD = 30


@dataclass(frozen=True)
class Shards:
    folder: Path
    schema: pa.Schema

    def numbers(self) -> list[int]:
        return sorted(int(path.stem) for path in self.folder.glob("[0-9]" * 6 + ".parquet"))

    def append(self, rows: pd.DataFrame | Sequence[Mapping[str, Any]]) -> None:
        """Add a shard. Columns that the rows lack are null."""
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
        with atomic(self._path(max(self.numbers(), default=0) + 1)) as draft:
            pq.write_table(table, draft, compression="zstd", write_page_checksum=True)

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
        tables = [self._read(number, columns) for number in numbers]
        sizes = [len(table) for table in tables]
        frame = pa.concat_tables(tables or [self.schema.empty_table().select(columns)]).to_pandas()
        frame["shard"] = np.repeat(np.array(numbers, dtype=np.int32), sizes)
        frame["row"] = np.concatenate([np.arange(size, dtype=np.int32) for size in [0, *sizes]])
        return frame

    def fetch(self, places: pd.DataFrame, columns: Sequence[str]) -> list[dict[str, Any]]:
        """The rows at these places (`shard` and `row`), opening only the shards that hold them."""
        fetched: dict[int, dict[str, Any]] = {}
        shards, rows = places["shard"].to_numpy(), places["row"].to_numpy()
        for number in np.unique(shards):
            wanted = np.flatnonzero(shards == number)
            values = self._read(int(number), columns).take(rows[wanted].astype(int)).to_pylist()
            fetched.update(zip(wanted.tolist(), values, strict=True))
        return [fetched[at] for at in range(len(places))]

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:06d}.parquet"

    def _read(self, number: int, columns: Sequence[str]) -> pa.Table:
        table = read_parquet(self._path(number), columns)
        # A column that is newer than this shard reads as null.
        fields = [self.schema.field(name) for name in columns]
        return pa.table(
            [
                table[field.name]
                if field.name in table.column_names
                else pa.nulls(len(table), field.type)
                for field in fields
            ],
            schema=pa.schema(fields),
        )


class ShardWriter:
    def __init__(self, shards: Shards) -> None:
        self._shards = shards
        self._rows: list[Mapping[str, Any]] = []
        self._flushed = time.monotonic()

    def add(self, rows: Iterable[Mapping[str, Any]]) -> None:
        self._rows.extend(rows)
        waited = time.monotonic() - self._flushed
        if len(self._rows) >= ROWS_PER_SHARD or waited >= SECONDS_PER_SHARD:
            self.flush()

    def flush(self) -> None:
        rows, self._rows, self._flushed = self._rows, [], time.monotonic()
        if rows:
            self._shards.append(rows)


def read_parquet(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            return file.read(columns=columns and list(columns), use_threads=False)
    except PermissionError:
        raise
    except (pa.ArrowException, OSError):
        raise InputError(
            f"{path} is damaged. Restore it from a copy, or delete it and run the command that "
            "made it again; the rest of the study is kept."
        ) from None


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    with atomic(path) as draft:
        pq.write_table(table, draft, compression="zstd", write_page_checksum=True)


def current_rows(rows: pd.DataFrame, faces: pd.DataFrame) -> pd.DataFrame:
    """For each face, the latest row that was made from the photo as it is now; else NaN."""
    keys = ["image", "digest"]
    return faces[keys].merge(rows.drop_duplicates(keys, keep="last"), on=keys, how="left")
