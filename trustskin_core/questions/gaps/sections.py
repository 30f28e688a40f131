"""The questions on groups and gaps. `TABS` sorts them for the Fairness page and the report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.counting import with_model
from trustskin_core.cohorts.rated import Coverage
from trustskin_core.errors import counted
from trustskin_core.output.sections import Item, Note, Plot, Verdict, View
from trustskin_core.output.table import Table
from trustskin_core.output.units import in_percent
from trustskin_core.questions.dataset import sections as data_set
from trustskin_core.questions.gaps import plots, tables
from trustskin_core.questions.gaps.by_class import class_tables_section, heatmaps_section
from trustskin_core.questions.gaps.calibration import calibration_section
from trustskin_core.questions.gaps.caveats import unpredicted_by_group, unpredicted_text
from trustskin_core.questions.gaps.figures import (
    Figures,
    MethodCounts,
    MethodFigures,
    MethodGaps,
    method_counts,
    method_figures,
    method_gaps,
    overall_figures,
)
from trustskin_core.questions.gaps.pair_sections import pairs_section
from trustskin_core.questions.gaps.power import FacesNeeded, faces_needed, needed_section
from trustskin_core.questions.gaps.slices import slices_section
from trustskin_core.questions.question import Maker, Question, choose_groupings
from trustskin_core.stats.gaps import PARITY
from trustskin_core.tables.targets import class_noun
from trustskin_core.tone.rules import RATED


@dataclass(frozen=True)
class GroupFindings:
    """Each grouping's figures, and the faces that its smallest group needs."""

    methods: list[MethodFigures]
    needed: dict[str, FacesNeeded | None]


def _compute_groups(audit: CohortAudit, *, names: Sequence[str]) -> GroupFindings:
    return GroupFindings(
        [method_figures(audit, name, gaps=False) for name in names],
        {name: faces_needed(audit, name) for name in names},
    )


def _describe_groups(result: GroupFindings, view: View) -> Iterator[Item]:
    for each in result.methods:
        needed = result.needed[each.name]
        said = needed.sentence if needed else "No two groups have faces to compare."
        yield Verdict(f"sizes-{each.name}", [said, _worst_group_sentence(each)])
        yield tables.group_table(each)
    for each in filter(plots.has_compared_faces, result.methods):
        wide = plots.has_many_groups(each.compared)
        yield Plot(f"emotions-{each.name}", partial(plots.class_counts, each), wide=wide)


def _worst_group_sentence(method: MethodFigures) -> str:
    worst = method.worst_group
    if worst is None or worst.ci is None:
        return "No group has audited faces."
    interval = "provisional 95% interval" if method.provisional else "95% interval"
    return (
        f"Worst-group accuracy is {in_percent(worst.accuracy)}, in {worst.group} "
        f"({counted(worst.n, 'face')}). Whichever group is truly worst, its {interval} is "
        f"{in_percent(worst.ci[0])} to {in_percent(worst.ci[1])}."
    )


groups_section = Question(_compute_groups, _describe_groups, choose_groupings)


@dataclass(frozen=True)
class Gaps:
    """The gaps under some groupings, among `n` audited faces."""

    methods: list[MethodGaps]
    n: int
    by_person: bool


def _compute_gaps(audit: CohortAudit, names: Sequence[str] | None = None) -> Gaps:
    methods = [method_gaps(audit, name) for name in (audit.methods if names is None else names)]
    return Gaps(methods, int(audit.overall.n), audit.cohort.people is not None)


def _describe_gaps(result: Gaps, view: View) -> Iterator[Item]:
    yield from map(tables.gap_table, result.methods)
    if result.by_person:
        yield Note("People, not photos, are resampled.")


def _describe_gap_plots(result: Gaps, view: View) -> Iterator[Item]:
    for name, gap, draw in (
        ("gaps", "accuracy", plots.gap_bars),
        ("equal-opportunity", "eod", plots.class_gap_bars),
    ):
        if any(each.gaps[gap].gap.value is not None for each in result.methods):
            yield Plot(name, partial(draw, result.methods, result.n))


gaps_section = Question(_compute_gaps, _describe_gaps)
gap_plots = Question(lambda audit: _compute_gaps(audit, audit.swept), _describe_gap_plots)


def _compute_every_gap(
    audit: CohortAudit, *, names: Sequence[str]
) -> list[tuple[MethodGaps, MethodCounts]]:
    return [(method_gaps(audit, name, others=True), method_counts(audit, name)) for name in names]


def _describe_every_gap(
    methods: list[tuple[MethodGaps, MethodCounts]], view: View
) -> Iterator[Item]:
    for method, counts in methods:
        yield tables.class_gap_table(method, counts)
        yield tables.gap_table(method, others=True)
        sentences = [each.verdict for name, each in method.other_gaps.items() if name != PARITY]
        yield Verdict(f"other-gaps-{method.name}", sentences)


every_gap_section = Question(_compute_every_gap, _describe_every_gap, choose_groupings)


@dataclass(frozen=True)
class FunnelSteps:
    """How many images remain after each step, and what is known of those that were lost."""

    steps: dict[str, int]
    unpredicted: dict[str, dict[str, int]]
    unmeasured: int
    unmeasured_accuracy: float | None
    coverage: Coverage | None


