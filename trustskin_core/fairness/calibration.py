"""Whether the model's confidence means the same in every group."""

from dataclasses import dataclass

import numpy as np

from trustskin_core.fairness.audit import Audit
from trustskin_core.stats.metrics import ratio

BINS = 10
NO_PROBABILITIES = (
    "These predictions have no probabilities. Add them with `trustskin predict --model`, or "
    "with `trustskin predict --table` and a column of scores for each class."
)


@dataclass(frozen=True, eq=False)
class Calibration:
    """One group's confidence in the predicted class, against how often that class is right.

    `ece` is the expected calibration error. Few faces inflate it, so `chance` is its median for a
    calibrated model on as many independent faces. The `bin_` arrays make a reliability diagram.
    """

    n: int
    confidence: float
    accuracy: float
    ece: float
    chance: float
    bin_n: np.ndarray
    bin_confidence: np.ndarray
    bin_accuracy: np.ndarray


def calibration(result: Audit, method: str) -> dict[str, Calibration]:
    """Each group that has faces with probabilities. Empty for a model that gives none."""
    cohort, audited = result.cohort, result.method(method)
    if cohort.model is None:
        return {}
    confidence = cohort.confidence
    known = ~np.isnan(confidence)
    # Probabilities are stored in single precision, where 0.3 lies just above its bin's edge.
    bins = np.clip(np.ceil((confidence[known] * BINS).round(5)).astype(int) - 1, 0, BINS - 1)
    cells = audited.audited_codes[known].astype(int) * BINS + bins
    names = audited.grouping.names
    faces, stated, right = (
        np.bincount(cells, weights, len(names) * BINS).reshape(-1, BINS)
        for weights in (None, confidence[known], (cohort.true == cohort.predicted)[known])
    )
    found = {}
    for name, n, sure, hits in zip(names, faces, stated, right, strict=True):
        if total := int(n.sum()):
            rng = audited.draws.of(name).generator("calibration")
            rates = np.nan_to_num(ratio(sure, n)).clip(0, 1)
            calibrated = rng.binomial(n, rates, (audited.draws.count, BINS))
            found[name] = Calibration(
                n=total,
                confidence=float(sure.sum() / total),
                accuracy=float(hits.sum() / total),
                ece=float(np.abs(hits - sure).sum() / total),
                chance=float(np.median(np.abs(calibrated - sure).sum(axis=1)) / total),
                bin_n=n,
                bin_confidence=ratio(sure, n),
                bin_accuracy=ratio(hits, n),
            )
    return found
