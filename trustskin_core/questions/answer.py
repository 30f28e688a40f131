"""What stands first in every output: the finding, the warnings, and the verdict on each gap."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit, uncertainty_of
from trustskin_core.cohorts.evidence import Evidence
from trustskin_core.cohorts.subjects import Headcount
from trustskin_core.errors import counted
from trustskin_core.output.sections import Caveat, Colour, Item, Level, Note, Plot, Verdict, View
from trustskin_core.output.table import Cell, Estimate, Table, p_text
from trustskin_core.questions.explanations.probe import probe_caveats
from trustskin_core.questions.gaps.caveats import caveats, independence
from trustskin_core.questions.gaps.figures import (
    MethodFigures,
    MethodGaps,
    method_figures,
    method_gaps,
)
from trustskin_core.questions.gaps.pair_sections import pair_caveats, pair_verdicts
from trustskin_core.questions.gaps.plots import accuracy_by_group
from trustskin_core.questions.gaps.tables import INTERVALS_NOTE
from trustskin_core.questions.measurement.reliability import trust_summary
from trustskin_core.questions.measurement.sections import measurement_caveats
from trustskin_core.questions.measurement.skin_or_light import slopes_summary
from trustskin_core.questions.mitigation.mitigation import mitigation_caveats
from trustskin_core.questions.question import Question
from trustskin_core.questions.review.corrections import correction_caveats
from trustskin_core.questions.thresholds.sections import Tuned, beside_tuned
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.gaps import GAP_TITLES, GAPS, PARITY
from trustskin_core.study import journal
from trustskin_core.tone.agreement import agreement

_MOST_WARNINGS = 10
_LIMITS = (
    "A photo's colour depends on the light and the camera as well as the skin. Groups are of "
    "apparent tone, and say nothing about race or ethnicity.",
    "Labels and colours are taken as true. No interval covers biased labels, uneven lighting "
    "or the images that could not be measured.",
    "A gap shows that groups differ, not that skin tone is the cause: they may also differ in "
    "age, pose or image quality.",
    "A large p-value does not show that a model is fair. The top of the interval says what "
    "may remain.",
    "The p-value allows for the groups' class mixes and the interval does not, and the "
    "interval is the more cautious, so a real gap's can reach 0. Verdicts follow the p-value.",
    "Adjusted p-values allow for a grouping's gaps, but nothing corrects for looking at "
    "several groupings or models. Among many tests, one in twenty passes 0.05 by chance.",
    "A facial expression's label is not the person's emotion.",
)


@dataclass(frozen=True)
class Finding:
    """The model's accuracy on `n` faces, and in each H*-L* group that has faces.

    `moved` is the share of faces that ITA would put in another group.
    """

    model: str | None
    unfinished: bool
    accuracy: float
    n: int
    headcount: Headcount
    groups: dict[str, Estimate]
    method: MethodGaps
    moved: float
    gap_by_ita: float | None
    independence: str | None


def compute_finding(audit: CohortAudit) -> Finding | None:
    """None if no face is audited."""
    if not audit.overall.n:
        return None
    ita, hl = audit.methods["ita"], audit.methods["hl"]
    method = method_gaps(audit, "hl")
    # If accuracy shows no gap, the reader must still hear of any other gap that stands out.
    if not method.provisional and not method.gaps["accuracy"].significant:
        method = method_gaps(audit, "hl", others=True)
    intervals = uncertainty_of(hl).accuracies
    table = agreement(ita.grouping, hl.grouping).counts
    return Finding(
        model=audit.model,
        unfinished=bool(audit.cohort.unfinished),
        accuracy=float(audit.overall.accuracy),
        n=int(audit.overall.n),
        headcount=audit.cohort.headcount,
        groups={
            group: Estimate(float(each.accuracy), intervals[group], int(each.n))
            for group, each in hl.by_group.items()
            if each.n and group in hl.grouping.compared
        },
        method=method,
        moved=float(1 - np.trace(table) / table.sum()),
        gap_by_ita=ita.gaps["accuracy"].value,
        independence=independence(audit.cohort),
    )


def _describe_finding(result: Finding | None, view: View, height: int = 300) -> Iterator[Item]:
    if result:
        asides = _asides(result.method, result.independence)
        yield Verdict("finding", finding_sentences(result), asides=asides)
        draw = partial(accuracy_by_group, result.method.title, result.groups, height)
        yield Plot("accuracy", draw)


def finding_sentences(result: Finding) -> list[str]:
    """What the model does, whether that is more than chance, and what ITA would have said.

    The gap is always that in accuracy, so the most striking of the four is never picked after the
    fact. The sentences speak of photos unless the tone is known to be reliable.
    """
    evidence = result.method.gaps["accuracy"]
    gap = evidence.gap
    first = (
        f"{_the_model(result.model, result.unfinished)} reads the expression correctly in "
        f"{result.accuracy:.0%} of {counted(result.n, 'face')}{result.headcount.of_people}"
    )
    by_ita = f"Grouped by ITA instead of H*-L*, {result.moved:.0%} of the faces would change group"
    if result.gap_by_ita is not None:
        by_ita += f", and the gap would be {_points(result.gap_by_ita)} points"
    if gap.value is None or evidence.p_value is None or evidence.ci is None:
        no_gap = "Fewer than two skin-tone groups have faces, so no gap can be measured."
        return [f"{first}.", no_gap, f"{by_ita}."]
    best, worst = (f"{result.groups[str(end)].value:.0%}" for end in (gap.best, gap.worst))
    if evidence.of_photos:
        first += f": {best} of photos that measure {gap.best}, and {worst} of photos that measure "
        first += f"{gap.worst}."
    else:
        first += f": {best} in the {gap.best} group, and {worst} in the {gap.worst} group."
    return [first, _chance_or_not(evidence), f"{by_ita}."]


def _chance_or_not(evidence: Evidence) -> str:
    gap = evidence.gap
    assert gap.value is not None and evidence.p_value is not None and evidence.ci is not None
    low, high = (_points(bound) for bound in evidence.ci)
    if evidence.significant and (pair := evidence.headline):
        ends = "" if pair.value == gap.value else f" between {gap.best} and {gap.worst}"
        clause = (
            f"{evidence.ranking(pair)} by more than chance explains ({p_text(pair.p_value)}), and "
            f"the gap of {_points(gap.value)} points{ends} may truly be from {low} to {high}"
        )
    elif evidence.too_few_faces:
        clause = (
            f"With only {counted(evidence.n or 0, 'face')} in the smaller group, that gap of "
            f"{_points(gap.value)} points could be chance ({p_text(evidence.p_value)}), or the "
            "true gap could be far larger"
        )
    else:
        clause = (
            f"That gap of {_points(gap.value)} points could be chance "
            f"({p_text(evidence.p_value)}), though a true gap of up to {high} points "
            "is not ruled out"
        )
    if evidence.exploratory:
        clause += "; the rules are exploratory, so confirm this on other faces"
    if evidence.provisional:
        clause += " (provisional)"
    return evidence.as_sentence(clause)


def _points(share: float) -> str:
    return f"{100 * share:.1f}"


def _the_model(name: str | None, unfinished: bool) -> str:
    """The start of a sentence that gives the accuracy, which may be quoted on its own."""
    if unfinished:
        return f"The run is unfinished, so this is not final. So far, the model {name!r}"
    return f"The model {name!r}"


def _asides(method: MethodGaps, independence: str | None) -> list[str]:
    """The other gaps that stand out, and whether photos had to be taken as independent."""
    gaps = all_gaps_sentences(method) if method.other_gaps else []
    return [*gaps, independence] if independence else gaps


def all_gaps_sentences(method: MethodGaps) -> list[str]:
    """Every gap with p < 0.05, and whether it still stands after allowing for all those tested."""
    every, adjusted = method.gaps | method.other_gaps, method.p_all_gaps
    real: list[str] = []
    doubtful: list[str] = []
    for name, each in every.items():
        if each.significant and (pair := each.headline):
            where = f" on {pair.class_name}" if pair.class_name and name != PARITY else ""
            (real if adjusted[name] < ALPHA else doubtful).append(
                f"the {GAPS[name].noun} gap{where} ({each.ranking(pair)}, {p_text(pair.p_value)}, "
                f"adjusted {p_text(adjusted[name])})"
            )
    tested = f"after allowing for the {counted(len(adjusted), 'gap')} tested"
    return [
        f"{outcome} {tested}: {'; '.join(found)}."
        for outcome, found in (
            ("More than chance even", real),
            ("Stands out, but could be chance", doubtful),
        )
        if found
    ]


finding = Question(compute_finding, _describe_finding)


@dataclass(frozen=True)
class Verdicts:
    """The `shown` gaps under each grouping.

    `tuned` has, by grouping, what must be said if the thresholds were moved.
    """

    shown: list[str]
    methods: list[MethodGaps]
    tuned: dict[str, Tuned | None]
    independence: str | None


def _compute_verdicts(audit: CohortAudit, *, gaps: Sequence[str]) -> Verdicts:
    methods = []
    for name in audit.methods:
        method = method_gaps(audit, name)
        methods.append(method if method.provisional else method_gaps(audit, name, others=True))
    tuned = {name: beside_tuned.compute(audit, name) for name in audit.methods}
    return Verdicts(list(gaps), methods, tuned, independence(audit.cohort))


def _describe_verdicts(result: Verdicts, view: View) -> Iterator[Item]:
    for method in result.methods:
        shown = [method.gaps[gap] for gap in result.shown]
        only = shown[0] if len(shown) == 1 else None
        title = f"By {method.short_title}"
        if only and (pair := only.headline):
            on_class = f"{abs(pair.value):.3f} on {pair.class_name}"
            title += f": {on_class}" if pair.class_name else f": {only.gap.value:.3f}"
        badges: dict[str, Colour] = {}
        if method.provisional:
            badges["Provisional"] = "gray"
        elif only:
            badges[only.standing] = "red" if only.significant else "gray"
        if method.exploratory:
            badges["Exploratory"] = "orange"
        asides = _asides(method, result.independence)
        for gap in result.shown:
            said = map(str, beside_tuned.describe(result.tuned[method.name], View(gap=gap)))
            asides += [each if only else f"{GAP_TITLES[gap]}: {each}" for each in said]
        sentences = [each.verdict for each in shown]
        name = f"verdict-{method.name}"
        yield Verdict(name, sentences, title=title, badges=badges, asides=asides)


def _choose_gaps(audit: CohortAudit, view: View) -> dict[str, Any]:
    return {"gaps": view.each("gap", "Gap", GAP_TITLES, "f1")}


verdicts = Question(_compute_verdicts, _describe_verdicts, _choose_gaps)


@dataclass(frozen=True)
class Overview:
    methods: list[MethodFigures]


def _compute_overview(audit: CohortAudit) -> Overview:
    return Overview([method_figures(audit, name, gaps=False) for name in audit.swept])


def _describe_overview(result: Overview, view: View) -> Iterator[Item]:
    rows: list[list[Cell]] = []
    for method in result.methods:
        audited = any(each.n for each in method.groups.values())
        for group in method.compared:
            figures = method.groups[group]
            sizes = [figures.n if audited else figures.faces, figures.people or None]
            rows.append([method.title, group, *sizes, figures.estimate("accuracy")])
    columns = ["Method", "Group", "Faces", "Known people", "Accuracy"]
    yield Table("overview", "The groups", columns, rows, INTERVALS_NOTE)


overview = Question(_compute_overview, _describe_overview)


def warnings(audit: CohortAudit, view: View) -> list[Caveat]:
    """All that the study knows that bears on a finding, the most serious first."""
    questions = (
        caveats,
        pair_caveats,
        measurement_caveats,
        probe_caveats,
        mitigation_caveats,
        correction_caveats,
    )
    found = [item for ask in questions for item in ask(audit, view) if isinstance(item, Caveat)]
    if damage := journal.damage(audit.cohort.study):
        found.append(Caveat(Level.WARNING, damage))
    return sorted(found, key=lambda each: each.level)


def finding_items(audit: CohortAudit, view: View, height: int = 300) -> Iterator[Item]:
    """The finding, its plot at this height, and the verdicts on any pairs that were asked for."""
    if audit.overall.n:
        yield from replace(finding, describe=partial(_describe_finding, height=height))(audit, view)
        yield from pair_verdicts(audit, view)


def causes(audit: CohortAudit, view: View) -> Iterator[Item]:
    """Whether the groups can be trusted, and whether it is skin or light, with its picture."""
    if len(audit.cohort.rows):
        yield from trust_summary(audit, view)
    if audit.overall.n:
        yield from slopes_summary(audit, view)


def summary(audit: CohortAudit, view: View) -> Iterator[Item]:
    """What a reviewer can read alone, in two pages."""
    found, said = [*finding_items(audit, view), *causes(audit, view)], warnings(audit, view)
    yield from (each for each in found if not isinstance(each, Plot))
    yield from said[:_MOST_WARNINGS]
    if rest := len(said[_MOST_WARNINGS:]):
        yield Note(f"{counted(rest, 'more note')} in the appendix, under Verdicts.")
    yield from (each for each in found if isinstance(each, Plot))
    yield from overview(audit, view)
    yield Note(" ".join(_LIMITS[:4]))


def model_sentence(audit: CohortAudit) -> str:
    return (
        f"{_the_model(audit.model, bool(audit.cohort.unfinished))} has an accuracy of "
        f"{audit.overall.accuracy:.3f} on {counted(int(audit.overall.n), 'face')}"
        f"{audit.cohort.headcount.of_people} in the split {audit.split!r}."
    )


def limits(audit: CohortAudit) -> list[str]:
    """What no audit can show."""
    found = list(_LIMITS)
    if audit.cohort.headcount.without_subject:
        found.append(
            "Each image without a subject counts as a different person. If people repeat, the "
            "intervals are too narrow and the p-values too small."
        )
    return found
