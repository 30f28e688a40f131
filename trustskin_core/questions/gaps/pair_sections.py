"""What the contrast and the comparison among like faces show."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.errors import counted
from trustskin_core.output.sections import Caveat, Colour, Item, Level, Missing, Note, Verdict, View
from trustskin_core.output.table import Cell, Estimate, PValue, Table, p_text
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
    has_pair,
    mirrors_lightness,
)

_MOST_GROUPS = 6
_WORTH_SAYING = 0.01


def pair_verdicts(result: CohortAudit) -> Iterator[Verdict]:
    """For H*-L*, unless the contrast is between other groups."""
    holding = [name for name, each in result.methods.items() if has_pair(each, result.contrast)]
    name = "hl" if "hl" in holding or not holding else holding[0]
    method = result.methods[name]
    of_photos = method.of_photos
    badges: dict[str, Colour] = {"Exploratory": "orange"} if method.exploratory else {}
    by = f"by {method.grouping.title}"
    if found := contrast_for(result, name):
        lead = found["accuracy"]
        sentence = f"No audited face is in one of {' and '.join(lead.groups)}."
        if lead.value is not None:
            sentence = f"{_lead(lead, of_photos)}."
        title = f"The chosen contrast, {by}"
        yield Verdict("contrast", [sentence], title=title, badges=badges)
    if adjusted := adjusted_for(result, name):
        sentence, asides = _adjusted(result, adjusted, of_photos), _asides(adjusted)
        title = f"Among like faces, {by}"
        yield Verdict("adjusted", [sentence], title=title, badges=badges, asides=asides)


def _lead(lead: Lead, of_photos: bool, start: str = "In accuracy") -> str:
    assert lead.value is not None and lead.ci is not None and lead.p_value is not None
    first, second = lead.groups
    both = f"{first} differs from {second}"
    if of_photos:
        both = f"photos that measure {first} differ from those that measure {second}"
    low, high = (f"{100 * bound:+.1f}" for bound in lead.ci)
    standing = "is more than chance explains" if lead.significant else "could be chance"
    mix, common = "", lead.common_mix if isinstance(lead, ChosenLead) else None
    if common is not None and abs(common - lead.value) >= _WORTH_SAYING:
        mix = f", or by {100 * common:+.1f} once class mix is allowed for"
    thin = f", with only {counted(lead.n, 'face')} at one end" * (lead.n < THIN_GROUP)
    return (
        f"{start}, {both} by {100 * lead.value:+.1f} points ({low} to {high}){mix}, which "
        f"{standing} ({p_text(lead.p_value)}){thin}"
    )


def _adjusted(result: CohortAudit, adjusted: Adjusted, of_photos: bool) -> str:
    names, lead = ", ".join(adjusted.names), adjusted.headline
    if lead is not None and lead.before is not None:
        start = f"In accuracy, among faces alike in label and {names}"
        return f"{_lead(lead, of_photos, start)}. Unadjusted it is {100 * lead.before:+.1f}."
    if not (overlaps := [each.overlap for each in adjusted.pairs if each.overlap is not None]):
        return f"Fewer than two of the groups have faces with a value of {names}."
    if same := [name for name in adjusted.names if mirrors_lightness(result.cohort, name)]:
        return (
            f"The groups do not overlap enough in {same[0]}: it follows the faces' own "
            "brightness, which is never adjusted for."
        )
    if max(overlaps) >= LEAST_OVERLAP:
        return f"Among faces alike in label and {names}, the answers do not vary enough to test."
    return f"The groups do not overlap enough in {names} to be compared among like faces."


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


def pair_caveats(result: CohortAudit, view: View) -> Iterator[Caveat]:
    for name, method in result.methods.items():
        if (adjusted := adjusted_for(result, name)) and adjusted.apart:
            yield Caveat(
                Level.WARNING,
                f"{method.grouping.title}: {'; '.join(map(' and '.join, adjusted.apart))} do not "
                f"overlap enough in {', '.join(adjusted.names)} to be compared among like faces.",
            )


def pair_tables(result: CohortAudit) -> Iterator[Table]:
    contrasts: list[list[Cell]] = []
    adjusted: list[list[Cell]] = []
    for name, method in result.methods.items():
        if found := contrast_for(result, name):
            lead = found["accuracy"]
            others = [_estimate(found[gap]) for gap in ("f1", "tpr")]
            contrasts.append([method.title, _estimate(lead), PValue(lead.p_value), *others])
        among = adjusted_for(result, name)
        for each in among.pairs if among else ():
            before, overlap = Estimate(each.before, signed=True), Estimate(each.overlap, form=".0%")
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
            f"Accuracy among faces alike in label and {', '.join(result.adjust)}",
            ["Method", "Groups", "Unadjusted", "Adjusted", "p", "Overlap"],
            adjusted,
            "The 95% intervals and p-values allow for a method's other pairs. Overlap is the share "
            f"of the information that adjusting leaves: under {LEAST_OVERLAP:.0%}, no figure is "
            "given.",
        )


def _estimate(lead: Lead) -> Estimate:
    return Estimate(lead.value, lead.ci, signed=True)


def pairs_section(result: CohortAudit, view: View) -> Iterator[Item]:
    """A page asks for both. Elsewhere they are the audit's own."""
    pairs: dict[Pair | None, str] = {None: "none"}
    for method in result.methods.values():
        if len(groups := method.grouping.compared) <= _MOST_GROUPS:
            pairs |= {each: " less ".join(each) for each in combinations(groups[::-1], 2)}
    contrast = view.one("contrast", "Contrast", pairs, result.contrast)
    adjust = view.some("adjust", "Adjust for", lambda: adjustable(result.cohort), result.adjust)
    if not contrast and not adjust:
        yield Missing(
            "Choose two groups for one signed difference, or what to adjust for, to compare tones "
            "among faces that are alike in it."
        )
        return
    asked = replace(result, contrast=contrast, adjust=adjust)
    if result.cohort.large and not view.ready(
        result, f"pairs {contrast} {adjust}", lambda: list(pair_tables(asked))
    ):
        yield Note("Working these out.")
        return
    if (contrast, adjust) != (result.contrast, result.adjust):  # else they stand with the finding
        yield from pair_verdicts(asked)
        yield from pair_caveats(asked, view)
    yield from pair_tables(asked)
