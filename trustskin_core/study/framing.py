"""Which part of a photo a model is shown."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from trustskin_core.study import schema
from trustskin_core.study.box import PORTRAIT_MARGIN, Box

CROPS = {
    "face": f"a square {PORTRAIT_MARGIN:g} times the face's box",
    "box": "the face's box",
    "none": "the whole photo",
    "square": "the face's box made square",
    "upright": "the face's box made square and turned so that the eyes are level",
    "aligned": "the face aligned by five points to ArcFace's template, black beyond the photo",
}
_SIZE = ("width", "height")


class Framing(NamedTuple):
    crop: str
    padded: bool

    def region(self, face: Box | None, whole: Box) -> Box:
        if face is None or face == whole or self.crop == "none":
            return whole
        regions = {"box": face, "square": face.square(), "upright": face.square()}
        region = regions.get(self.crop) or face.portrait()
        return region if self.padded else region.fitted(whole)

    def padding(self, faces: pd.DataFrame) -> np.ndarray:
        """The share of each face's crop that is grey padding."""
        if not self.padded:
            return np.zeros(len(faces))
        boxes, sizes = (faces[[*names]].to_numpy(float) for names in (schema.BOX, _SIZE))
        sides = boxes[:, 2:]
        if self.crop == "face":
            square = PORTRAIT_MARGIN * sides.max(axis=1, keepdims=True)
            sides = np.where((sides == sizes).all(axis=1, keepdims=True), sides, square)
        start = boxes[:, :2] + (boxes[:, 2:] - sides) / 2
        inside = (np.minimum(start + sides, sizes) - np.maximum(start, 0)).clip(0) / sides
        return np.nan_to_num(1 - inside.prod(axis=1))

    def __str__(self) -> str:
        if self.crop in ("none", "aligned"):
            return CROPS[self.crop]
        edges = "padded with grey beyond" if self.padded else "moved and cut to lie within"
        return f"{CROPS[self.crop]}, {edges} the photo"
