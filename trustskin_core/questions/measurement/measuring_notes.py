"""What an audit's reader must know of how its faces were measured and shown to the model."""

from collections.abc import Iterator

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.compute import cached
from trustskin_core.errors import counted
from trustskin_core.output.sections import Caveat, Level, warning_if
from trustskin_core.study.padding import padding_warning
from trustskin_core.study.provenance import mixture, ways_measured
from trustskin_core.study.schema import GIVEN_BOX, NOT_BALANCED, PARTLY_COVERED, TOO_BLURRED

# From this share of the faces on, a fault can move a gap.
MANY = 0.1


def measuring_notes(result: CohortAudit) -> Iterator[Caveat]:
    cohort = result.cohort
    if cohort.study.manifest.settings is None:
        return
    yield from (Caveat(Level.WARNING, text) for text in _of_the_study(cohort))
    sentences = {
        "uncorrected": "White balance left {} uncorrected.",
        "close call": "Another face could be the one meant in {}. Face boxes settle it.",
        "partly covered": "Something covers part of the face in {}. Their colours come from the "
        "skin that shows, and are less certain.",
        "unconfirmed": "No detector confirmed a face in {}, which were kept for their given box or "
        "their blur.",
    }
    for name, flagged in _flags(cohort).items():
        if flagged.any():
            yield warning_if(
                flagged.mean() >= MANY, sentences[name].format(_by_group(result, flagged))
            )


def uncorrected(result: CohortAudit) -> str | None:
    """The photos in which white balance found nothing white, counted by group."""
    flagged = _flags(result.cohort)["uncorrected"]
    return _by_group(result, flagged) if flagged.any() else None


@cached()
def _of_the_study(cohort: Cohort) -> list[str]:
    notes = [mixture(ways_measured(cohort.study))]
    if cohort.model:
        notes.append(padding_warning(cohort.model.info, cohort.study, cohort.rows))
    return [note for note in notes if note]


@cached()
def _flags(cohort: Cohort) -> dict[str, np.ndarray]:
    faces = cohort.study.columns("reason", "detector", "close_call").iloc[cohort.rows]
    remarks = faces["reason"].astype(str).str
    flags = {
        "uncorrected": remarks.contains(NOT_BALANCED, regex=False),
        "close call": faces["close_call"].eq(True),
        "partly covered": remarks.contains(PARTLY_COVERED, regex=False),
        "unconfirmed": remarks.contains(TOO_BLURRED, regex=False) | faces["detector"].eq(GIVEN_BOX),
    }
    return {name: flag.to_numpy(dtype=bool) for name, flag in flags.items()}


def _by_group(result: CohortAudit, flagged: np.ndarray) -> str:
    parts = []
    for grouping in (result.groups.methods[name] for name in ("ita", "hl")):
        counts = np.bincount(grouping.codes[flagged], minlength=len(grouping.names))
        each = [
            f"{count:,} of {grouping.sizes[name]:,} {name}"
            for name, count in zip(grouping.names, counts, strict=True)
            if grouping.sizes[name]
        ]
        parts.append(f"by {grouping.title}: {', '.join(each)}")
    return f"{counted(int(flagged.sum()), 'photo')} ({'; '.join(parts)})"
