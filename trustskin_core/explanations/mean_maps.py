"""Each group's mean map on the aligned face, from a sample that is read and aligned once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

from trustskin_core.explanations.readings import OUTCOMES, Readings
from trustskin_core.explanations.sample import spread_over_tones, tone_bands
from trustskin_core.fairness.audit import MethodAudit
from trustskin_core.stats.means import summed
from trustskin_core.study.maps import Map, Maps

MOST_FACES = 4000
SIDE = 32


@dataclass(frozen=True, eq=False)
class MeanMap:
    """`values` are 1 where an even map would be as strong. None without faces."""

    values: np.ndarray | None
    n: int


@dataclass(frozen=True, eq=False)
class MapSample:
    """`weights` undo the sample's favour for rare tones. `weighted` are the maps times those."""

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
        """Each group's, for `all` and for each outcome."""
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
