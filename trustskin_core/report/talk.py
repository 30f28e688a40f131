"""The talk: an audit as slides. The Tour page and the saved file only draw them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.errors import counted
from trustskin_core.output.sections import Item, Note, Plot, Verdict, View, Working
from trustskin_core.questions.answer.members import (
    by_lightness,
    dark_members,
    group_members,
    has_dark_group,
)
from trustskin_core.questions.answer.warnings import serious_warnings
from trustskin_core.questions.answer.wording import beside_answer
from trustskin_core.questions.comparison.sections import comparison_slide, other_models
from trustskin_core.questions.explanations.attention import attention_of
from trustskin_core.questions.explanations.stored_maps import mapped_kinds
from trustskin_core.questions.gaps.pair_sections import pair_verdicts
from trustskin_core.questions.measurement.skin_or_light import slopes_summary
from trustskin_core.questions.mitigation.mitigation import has_strategies, mitigation_section
from trustskin_core.report.topics import no_answer, topic_of
from trustskin_core.study.study import EVERY_SPLIT


class Live(NamedTuple):
    """A slide's interactive content: the named parts of the tuning view."""

    parts: tuple[str, ...]


class Primer:
    """The three numbers that describe a colour."""


Shown = Item | Live | Primer


class Slide(NamedTuple):
    """It is skipped unless it `applies`, which must be quick to tell."""

    name: str
    title: str
    make: Callable[[CohortAudit, View], Iterable[Shown]]
    applies: Callable[[CohortAudit], object]
    lead: str = ""

    def items(self, result: CohortAudit, view: View) -> list[Shown]:
        return list(self.make(result, view))


def _briefly(items: Iterable[Item]) -> Iterator[Item]:
    """A verdict's first sentence leads, and its second is small print."""
    for item in items:
        if isinstance(item, Verdict):
            first, *rest = item.sentences
            item = replace(item, sentences=[first], asides=[*rest[:1], *item.asides])
        yield item


def _answer(result: CohortAudit, view: View) -> Iterator[Shown]:
    yield from _briefly(topic_of(result).answer(result, view))
    if result.overall.n:
        yield from pair_verdicts(result, view)


def _cause(result: CohortAudit, view: View) -> Iterator[Shown]:
    yield from _briefly(slopes_summary(result, view))
    yield from (each for each in beside_answer(result, view) if not isinstance(each, Working))


def _attention(result: CohortAudit, view: View) -> Iterator[Shown]:
    yield Live(("gallery",))
    if said := attention_of(result.cohort, next(iter(mapped_kinds(result.cohort))), None).headline:
        yield Note(said)


def _narrowing(result: CohortAudit, view: View) -> Iterator[Shown]:
    """The study's other models, or else the ways of balancing that it has compared."""
    if other_models(result):
        yield from comparison_slide(result, view)
        return
    found = list(mitigation_section(result, View(gap="accuracy")))
    shown: list[Item] = [each for each in found if isinstance(each, Verdict | Plot)]
    yield from _briefly(shown[:2] or found)


def _has_faces(result: CohortAudit) -> bool:
    return len(result.cohort.rows) > 0


def slides_of(result: CohortAudit) -> dict[int, Slide]:
    """The slides that have something to show. Each keeps its number, so that links last."""
    return {
        number: each._replace(title=each.title or topic_of(result).question)
        for number, each in enumerate(SLIDES, 1)
        if each.applies(result)
    }


def source_line(result: CohortAudit, view: View) -> str:
    """What every slide's figures are of."""
    about, cohort = result.about, result.cohort
    model = about["Model"] + (f" ({cohort.study.target})" if cohort.study.target else "")
    said = [f"{model} on {cohort.study.name}" if result.model else cohort.study.name]
    if result.split != EVERY_SPLIT:
        said.append(f"the split {result.split}")
    if cohort.where:
        said.append(f"only faces where {about['Where']}")
    if result.exploratory:
        said.append("exploratory rules")
    if warnings := serious_warnings(result, view):
        said.append(counted(len(warnings), "warning"))
    return ", ".join(said)


SLIDES = (
    Slide("Answer", "", _answer, lambda result: not no_answer(result)),
    Slide("Groups", "Who is in each group?", group_members, _has_faces),
    Slide(
        "Colour",
        "How does a photo get a skin tone?",
        lambda result, view: [*by_lightness(result, view), Primer()],
        _has_faces,
        "The colour of the cheeks and forehead is averaged, and three numbers describe it.",
    ),
    Slide("Dark", "What does the Dark group really hold?", dark_members, has_dark_group),
    Slide(
        "Thresholds",
        "Does the gap depend on the lines? Drag one",
        lambda result, view: [Live(("plots",))],
        _has_faces,
    ),
    Slide(
        "Cause",
        "Is it the skin, or the light?",
        _cause,
        lambda result: result.overall.n and not result.cohort.runs,
        "A photo can be dark for either reason.",
    ),
    Slide(
        "Attention",
        "Where did the model look?",
        _attention,
        lambda result: (
            result.overall.n and not result.cohort.study.target and mapped_kinds(result.cohort)
        ),
        "Red is its strongest evidence.",
    ),
    Slide(
        "Remedy",
        "What narrows the gap?",
        _narrowing,
        lambda result: result.overall.n and (other_models(result) or has_strategies(result)),
        "A gap also closes if the best group gets worse.",
    ),
)
