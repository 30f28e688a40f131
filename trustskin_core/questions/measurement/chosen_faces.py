"""What the chosen tone and the filters do to the faces, as every audit must say."""

from collections.abc import Iterator

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.compute import cached
from trustskin_core.errors import counted
from trustskin_core.output.sections import Caveat, Level, warning_if
from trustskin_core.study import schema
from trustskin_core.study.conditions import Condition
from trustskin_core.study.numbers import numbers_of
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import assign_groups

# A filter is uneven if it takes this much more of one group than of another.
UNEVEN = 0.1


def choice_caveats(result: CohortAudit) -> Iterator[Caveat]:
    cohort = result.cohort
    if tone := cohort.study.tone:
        yield Caveat(Level.NOTE, tone.sentence)
    if cohort.where:
        yield _filtered(result)
        yield from _one_sided(cohort)


def _filtered(result: CohortAudit) -> Caveat:
    cohort, kept = result.cohort, result.groups.methods["hl"]
    dropped = assign_groups(_dropped(cohort), result.rules).methods["hl"].sizes
    shares = {
        name: dropped[name] / (dropped[name] + kept.sizes[name])
        for name in kept.compared
        if dropped[name] + kept.sizes[name]
    }
    images = counted(cohort.funnel.filtered_out, "image")
    text = f"The filter {' and '.join(cohort.where)} leaves out {images}"
    if not any(shares.values()):
        return Caveat(Level.NOTE, f"{text}.")
    text += f": by {kept.title}, " + ", ".join(f"{x:.0%} of {name}" for name, x in shares.items())
    uneven = max(shares.values()) - min(shares.values()) >= UNEVEN
    return warning_if(uneven, f"{text}." + " Report the unfiltered audit beside this one." * uneven)


@cached()
def _dropped(cohort: Cohort) -> Colours:
    study = cohort.study
    return study.colours[study.in_split(cohort.split) & study.measured & ~cohort.chosen]


@cached()
def _one_sided(cohort: Cohort) -> list[Caveat]:
    """`pitch<20` reads as "nearly level", and keeps every head that is lowered however far."""
    found = []
    for each in map(Condition.parse, cohort.where):
        (sign, limit), name = each.tests[0], each.column
        if name in schema.POSE and len(each.tests) == 1 and sign.startswith("<"):
            angles = numbers_of(cohort.study.as_photographed, name)[cohort.rows]
            if (top := each.limit) > 0 and (other := int(np.count_nonzero(angles < -top))):
                text = (
                    f"{name} has a sign, so {each} keeps {counted(other, 'face')} beyond "
                    f"{limit}° the other way. To limit both, use |{name}|{sign}{limit}."
                )
                found.append(Caveat(Level.WARNING, text))
    return found
