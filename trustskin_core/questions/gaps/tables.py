"""Finished figures as tables: overall, in each group and on each class, and the gaps."""

from collections.abc import Sequence

from trustskin_core.cohorts.evidence import Evidence
from trustskin_core.errors import counted
from trustskin_core.output.table import THIN_CELL, Cell, PValue, Share, Table, points
from trustskin_core.questions.gaps.figures import Figures, MethodCounts, MethodFigures, MethodGaps
from trustskin_core.stats.gaps import GAPS, PARITY
from trustskin_core.stats.intervals import MEANS
from trustskin_core.stats.metrics import METRIC_TITLES, METRICS
from trustskin_core.tables.names import NO_ANSWER, real_classes
from trustskin_core.tables.targets import class_noun
from trustskin_core.tone.groups import UNRATED

_GAP_NOTE = (
    "A gap is the best group's value less the worst group's, with its 95% interval. Chance is a "
    "fair model's median gap at these group sizes. Common mix is the gap if all groups had the "
    "same shares of each class. p is for the two groups that differ most clearly, and allows "
    "for class mix and for testing accuracy and every class's recall together. n is the size "
    "of the smaller group. For a gap on one class, n counts only the faces behind that rate."
)
INTERVALS_NOTE = "Ranges are 95% intervals."
WORTH_NOTE = "For rated groups, n is the number of faces that the ratings are worth."
UNRATED_NOTE = (
    f"{UNRATED} holds the faces that rating has not reached yet, and those that nobody could judge."
)


def overall_table(overall: Figures) -> Table:
    """The paper's Table I."""
    rows: list[list[Cell]] = [
        [label, scores.n, *(overall.class_estimate(label, metric) for metric in METRICS)]
        for label, scores in overall.per_class.items()
    ]
    for mean in MEANS:
        means = [overall.estimate(f"{mean}_{metric}") for metric in METRICS]
        rows.append([f"{mean} mean", overall.n, *means])
    rows.append(["accuracy", overall.n, "", "", overall.estimate("accuracy")])
    columns = [class_noun(overall.per_class).title(), "n", *METRIC_TITLES.values()]
    title = "Precision, recall and F1 over all faces"
    return Table("overall", title, columns, rows, INTERVALS_NOTE)


def group_table(method: MethodFigures) -> Table:
    """If no face is audited, it gives only the groups' sizes."""
    name, title = f"groups-{method.name}", f"Groups by {_title(method)}"
    estimates = method.coverage.note if method.coverage else ""
    if estimates and method.groups[UNRATED].faces:
        estimates += f" {UNRATED_NOTE}"
    if not any(each.n for each in method.groups.values()):
        sizes = [(group, each.faces) for group, each in method.groups.items()]
        return Table(name, title, ["Group", "Faces"], sizes, estimates)
    scores = ["accuracy", *(f"macro_{metric}" for metric in METRICS)]
    rows: list[list[Cell]] = []
    for group, each in method.groups.items():
        people = [each.people] if method.headcount.people else []
        rows.append([group, each.faces, each.n, *map(each.estimate, scores), *people])
    note = INTERVALS_NOTE
    if outside := [group for group in method.groups if group not in method.compared]:
        note += f" Outside the gaps: {', '.join(outside)}."
    if estimates:
        note += f" {estimates}"
    if method.unmeasured:
        faces = counted(method.unmeasured, "face" if estimates else "rated face")
        note += f" The table includes {faces} with no measured colour."
    columns = ["Group", "Faces", "Audited"]
    columns += ["Accuracy", "Macro precision", "Macro recall", "Macro F1"]
    if method.headcount.people:
        columns.append("Known people" if method.headcount.without_subject else "People")
        note += " A person is counted in each group that has a photo of them."
    return Table(name, title, columns, rows, note)


