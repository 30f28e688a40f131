"""Each group's mean map on the aligned face, from a sample that is read and aligned once."""

import io
from base64 import b64encode
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Self

import numpy as np

from trustskin_core.cohorts.audit import MethodAudit
from trustskin_core.output.style import figure, literal, words
from trustskin_core.questions.explanations import aligned_face
from trustskin_core.questions.explanations.readings import OUTCOMES, Readings
from trustskin_core.questions.explanations.sample import spread_over_tones, tone_bands
from trustskin_core.stats.means import summed
from trustskin_core.study.maps import Map, Maps

if TYPE_CHECKING:
    import plotly.graph_objects as go
    from PIL import Image

MOST_FACES = 4000
SIDE = 32
_PICTURE, _TILE, _ROW = 144, 0.94, 1.18


@dataclass(frozen=True, eq=False)
class MeanMap:
    """`values` are 1 where an even map would be as strong. None without faces."""

    values: np.ndarray | None
    n: int


@dataclass(frozen=True, eq=False)
class MeanMaps:
    """Each group's mean maps by outcome. They rest on `sampled` of the `total` maps."""

    groups: dict[str, dict[str, MeanMap]]
    sampled: int
    total: int


@dataclass(frozen=True, eq=False)
class MapSample:
    """Rare tones are oversampled, and `weights` correct for it. `weighted` is maps × weights."""

    faces: np.ndarray
    wrong: np.ndarray
    weights: np.ndarray
    weighted: np.ndarray

    @classmethod
    def of(cls, readings: Readings, maps: Maps, most: int = MOST_FACES) -> Self:
        cohort = readings.cohort
        faces = spread_over_tones(cohort, readings.faces, most)
        bands = tone_bands(cohort, faces)
        weights = np.bincount(tone_bands(cohort, readings.faces))[bands] / np.bincount(bands)[bands]
        grids = [_aligned(heat) for heat in maps.fetch(cohort.rows[cohort.audited][faces]) if heat]
        weighted = np.reshape(grids, (len(faces), SIDE * SIDE)) * weights[:, None]
        return cls(faces, (cohort.true != cohort.predicted)[faces], weights, weighted)

    def by_group(self, method: MethodAudit) -> dict[str, dict[str, MeanMap]]:
        """Each group's mean map, for `all` predictions and for each outcome."""
        names = method.grouping.names
        cells, count = 2 * method.audited_codes[self.faces].astype(int) + self.wrong, 2 * len(names)
        sums = summed(self.weighted, cells, count)
        weights, n = np.bincount(cells, self.weights, count), np.bincount(cells, minlength=count)

        def mean(*among: int) -> MeanMap:
            at = list(among)
            if not n[at].any():
                return MeanMap(None, 0)
            values = sums[at].sum(axis=0) / weights[at].sum()
            return MeanMap(values.reshape(SIDE, SIDE), int(n[at].sum()))

        return {
            group: {"all": mean(2 * at, 2 * at + 1)}
            | {outcome: mean(2 * at + wrong) for wrong, outcome in enumerate(OUTCOMES)}
            for at, group in enumerate(names)
            if group in method.grouping.compared
        }


def _aligned(heat: Map) -> np.ndarray:
    """Scaled to a mean of 1, so that every face counts alike. What the model never saw is 0."""
    from PIL import Image

    assert heat.placing is not None
    rows, columns = heat.values.shape
    grid = Image.fromarray((heat.values / heat.values.mean()).astype(np.float32))
    # Sampled finely and then averaged, or a map with thin lines would be missed between samples.
    fine = -(-max(rows, columns) // SIDE)
    matrix = heat.placing * (columns, rows) / np.array([[fine * SIDE], [fine * SIDE], [1]])
    moved = grid.transform(
        (fine * SIDE,) * 2, Image.Transform.AFFINE, matrix.T.ravel(), Image.Resampling.BILINEAR
    )
    return np.asarray(moved.reduce(fine))


def mean_maps_plot(found: MeanMaps, grouping: str) -> "go.Figure":
    """The groups go across, with correct predictions above wrong ones, all on one scale."""
    groups, n, total = found.groups, found.sampled, found.total
    drawn = [
        each.values
        for by_outcome in groups.values()
        for each in by_outcome.values()
        if each.values is not None
    ]
    # By the median peak, so that the sharp map of a group of one does not darken the others.
    top = 1.15 * float(np.median([each.max() for each in drawn])) if drawn else 1
    images, labels = [], []
    for x, (group, by_outcome) in enumerate(groups.items()):
        middle = x + _TILE / 2
        labels.append(words(f"<b>{literal(group)}</b>", middle, -0.03, yanchor="bottom"))
        for row, outcome in enumerate(OUTCOMES):
            mean, y = by_outcome[outcome], row * _ROW
            labels.append(
                words(f"{outcome}: {mean.n:,}", middle, y + _TILE + 0.02, 11, yanchor="top")
            )
            if mean.values is not None:
                images.append(
                    {"source": _on_face(mean.values / top), "x": x, "y": y, "xref": "x"}
                    | {"sizex": _TILE, "sizey": _TILE, "yref": "y"}
                )
    sampled = f"A sample of {n:,} of {total:,} maps. " if n < total else ""
    return figure(
        [],
        f"Mean map on an aligned face, by {grouping} group",
        f"{sampled}Purple is 0, yellow {top:.1f} times an even map or more",
        440,
        images=images,
        annotations=labels,
        xaxis={"visible": False, "range": [-0.03, len(groups)], "fixedrange": True},
        yaxis={"visible": False, "range": [2 * _ROW, -0.2], "scaleanchor": "x", "fixedrange": True},
    )


def _on_face(levels: np.ndarray) -> str:
    from PIL import Image
    from plotly.colors import hex_to_rgb, sequential

    scale = np.array([hex_to_rgb(stop) for stop in sequential.Viridis])
    grid = Image.fromarray(levels.astype(np.float32))
    smooth = np.asarray(grid.resize((_PICTURE, _PICTURE), Image.Resampling.BICUBIC))
    stops = np.linspace(0, 1, len(scale))
    heat = np.dstack([np.interp(smooth, stops, channel) for channel in scale.T])
    picture = Image.fromarray(heat.astype(np.uint8))
    picture.paste("white", mask=_drawing())
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=90)
    return f"data:image/jpeg;base64,{b64encode(jpeg.getvalue()).decode()}"


@cache
def _drawing() -> "Image.Image":
    from PIL import Image, ImageDraw

    large = Image.new("L", (4 * _PICTURE, 4 * _PICTURE))
    for outline in aligned_face.OUTLINES.values():
        points = np.vstack([outline, outline[:1]]) * large.width
        ImageDraw.Draw(large).line(points.ravel().tolist(), 210, width=5, joint="curve")
    return large.reduce(4)
