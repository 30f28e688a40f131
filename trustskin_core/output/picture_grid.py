"""A figure of small square pictures, in blocks under headings."""

from dataclasses import dataclass

from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.markup import data_address
from trustskin_core.output.style import OVERRIDE_COLOUR, Figure, figure, literal, words

_SIDE = 0.94


@dataclass(frozen=True)
class Picture:
    """`caption` is Plotly's markup. Without a `jpeg`, only the caption is drawn."""

    caption: str
    jpeg: bytes | None = not_in_json()
    framed: bool = False


@dataclass(frozen=True)
class Block:
    """Some pictures side by side under a heading."""

    heading: str
    left: float
    row: int
    pictures: list[Picture]


@dataclass(frozen=True)
class Grid:
    """Lengths are in pictures. `row_height` includes the room for headings and captions."""

    title: str
    subtitle: str
    blocks: list[Block]
    width: float
    row_height: float = 1.7


def grid_figure(grid: Grid, pixels_per_row: int = 150) -> Figure:
    images, labels, frames = [], [], []
    for block in grid.blocks:
        heading, top = f"<b>{literal(block.heading)}</b>", block.row * grid.row_height
        labels.append(words(heading, block.left, top - 0.03, xanchor="left", yanchor="bottom"))
        for place, picture in enumerate(block.pictures):
            x = block.left + place
            labels.append(words(picture.caption, x + _SIDE / 2, top + 0.98, 10, yanchor="top"))
            if picture.jpeg:
                images.append(
                    {"source": data_address(picture.jpeg), "x": x, "y": top}
                    | {"sizex": _SIDE, "sizey": _SIDE, "xref": "x", "yref": "y"}
                )
            if picture.framed:
                frames.append(
                    {"type": "rect", "x0": x, "x1": x + _SIDE, "y0": top, "y1": top + _SIDE}
                    | {"line": {"color": OVERRIDE_COLOUR, "width": 4}}
                )
    rows = 1 + max(block.row for block in grid.blocks)
    axis = {"visible": False, "fixedrange": True}
    return figure(
        [],
        grid.title,
        grid.subtitle,
        60 + pixels_per_row * rows,
        images=images,
        annotations=labels,
        shapes=frames,
        xaxis=axis | {"range": [-0.05, grid.width]},
        yaxis=axis | {"range": [rows * grid.row_height - 0.2, -0.3], "scaleanchor": "x"},
    )