def class_table(methods: Sequence[MethodFigures], metric: str) -> Table:
    """The paper's Tables II to IV: a row for each class, and a column for each group."""
    classes = methods[0].classes
    noun = class_noun(classes)
    columns = [noun.title()]
    rows: list[list[Cell]] = [[label] for label in (*classes, "macro mean")]
    for method in methods:
        for group in method.compared:
            columns.append(f"{method.short_title} {group}" if len(methods) > 1 else group)
            figures = method.groups[group]
            for at, (label, scores) in enumerate(figures.per_class.items()):
                rows[at].append(figures.class_estimate(label, metric, scores.behind[metric]))
            rows[-1].append(figures.estimate(f"macro_{metric}", figures.worth))
    which = "predicted as" if METRICS[metric].by_prediction else "labelled with"
    return Table(
        "-".join([metric, *(method.name for method in methods)]),
        f"{METRIC_TITLES[metric]} by {noun} and group, by {' and '.join(map(_title, methods))}",
        columns,
        rows,
        f"{INTERVALS_NOTE} n counts the faces {which} that {noun}. Cells with fewer than "
        f"{THIN_CELL} are unreliable, and undefined ones have no value."
        + (f" {WORTH_NOTE}" if any(method.coverage for method in methods) else ""),
    )


def confusion_table(method: MethodCounts, group: str) -> Table:
    confusion, per_class = method.groups[group].confusion, method.groups[group].per_class
    worth = {label: each.behind["recall"] for label, each in per_class.items() if method.coverage}
    answers = [*method.classes, NO_ANSWER][: max(map(len, confusion), default=0)]
    return Table(
        f"confusion-{method.name}-{group}",
        f"Confusion in {group}, by {method.short_title}",
        ["Label ↓, predicted →", *answers, "n"],
        [
            [label, *(Share(count, sum(row), worth.get(label)) for count in row), sum(row)]
            for label, row in zip(method.classes, confusion, strict=True)
        ],
        method.coverage.note if method.coverage else "",
    )


def gap_table(method: MethodGaps, *, others: bool = False) -> Table:
    """The paper's four gaps, or with `others` those of false positives, which it lacks."""
    rows: list[list[Cell]] = []
    for name, each in (method.other_gaps if others else method.gaps).items():
        if name == PARITY:
            continue
        title = GAPS[name].title + _classes_of(each)
        ends = [each.gap.best, each.gap.worst] if each.gap.value else [None, None]
        details: list[Cell] = [points(each.chance), points(each.common_mix), *ends, each.n]
        rows.append([title, *tested_cells(each), each.standing, *details])
    return Table(
        f"{'other-gaps' if others else 'gaps'}-{method.name}",
        f"{'Other gaps' if others else 'Gaps'} by {_title(method)}",
        ["Gap", "Value", "p", "Verdict", "Chance", "Common mix", "Best", "Worst", "n"],
        rows,
        _GAP_NOTE + (f" {WORTH_NOTE}" if method.coverage else ""),
    )


def _classes_of(evidence: Evidence) -> str:
    """The class with the widest gap need not be the one with the smallest p."""
    widest, clearest = evidence.gap.class_name, evidence.headline
    if widest is None:
        return ""
    if clearest is None or evidence.per_class[widest].p_adjusted == clearest.p_value:
        return f" ({widest})"
    return f" ({widest}; p is for {clearest.class_name})"


def tested_cells(evidence: Evidence) -> list[Cell]:
    return [points(evidence.gap.value, evidence.ci), PValue(evidence.p_value)]


def class_gap_table(method: MethodGaps, counts: MethodCounts) -> Table:
    eod, noun = method.gaps["eod"], class_noun(counts.classes)
    rows: list[list[Cell]] = []
    for label in real_classes(eod.per_class):
        each = eod.per_class[label]
        scores = [counts.groups[group].per_class[label] for group in counts.compared]
        fewest = min((each.behind["recall"] for each in scores if each.n), default=0)
        gap = points(eod.gap.per_class[label], each.ci)
        rows.append([label, gap, PValue(each.p_adjusted), fewest])
    return Table(
        f"equal-opportunity-{method.name}",
        f"Equal-opportunity gap of each {noun}, by {_title(method)}",
        [noun.title(), "Gap in recall", "p, adjusted", "Fewest faces in a group"],
        rows,
        f"The 95% intervals and the p-values allow for having tested every {noun}. A group is "
        f"tested on one only if it has {THIN_CELL} faces of it."
        + (
            " These are the numbers of faces that the ratings are worth." if method.coverage else ""
        ),
    )


def _title(method: MethodGaps) -> str:
    return f"{method.title} (provisional)" if method.provisional else method.title
