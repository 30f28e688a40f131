"""The verdict on each of the paper's gaps, under each grouping."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.output.dots import dots
from trustskin_core.output.sections import Colour, Item, Plot, Verdict, View
from trustskin_core.output.style import CHANCE_COLOUR, GUIDE_COLOUR, Figure
from trustskin_core.output.table import points
from trustskin_core.output.units import in_points
from trustskin_core.questions.answer.basis import light_explains
from trustskin_core.questions.gaps.figures import MethodGaps, method_gaps
from trustskin_core.questions.question import Question
from trustskin_core.questions.thresholds.sections import Tuned, beside_tuned
from trustskin_core.stats.gaps import GAP_TITLES, GAPS

_OF_LIGHT = (
    "This is a gap between photos. The light is shown to matter here, and the skin is not, so do "
    "not report it as a gap by skin tone."
)


@dataclass(frozen=True)
class Verdicts:
    """The `shown` gaps under each grouping.

    `tuned` has, by grouping, what must be said if the thresholds were moved. `of_light` names
    the groupings whose gaps the light explains.
    """

    shown: list[str]
    methods: list[MethodGaps]
    tuned: dict[str, Tuned | None]
    of_light: list[str]


def _compute_verdicts(audit: CohortAudit, *, gaps: Sequence[str]) -> Verdicts:
    methods = [method_gaps(audit, name) for name in audit.methods]
    tuned = {name: beside_tuned.compute(audit, name) for name in audit.methods}
    real = [
        each.name
        for each in methods
        if audit.methods[each.name].grouping.by_colour
        and not each.provisional
        and any(each.gaps[gap].significant for gap in gaps)
    ]
    return Verdicts(list(gaps), methods, tuned, real if real and light_explains(audit) else [])


def _describe_verdicts(result: Verdicts, view: View) -> Iterator[Verdict]:
    for method in result.methods:
        shown = [method.gaps[gap] for gap in result.shown]
        only = shown[0] if len(shown) == 1 else None
        title = f"By {method.short_title}"
        if only and (pair := only.headline):
            on_class = f"{in_points(pair.value)} on {pair.class_name}"
            title += f": {on_class}" if pair.class_name else f": {in_points(only.gap.value or 0)}"
        badges: dict[str, Colour] = {}
        if method.provisional:
            badges["Provisional"] = "gray"
        elif only:
            badges[only.standing] = "red" if only.significant else "gray"
        if method.exploratory:
            badges["Exploratory"] = "orange"
        asides = [_OF_LIGHT] if method.name in result.of_light else []
        for gap in result.shown:
            said = map(str, beside_tuned.describe(result.tuned[method.name], View(gap=gap)))
            asides += [each if only else f"{GAP_TITLES[gap]}: {each}" for each in said]
        sentences = [each.verdict for each in shown]
        name = f"verdict-{method.name}"
        yield Verdict(name, sentences, title=title, badges=badges, asides=asides)


def _describe_with_picture(result: Verdicts, view: View) -> Iterator[Item]:
    """A card's asides join its sentence, since they bear on how it may be quoted."""
    for gap in result.shown:
        yield Verdict("gap", [_in_short(result, gap)])
        yield Plot("gap-by-grouping", partial(_picture, result.methods, gap), wide=True)
    for card in _describe_verdicts(result, view):
        yield replace(card, sentences=[" ".join([*card.sentences, *card.asides])], asides=())


def _in_short(result: Verdicts, gap: str) -> str:
    noun, found = f"{GAPS[gap].noun} gap", [each.gaps[gap] for each in result.methods]
    if any(each.provisional for each in result.methods):
        return f"The {noun} is provisional, since photos of one person still count as independent."
    if real := [each for each in result.methods if each.gaps[gap].significant]:
        *most, last = (each.title for each in real)
        said = f"The {noun} is more than chance by {', '.join(most)}{' and ' * bool(most)}{last}"
        if any(each.name in result.of_light for each in real):
            return f"{said}, but the light is shown to matter here, and the skin is not."
        if all(each.gaps[gap].of_photos for each in real):
            return f"{said}, but it is a gap between photos, and not one by skin tone."
        return f"{said}."
    if any(each.withheld for each in found):
        return f"The verdict on the {noun} is withheld."
    if all(each.too_few_faces or each.gap.value is None for each in found):
        return f"There are too few faces to judge the {noun}."
    return f"No grouping shows that the {noun} is more than chance."


def _picture(methods: Sequence[MethodGaps], gap: str) -> Figure:
    """A gap on one class is that of the card, and not one that rests on a few faces."""
    rows, colours = {}, []
    for method in methods:
        found = method.gaps[gap]
        if (pair := found.headline) and pair.class_name:
            rows[f"{method.title}, on {pair.class_name}"] = points(pair.value, pair.ci)
        else:
            rows[method.title] = points(found.gap.value, found.ci)
        is_real = found.significant and not method.provisional
        colours.append(CHANCE_COLOUR if is_real else GUIDE_COLOUR)
    about = "Lines are 95% intervals. Orange is more than chance"
    if any(method.provisional for method in methods):
        about = "Lines are provisional 95% intervals"
    title = f"The {GAPS[gap].noun} gap between groups, under each grouping"
    return dots(rows, colours, title, about, "Gap, in points", line_at=0)


def _choose_gaps(audit: CohortAudit, view: View) -> dict[str, Any]:
    return {"gaps": view.each("gap", "Gap", GAP_TITLES, "f1")}


verdicts = Question(_compute_verdicts, _describe_verdicts, _choose_gaps)
verdicts_with_picture = Question(_compute_verdicts, _describe_with_picture, _choose_gaps)
