"""Precision, recall and F1 on each class in each group, as heatmaps and as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.output.sections import Item, Plot, Verdict, View
from trustskin_core.output.table import THIN_CELL
from trustskin_core.output.units import in_percent
from trustskin_core.questions.gaps import plots, tables
from trustskin_core.questions.gaps.figures import (
    MethodCounts,
    MethodFigures,
    method_counts,
    method_figures,
)
from trustskin_core.questions.question import Question
from trustskin_core.stats.metrics import METRIC_TITLES
from trustskin_core.tables.targets import class_noun
from trustskin_core.tone.groups import SWEPT_MEASURES

_CLASSES_ACROSS = 12


@dataclass(frozen=True)
class Heatmaps:
    metrics: Sequence[str]
    methods: list[MethodCounts]


def _compute_heatmaps(
    audit: CohortAudit, *, metrics: Sequence[str], names: Sequence[str]
) -> Heatmaps:
    return Heatmaps(metrics, [method_counts(audit, name) for name in names])


def _describe_heatmaps(result: Heatmaps, view: View) -> Iterator[Item]:
    """A single heatmap has the whole width, and a sentence."""
    shade = view.one("shade", "Colour by", plots.SHADES, "difference")
    alone = len(result.metrics) == len(result.methods) == 1
    for metric in result.metrics:
        for each in result.methods:
            if alone:
                yield Verdict("widest", [_widest(each, metric)])
            if plots.has_compared_faces(each):
                wide = plots.has_many_groups(each.compared)
                wide |= alone and len(each.classes) <= _CLASSES_ACROSS
                yield Plot(
                    f"{metric}-{each.name}",
                    partial(plots.metric_heatmap, each, metric, shade, across=wide),
                    wide=wide,
                    owner=each if shade == "difference" and alone else None,
                )


def _widest(method: MethodCounts, metric: str) -> str:
    """Where the picture's contrast is strongest, among the cells that are not faded."""
    ranges, start = [], "As measured"
    for label in method.classes:
        cells = {group: method.groups[group].per_class[label] for group in method.compared}
        known = sorted(
            (value, group)
            for group, each in cells.items()
            if (value := getattr(each, metric)) is not None and each.behind[metric] >= THIN_CELL
        )
        if any(0 < each.behind[metric] < THIN_CELL for each in cells.values()):
            start = "Leaving out the cells with too few faces"
        if len(known) > 1:
            ranges.append((known[-1][0] - known[0][0], label, known[0], known[-1]))
    noun, name = class_noun(method.classes), "F1" if metric == "f1" else metric
    if not ranges:
        return f"No {noun} has {THIN_CELL} faces in two groups, which it takes to compare them."
    size, label, *ends = max(ranges)
    if not size:
        return f"{start}, {name} is the same in every group."
    low, high = (f"{in_percent(value)} in {group}" for value, group in ends)
    return f"{start}, {name} differs most on {label}: from {low} to {high}."


def _compute_tables(
    audit: CohortAudit, *, metrics: Sequence[str], names: Sequence[str]
) -> tuple[Sequence[str], list[MethodFigures]]:
    return metrics, [method_figures(audit, name, gaps=False) for name in names]


def _describe_tables(
    result: tuple[Sequence[str], list[MethodFigures]], view: View
) -> Iterator[Item]:
    metrics, methods = result
    papers = [each for each in methods if each.name in SWEPT_MEASURES]
    for metric in metrics:
        if papers:
            yield tables.class_table(papers, metric)
        for each in methods[len(papers) :]:
            yield tables.class_table([each], metric).transposed("Group")


def _choose(audit: CohortAudit, view: View) -> dict[str, Any]:
    metrics = view.each("metric", "Metric", METRIC_TITLES, "recall")
    return {"metrics": metrics, "names": audit.shown(view)}


heatmaps_section = Question(_compute_heatmaps, _describe_heatmaps, _choose)
class_tables_section = Question(_compute_tables, _describe_tables, _choose)
