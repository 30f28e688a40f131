"""Where the parts of a face lie in a model's input."""

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw

from trustskin_core.faces.face import Face
from trustskin_core.questions.explanations import aligned_face
from trustskin_core.study.box import Box
from trustskin_core.study.schema import REGIONS

Outlines = dict[str, np.ndarray]

# Eyes and mouth take in the lids and creases that move with them.
_FEATURE_MARGIN = 1.2
_CROP = Box(0, 0, 1, 1)


def has_points(landmarks: np.ndarray) -> bool:
    return not np.isnan(landmarks[:5]).any()


def has_outlines(landmarks: np.ndarray) -> bool:
    return len(landmarks) > 5 and not np.isnan(landmarks).any()


def outlines(landmarks: np.ndarray) -> Outlines:
    """The face's own outlines. Without those, the average face's, fitted to its five landmarks."""
    if has_outlines(landmarks):
        face = Face(_CROP, landmarks)
        return {name: face.outline(name) for name in aligned_face.OUTLINES}
    where = aligned_face.placing(landmarks[:5])
    return {name: aligned_face.placed(each, where) for name, each in aligned_face.OUTLINES.items()}


def grown(outline: np.ndarray, factor: float) -> np.ndarray:
    middle = outline.sum(axis=0) / len(outline)
    return middle + factor * (outline - middle)


def painted(
    layers: Iterable[tuple[np.ndarray, int]], size: tuple[int, int], ground: int = 0
) -> np.ndarray:
    """Draw polygons, given in shares of the width and height. Later ones cover earlier ones."""
    canvas = Image.new("L", size, ground)
    draw = ImageDraw.Draw(canvas)
    for outline, value in layers:
        draw.polygon((outline * size).ravel().tolist(), value)
    return np.asarray(canvas)


def region_codes(parts: Outlines, side: int) -> np.ndarray:
    """Each cell's place in `REGIONS`."""
    eyes = [
        np.concatenate([parts[f"{which}_brow"][:4], parts[f"{which}_eye"][[3, 4, 5, 0]]])
        for which in ("left", "right")
    ]
    layers = [
        (parts["face"], "skin"),
        (parts["nose"], "nose"),
        (grown(parts["mouth"], _FEATURE_MARGIN), "mouth"),
        *((grown(eye, _FEATURE_MARGIN), "eyes") for eye in eyes),
    ]
    coded = [(outline, REGIONS.index(region)) for outline, region in layers]
    return painted(coded, (side, side), REGIONS.index("background"))
