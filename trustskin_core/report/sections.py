"""What an audit's outputs hold, in order."""

from collections.abc import Iterator, Mapping
from functools import partial

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.output.sections import Item, Section, Verdict, View, sections_of
from trustskin_core.output.table import Table
from trustskin_core.questions.answer.basis import SKIN, basis_of, people_under_other_lights
from trustskin_core.questions.answer.verdicts import verdicts
from trustskin_core.questions.answer.warnings import main_warnings, warnings
from trustskin_core.questions.answer.wording import beside_answer
from trustskin_core.questions.comparison.sections import comparison_section
from trustskin_core.questions.continuous.topic import VALUES
from trustskin_core.questions.explanations import sections as explanations
from trustskin_core.questions.face_grids import faces_section
from trustskin_core.questions.gaps import sections as fairness
from trustskin_core.questions.gaps.departures import departures_section
from trustskin_core.questions.gaps.figures import method_figures, model_sentence
from trustskin_core.questions.gaps.tables import gap_table, group_table
from trustskin_core.questions.measurement import reliability, skin_or_light, sources
from trustskin_core.questions.measurement import sections as measurement
from trustskin_core.questions.measurement.exclusion import exclusion_section
from trustskin_core.questions.measurement.tones import tones_section
from trustskin_core.questions.mitigation.mitigation import mitigation_section
from trustskin_core.questions.pipeline import pipeline, versions
from trustskin_core.questions.question import Maker
from trustskin_core.questions.ratings.raters import ratings_section
from trustskin_core.questions.thresholds import sections as thresholds
from trustskin_core.questions.thresholds.sections import exploratory_tables
from trustskin_core.report.paper_method import by_the_paper, numbered
from trustskin_core.report.short_audit import answer_items
from trustskin_core.report.summary import summary_items
from trustskin_core.report.topics import topic_of
from trustskin_core.tone.rules import RATED

_ON_THE_TONE = (reliability.QUESTION, skin_or_light.QUESTION, sources.TITLE)
_PROBES: dict[str, Maker] = {skin_or_light.PROBES: skin_or_light.probes_section}


def audit_sections(result: CohortAudit) -> list[Section]:
    """For `audit --full` and the notebook: the answer and the verdicts, then the figures."""
    parts: dict[str, Maker] = {"Answer": answer_items, "Verdicts": _verdicts}
    parts |= topic_of(result).sections
    measured = _has_colours(result)
    if result.overall.n:
        parts |= fairness.sections_for(result)
    elif measured:
        parts["Skin tone"] = tones_section
    if _needs_rated_alone(result):
        parts["By rated tone"] = _rated_alone
    if result.rated and result.cohort.study.has_colours:
        parts["Against ratings"] = ratings_section
    if measured:
        parts |= {title: measurement.SECTIONS[title] for title in _ON_THE_TONE}
    parts["Departures and versions"] = _provenance
    return sections_of(parts, result, View(names=True))


def report_sections(
    result: CohortAudit, gap: str, faces: bool, against: str | None
) -> list[Section]:
    """The summary, then the appendix."""

    def when(condition: object, parts: Mapping[str, Maker], **chosen: object) -> list[Section]:
        return sections_of(parts, result, View(**chosen)) if condition else []

    measured, audited = _has_colours(result), result.overall.n
    of_tone = result.cohort.study.has_colours
    of_one_run = audited and of_tone and not result.cohort.runs
    as_in_paper = of_tone and result.cohort.study.target is None
    found = [
        *when(True, {"Summary": summary_items}),
        *when(True, {"Verdicts": _verdicts_and_warnings}),
        *when(as_in_paper, {"By the paper's method": by_the_paper}, faces=faces),
        *when(True, topic_of(result).sections),
        *when(audited, fairness.sections_for(result)),
        *when(_needs_rated_alone(result), {"By rated tone": _rated_alone}),
        *when(measured, {"Skin tone": tones_section} | measurement.SECTIONS),
        *when(faces, {"Faces": faces_section}),
        *when(of_one_run, thresholds.SECTIONS, gap=gap),
        *when(against, {"Two models": comparison_section}, against=against),
        *when(of_one_run and as_in_paper, explanations.SECTIONS | _PROBES),
        *when(as_in_paper, {"Mitigation": mitigation_section}, gap=gap),
        *when(of_tone, {"Who was left out": exclusion_section}),
        *when(True, {"Departures and versions": _provenance}),
    ]
    by_paper = as_in_paper and result.follows_paper
    return [Section(each.title, partial(_tidied, each, by_paper)) for each in found]


def causes(result: CohortAudit, view: View) -> Iterator[Item]:
    """Whether the groups can be trusted, and whether it is skin or light, with its picture."""
    if not result.cohort.study.has_colours:
        return
    # The colour's reliability says nothing of an answer by ratings.
    if len(result.cohort.rows) and result.leading != RATED:
        yield from reliability.trust_summary(result, view)
    if result.cohort.runs:
        return
    # Ratings and corrected colours tell skin from light without any repeated photos.
    if result.overall.n and (basis_of(result).about != SKIN or people_under_other_lights(result)):
        yield from skin_or_light.slopes_summary(result, view)
        yield from beside_answer(result, view)


def _needs_rated_alone(result: CohortAudit) -> bool:
    return bool(result.rated) and not result.overall.n and topic_of(result) is not VALUES


def _has_colours(result: CohortAudit) -> bool:
    return result.cohort.study.has_colours and len(result.cohort.rows) > 0


def _tidied(section: Section, by_paper: bool) -> Iterator[Item]:
    for item in (numbered(each, by_paper) for each in section.items):
        if not isinstance(item, Table):
            yield item
        elif len((table := item.without_empty_columns()).columns) > 1:
            yield table


def _verdicts(result: CohortAudit, view: View) -> Iterator[Item]:
    if result.overall.n:
        yield from verdicts(result, view)
    shown = main_warnings(result, view)
    yield from (each for each in warnings(result, view) if each not in shown)
    if result.overall.n:
        yield from exploratory_tables(result, view)
        yield from fairness.gap_plots(result, view)


def _verdicts_and_warnings(result: CohortAudit, view: View) -> Iterator[Item]:
    if result.overall.n:
        yield model_sentence(result)
        yield from verdicts(result, view)
    yield from warnings(result, view)
    if result.overall.n:
        yield from fairness.gap_plots(result, view)


def _rated_alone(result: CohortAudit, view: View) -> Iterator[Item]:
    """Where no audited face has a colour, as in a set of grey photos."""
    method = method_figures(result, RATED)
    if any(each.n for each in method.groups.values()):
        yield Verdict("verdict-rated", [each.verdict for each in method.gaps.values()])
        yield gap_table(method)
    yield group_table(method)


def _provenance(result: CohortAudit, view: View) -> Iterator[Item]:
    if of_tone := result.cohort.study.has_colours:
        yield from pipeline(result, view)
    if not result.overall.n:
        yield from fairness.funnel_section(result, view)
    if of_tone:
        yield from departures_section(result, view)
    yield from versions(result, view)
