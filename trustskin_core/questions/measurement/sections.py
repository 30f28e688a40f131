"""The measurement question's sections, and what it has to say beside any verdict."""

from collections.abc import Callable, Iterable, Iterator

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.output.sections import Caveat, Item, View
from trustskin_core.questions.measurement import reliability, skin_or_light, sources
from trustskin_core.questions.measurement.check import check_of, check_section
from trustskin_core.questions.measurement.chosen_faces import choice_caveats
from trustskin_core.questions.measurement.exclusion import exclusion_caveats
from trustskin_core.questions.measurement.lighting import lighting_caveats, lighting_section
from trustskin_core.questions.measurement.measuring_notes import measuring_notes
from trustskin_core.questions.measurement.methods import agreement_caveats, methods_section
from trustskin_core.questions.measurement.tones import implausible_note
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


def measurement_caveats(result: CohortAudit, view: View) -> Iterator[Caveat]:
    yield from choice_caveats(result)
    yield from exclusion_caveats(result, view)
    yield from rating_caveats(result, view)
    if not len(result.cohort.rows):
        return
    yield from measuring_notes(result)
    yield from filter(None, (implausible_note(result, name) for name in result.groups.methods))
    yield from agreement_caveats(result, view)
    yield from check_of(result.cohort.study, result.split, result.cohort.where).caveats(
        result.rules
    )
    yield from lighting_caveats(result)
