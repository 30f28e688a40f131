"""How well the model does, overall, in each group and on each class, and the gaps in that."""

from collections.abc import Sequence

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.evidence import Evidence
from trustskin_core.errors import counted
from trustskin_core.output.table import THIN_CELL, Cell, Estimate, PValue, Share, Table
from trustskin_core.questions.gaps.caveats import unpredicted_by_group
from trustskin_core.stats.gaps import GAPS
from trustskin_core.stats.intervals import MEANS
from trustskin_core.stats.metrics import METRIC_TITLES, METRICS, defined

GAP_NOTE = (
    "A gap is the best group's value against the worst's, with its 95% interval. Chance is a fair "
    "model's median gap at these group sizes. Common mix is the gap if all groups had the same "
    "shares of each emotion. p is for the two groups that differ most clearly. n counts the "
    "faces at the gap's thinner end."
)
_PARITY_NOTE = (
    "For demographic parity, best means most often given that emotion, and p and chance do not "
    "allow for class mix."
)

_INTERVALS = "Ranges are 95% intervals."


def overall_table(result: CohortAudit) -> Table:
    """The paper's Table I."""
    metrics, intervals = result.overall, result.overall_intervals
    values = {name: getattr(metrics, name) for name in METRIC_TITLES}
    rows: list[list[Cell]] = [
        [label, int(metrics.support[at])] for at, label in enumerate(result.cohort.classes)
    ]
    for at, (row, bounds) in enumerate(zip(rows, intervals.per_class.values(), strict=True)):
        row += [Estimate(defined(each[at]), bounds[name]) for name, each in values.items()]
    for mean in MEANS:
        means = [
            Estimate(defined(getattr(metrics, mean)(each)), intervals.summary[f"{mean}_{name}"])
            for name, each in values.items()
        ]
        rows.append([f"{mean} mean", int(metrics.n), *means])
    accuracy = Estimate(defined(metrics.accuracy), intervals.summary["accuracy"])
    rows.append(["accuracy", int(metrics.n), "", "", accuracy])
    columns = ["Emotion", "n", *METRIC_TITLES.values()]
    return Table("overall", "Precision, recall and F1 over all faces", columns, rows, _INTERVALS)


def group_table(result: CohortAudit, method: str) -> Table:
    """Only the sizes, where no face is audited."""
    audited = result.method(method)
    name, title = f"groups-{method}", f"Groups by {audited.title}"
    if not audited.cube.any():
        return Table(name, title, ["Group", "Faces"], list(audited.grouping.sizes.items()))
    rows: list[list[Cell]] = []
    known = audited.counted.cohort.headcount
    for group, faces in audited.grouping.sizes.items():
        metrics, bounds = audited.by_group[group], audited.uncertainty.by_group[group].summary
        scores = {"accuracy": metrics.accuracy} | {
            f"macro_{metric}": metrics.macro(getattr(metrics, metric)) for metric in METRIC_TITLES
        }
        estimates = [Estimate(defined(score), bounds[key]) for key, score in scores.items()]
        people = [audited.headcounts[group].people] if known.people else []
        rows.append([group, faces, int(metrics.n), *estimates, *people])
    aside = [group for group in audited.grouping.names if group not in audited.grouping.compared]
    note = _INTERVALS + (f" Outside the gaps: {', '.join(aside)}." if aside else "")
    if unmeasured := len(audited.grouping.unmeasured):
        note += f" It includes {counted(unmeasured, 'rated face')} with no measured colour."
    columns = ["Group", "Faces", "Audited"]
    columns += ["Accuracy", "Macro precision", "Macro recall", "Macro F1"]
    if known.people:
        columns.append("Known people" if known.without_subject else "People")
        note += " A person is counted in each group that has a photo of them."
    return Table(name, title, columns, rows, note)


def class_table(result: CohortAudit, metric: str, methods: Sequence[str] = ("ita", "hl")) -> Table:
    """The paper's Tables II to IV: classes down, and each method's groups across."""
    classes = result.method(methods[0]).classes
    columns = ["Emotion"]
    rows: list[list[Cell]] = [[label] for label in (*classes, "macro mean")]
    for audited in map(result.method, methods):
        for group in audited.grouping.compared:
            columns.append(f"{audited.grouping.title} {group}" if len(methods) > 1 else group)
            metrics, bounds = audited.by_group[group], audited.uncertainty.by_group[group]
            values, behind = getattr(metrics, metric), metrics.behind(metric)
            for at, label in enumerate(classes):
                ci = bounds.per_class[label][metric]
                rows[at].append(Estimate(defined(values[at]), ci, int(behind[at])))
            mean = defined(metrics.macro(values))
            rows[-1].append(Estimate(mean, bounds.summary[f"macro_{metric}"], int(metrics.n)))
    titles = " and ".join(result.methods[name].title for name in methods)
    behind_n = "predicted as" if METRICS[metric].by_prediction else "labelled with"
    return Table(
        "-".join([metric, *methods]),
        f"{METRIC_TITLES[metric]} by emotion and group, by {titles}",
        columns,
        rows,
        f"{_INTERVALS} n counts the faces {behind_n} that emotion. Cells with fewer than "
        f"{THIN_CELL} are unreliable, and undefined ones have no value.",
    )


