"""The measurement question's sections, and its notes on any verdict."""

from collections.abc import Callable, Iterable
from typing import Any

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.output.sections import Item, View
from trustskin_core.questions.measurement import reliability, skin_or_light, sources
from trustskin_core.questions.measurement.check import check_caveats, check_section
from trustskin_core.questions.measurement.lighting import lighting_caveats, lighting_section
from trustskin_core.questions.measurement.methods import agreement_caveats, methods_section
from trustskin_core.questions.measurement.tones import implausible_caveats
from trustskin_core.questions.question import Question
from trustskin_core.questions.ratings.raters import rating_caveats, ratings_section

SECTIONS: dict[str, Callable[[CohortAudit, View], Iterable[Item]]] = {
    reliability.QUESTION: reliability.reliability_section,
    skin_or_light.QUESTION: skin_or_light.slopes_section,
    sources.TITLE: sources.sources_section,
    "Against reference tones": check_section,
    "Against ratings": ratings_section,
    "The lighting experiment": lighting_section,
    "ITA against H*-L*": methods_section,
}


def measurement_notes(audit: CohortAudit) -> list[Question[Any]]:
    """The questions that say, each in a sentence or two, how good the measured groups are."""
    if not len(audit.cohort.rows):
        return [rating_caveats]
    return [rating_caveats, implausible_caveats, agreement_caveats, check_caveats, lighting_caveats]
