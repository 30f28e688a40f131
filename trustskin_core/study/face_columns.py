"""The table of a study's faces. In a large study, each column is read when it is first needed."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trustskin_core.errors import InputError
from trustskin_core.study import schema
from trustskin_core.study.disk_cache import Column, DiskCache
from trustskin_core.study.shards import Shards, hand_back

STORED = [name for name in schema.FACES.names if name not in schema.BULKY]
# Up to this many images, every column is read at once: a second pass would cost more than it saves.
WHOLE_UP_TO = 50_000
_FOR_AN_AUDIT = (
    *("image", "digest", "status", "reason", "detector", "close_call"),
    *("measure_version", "measured_with", *schema.COLOUR),
)
_PLACE = ("shard", "row")

Reader = Callable[[Sequence[str]], dict[str, pd.Series]]


class FaceColumns:
    """Holds the `known` columns, and calls `read` for any other."""

    def __init__(
        self, known: Mapping[str, pd.Series], names: Sequence[str], read: Reader | None = None
    ) -> None:
        self.names, self._known, self._read = list(names), dict(known), read
        self._reading = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return FaceColumns, (self.get(self.names), self.names)

    @classmethod
    def of(cls, faces: pd.DataFrame) -> Self:
        return cls({str(name): column for name, column in faces.items()}, list(faces.columns))

    def get(self, names: Sequence[str]) -> dict[str, pd.Series]:
        """Return these columns. The missing ones are read together, in one pass."""
        if self._read and not self._known.keys() >= set(names):
            with self._reading:
                if unread := [name for name in names if name not in self._known]:
                    self._known |= self._read(unread)
        return {name: self._known[name] for name in names}

    def replacing(self, columns: Mapping[str, pd.Series]) -> "FaceColumns":
        return FaceColumns(columns, self.names, self.get)


def read_faces(
    shards: Shards, found: int, index: DiskCache | None, *, by_name: bool
) -> tuple[FaceColumns, pd.DataFrame]:
    """Return each image's latest row, and the `image` and `digest` of its earlier rows."""
    numbers, beginning = shards.numbers(), shards.stamp()
    known: dict[str, pd.Series] = {}
    rows, earlier = (index.read_columns(name) if index else None for name in ("rows", "earlier"))
    if rows and earlier:
        order = rows["order"].to_numpy()
    else:
        history = shards.columns(STORED if found <= WHOLE_UP_TO else _FOR_AN_AUDIT, numbers)
        order, replaced = _latest(history["image"], by_name)
        earlier = {name: history[name].take(replaced) for name in ("image", "digest")}
        known = _in_order(history, order)
        if index:
            index.write_columns(_entries(known) | {"earlier": earlier, "rows": {"order": order}})
            known |= _from_index(index, list(known))

    def read(names: Sequence[str]) -> dict[str, pd.Series]:
        indexed = _from_index(index, names) if index else {}
        if not (unread := [name for name in names if name not in indexed]):
            return indexed
        if shards.stamp() != beginning:
            raise InputError(f"{shards.folder.parent} has been made anew. Open it again.")
        if set(unread) & set(schema.COLOUR):
            unread = list({*unread, *schema.COLOUR})
        columns = shards.columns([name for name in unread if name not in _PLACE], numbers)
        fresh = _in_order({name: columns.pop(name) for name in unread}, order)
        if index:
            index.write_columns(_entries(fresh))
            fresh |= _from_index(index, unread)
        return indexed | fresh

    return FaceColumns(known, [*STORED, *_PLACE], read), pa.table(earlier).to_pandas()


def _entries(columns: Mapping[str, pd.Series]) -> dict[str, dict[str, Column | np.ndarray]]:
    """The index has an entry for each column, and one for all the colours."""
    entries: dict[str, dict[str, Column | np.ndarray]] = {
        f"faces/{name}": {name: pa.array(values, from_pandas=values.dtype == object)}
        for name, values in columns.items()
        if name not in schema.COLOUR
    }
    if schema.COLOUR[0] in columns:
        colours = side_by_side([columns[name] for name in schema.COLOUR])
        entries["colours"] = {"values": colours.T.ravel()}
    return entries


def _from_index(index: DiskCache, names: Sequence[str]) -> dict[str, pd.Series]:
    found = {}
    if set(names) & set(schema.COLOUR) and (entry := index.read_columns("colours")):
        colours = entry["values"].chunk(0).to_numpy().reshape(len(schema.COLOUR), -1)
        for name, values in zip(schema.COLOUR, colours, strict=True):
            found[name] = pd.Series(values, name=name, copy=False)
    for name in names:
        if name not in found and (entry := index.read_columns(f"faces/{name}")):
            found[name] = entry[name].to_pandas().rename(name)
    return found


def _latest(images: pa.ChunkedArray, by_name: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of each image's last row, and of all other rows.

    This sorts the names, because hashing them would take more memory.
    """
    order = pc.sort_indices(images).to_numpy().astype(np.int32)
    ordered, last = images.take(order), np.ones(len(order), dtype=bool)
    if len(order) > 1:
        last[:-1] = pc.not_equal(ordered[:-1], ordered[1:]).to_numpy()
    return order[last] if by_name else np.sort(order[last]), np.sort(order[~last])


def _in_order(columns: dict[str, pa.ChunkedArray], order: np.ndarray) -> dict[str, pd.Series]:
    """Reorder the columns. This empties `columns`, so that the table is never in memory twice."""
    found = {}
    if "digest" in columns:
        columns["digest"] = columns["digest"].fill_null("")
    if columns.keys() >= set(schema.COLOUR):
        # The colours go into one array, so that `Study.colours` can use it without a copy.
        colours = np.empty((len(schema.COLOUR), len(order)))
        for name, values in zip(schema.COLOUR, colours, strict=True):
            np.take(columns.pop(name).to_numpy(), order, out=values)
            found[name] = pd.Series(values, name=name, copy=False)
    for name in list(columns):
        found[name] = columns.pop(name).take(order).to_pandas().rename(name)
        hand_back(len(order))
    return found


def side_by_side(columns: Sequence[pd.Series]) -> np.ndarray:
    """Stack columns into an array `[face, column]`. Rows of one array are not copied."""
    arrays = [each.to_numpy(dtype=float) for each in columns]
    whole, shape = arrays[0].base, (len(arrays), len(arrays[0]))
    if isinstance(whole, np.ndarray) and whole.size == shape[0] * shape[1]:
        whole = whole.reshape(shape)
        if all(
            (row.ctypes.data, row.strides) == (each.ctypes.data, each.strides)
            for row, each in zip(whole, arrays, strict=True)
        ):
            return whole.T
    return np.asarray(arrays).T
