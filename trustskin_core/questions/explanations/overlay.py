"""A map drawn over a face, or over the outline of an average one."""

import io
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageDraw
from plotly.colors import hex_to_rgb, sequential

from trustskin_core.questions.explanations.aligned_face import OUTLINES
from trustskin_core.study.box import Box
from trustskin_core.study.maps import Map

OPACITY = 0.45
_SIDE, _MOST_CELLS = 128, 14


def _colour_table(stops: Sequence[str]) -> np.ndarray:
    """The colour of each level from 0 to 255."""
    channels = np.transpose([hex_to_rgb(stop) for stop in stops])
    places = np.linspace(0, 255, len(stops))
    return np.column_stack([np.interp(np.arange(256), places, each) for each in channels])


_COLOURS, _MEAN_COLOURS = map(_colour_table, (sequential.Turbo[1:-1], sequential.Viridis))


# Most faces stay on the screen when a slider moves, so their pictures are kept.
@lru_cache(maxsize=256)
def overlay(thumbnail: bytes, shown: Box, heat: Map, opacity: float = OPACITY) -> bytes:
    """The thumbnail, which shows the box `shown`, under the map. Weak evidence stays clear."""
    face = Image.open(io.BytesIO(thumbnail)).convert("RGB")
    return _jpeg(_under(face, heat.over(shown, face.size), opacity), 88)


def on_outline(colour: str, heat: Map | None) -> bytes:
    """An average face in this colour, under the map. It shows nobody's features."""
    skin, lines = _outline()
    face = Image.new("RGB", skin.size, "#dde2e4")
    face.paste(colour, mask=skin)
    if heat:
        face = _under(face, _aligned(heat), 0.6)
    face.paste("white", mask=lines)
    return _jpeg(face, 75)


def mean_on_outline(levels: np.ndarray) -> bytes:
    """A mean map, with levels from 0 to 1, under the outline of the average face."""
    grid = Image.fromarray(levels.astype(np.float32))
    smooth = np.asarray(grid.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC))
    colours = _MEAN_COLOURS[(255 * smooth.clip(0, 1)).astype(np.uint8)]
    picture = Image.fromarray(colours.astype(np.uint8))
    picture.paste("white", mask=_outline()[1])
    return _jpeg(picture, 90)


def _aligned(heat: Map) -> np.ndarray:
    grid = Image.fromarray(heat.values.astype(np.float32))
    if max(grid.size) > _MOST_CELLS:  # a map of single pixels can trace a likeness
        grid = grid.resize((_MOST_CELLS, _MOST_CELLS), Image.Resampling.BOX)
    placing = np.eye(3, 2) if heat.placing is None else heat.placing
    matrix = placing * grid.size / np.array([[_SIDE], [_SIDE], [1]])
    moved = grid.transform(
        (_SIDE, _SIDE), Image.Transform.AFFINE, matrix.T.ravel(), Image.Resampling.BICUBIC
    )
    return np.asarray(moved) / (np.asarray(grid).max() or 1)


@cache
def _outline() -> tuple[Image.Image, Image.Image]:
    skin, lines = (Image.new("L", (4 * _SIDE, 4 * _SIDE)) for _ in range(2))
    ImageDraw.Draw(skin).polygon((OUTLINES["face"] * skin.width).ravel().tolist(), 255)
    for outline in OUTLINES.values():
        points = np.vstack([outline, outline[:1]]) * lines.width
        ImageDraw.Draw(lines).line(points.ravel().tolist(), 220, width=6, joint="curve")
    return skin.reduce(4), lines.reduce(4)


def _under(face: Image.Image, heat: np.ndarray, opacity: float) -> Image.Image:
    levels = (255 * heat.clip(0, 1)).astype(np.uint8)
    alpha = opacity * np.clip(levels / 128, 0, 1)[..., None]
    blended = np.asarray(face) * (1 - alpha) + _COLOURS[levels] * alpha
    return Image.fromarray(blended.astype(np.uint8))


def _jpeg(picture: Image.Image, quality: int) -> bytes:
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=quality)
    return jpeg.getvalue()
