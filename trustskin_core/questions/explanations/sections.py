"""The explanations question's sections, and what the probe has to say beside any verdict."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.compute import cached
from trustskin_core.output.sections import Caveat, Item, Missing, View, warning_if
from trustskin_core.questions.explanations.attention import Attention
from trustskin_core.questions.explanations.faithfulness import Faithfulness
from trustskin_core.questions.explanations.probe import Probe
from trustskin_core.questions.explanations.stored_maps import chosen_maps, map_kinds, no_maps
from trustskin_core.study.maps import map_title

attention_of = cached(4)(Attention.of)
_faithfulness = cached(4)(Faithfulness.of)
_probe = cached()(Probe.of)


@cached()
def mapped_kinds(cohort: Cohort) -> dict[str, str]:
    """The kinds of map that cover some audited face, with their titles."""
    audited = cohort.rows[cohort.audited]
    kinds = (
        each for each in map_kinds(cohort) if chosen_maps(cohort, each)[1].available[audited].any()
    )
    return {kind: map_title(kind) for kind in kinds}


def chosen_kinds(cohort: Cohort, view: View) -> list[str]:
    kinds = mapped_kinds(cohort)
    return view.each("maps", "Maps", kinds, next(iter(kinds))) if kinds else []


def chosen_label(cohort: Cohort, view: View) -> str | None:
    labels = {None: "every emotion"} | {each: each for each in cohort.classes}
    return view.one("label", "Labelled", labels, None)


def _attention_section(result: CohortAudit, view: View) -> Iterator[Item]:
    cohort = result.cohort
    if not (kinds := chosen_kinds(cohort, view)):
        yield no_maps(cohort)
    for kind in kinds:
        yield from attention_of(cohort, kind, chosen_label(cohort, view)).items(result, view)


def _faithfulness_section(result: CohortAudit, view: View) -> Iterator[Item]:
    cohort = result.cohort
    if not (kinds := chosen_kinds(cohort, view)):
        yield no_maps(cohort)
    for found in (_faithfulness(cohort, kind) for kind in kinds):
        if len(found.readings):
            yield from found.items(result, view)
        else:
            question = "whether these maps mark what the predictions rest on"
            yield _invitation(result, question, "faithfulness", method=found.kind)


def _probe_section(result: CohortAudit, view: View) -> Iterator[Item]:
    if len((found := _probe(result.cohort)).faces):
        yield from found.items(result, view)
    else:
        question = "what a change of skin colour alone, or of light alone, does to predictions"
        yield _invitation(result, question, "probe")


SECTIONS: dict[str, Callable[[CohortAudit, View], Iterable[Item]]] = {
    "Attention": _attention_section,
    "Faithfulness": _faithfulness_section,
    "Skin-colour probe": _probe_section,
}


def probe_caveats(result: CohortAudit, view: View) -> Iterator[Caveat]:
    cohort = result.cohort
    if not result.overall.n or not view.ready(cohort, "probe", partial(_probe, cohort)):
        return
    if len((found := _probe(cohort)).faces):
        yield warning_if(found.flagged, f"The probe: {found.verdict}")
        if dimming := found.light.dimming(result.methods["hl"]):
            yield warning_if(dimming.costly, f"The probe of light: {dimming.sentence}")


def _invitation(result: CohortAudit, question: str, function: str, **options: str) -> Missing:
    """In place of results that only running the model can give."""
    if reason := result.cohort.study.why_not_runnable(str(result.model)):
        return Missing(reason)
    return Missing(f"Run the model again to see {question}.").made_by(function, **options)
