"""From an explanation's maps to the rows that a study stores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trustskin_core.study.box import Box
from trustskin_core.study.maps import Map


def map_rows(
    maps: np.ndarray, targets: Sequence[str], boxes: Sequence[Box], landmarks: np.ndarray
) -> list[dict[str, Any]]:
    """`maps` [face, row, column] run from 0 to 1; `landmarks` are as `Batch` holds them."""
    return [Map(*each).to_row() for each in zip(targets, boxes, maps, strict=True)]
