"""How well the model does: overall, in each group, and on each class."""

from collections.abc import Sequence

from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.calibration import BINS, calibration
from trustskin_core.output.table import THIN_CELL, Cell, Estimate, Share, Table
from trustskin_core.stats.intervals import MEANS
from trustskin_core.stats.metrics import METRIC_TITLES, METRICS, defined

_INTERVALS = "Ranges are 95% intervals."


def overall_table(result: Audit) -> Table:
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


def group_table(result: Audit, method: str) -> Table:
    """Only the sizes, where no face is audited."""
    audited = result.method(method)
    name, title = f"groups-{method}", f"Groups by {audited.title}"
    if not result.overall.n:
        return Table(name, title, ["Group", "Faces"], list(audited.grouping.sizes.items()))
    rows: list[list[Cell]] = []
    known = result.cohort.headcount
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
    columns = ["Group", "Faces", "Audited"]
    columns += ["Accuracy", "Macro precision", "Macro recall", "Macro F1"]
    if known.people:
        columns.append("Known people" if known.without_subject else "People")
        note += " A person is counted in each group that has a photo of them."
    return Table(name, title, columns, rows, note)


def class_table(result: Audit, metric: str, methods: Sequence[str] = ("ita", "hl")) -> Table:
    """The paper's Tables II to IV: classes down, and each method's groups across."""
    classes = result.cohort.classes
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
    counted = "predicted as" if METRICS[metric].by_prediction else "labelled with"
    return Table(
        "-".join([metric, *methods]),
        f"{METRIC_TITLES[metric]} by emotion and group, by {titles}",
        columns,
        rows,
        f"{_INTERVALS} n counts the faces {counted} that emotion. Cells with fewer than "
        f"{THIN_CELL} are unreliable, and undefined ones have no value.",
    )


def confusion_tables(result: Audit, method: str) -> list[Table]:
    """One for each compared group that has faces."""
    audited, classes = result.method(method), result.cohort.classes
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


def calibration_table(result: Audit, method: str) -> Table:
    """Without rows, for a model that gives no probabilities."""
    return Table(
        f"calibration-{method}",
        f"Calibration by {result.method(method).grouping.title}",
        ["Group", "n", "Mean confidence", "Accuracy", "ECE", "ECE by chance"],
        [
            [group, each.n, each.confidence, each.accuracy, each.ece, each.chance]
            for group, each in calibration(result, method).items()
        ],
        f"ECE is the expected calibration error over {BINS} bins. Few faces inflate it: the last "
        "column is what a calibrated model typically shows on as many independent faces.",
    )
