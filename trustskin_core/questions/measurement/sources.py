"""The sources of tone side by side, and the best that the study supports.

The choice never looks at the model's answers, so following it cannot create a false gap.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.compute import cached
from trustskin_core.errors import InputError, Message
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import Item, Note, Verdict, View
from trustskin_core.output.table import Cell, Estimate, PValue, Table, points
from trustskin_core.questions.measurement.reliability import reliability_of
from trustskin_core.questions.question import Question
from trustskin_core.stats.intervals import Interval
from trustskin_core.study.tone_choice import best_tone
from trustskin_core.study.tone_sources import refusal
from trustskin_core.tone.groups import Grouping
from trustskin_core.tone.rules import PHOTO, TONE_SOURCES, TONE_TITLES

TITLE = "Sources of tone"


@dataclass(frozen=True)
class AccuracyGap:
    value: float | None
    ci: Interval | None
    p_value: float | None


@dataclass(frozen=True)
class SourceGroups:
    faces: dict[str, int]
    accuracy_gap: AccuracyGap


@dataclass(frozen=True)
class Source:
    """A source that the study can use. `cover` is the share of the photos that it gives a tone."""

    refused: None
    icc: float | None
    ci: Interval | None
    cover: float
    methods: dict[str, SourceGroups]
    faces: int = not_in_json()


@dataclass(frozen=True)
class Refused:
    """Why the study cannot use a source."""

    refused: str


@dataclass(frozen=True)
class ToneSources:
    """Each source is taken under the audit's other rules."""

    recommended: str
    sentence: str
    sources: dict[str, Source | Refused]
    groupings: dict[str, Grouping] = not_in_json()
    titles: dict[str, str] = not_in_json()
    audited: bool = not_in_json()


@cached(slow=lambda audit: audit.cohort.large)
def compare_sources(audit: CohortAudit, methods: Sequence[str] = ()) -> ToneSources:
    """The groups and gaps are those of the `methods`, or by default of every method."""
    sources = {name: _source(audit, name, methods) for name in TONE_SOURCES}
    best = best_tone(audit.cohort.study.as_photographed)
    return ToneSources(
        best.source,
        f"The best tone here is {_in_words(best.source)}: {best.reason}.",
        sources,
        groupings={name: audit.groups.methods[name] for name in methods or audit.groups.methods},
        titles={name: audit.methods[name].title for name in audit.groups.methods},
        audited=bool(audit.overall.n),
    )


def _source(audit: CohortAudit, name: str, wanted: Sequence[str]) -> Source | Refused:
    try:
        if why := refusal(audit.cohort.study, name):
            return Refused(why)
        cohort = audit.cohort.under(name)
    except InputError:  # a filter keeps only faces that this source has no tone for
        return Refused("it has no tone for any of these faces.")
    toned = CohortAudit.of(cohort, replace(audit.rules, tone=name), audit.seed, draws=audit.n_draws)
    methods = {}
    for method in wanted or toned.methods:
        each = toned.methods[method]
        evidence = each.uncertainty.gap("accuracy")
        gap = AccuracyGap(evidence.gap.value, evidence.ci, evidence.p_value)
        methods[method] = SourceGroups(each.sizes, gap)
    reliability = reliability_of(cohort)
    return Source(
        refused=None,
        icc=reliability.icc.value if reliability.icc else None,
        ci=reliability.icc.ci if reliability.icc else None,
        cover=len(cohort.rows) / max(len(audit.cohort.under(PHOTO).rows), 1),
        methods=methods,
        faces=len(cohort.rows),
    )


def _in_words(source: str) -> str:
    title = TONE_TITLES[source].lower()
    return title if title.startswith("the ") else f"the colour {title}"


def _usable(sources: dict[str, Source | Refused]) -> dict[str, Source]:
    return {name: each for name, each in sources.items() if isinstance(each, Source)}


def _choose(audit: CohortAudit, view: View) -> dict[str, list[str]]:
    return {"methods": audit.shown(view, audit.groups.methods)}


def _describe(found: ToneSources, view: View) -> Iterator[Item]:
    aside = "That choice rests on the whole study, whatever the split, the filter and the tone."
    yield Verdict("sources", [found.sentence], asides=[aside])
    if len(_usable(found.sources)) > 1:
        yield from (_side_by_side(found, method) for method in found.groupings)
    for name, each in found.sources.items():
        if isinstance(each, Refused):
            why = Message(each.refused)
            yield Note(f"Not {_in_words(name)}: {why.cause}", *why.remedies)


def _side_by_side(found: ToneSources, method: str) -> Table:
    groups, rows = found.groupings[method].compared, []
    columns = ["Tone", "ICC of L*", "Faces", *groups]
    if found.audited:
        columns += ["Accuracy gap", "p"]
    for tone, each in _usable(found.sources).items():
        sizes, gap = each.methods[method].faces, each.methods[method].accuracy_gap
        icc = None if each.icc is None else Estimate(each.icc, each.ci, form=".2f")
        row: list[Cell] = [TONE_TITLES[tone], icc, each.faces, *(sizes[group] for group in groups)]
        if found.audited:
            row += [points(gap.value, gap.ci), PValue(gap.p_value)]
        rows.append(row)
    return Table(
        f"sources-{method}",
        f"The groups under each tone, by {found.titles[method]}",
        columns,
        rows,
        "Ranges are 95% intervals. Choose by reliability, never by the gap.",
    )


sources_section = Question(compare_sources, _describe, _choose)
