"""The sources of tone side by side, and the best that the study supports.

The choice never looks at the model's answers, so following it cannot create a false gap.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.reliability import reliability_of
from trustskin_core.compute import cached
from trustskin_core.errors import InputError, Message, Remedy
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import Item, Note, Verdict, View
from trustskin_core.output.table import Cell, Estimate, PValue, Table
from trustskin_core.questions.question import Question
from trustskin_core.stats.intervals import Interval
from trustskin_core.study.tone_sources import refusal
from trustskin_core.tone.groups import Grouping
from trustskin_core.tone.rules import PHOTO, TONE_SOURCES

TITLE = "Sources of tone"
# A source must give a tone to this share of the faces, and raise the ICC by this much.
LEAST_COVER, LEAST_GAIN = 0.9, 0.03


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
    low: bool = not_in_json()
    steady_light: bool = not_in_json()

    @property
    def least_icc(self) -> float:
        return self.ci[0] if self.ci else -np.inf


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
    best, why = _recommended(_usable(sources))
    return ToneSources(
        best,
        f'{"Keep" if best == audit.rules.tone else "Use"} tone = "{best}": {why}.',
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
        methods[method] = SourceGroups(each.grouping.sizes, gap)
    reliability = reliability_of(cohort)
    return Source(
        refused=None,
        icc=reliability.icc.value if reliability.icc else None,
        ci=reliability.icc.ci if reliability.icc else None,
        cover=len(cohort.rows) / max(len(audit.cohort.under(PHOTO).rows), 1),
        methods=methods,
        faces=len(cohort.rows),
        low=reliability.low,
        steady_light=reliability.steady,
    )


def _usable(sources: dict[str, Source | Refused]) -> dict[str, Source]:
    return {name: each for name, each in sources.items() if isinstance(each, Source)}


def _recommended(usable: dict[str, Source]) -> tuple[str, str]:
    """A source, and the reason as the end of a sentence."""
    photo = usable[PHOTO]
    wide = {name: each for name, each in usable.items() if each.cover >= LEAST_COVER}
    if "reference" in wide:
        return "reference", "if it came from an instrument, the light of these photos plays no part"
    # Neither repeats under one light nor single photos show how the light differs between people.
    if "backdrop" in wide and (photo.icc is None or photo.steady_light):
        return "backdrop", "it evens out the light between people, though no repeats can test that"
    best = max(wide, key=lambda name: wide[name].least_icc, default=PHOTO)
    if "backdrop" in wide and wide["backdrop"].least_icc + LEAST_GAIN > wide[best].least_icc:
        best = "backdrop"  # a median keeps whatever light a person's photos share
    before, after = photo.icc, usable[best].icc
    if before is not None and after is not None and after - before >= LEAST_GAIN:
        why = f"it raises the reliability from {before:.2f} to {after:.2f}"
        return best, f"{why}, which is still too low to speak of skin" if usable[best].low else why
    if len(wide) > 1:
        return PHOTO, "no other source is shown to be more reliable"
    if len(usable) > 1:
        return PHOTO, f"this study supports no other for {LEAST_COVER:.0%} of the faces"
    return PHOTO, "this study supports no other"


def _choose(audit: CohortAudit, view: View) -> dict[str, list[str]]:
    return {"methods": audit.shown(view, audit.groups.methods)}


def _describe(found: ToneSources, view: View) -> Iterator[Item]:
    remedy = Remedy("choose it", option="set", value=f"tone={found.recommended}")
    how = Message("The source of tone is one of the rules.", remedy)
    yield Verdict("sources", [found.sentence], asides=[how])
    if len(_usable(found.sources)) > 1:
        yield from (_side_by_side(found, method) for method in found.groupings)
    for name, each in found.sources.items():
        if isinstance(each, Refused):
            why = Message(each.refused)
            yield Note(f"Not {name}: {why.cause}", *why.remedies)


def _side_by_side(found: ToneSources, method: str) -> Table:
    groups, rows = found.groupings[method].compared, []
    columns = ["Tone", "ICC of L*", "Faces", *groups]
    if found.audited:
        columns += ["Accuracy gap", "p"]
    for tone, each in _usable(found.sources).items():
        sizes, gap = each.methods[method].faces, each.methods[method].accuracy_gap
        icc = None if each.icc is None else Estimate(each.icc, each.ci, form=".2f")
        row: list[Cell] = [tone, icc, each.faces, *(sizes[group] for group in groups)]
        if found.audited:
            row += [Estimate(gap.value, gap.ci), PValue(gap.p_value)]
        rows.append(row)
    return Table(
        f"sources-{method}",
        f"The groups under each tone, by {found.titles[method]}",
        columns,
        rows,
        "Ranges are 95% intervals. Choose by reliability, never by the gap.",
    )


sources_section = Question(compare_sources, _describe, _choose)
