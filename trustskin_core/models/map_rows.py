"""From an explanation's maps to the rows that a study stores, with the numbers on each."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from trustskin_core.models.explainers import stored_form
from trustskin_core.models.frame import Frame, turned
from trustskin_core.models.inputs import Batch, FaceCrop
from trustskin_core.models.regions import has_outlines, has_points, outlines, region_codes
from trustskin_core.questions.explanations.aligned_face import placing
from trustskin_core.study.maps import Map
from trustskin_core.study.schema import AREAS, REGIONS, SHARES

_SIDE = 96
# More decimals would only make the files larger.
_DECIMALS = 4
_NOTHING = 1e-9


def map_targets(predicted: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The classes to explain [face, 2]: the prediction, and the label, or -1 if it is the same."""
    return np.column_stack([predicted, np.where(labels == predicted, -1, labels)])


def rows_of_batch(
    batch: Batch, evidence: np.ndarray, targets: np.ndarray, classes: Sequence[str]
) -> list[dict[str, Any]]:
    """A row for each of `targets` [face, target] that is not -1."""
    due = np.nonzero(targets >= 0)
    maps = zip(due[0], stored_form(evidence[due]), targets[due], strict=True)
    return [map_row(batch.faces[face], values, classes[code]) for face, values, code in maps]


def map_row(face: FaceCrop, values: np.ndarray, target: str) -> dict[str, Any]:
    """The row of one map, whose `values` run from 0 to 1 over the face's crop."""
    (box, _, turn), landmarks = face.frame, face.landmarks
    if turn:  # a study keeps maps as they lie on the photo
        landmarks = Frame(box, box).shares(face.frame.in_photo(landmarks))
        values = stored_form(turned(values, -turn, (round(_SIDE * box.width / box.height), _SIDE)))
    where = placing(landmarks[:5]).round(_DECIMALS) if has_points(landmarks) else None
    row = face.key | Map(target, box, values, where).to_row()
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
