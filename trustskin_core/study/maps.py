"""Explanation maps as a study stores them: small grids, each with the box that it covers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from trustskin_core.study import schema
from trustskin_core.study.box import Box
from trustskin_core.study.shards import Shards, current_rows


@dataclass(frozen=True, eq=False)
class Map:
    """Evidence for the class `target`, from 0 to 1, over `box`."""

    target: str
    box: Box
    values: np.ndarray

    @property
    def empty(self) -> bool:
        """No region spoke for the class, so there is nothing to draw."""
        return not self.values.any()

    def to_row(self) -> dict[str, Any]:
        return {
            "target": self.target,
            **self.box.to_row(),
            "rows": len(self.values),
            "values": (self.values * 255).round().astype(np.uint8).tobytes(),
        }


class Maps:
    """One method's map for each of the study's faces, of the class that `targets` gives it."""

    def __init__(self, shards: Shards, faces: pd.DataFrame, targets: pd.Series) -> None:
        self._shards = shards
        rows = shards.read(["image", "digest", "target"])
        wanted = pd.DataFrame({"image": faces["image"], "target": targets})
        self._places = current_rows(rows.merge(wanted, on=["image", "target"]), faces)
        self.available: np.ndarray = self._places["shard"].notna().to_numpy()

    def fetch(self, rows: np.ndarray) -> list[Map | None]:
        present = rows[self.available[rows]]
        columns = ["target", *schema.BOX, "rows", "values"]
        stored = dict(
            zip(present, self._shards.fetch(self._places.iloc[present], columns), strict=True)
        )
        return [_map(stored[row]) if row in stored else None for row in rows]


def _map(row: dict[str, Any]) -> Map:
    values = np.frombuffer(row["values"], dtype=np.uint8).reshape(row["rows"], -1) / 255
    return Map(row["target"], Box(*(row[name] for name in schema.BOX)), values)
