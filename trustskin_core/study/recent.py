"""Remembering the rows that were read last."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

import numpy as np

KEPT = 1000
Value = TypeVar("Value")


class Recent(Generic[Value]):
    """A slider leaves most faces on screen, and each would cost a shard to read again."""

    def __init__(self) -> None:
        self._values: dict[int, Value] = {}

    def get(self, rows: np.ndarray, read: Callable[[list[int]], Iterable[Value]]) -> list[Value]:
        wanted, recent = list(map(int, rows)), self._values
        found = {row: recent[row] for row in wanted if row in recent}
        if new := [row for row in wanted if row not in found]:
            found |= zip(new, read(new), strict=True)
            # Replaced and not changed, since other viewers' threads may be reading it.
            self._values = dict(list((recent | found).items())[-KEPT:])
        return [found[row] for row in wanted]
