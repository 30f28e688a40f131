"""The table of a study's faces. Of a large study, a column is read when it is first asked for."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trustskin_core.errors import InputError
from trustskin_core.study import schema
from trustskin_core.study.shards import Shards, hand_back

STORED = [name for name in schema.FACES.names if name not in schema.BULKY]
# Up to this many images, every column is read at once: a second pass would cost more than it saves.
WHOLE_UP_TO = 50_000
_FOR_AN_AUDIT = (
    *("image", "digest", "status", "reason", "detector", "close_call"),
    *("measure_version", "measured_with", *schema.COLOUR),
)

Reader = Callable[[Sequence[str]], dict[str, pd.Series]]


class FaceColumns:
    """`read` gives the columns that are not `known`."""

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
        """All that are still unread are read in one pass over the study."""
        if self._read and not self._known.keys() >= set(names):
            with self._reading:
                if unread := [name for name in names if name not in self._known]:
                    self._known |= self._read(unread)
        return {name: self._known[name] for name in names}

    def replacing(self, columns: Mapping[str, pd.Series]) -> "FaceColumns":
        return FaceColumns(columns, self.names, self.get)


def read_faces(shards: Shards, found: int, *, by_name: bool) -> tuple[FaceColumns, pd.DataFrame]:
    """Each image's latest row, and the `image` and `digest` of the rows that those replaced."""
    numbers = shards.numbers()
    beginning = shards.stamp()
    history = shards.columns(STORED if found <= WHOLE_UP_TO else _FOR_AN_AUDIT, numbers)
    order, replaced = _latest(history["image"], by_name)
    earlier = pa.table({name: history[name].take(replaced) for name in ("image", "digest")})
    history["digest"] = history["digest"].fill_null("")

    def read(names: Sequence[str]) -> dict[str, pd.Series]:
        if shards.stamp() != beginning:
            raise InputError(f"{shards.folder.parent} has been made anew. Open it again.")
        columns = shards.columns(names, numbers)
        return _in_order({name: columns.pop(name) for name in names}, order)

    columns = FaceColumns(_in_order(history, order), [*STORED, "shard", "row"], read)
    return columns, earlier.to_pandas()


def _latest(images: pa.ChunkedArray, by_name: bool) -> tuple[np.ndarray, np.ndarray]:
    """The places of each image's last row, and of its others. Hashing would take more memory."""
    order = pc.sort_indices(images).to_numpy().astype(np.int32)
    ordered, last = images.take(order), np.ones(len(order), dtype=bool)
    if len(order) > 1:
        last[:-1] = pc.not_equal(ordered[:-1], ordered[1:]).to_numpy()
    return order[last] if by_name else np.sort(order[last]), np.sort(order[~last])


def _in_order(columns: dict[str, pa.ChunkedArray], order: np.ndarray) -> dict[str, pd.Series]:
    """It empties `columns` as it goes, so that the table is never in memory twice."""
    found = {}
    if columns.keys() >= set(schema.COLOUR):
        # In one array, which `Study.colours` then shares.
        colours = np.empty((len(schema.COLOUR), len(order)))
        for name, values in zip(schema.COLOUR, colours, strict=True):
            np.take(columns.pop(name).to_numpy(), order, out=values)
            found[name] = pd.Series(values, name=name, copy=False)
    for name in list(columns):
        found[name] = columns.pop(name).take(order).to_pandas().rename(name)
        hand_back(len(order))
    return found


def side_by_side(columns: Sequence[pd.Series]) -> np.ndarray:
    """As `[face, column]`, with no copy if they are the rows of one array."""
    arrays = [each.to_numpy(dtype=float) for each in columns]
    whole = arrays[0].base
    shared = (
        isinstance(whole, np.ndarray)
        and whole.shape == (len(arrays), len(arrays[0]))
        and all(
            (row.ctypes.data, row.strides) == (each.ctypes.data, each.strides)
            for row, each in zip(whole, arrays, strict=True)
        )
    )
    return np.asarray(whole if shared else arrays).T
