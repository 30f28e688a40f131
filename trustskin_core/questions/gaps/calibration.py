"""Whether the model's confidence means the same in every group."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.errors import Message, Remedy, counted
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import Item, Missing, Plot, View
from trustskin_core.output.style import GUIDE_COLOUR, WITH_LEGEND, figure, group_colour, literal
from trustskin_core.output.table import THIN_CELL, Cell, Table, percent, points
from trustskin_core.questions.gaps.figures import MethodCounts, method_counts
from trustskin_core.questions.gaps.plots import has_many_groups
from trustskin_core.questions.question import Question
from trustskin_core.stats.metrics import ratio

BINS = 10


def no_probabilities(unit: str | None) -> Message:
    scores = f"probabilities in {unit}_pred" if unit else "a column of scores for each class"
    run = Remedy("get them from the model", command="predict", option="model", value="MODEL")
    add = Remedy(f"add a table with {scores}", command="predict", option="table", value="TABLE")
    return Message("These predictions have no probabilities.", *([add] if unit else [run, add]))


@dataclass(frozen=True, eq=False)
class Calibration:
    """One group's confidence in the predicted class, against how often that class is right.

    `ece` is the expected calibration error. Few faces inflate it, so `chance` is its median for a
    calibrated model on as many independent faces. The `bin_` arrays make a reliability diagram.
    After guided rating, `n` is an estimate, and `bin_n` has effective sizes.
    """

    n: int
    confidence: float
    accuracy: float
    ece: float
    chance: float
    bin_n: np.ndarray
    bin_confidence: np.ndarray
    bin_accuracy: np.ndarray


@dataclass(frozen=True)
class Calibrations:
    """Each grouping's groups that have probabilities. `counts` has its title and its groups."""

    methods: dict[str, dict[str, Calibration]]
    counts: dict[str, MethodCounts] = not_in_json()
    unit: str | None = not_in_json()


def calibration(audit: CohortAudit, method: str) -> dict[str, Calibration]:
    """Each group that has faces with probabilities. Empty for a model that gives none."""
    audited = audit.method(method).counted
    cohort = audited.cohort
    if cohort.model is None:
        return {}
    confidence = cohort.confidence
    known = ~np.isnan(confidence)
    # Probabilities are stored in single precision, where 0.3 lies just above its bin's edge.
    bins = np.clip(np.ceil((confidence[known] * BINS).round(5)).astype(int) - 1, 0, BINS - 1)
    names, (at, groups, values) = audited.grouping.names, audited.audited_weights.among(known)
    correct = cohort.true == cohort.predicted
    faces, squares, stated, right = (
        np.bincount(groups * BINS + bins[at], values * each, len(names) * BINS).reshape(-1, BINS)
        for each in (1, values, confidence[known][at], correct[known][at])
    )
    sizes = np.nan_to_num(ratio(faces.clip(0) ** 2, np.fmax(squares, faces))).round().astype(int)
    found = {}
    for name, n, worth, sure, hits in zip(names, faces, sizes, stated, right, strict=True):
        if round(total := n.sum()) > 0:
            rng = audited.draws.of(name).generator("calibration")
            rates = np.nan_to_num(ratio(sure, n)).clip(0, 1)
            tried = np.maximum(worth, 1)
            calibrated = rng.binomial(tried, rates, (audited.draws.count, BINS)) * (n / tried)
            found[name] = Calibration(
                n=round(total),
                confidence=float(np.clip(sure.sum() / total, 0, 1)),
                accuracy=float(np.clip(hits.sum() / total, 0, 1)),
                ece=float(min(np.abs(hits - sure).sum() / total, 1)),
                chance=float(np.median(np.abs(calibrated - sure).sum(axis=1)) / total),
                bin_n=worth,
                bin_confidence=ratio(sure, n).clip(0, 1),
                bin_accuracy=ratio(hits, n).clip(0, 1),
            )
    return found


def _compute(audit: CohortAudit, *, names: Sequence[str]) -> Calibrations:
    return Calibrations(
        {name: calibration(audit, name) for name in names},
        {name: method_counts(audit, name) for name in names},
        audit.cohort.study.target,
    )


def _describe(result: Calibrations, view: View) -> Iterator[Item]:
    found = [(result.counts[name], groups) for name, groups in result.methods.items() if groups]
    if not found:
        yield Missing(no_probabilities(result.unit))
    for method, groups in found:
        wide = has_many_groups(method.compared)
        if any(groups[name].bin_n.max() >= THIN_CELL for name in method.compared if name in groups):
            yield Plot(f"calibration-{method.name}", partial(_diagram, method, groups), wide=wide)
    yield from (_table(method, groups) for method, groups in found)


def _table(method: MethodCounts, groups: Mapping[str, Calibration]) -> Table:
    rows: list[list[Cell]] = [
        [
            group,
            each.n,
            percent(each.confidence),
            percent(each.accuracy),
            points(each.ece),
            points(each.chance),
        ]
        for group, each in groups.items()
    ]
    return Table(
        f"calibration-{method.name}",
        f"Calibration by {method.short_title}",
        ["Group", "n", "Mean confidence", "Accuracy", "ECE", "ECE by chance"],
        rows,
        f"ECE is the expected calibration error over {BINS} bins. Few faces inflate it: the last "
        "column is what a calibrated model typically shows on as many independent faces."
        + (f" {method.coverage.note}" if method.coverage else ""),
    )


def _diagram(method: MethodCounts, groups: Mapping[str, Calibration]) -> go.Figure:
    """Bins with few faces are left out, since they would zigzag between 0 and 1."""
    ideal: dict[str, Any] = {"color": GUIDE_COLOUR, "dash": "dash", "width": 1}
    traces = [go.Scatter(x=[0, 1], y=[0, 1], mode="lines", line=ideal, showlegend=False)]
    shown = {name: each for name, each in groups.items() if name in method.compared}
    for name, each in shown.items():
        kept, colour = each.bin_n >= THIN_CELL, group_colour(name, method.compared)
        traces.append(
            go.Scatter(
                name=f"{literal(name)} ({each.n:,})",
                x=each.bin_confidence[kept].tolist(),
                y=each.bin_accuracy[kept].tolist(),
                customdata=each.bin_n[kept].tolist(),
                mode="lines+markers",
                line_color=colour,
                marker={"color": colour, "size": 7},
                hovertemplate="%{y:.1%} right at %{x:.1%} sure, n = %{customdata:,}",
            )
        )
    return figure(
        traces,
        f"Confidence against accuracy by {method.short_title}",
        f"{counted(sum(each.n for each in shown.values()), 'face')}. Bins of under {THIN_CELL} "
        "are not drawn",
        380,
        xaxis={
            "title": "Probability of the predicted class",
            "range": [0, 1.02],
            "tickformat": ".0%",
        },
        yaxis={"title": "Share right", "range": [0, 1.03], "tickformat": ".0%"},
        **WITH_LEGEND,
    )


calibration_section = Question(
    _compute, _describe, lambda audit, view: {"names": audit.leading_first(view)}
)
