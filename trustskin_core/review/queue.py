"""Which audited faces a reviewer sees, and in what order."""

from dataclasses import dataclass

import numpy as np

from trustskin_core.fairness.audit import CohortAudit
from trustskin_core.fairness.slices import in_slice
from trustskin_core.tone.groups import within

OUTCOMES = ("Mistakes", "Correct", "All")
ORDERS = ("Most confidently wrong", "Least confident", "Darkest first", "By name")

Bounds = tuple[float, float]


@dataclass(frozen=True)
class Filters:
    """None leaves a filter off. `group` is a method and one of its groups. `parts` name a slice."""

    outcome: str = OUTCOMES[0]
    group: tuple[str, str] | None = None
    true: str | None = None
    predicted: str | None = None
    confidence: Bounds | None = None
    attribute: tuple[str, str] | None = None
    quality: tuple[str, Bounds] | None = None
    methods_disagree: bool = False
    order: str = ORDERS[0]
    parts: tuple[str, ...] = ()


def review_queue(result: CohortAudit, filters: Filters) -> np.ndarray:
    """The study's rows that pass the filters, in order."""
    cohort = result.cohort
    rows, study = cohort.rows[cohort.audited], cohort.study
    wrong = cohort.true != cohort.predicted
    keep = {"Mistakes": wrong, "Correct": ~wrong, "All": wrong | ~wrong}[filters.outcome].copy()
    keep &= in_slice(result, filters.parts)
    if filters.group:
        method, group = filters.group
        keep &= result.method(method).grouping.members(group)[cohort.audited]
    for name, codes in ((filters.true, cohort.true), (filters.predicted, cohort.predicted)):
        if name is not None:
            keep &= codes == cohort.classes.index(name)
    if filters.confidence:
        keep &= within(cohort.confidence, filters.confidence)
    if filters.attribute:
        name, value = filters.attribute
        keep &= (study.labels[name] == value).to_numpy()[rows]
    if filters.quality:
        signal, bounds = filters.quality
        keep &= within(study.faces[signal].to_numpy(dtype=float)[rows], bounds)
    if filters.methods_disagree:
        keep &= result.methods["ita"].audited_codes != result.methods["hl"].audited_codes

    kept = np.flatnonzero(keep)
    confidence = np.nan_to_num(cohort.confidence[kept])
    if filters.order == "By name":
        return rows[kept[study.images[rows[kept]].argsort()]]
    keys = {
        "Most confidently wrong": np.where(wrong[kept], -1 - confidence, confidence),
        "Least confident": confidence,
        "Darkest first": study.colours.lightness[rows[kept]],
    }
    return rows[kept[np.argsort(keys[filters.order], kind="stable")]]
