"""Explanation maps as a study stores them: small grids, each with the box that it covers."""

from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from trustskin_core.compute import lazy
from trustskin_core.study import schema
from trustskin_core.study.box import Box
from trustskin_core.study.model_store import ModelStore
from trustskin_core.study.shards import Recent, Shards, current_rows

_NUMBERS = ("checksum", "empty", "outlined", "spread", *schema.SHARES, *schema.AREAS)
_TITLES = {
    "gradcam": "Grad-CAM",
    "gradcam++": "Grad-CAM++",
    "lrp": "LRP",
    "minplus": "MinPlus",
    "rollout": "Rollout",
    "imported": "Imported",
}


def map_title(method: str) -> str:
    return _TITLES.get(method, method)


def map_methods(store: ModelStore) -> list[str]:
    """Return the methods that have maps for this model. Grad-CAM comes first."""
    found = [path.name for path in (store.path / "maps").glob("*/")]
    made = [method for method in found if store.maps(method).numbers()]
    return sorted(made, key=lambda method: (method != "gradcam", method))


@dataclass(frozen=True, eq=False)
class Map:
    """The evidence for the class `target`, from 0 to 1, over `box`.

    `placing` maps (x, y, 1) on the aligned face to fractions of the box. It is None without
    landmarks.
    """

    target: str
    box: Box
    values: np.ndarray
    placing: np.ndarray | None = None

    @property
    def empty(self) -> bool:
        """No region gave evidence for the class, so there is nothing to draw."""
        return not self.values.any()

    def over(self, shown: Box, size: tuple[int, int]) -> np.ndarray:
        """Resample the map to a picture of this size that shows `shown`. It is 0 outside `box`."""
        rows, columns = self.values.shape
        per_x, per_y = columns / self.box.width, rows / self.box.height
        left, top = (shown.x - self.box.x) * per_x, (shown.y - self.box.y) * per_y
        extent = (left, top, left + shown.width * per_x, top + shown.height * per_y)
        from PIL import Image

        grid = Image.fromarray(self.values.astype(np.float32))
        smooth = grid.transform(size, Image.Transform.EXTENT, extent, Image.Resampling.BICUBIC)
        return np.asarray(smooth)

    def to_row(self) -> dict[str, Any]:
        levels = (self.values * 255).round().astype(np.uint8)
        return {
            "target": self.target,
            **self.box.to_row(),
            "rows": len(levels),
            "values": levels.tobytes(),
            "checksum": crc32(levels.tobytes()),
            "empty": not levels.any(),
            "placing": None if self.placing is None else self.placing.ravel().tolist(),
        }


class Maps:
    """One method's map for each face of a study. `targets` says which class each map explains."""

    def __init__(self, shards: Shards, faces: pd.DataFrame, targets: pd.Series) -> None:
        self._shards = shards
        self._recent: Recent[Map] = Recent()
        keys = ("image", "digest", "target")
        wanted = faces[["image", "digest"]].assign(target=targets)
        places = current_rows(shards.read(keys), wanted, keys)[["shard", "row"]]
        self.available: np.ndarray = places["shard"].notna().to_numpy()
        # Most methods have maps for only a few of a large study's faces.
        self._places = places[self.available].astype(np.int32).reset_index(drop=True)

    @property
    def title(self) -> str:
        return map_title(self._shards.folder.name)

    @lazy
    def numbers(self) -> pd.DataFrame:
        """What was measured on each face's map when it was made. NaN where there is none."""
        places = ["shard", "row"]
        stored = self._shards.read(_NUMBERS)
        every = self._places.set_axis(np.flatnonzero(self.available))
        every = every.reindex(range(len(self.available)), fill_value=-1)
        numbers = every.merge(stored, on=places, how="left")[list(_NUMBERS)]
        # They are stored in single precision. Only a checksum needs more.
        return numbers.astype(dict.fromkeys(_NUMBERS, np.float32) | {"checksum": float})

    def fetch(self, rows: np.ndarray) -> list[Map | None]:
        present = iter(self._recent.get(rows[self.available[rows]], self._read))
        return [next(present) if available else None for available in self.available[rows]]

    def _read(self, rows: list[int]) -> list[Map]:
        columns = ["target", *schema.BOX, "rows", "values", "placing"]
        places = self._places.iloc[np.searchsorted(np.flatnonzero(self.available), rows)]
        return [*map(_map, self._shards.fetch(places, columns))]


def _map(row: dict[str, Any]) -> Map:
    values = np.frombuffer(row["values"], dtype=np.uint8).reshape(row["rows"], -1) / 255
    placing = None if row["placing"] is None else np.reshape(row["placing"], (3, 2))
    return Map(row["target"], Box(*(row[name] for name in schema.BOX)), values, placing)
