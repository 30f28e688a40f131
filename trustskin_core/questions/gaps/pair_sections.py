"""The contrast that was chosen in advance, and the comparison among like faces."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.cohorts.signals import column_title
from trustskin_core.compute import cached
from trustskin_core.errors import counted
from trustskin_core.output.sections import Caveat, Colour, Item, Level, Missing, Verdict, View
from trustskin_core.output.table import Cell, Estimate, PValue, Table, p_text, percent, points
from trustskin_core.output.units import in_points, points_number, points_range
from trustskin_core.questions.answer.finding import is_withheld
from trustskin_core.questions.gaps.pairs import (
    GOOD_OVERLAP,
    LEAST_OVERLAP,
    Adjusted,
    ChosenLead,
    Lead,
    Pair,
    adjustable,
    adjusted_for,
    contrast_for,
)
from trustskin_core.questions.question import Question

_MOST_GROUPS = 6
_WORTH_SAYING = 0.01


@dataclass(frozen=True)
class MethodPairs:
    """One grouping's contrast and adjusted differences. Each is None if it was not asked of it."""

    title: str
    short_title: str
    exploratory: bool
    of_photos: bool
    withheld: bool
    contrast: dict[str, ChosenLead] | None
    adjusted: Adjusted | None


@dataclass(frozen=True)
class Pairs:
    """`methods` is empty if nothing was asked. `of_audit` means that the audit itself asked."""

    contrast: Pair | None
    adjust: tuple[str, ...]
    methods: dict[str, MethodPairs]
    of_audit: bool
    leading: str


def _compute(audit: CohortAudit, *, contrast: Pair | None, adjust: tuple[str, ...]) -> Pairs:
    methods = _method_pairs(audit, contrast, adjust) if contrast or adjust else {}
    of_audit = (contrast, adjust) == (audit.contrast, audit.adjust)
    return Pairs(contrast, adjust, methods, of_audit, audit.leading)


def _compute_own(audit: CohortAudit) -> Pairs:
    return _compute(audit, contrast=audit.contrast, adjust=audit.adjust)


@cached(2, slow=lambda audit: audit.cohort.large)
def _method_pairs(
    audit: CohortAudit, contrast: Pair | None, adjust: tuple[str, ...]
) -> dict[str, MethodPairs]:
    asked = replace(audit, contrast=contrast, adjust=adjust)
    return {
        name: MethodPairs(
            title=method.title,
            short_title=method.grouping.title,
            exploratory=method.exploratory,
            of_photos=method.of_photos,
            withheld=is_withheld(method),
            contrast=contrast_for(asked, name),
            adjusted=adjusted_for(asked, name),
        )
        for name, method in audit.methods.items()
    }


def _describe(result: Pairs, view: View) -> Iterator[Item]:
    if not result.methods:
        yield Missing(
            "Choose two groups for one signed difference, or what to adjust for, to compare tones "
            "among faces that are alike in it."
        )
        return
    if not result.of_audit:  # The audit's own verdicts and caveats stand beside its finding.
        yield from _describe_verdicts(result, view)
        yield from _describe_caveats(result, view)
    yield from _tables(result)


def _describe_verdicts(result: Pairs, view: View) -> Iterator[Verdict]:
    """The verdicts are for the answer's grouping, unless only another has the contrast's groups."""
    if not result.methods:
        return
    holding = [name for name, each in result.methods.items() if each.contrast]
    method = result.methods[
        result.leading if result.leading in holding or not holding else holding[0]
    ]
    if method.withheld:
        said = "The verdict on these groups is withheld, for the reason in the answer."
        yield Verdict("contrast", [said], badges={"Withheld": "gray"})
        return
    badges: dict[str, Colour] = {"Exploratory": "orange"} if method.exploratory else {}
    if method.contrast:
        lead = method.contrast["accuracy"]
        sentence = f"No audited face is in one of {' and '.join(lead.groups)}."
        if lead.value is not None:
            sentence = f"{_lead(lead, method.of_photos)}."
        title = f"The chosen contrast, by {method.short_title}"
        yield Verdict("contrast", [sentence], title=title, badges=badges)
    if method.adjusted:
        sentence, asides = _adjusted(method.adjusted, method.of_photos), _asides(method.adjusted)
        title = f"Among like faces, by {method.short_title}"
        yield Verdict("adjusted", [sentence], title=title, badges=badges, asides=asides)


def _lead(lead: Lead, of_photos: bool, start: str = "In accuracy") -> str:
    assert lead.value is not None and lead.ci is not None and lead.p_value is not None
    first, second = lead.groups
    both = f"{first} differs from {second}"
    if of_photos:
        both = f"photos that measure {first} differ from those that measure {second}"
    size = f"{in_points(lead.value, signed=True)} ({points_range(lead.ci, signed=True)})"
    standing = "is more than chance explains" if lead.significant else "could be chance"
    mix, common = "", lead.common_mix if isinstance(lead, ChosenLead) else None
    if common is not None and abs(common - lead.value) >= _WORTH_SAYING:
        mix = f", or by {points_number(common, signed=True)} once class mix is allowed for"
    thin = ""
    if lead.n < THIN_GROUP:
        thin = f", with only {counted(lead.n, 'face')} in the smaller group"
    return f"{start}, {both} by {size}{mix}, which {standing} ({p_text(lead.p_value)}){thin}"


