"""What stands first in every output: the finding, the warnings, and the verdict on each gap."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.uncertainty import Uncertainty
from trustskin_core.errors import counted
from trustskin_core.output.sections import Caveat, Colour, Item, Level, Note, Plot, Verdict, View
from trustskin_core.output.table import Cell, Estimate, Table, p_text
from trustskin_core.questions.explanations.probe import probe_caveats
from trustskin_core.questions.gaps.caveats import caveats, independence
from trustskin_core.questions.gaps.pair_sections import pair_caveats, pair_verdicts
from trustskin_core.questions.gaps.plots import accuracy_by_group
from trustskin_core.questions.gaps.sentences import all_gaps_sentences, standing, the_model
from trustskin_core.questions.measurement.reliability import trust_summary
from trustskin_core.questions.measurement.sections import measurement_caveats
from trustskin_core.questions.measurement.skin_or_light import slopes_summary
from trustskin_core.questions.mitigation.mitigation import mitigation_caveats
from trustskin_core.questions.review.corrections import correction_caveats
from trustskin_core.questions.thresholds.sections import beside_tuned
from trustskin_core.report.prose import limits
from trustskin_core.stats.gaps import GAP_TITLES
from trustskin_core.stats.metrics import defined
from trustskin_core.study import journal
from trustskin_core.tone.agreement import agreement

_MOST_WARNINGS = 10


def warnings(result: CohortAudit, view: View) -> list[Caveat]:
    """All that the study knows that bears on a finding, the most serious first."""
    asked = (
        pair_caveats,
        measurement_caveats,
        probe_caveats,
        mitigation_caveats,
        correction_caveats,
    )
    found = list(chain(caveats(result), *(each(result, view) for each in asked)))
    if damage := journal.damage(result.cohort.study):
        found.append(Caveat(Level.WARNING, damage))
    return sorted(found, key=lambda each: each.level)


def finding_items(result: CohortAudit, view: View, height: int = 300) -> Iterator[Item]:
    """The finding and its picture."""
    if not result.overall.n:
        return
    method = result.methods["hl"]
    uncertainty = method.uncertainty_for(view)
    # A finding of a real gap hides nothing.
    asides = _beside(method, uncertainty, others=not uncertainty.gaps["accuracy"].significant)
    yield Verdict("finding", finding(result, uncertainty), asides=asides)
    yield Plot("accuracy", partial(accuracy_by_group, method, uncertainty, height))
    yield from pair_verdicts(result)


def causes(result: CohortAudit, view: View) -> Iterator[Item]:
    """Whether the groups can be trusted, and whether it is skin or light, with its picture."""
    if len(result.cohort.rows):
        yield from trust_summary(result, view)
    if result.overall.n:
        yield from slopes_summary(result, view)


def summary(result: CohortAudit, view: View) -> Iterator[Item]:
    """What a reviewer can read alone, in two pages."""
    found, said = [*finding_items(result, view), *causes(result, view)], warnings(result, view)
    yield from (each for each in found if not isinstance(each, Plot))
    yield from said[:_MOST_WARNINGS]
    if rest := len(said[_MOST_WARNINGS:]):
        yield Note(f"{counted(rest, 'more note')} in the appendix, under Verdicts.")
    yield from (each for each in found if isinstance(each, Plot))
    yield _overview(result)
    yield Note(" ".join(limits(result)[:4]))


def verdicts(result: CohortAudit, view: View) -> Iterator[Item]:
    """On each gap that is asked for, under each grouping."""
    gaps = view.each("gap", "Gap", GAP_TITLES, "f1")
    for name, method in result.methods.items():
        uncertainty, title = method.uncertainty_for(view), f"By {method.grouping.title}"
        shown = [uncertainty.gaps[gap] for gap in gaps]
        badges: dict[str, Colour] = {}
        if len(shown) == 1 and (pair := shown[0].headline):
            on = f"{abs(pair.value):.3f} on {pair.class_name}"
            title += f": {on if pair.class_name else f'{shown[0].gap.value:.3f}'}"
        if uncertainty.provisional:
            badges["Provisional"] = "gray"
        elif len(shown) == 1:
            badges[standing(shown[0])] = "red" if shown[0].significant else "gray"
        if method.exploratory:
            badges["Exploratory"] = "orange"
        asides = _beside(method, uncertainty)
        for gap in gaps:
            named = f"{GAP_TITLES[gap]}: " * (len(gaps) > 1)
            asides += [named + each for each in beside_tuned(result, name, gap, view)]
        sentences = [each.verdict for each in shown]
        yield Verdict(f"verdict-{name}", sentences, title=title, badges=badges, asides=asides)


def _beside(method: MethodAudit, uncertainty: Uncertainty, *, others: bool = True) -> list[str]:
    """The other gaps that stand out, and whether photos had to be taken as independent."""
    gaps = all_gaps_sentences(uncertainty) if others and not uncertainty.provisional else []
    return [*gaps, *filter(None, [independence(method.cohort)])]


def _overview(result: CohortAudit) -> Table:
    rows: list[list[Cell]] = []
    for method in map(result.method, result.swept):
        for group in method.grouping.compared:
            metrics, count = method.by_group[group], method.headcounts[group]
            accuracy = Estimate(defined(metrics.accuracy), method.uncertainty.accuracies[group])
            faces = int(metrics.n) if method.cube.any() else method.grouping.sizes[group]
            rows.append([method.title, group, faces, count.people or None, accuracy])
    columns = ["Method", "Group", "Faces", "Known people", "Accuracy"]
    return Table("overview", "The groups", columns, rows, "Ranges are 95% intervals.")


def finding(result: CohortAudit, uncertainty: Uncertainty) -> list[str]:
    """What the model does, whether that is more than chance, and what ITA would have said.

    `uncertainty` is that of H*-L*. The gap is always accuracy's, so the most striking of the four
    is never picked after the fact. It speaks of photos unless the tone is known to be reliable.
    """
    method, evidence = result.methods["hl"], uncertainty.gaps["accuracy"]
    gap = evidence.gap
    first = (
        f"{the_model(result)} reads the expression correctly in "
        f"{result.overall.accuracy:.0%} of {counted(int(result.overall.n), 'face')}"
        f"{result.cohort.headcount.of_people}"
    )
    if gap.value is None or evidence.p_value is None or evidence.ci is None:
        return [
            f"{first}.",
            "Fewer than two skin-tone groups have faces, so no gap can be measured.",
            _by_ita(result),
        ]
    best, worst = (f"{method.by_group[str(end)].accuracy:.0%}" for end in (gap.best, gap.worst))
    if evidence.of_photos:
        first += f": {best} of photos that measure {gap.best}, and {worst} of photos that measure "
        first += f"{gap.worst}."
    else:
        first += f": {best} in the {gap.best} group, and {worst} in the {gap.worst} group."
    low, high = (_points(bound) for bound in evidence.ci)
    if evidence.significant and (pair := evidence.headline):
        ends = "" if pair.value == gap.value else f" between {gap.best} and {gap.worst}"
        second = (
            f"{evidence.ranking(pair)} by more than chance explains ({p_text(pair.p_value)}), and "
            f"the gap of {_points(gap.value)} points{ends} may truly be from {low} to {high}"
        )
    elif evidence.too_few_faces:
        second = (
            f"With only {counted(evidence.n or 0, 'face')} at one end, that gap of "
            f"{_points(gap.value)} points could be chance ({p_text(evidence.p_value)}), or the "
            "true gap far larger"
        )
    else:
        second = (
            f"That gap of {_points(gap.value)} points could be chance "
            f"({p_text(evidence.p_value)}), though a true gap of up to {high} points "
            "is not ruled out"
        )
    if evidence.exploratory:
        second += "; the rules are exploratory, so confirm this on other faces"
    if evidence.provisional:
        second += " (provisional)"
    return [first, evidence.as_sentence(second), _by_ita(result)]


def _by_ita(result: CohortAudit) -> str:
    table = agreement(result.methods["ita"].grouping, result.methods["hl"].grouping)
    moved = 1 - np.trace(table.counts) / table.counts.sum()
    gap = result.methods["ita"].gaps["accuracy"].value
    then = "" if gap is None else f", and the gap would be {_points(gap)} points"
    return f"Grouped by ITA instead of H*-L*, {moved:.0%} of the faces would change group{then}."


def _points(share: float) -> str:
    return f"{100 * share:.1f}"
