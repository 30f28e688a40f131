"""The verdict on each of the paper's gaps, under each grouping."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.output.sections import Colour, Item, Verdict, View
from trustskin_core.output.units import in_points
from trustskin_core.questions.answer.basis import light_explains
from trustskin_core.questions.gaps.figures import MethodGaps, method_gaps
from trustskin_core.questions.question import Question
from trustskin_core.questions.thresholds.sections import Tuned, beside_tuned
from trustskin_core.stats.gaps import GAP_TITLES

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


def _describe_verdicts(result: Verdicts, view: View) -> Iterator[Item]:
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


def _choose_gaps(audit: CohortAudit, view: View) -> dict[str, Any]:
    return {"gaps": view.each("gap", "Gap", GAP_TITLES, "f1")}


verdicts = Question(_compute_verdicts, _describe_verdicts, _choose_gaps)
