"""From an explanation's maps to the rows that a study stores, with the numbers on each."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from trustskin_core.explanations.aligned_face import placing
from trustskin_core.models.regions import has_outlines, has_points, outlines, region_codes
from trustskin_core.study.box import Box
from trustskin_core.study.maps import Map
from trustskin_core.study.schema import AREAS, REGIONS, SHARES

_SIDE = 96
# More would only make the files larger.
_DECIMALS = 4
_NOTHING = 1e-9


def map_rows(
    maps: np.ndarray, targets: Sequence[str], boxes: Sequence[Box], landmarks: np.ndarray
) -> list[dict[str, Any]]:
    """`maps` [face, row, column] run from 0 to 1; `landmarks` are as `Batch` holds them."""
    return [_row(*each) for each in zip(maps, targets, boxes, landmarks, strict=True)]


def _row(values: np.ndarray, target: str, box: Box, landmarks: np.ndarray) -> dict[str, Any]:
    where = placing(landmarks[:5]).round(_DECIMALS) if has_points(landmarks) else None
    row = Map(target, box, values, where).to_row()
    if row["empty"]:
        return row
    row["spread"] = round(_spread(values), _DECIMALS)
    return row if where is None else row | _by_region(values, landmarks)


def _spread(values: np.ndarray) -> float:
    """The share of the box that an even map of the same entropy would cover."""
    weights = values[values > _NOTHING].astype(np.float32)
    weights /= weights.sum()
    return float(np.exp(-(weights * np.log(weights)).sum(dtype=float)) / values.size)


def _by_region(values: np.ndarray, landmarks: np.ndarray) -> dict[str, Any]:
    codes = region_codes(outlines(landmarks), _SIDE).ravel().astype(np.intp)
    down, across = map(_resizing, values.shape)
    fine = (down @ values @ across.T).ravel()
    row: dict[str, Any] = {"outlined": has_outlines(landmarks)}
    for names, weights in ((SHARES, fine), (AREAS, None)):
        sums = np.bincount(codes, weights, len(REGIONS))
        row |= zip(names, (sums / sums.sum()).round(_DECIMALS).tolist(), strict=True)
    return row


@cache
def _resizing(cells: int) -> np.ndarray:
    """Bilinear resampling of one axis to the regions' grid, as a matrix."""
    identity = Image.fromarray(np.eye(cells, dtype=np.float32))
    return np.asarray(identity.resize((cells, _SIDE), Image.Resampling.BILINEAR), dtype=float)