def _adjusted(adjusted: Adjusted, of_photos: bool) -> str:
    names, lead = _listed(adjusted.names), adjusted.headline
    if lead is not None and lead.before is not None:
        start = f"In accuracy, among faces alike in label and {names}"
        before = points_number(lead.before, signed=True)
        return f"{_lead(lead, of_photos, start)}. Unadjusted it is {before}."
    if not (overlaps := [each.overlap for each in adjusted.pairs if each.overlap is not None]):
        return f"Fewer than two of the groups have faces with a value of {names}."
    if same := adjusted.like_brightness:
        return (
            f"The groups do not overlap enough in {column_title(same[0])}: it follows the faces' "
            "own brightness, which is never adjusted for."
        )
    if max(overlaps) >= LEAST_OVERLAP:
        return f"Among faces alike in label and {names}, the answers do not vary enough to test."
    return f"The groups do not overlap enough in {names} to be compared among like faces."


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(column_title, names))


def _asides(adjusted: Adjusted) -> list[str]:
    lead, found = adjusted.headline, []
    if lead and lead.overlap is not None and lead.overlap < GOOD_OVERLAP:
        found.append(
            f"These two overlap little: {lead.overlap:.0%} of the information is left, and the "
            "result holds only for faces that occur in both."
        )
    if adjusted.unknown:
        lacking = ", ".join(f"{n:,} {group}" for group, n in adjusted.unknown.items())
        found.append(f"Left out for lack of a value: {lacking}.")
    return found


def _describe_caveats(result: Pairs, view: View) -> Iterator[Caveat]:
    for method in result.methods.values():
        if (adjusted := method.adjusted) and adjusted.apart:
            yield Caveat(
                Level.WARNING,
                f"{method.short_title}: {'; '.join(map(' and '.join, adjusted.apart))} do not "
                f"overlap enough in {_listed(adjusted.names)} to be compared among like faces.",
            )


def _tables(result: Pairs) -> Iterator[Table]:
    contrasts: list[list[Cell]] = []
    adjusted: list[list[Cell]] = []
    for method in result.methods.values():
        if found := method.contrast:
            lead = found["accuracy"]
            others = [_estimate(found[gap]) for gap in ("f1", "tpr")]
            contrasts.append([method.title, _estimate(lead), PValue(lead.p_value), *others])
        for each in method.adjusted.pairs if method.adjusted else ():
            before, overlap = points(each.before, signed=True), percent(each.overlap)
            groups = " less ".join(each.groups)
            adjusted.append(
                [method.title, groups, before, _estimate(each), PValue(each.p_value), overlap]
            )
    if contrasts:
        yield Table(
            "contrast",
            " less ".join(result.contrast or ()),
            ["Method", "Accuracy", "p", "Macro F1", "TPR"],
            contrasts,
            "Ranges are 95% intervals. The p-value allows for class mix, and for no other pair of "
            "groups: it holds only if this pair was chosen before the results were seen.",
        )
    if adjusted:
        yield Table(
            "adjusted",
            f"Accuracy among faces alike in label and {_listed(result.adjust)}",
            ["Method", "Groups", "Unadjusted", "Adjusted", "p", "Overlap"],
            adjusted,
            "The 95% intervals and p-values allow for a method's other pairs. Overlap is the share "
            f"of the information that adjusting leaves: under {LEAST_OVERLAP:.0%}, no figure is "
            "given.",
        )


def _estimate(lead: Lead) -> Estimate:
    return points(lead.value, lead.ci, signed=True)


def _choose(audit: CohortAudit, view: View) -> dict[str, Any]:
    """A page asks for the contrast and what to adjust for. Elsewhere they are the audit's own."""

    def columns() -> dict[str, str]:
        return {name: column_title(name) for name in adjustable(audit.cohort)}

    pairs: dict[Pair | None, str] = {None: "none"}
    for method in audit.methods.values():
        if len(groups := method.grouping.compared) <= _MOST_GROUPS:
            pairs |= {each: " less ".join(each) for each in combinations(groups[::-1], 2)}
    return {
        "contrast": view.one("contrast", "Contrast", pairs, audit.contrast),
        "adjust": view.some("adjust", "Adjust for", columns, audit.adjust),
    }


pairs_section = Question(_compute, _describe, _choose)
pair_verdicts = Question(_compute_own, _describe_verdicts)
pair_caveats = Question(_compute_own, _describe_caveats)