def _compute_funnel(audit: CohortAudit) -> FunnelSteps:
    audit = with_model(audit)
    funnel, model = audit.cohort.funnel, audit.cohort.model
    steps = {
        "Found": funnel.found,
        f"In the split {audit.split!r}": funnel.unfiltered,
    }
    if where := audit.cohort.where:
        steps[f"Where {' and '.join(where)}"] = funnel.in_split + funnel.copies
    if funnel.copies:
        steps["Not a copy of another"] = funnel.in_split
    if model is None:
        steps["Measured"] = len(audit.cohort.rows)
    else:
        if model.trained_on is not None:
            steps["Not known to be of people it was trained on"] = funnel.not_trained_on
        steps |= {
            "Labelled": funnel.labelled,
            "Predicted": funnel.predicted,
            "Measured": funnel.measured,
        }
        for each in audit.methods.values():
            steps[f"Grouped by {each.grouping.title}"] = round(each.compared_cube.sum())
    if not audit.cohort.study.has_colours:
        del steps["Measured"]
    unmeasured = funnel.predicted - funnel.measured
    coverage = audit.methods[RATED].coverage if model and audit.rated else None
    unpredicted = unpredicted_by_group(audit)
    return FunnelSteps(steps, unpredicted, unmeasured, funnel.excluded_accuracy, coverage)


def _describe_funnel(result: FunnelSteps, view: View) -> Iterator[Item]:
    notes = []
    if result.unpredicted:
        where = unpredicted_text(result.unpredicted)
        notes.append(f"Measured faces with a label and no prediction, {where}.")
    if result.unmeasured_accuracy is not None:
        notes.append(
            f"On the {result.unmeasured:,} that were predicted but not measured, "
            f"the model's accuracy is {in_percent(result.unmeasured_accuracy)}."
        )
    if result.coverage:
        notes.append(result.coverage.note)
        if result.coverage.covered < result.steps["Predicted"]:
            notes.append("The other faces join those groups as rating goes on.")
    rows = list(result.steps.items())
    yield Table("funnel", "From images to groups", ["Step", "Images"], rows, " ".join(notes))


funnel_section = Question(_compute_funnel, _describe_funnel)


@dataclass(frozen=True)
class Overall:
    figures: Figures
    funnel: FunnelSteps


def _compute_overall(audit: CohortAudit) -> Overall:
    return Overall(overall_figures(audit), _compute_funnel(audit))


def _describe_overall(result: Overall, view: View) -> Iterator[Item]:
    yield tables.overall_table(result.figures)
    yield from _describe_funnel(result.funnel, view)


overall_section = Question(_compute_overall, _describe_overall)


def _compute_confusion(audit: CohortAudit, *, names: Sequence[str]) -> list[MethodCounts]:
    return [method_counts(audit, name) for name in names]


def _mistake(method: MethodCounts, group: str) -> str:
    rows, answers = method.groups[group].confusion, (*method.classes, None)
    wrong = [
        (count, -at, -column)
        for at, row in enumerate(rows)
        for column, count in enumerate(row)
        if count and column != at
    ]
    start = f"Among photos that measure {group}" if method.of_photos else f"In {group}"
    if not wrong:
        return f"{start}, the model makes no mistake."
    count, at, column = map(abs, max(wrong))
    label, answer = answers[at], answers[column]
    mistake = f"give no answer for {label}" if answer is None else f"read {label} as {answer}"
    return (
        f"{start}, the commonest mistake is to {mistake}: {'about ' if method.coverage else ''}"
        f"{count:,} of {counted(sum(rows[at]), 'face')} with that label."
    )


def _describe_confusion(methods: list[MethodCounts], view: View) -> Iterator[Item]:
    for method in methods:
        if filled := [group for group in method.compared if method.groups[group].n]:
            groups = view.each("mistakes", "Group", {name: name for name in filled}, filled[-1])
            yield Verdict(f"mistakes-{method.name}", [_mistake(method, each) for each in groups])
            yield from (tables.confusion_table(method, each) for each in groups)
    yield Note(
        "Each cell counts faces, and is shaded by its share of the row. Rows with few faces are "
        "faded."
    )


confusion_section = Question(_compute_confusion, _describe_confusion, choose_groupings)

# A tab shows its first section, and the others on request.
TABS: dict[str, dict[str, Maker]] = {
    "By emotion": {
        "By emotion and group": heatmaps_section,
        "Each emotion with its intervals": class_tables_section,
    },
    "Gaps": {"Tables of gaps": gaps_section, "Every gap": every_gap_section},
    "Groups": {
        "Groups": groups_section,
        "Overall": overall_section,
        "Faces needed": needed_section,
    },
    "Other causes": {"Slices": slices_section, "Like faces": pairs_section},
    "Errors": {"Confusion": confusion_section, "Calibration": calibration_section},
    data_set.TITLE: {data_set.TITLE: data_set.data_set_section},
}


def tabs_for(audit: CohortAudit) -> dict[str, dict[str, Maker]]:
    """`TABS`, with titles that fit the audit's classes."""
    noun = class_noun(audit.cohort.classes)
    return {
        tab.replace("emotion", noun): {
            title.replace("emotion", noun): each for title, each in parts.items()
        }
        for tab, parts in TABS.items()
    }


def sections_for(audit: CohortAudit) -> dict[str, Maker]:
    """Every tab's sections, in order."""
    return {title: each for parts in tabs_for(audit).values() for title, each in parts.items()}
