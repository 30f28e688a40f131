"""Accuracy and recall along L*, hue or ITA, with no thresholds at all."""

from dataclasses import dataclass

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.metrics import ratio
from trustskin_core.stats.people import design_effect, few_people_variance, tally
from trustskin_core.stats.resampling import clopper_pearson
from trustskin_core.tables.names import real_classes
from trustskin_core.tone.groups import measure_of

# How far a face's weight reaches to either side, in L* or degrees.
REACH = {"lightness": 8.0, "hue": 10.0, "ita": 20.0}
POINTS = 60
FEWEST_FACES = 10
_BINS_PER_REACH = 50
_TAIL = 0.001
# Opposite skin on the hue circle. Hues past it count as negative, so that 359° lies next to 0°.
_HUE_SEAM = 230


@dataclass(frozen=True, eq=False)
class Band:
    """A local rate, its pointwise 95% band, and how many independent faces it is worth.

    The first three are NaN where too few faces are near.
    """

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    n: np.ndarray


@dataclass(frozen=True, eq=False)
class SmoothCurves:
    measure: str
    reach: float
    at: np.ndarray
    accuracy: Band
    recall: dict[str, Band]


def smooth_curves(result: CohortAudit, measure: str) -> SmoothCurves:
    """Kernel-weighted rates over `lightness`, `hue` or `ita`."""
    cohort, reach = result.cohort, REACH[measure]
    values = measure_of(cohort.colours, measure, result.rules)[cohort.audited]
    kept = np.ones(len(values), dtype=bool)
    if measure == "hue":
        values = np.where(values > _HUE_SEAM, values - 360, values)
    if measure == "hue" or (measure == "ita" and result.rules.ita.plausible):
        kept = ~result.groups.implausible[cohort.audited]
    at = np.array([])
    if kept.any():
        low, high = np.quantile(values[kept], [_TAIL, 1 - _TAIL])
        at = np.unique(np.linspace(low, high, POINTS))

    # Faces are pooled in bins far narrower than the kernel, so its cost does not grow with them.
    steps, bins = np.unique(np.rint(values / reach * _BINS_PER_REACH), return_inverse=True)
    kernel = np.maximum(1 - (steps[:, None] / _BINS_PER_REACH - at / reach) ** 2, 0) ** 2
    right = cohort.true == cohort.predicted

    def band(rows: np.ndarray) -> Band:
        people = None if cohort.people is None else cohort.people[rows]
        return _band(kernel, bins[rows], right[rows], people)

    labels = enumerate(real_classes(cohort.classes))
    recall = {name: band(kept & (cohort.true == code)) for code, name in labels}
    return SmoothCurves(measure, reach, at, band(kept), recall)


def _band(
    kernel: np.ndarray, bins: np.ndarray, right: np.ndarray, people: np.ndarray | None
) -> Band:
    faces, hits = (np.bincount(each, minlength=len(kernel)) for each in (bins, bins[right]))
    weight = faces @ kernel
    rate = ratio(hits @ kernel, weight).clip(0, 1)
    n = np.nan_to_num(ratio(weight**2, faces @ kernel**2))
    rate[n < FEWEST_FACES] = np.nan
    if people is not None and len(people):
        shape = (int(people.max()) + 1, len(kernel))
        every, good = tally(people, bins, shape), tally(people[right], bins[right], shape)
        # Sums over people of the products of their weights, without a row for each person.
        ww, wg, gg = (
            (kernel * ((first.T @ second) @ kernel)).sum(axis=0)
            for first, second in ((every, every), (every, good), (good, good))
        )
        effective = ratio(weight**2, ww)
        variance = ratio(gg - 2 * rate * wg + rate**2 * ww, weight**2)
        excess = ratio(variance * few_people_variance(effective) * n, rate * (1 - rate))
        n = n / design_effect(excess, n, effective)
    low, high = clopper_pearson(rate * n, np.where(np.isnan(rate), 0, n), ALPHA)
    return Band(rate, low, high, n)