def confusion_tables(result: CohortAudit, method: str) -> list[Table]:
    """One for each compared group that has faces."""
    audited = result.method(method)
    classes = audited.classes
    return [
        Table(
            f"confusion-{method}-{group}",
            f"Confusion in {group}, by {audited.grouping.title}",
            ["Label ↓, predicted →", *classes, "n"],
            [
                [label, *(Share(count, sum(row)) for count in row), sum(row)]
                for label, row in zip(classes, counts.tolist(), strict=True)
            ],
        )
        for group, counts in zip(audited.grouping.compared, audited.compared_cube, strict=True)
        if counts.any()
    ]


def gap_table(result: CohortAudit, method: str, *, others: bool = False) -> Table:
    """The paper's four gaps, or with `others` the three that it lacks."""
    audited = result.method(method)
    gaps = audited.uncertainty.other_gaps if others else audited.uncertainty.gaps
    rows: list[list[Cell]] = []
    for name, each in gaps.items():
        gap = each.gap
        title = GAPS[name].title + _classes_of(each)
        ends = [gap.best, gap.worst] if gap.value else [None, None]
        rows.append([title, *tested_cells(each), each.chance, each.common_mix, *ends, each.n])
    kind = "Other gaps" if others else "Gaps"
    return Table(
        f"{'other-' * others}gaps-{method}",
        f"{kind} by {audited.title}",
        ["Gap", "Value", "p", "Chance", "Common mix", "Best", "Worst", "n"],
        rows,
        f"{GAP_NOTE} {_PARITY_NOTE}" if others else GAP_NOTE,
    )


def _classes_of(evidence: Evidence) -> str:
    """The class with the widest gap need not be the one with the smallest p."""
    widest, clearest = evidence.gap.class_name, evidence.clearest
    if widest is None or clearest is None:
        return ""
    if evidence.per_class[widest].p_adjusted == clearest.p_value:
        return f" ({widest})"
    return f" ({widest}; p is for {clearest.class_name})"


def tested_cells(evidence: Evidence) -> list[Cell]:
    return [Estimate(evidence.gap.value, evidence.ci), PValue(evidence.p_value)]


def class_gap_table(result: CohortAudit, method: str) -> Table:
    audited = result.method(method)
    eod = audited.uncertainty.gaps["eod"]
    support = audited.compared_cube.sum(axis=-1).T
    fewest = [int(faces[faces > 0].min()) if faces.any() else 0 for faces in support]
    return Table(
        f"equal-opportunity-{method}",
        f"Equal-opportunity gap of each emotion, by {audited.title}",
        ["Emotion", "Gap in recall", "p, adjusted", "Fewest faces in a group"],
        [
            [label, Estimate(eod.gap.per_class[label], each.ci), PValue(each.p_adjusted), n]
            for (label, each), n in zip(eod.per_class.items(), fewest, strict=True)
        ],
        "The 95% intervals and the p-values allow for having tested every emotion.",
    )


def funnel_table(result: CohortAudit) -> Table:
    funnel, model = result.cohort.funnel, result.cohort.model
    steps = {
        "Found": funnel.found,
        f"In the split {result.split!r}": funnel.in_split + funnel.filtered_out,
    }
    if where := result.cohort.where:
        steps[f"Where {' and '.join(where)}"] = funnel.in_split
    if model is None:
        steps["Measured"] = len(result.cohort.rows)
    else:
        if model.trained_on is not None:
            steps["Not known to be of people it was trained on"] = funnel.not_trained_on
        steps |= {
            "Labelled": funnel.labelled,
            "Predicted": funnel.predicted,
            "Measured": funnel.measured,
        }
        for each in result.methods.values():
            steps[f"Grouped by {each.grouping.title}"] = int(each.compared_cube.sum())
    notes = []
    if unpredicted := unpredicted_by_group(result):
        notes.append(f"Measured faces with a label and no prediction, {unpredicted}.")
    if funnel.excluded_accuracy is not None:
        notes.append(
            f"On the {funnel.predicted - funnel.measured:,} that were predicted but not measured, "
            f"the model's accuracy is {funnel.excluded_accuracy:.3f}."
        )
    rows = list(steps.items())
    return Table("funnel", "From images to groups", ["Step", "Images"], rows, " ".join(notes))
