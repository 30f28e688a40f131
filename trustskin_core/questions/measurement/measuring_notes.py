"""What a reader must know about how an audit's faces were chosen and measured."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.signals import filter_title
from trustskin_core.compute import cached
from trustskin_core.errors import counted
from trustskin_core.output.sections import Caveat, Level, View, warning_if
from trustskin_core.questions.question import Question
from trustskin_core.study import schema
from trustskin_core.study.conditions import Condition
from trustskin_core.study.model_warnings import padding_warning
from trustskin_core.study.numbers import numbers_of
from trustskin_core.study.provenance import mixture, ways_measured
from trustskin_core.study.schema import GIVEN_BOX, NOT_BALANCED, PARTLY_COVERED, TOO_BLURRED
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import assign_groups

# From this share of the faces on, a fault can move a gap.
MANY = 0.1
# A filter is uneven if it takes this much more of one group than of another.
UNEVEN = 0.1
_FAULTS = {
    "uncorrected": "White balance left {} uncorrected.",
    "close call": "Another face could be the one meant in {}. To settle which, give face boxes.",
    "partly covered": "Something covers part of the face in {}. Their colours come from the "
    "skin that shows, and are less certain.",
    "unconfirmed": "No detector confirmed a face in {}, which were kept for their given box or "
    "their blur.",
}


@dataclass(frozen=True)
class OneSidedFilter:
    """A limit on one side of an angle, which keeps `faces` that are beyond it on the other."""

    condition: Condition
    faces: int


@dataclass(frozen=True)
class Choice:
    """What the tone and the filters do. `dropped` is the filtered share of each H*-L* group."""

    tone: str | None
    where: tuple[str, ...]
    filtered_out: int
    dropped: dict[str, float]
    one_sided: list[OneSidedFilter]


@dataclass(frozen=True)
class Fault:
    """The photos that have one fault. `by_method` gives each group's count and its size."""

    photos: int
    share: float
    by_method: dict[str, dict[str, tuple[int, int]]]

    def __str__(self) -> str:
        parts = [
            f"by {title}: "
            + ", ".join(f"{n:,} of {size:,} {name}" for name, (n, size) in by.items())
            for title, by in self.by_method.items()
        ]
        return f"{counted(self.photos, 'photo')} ({'; '.join(parts)})"


@dataclass(frozen=True)
class Measuring:
    warnings: list[str]
    faults: dict[str, Fault]


def _choice(audit: CohortAudit) -> Choice:
    cohort, kept = audit.cohort, audit.groups.methods["hl"]
    tone = cohort.study.tone.sentence if cohort.study.tone else None
    if not cohort.where:
        return Choice(tone, (), 0, {}, [])
    dropped = assign_groups(_dropped(cohort), audit.rules).methods["hl"].sizes
    shares = {
        name: dropped[name] / (dropped[name] + kept.sizes[name])
        for name in kept.compared
        if dropped[name] + kept.sizes[name]
    }
    return Choice(tone, cohort.where, cohort.funnel.filtered_out, shares, _one_sided(cohort))


@cached()
def _dropped(cohort: Cohort) -> Colours:
    study = cohort.study
    dropped = study.in_split(cohort.split) & study.measured & ~cohort.chosen
    dropped[cohort.copies] = False
    return study.colours[dropped]


@cached()
def _one_sided(cohort: Cohort) -> list[OneSidedFilter]:
    """`pitch<20` looks like "nearly level", but it keeps every lowered head, however low."""
    found = []
    for each in map(Condition.parse, cohort.where):
        if each.column in schema.POSE and len(each.tests) == 1 and each.tests[0][0].startswith("<"):
            angles = numbers_of(cohort.study.as_photographed, each.column)[cohort.rows]
            if each.limit > 0 and (faces := int(np.count_nonzero(angles < -each.limit))):
                found.append(OneSidedFilter(each, faces))
    return found


def _measuring(audit: CohortAudit) -> Measuring:
    if audit.cohort.study.manifest.settings is None:
        return Measuring([], {})
    flags = _flags(audit.cohort).items()
    faults = {name: _fault(audit, flagged) for name, flagged in flags if flagged.any()}
    return Measuring(_of_the_study(audit.cohort), faults)


def uncorrected(audit: CohortAudit) -> str | None:
    """The photos in which white balance found nothing white, counted by group."""
    flagged = _flags(audit.cohort)["uncorrected"]
    return str(_fault(audit, flagged)) if flagged.any() else None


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


def _fault(audit: CohortAudit, flagged: np.ndarray) -> Fault:
    by_method = {}
    for grouping in (audit.groups.methods[name] for name in ("ita", "hl")):
        counts, sizes = grouping.tally(flagged), grouping.sizes.items()
        by_method[grouping.title] = {name: (counts[name], size) for name, size in sizes if size}
    return Fault(int(flagged.sum()), float(flagged.mean()), by_method)


def _describe_choice(found: Choice, view: View) -> Iterator[Caveat]:
    if found.tone:
        yield Caveat(Level.NOTE, found.tone)
    if not found.where:
        return
    images, shares = counted(found.filtered_out, "image"), found.dropped.values()
    text = f"The filter {filter_title(found.where)} leaves out {images}"
    if any(shares):
        text += ": by H*-L*, " + ", ".join(
            f"{x:.0%} of {name}" for name, x in found.dropped.items()
        )
    if any(shares) and max(shares) - min(shares) >= UNEVEN:
        yield Caveat(Level.WARNING, f"{text}. Report the unfiltered audit beside this one.")
    else:
        yield Caveat(Level.NOTE, f"{text}.")
    for each in found.one_sided:
        (sign, limit), name = each.condition.tests[0], each.condition.column
        yield Caveat(
            Level.WARNING,
            f"{name} has a sign, so {each.condition} keeps {counted(each.faces, 'face')} beyond "
            f"{limit}° the other way. To limit both, use |{name}|{sign}{limit}.",
        )


def _describe_measuring(found: Measuring, view: View) -> Iterator[Caveat]:
    yield from (Caveat(Level.WARNING, text) for text in found.warnings)
    for name, fault in found.faults.items():
        yield warning_if(fault.share >= MANY, _FAULTS[name].format(fault))


choice_caveats = Question(_choice, _describe_choice)
measuring_caveats = Question(_measuring, _describe_measuring)
