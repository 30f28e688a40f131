"""Photos that are stored inside Parquet files. The id of one is `FILE.parquet/ROW[/ITS NAME]`."""

import re
import threading
from functools import lru_cache
from itertools import accumulate

import pyarrow as pa
import pyarrow.parquet as pq

from trustskin_core.datasets.listing import Files

_ID = re.compile(r"(.+\.parquet)/([0-9]{6,})(?:/[^/]+)?", re.IGNORECASE)
# Threads that want the same row group should wait for one reading of it.
_READING = threading.Lock()


def embedded_id(file: str, row: int, path: str | None) -> str:
    """The id of a photo inside a Parquet file.

    It ends in the photo's name, so tables can use that.
    """
    name = re.split(r"[\\/]", path or "")[-1]
    return f"{file}/{row:06d}" + (f"/{name}" if name else "")


def place_of(image: str) -> tuple[str, int] | None:
    """The file and the row, if this is such an id."""
    found = _ID.fullmatch(image)
    return (found[1], int(found[2])) if found else None


def image_columns(schema: pa.Schema) -> list[str]:
    """The columns that hold photos. If one is named `image`, the others are ignored."""
    names = [
        field.name
        for field in schema
        if (pa.types.is_struct(field.type) and {"bytes", "path"} <= {f.name for f in field.type})
        or (field.type in (pa.binary(), pa.large_binary()) and field.name in ("image", "img"))
    ]
    return ["image"] if "image" in names else names


def part_of(photos: pa.ChunkedArray, part: str) -> pa.ChunkedArray:
    """The `bytes` or the `path` of each photo in a column."""
    if pa.types.is_struct(photos.type):
        return photos.flatten()[photos.type.get_field_index(part)]
    return photos if part == "bytes" else pa.chunked_array([pa.nulls(len(photos), pa.string())])


def read_embedded(files: Files, file: str, row: int) -> bytes:
    stamp = files.stamp(file)
    try:
        with _READING:
            ends = _group_ends(files, file, stamp)
            group = next((at for at, end in enumerate(ends) if row < end), None)
            photos = None if group is None else _group(files, file, stamp, group)
    except (pa.ArrowException, IndexError):
        raise OSError(None, "its Parquet file is damaged") from None
    if group is None or photos is None or (content := photos[row - ends[group]].as_py()) is None:
        raise FileNotFoundError(f"{file}, row {row}")
    return content


@lru_cache(maxsize=64)
def _group_ends(files: Files, file: str, stamp: str | None) -> list[int]:
    with files.open(file) as opened:
        layout = pq.read_metadata(opened)
    return list(accumulate(layout.row_group(at).num_rows for at in range(layout.num_row_groups)))


@lru_cache(maxsize=2)
def _group(files: Files, file: str, stamp: str | None, group: int) -> pa.ChunkedArray:
    with files.open(file) as opened, pq.ParquetFile(opened) as parquet:
        column = image_columns(parquet.schema_arrow)[0]
        return part_of(parquet.read_row_group(group, [column], use_threads=False)[0], "bytes")
