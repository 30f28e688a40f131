"""The measurement question's sections, and its notes on any verdict."""

from typing import Any

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.questions.measurement import lighting, reliability, skin_or_light, sources
from trustskin_core.questions.measurement.check import check_caveats, check_section
from trustskin_core.questions.measurement.lighting import lighting_caveats
from trustskin_core.questions.measurement.methods import (
    agreement_caveats,
    boundary_section,
    flow_section,
    methods_section,
)
from trustskin_core.questions.measurement.tones import implausible_caveats
from trustskin_core.questions.question import Maker, Question
from trustskin_core.questions.ratings.raters import rating_caveats, ratings_section

_METHODS, _RATINGS = "ITA against H*-L*", "Against ratings"
_COMPARISONS: dict[str, Maker] = {
    _METHODS: methods_section,
    "Against reference tones": check_section,
    _RATINGS: ratings_section,
}
SECTIONS: dict[str, Maker] = {
    reliability.QUESTION: reliability.reliability_section,
    skin_or_light.QUESTION: skin_or_light.slopes_section,
    sources.TITLE: sources.sources_section,
    **_COMPARISONS,
    lighting.TITLE: lighting.lighting_section,
}


def comparisons(audit: CohortAudit) -> dict[str, Maker]:
    """The groups against other sources. Ratings come first, if there are any."""
    first: dict[str, Maker] = {_RATINGS: ratings_section} if audit.rated else {}
    return first | _COMPARISONS | {_METHODS: flow_section, "Near a threshold": boundary_section}


def measurement_notes(audit: CohortAudit) -> list[Question[Any]]:
    """The questions that say, each in a sentence or two, how good the measured groups are."""
    if not len(audit.cohort.rows):
        return [rating_caveats]
    return [rating_caveats, implausible_caveats, agreement_caveats, check_caveats, lighting_caveats]
