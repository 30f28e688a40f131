"""Any number of models on the same faces: each one's accuracy against its gap."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from trustskin_core.cohorts.evidence import Evidence
from trustskin_core.errors import examples
from trustskin_core.output.sections import Item, Plot, Verdict
from trustskin_core.output.style import WITH_LEGEND, figure, literal
from trustskin_core.output.table import Cell, Estimate, PValue, Table
from trustskin_core.questions.comparison.change import Change
from trustskin_core.questions.comparison.plots import MODEL_COLOURS, GroupAccuracies
from trustskin_core.stats.gaps import GAPS
from trustskin_core.stats.intervals import Interval

if TYPE_CHECKING:
    import plotly.graph_objects as go

_CHANGES = ("Change in accuracy", "Change in gap")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "x")


@dataclass(frozen=True)
class Standing:
    """One model's figures, and their changes from the first model's. The first has no changes."""

    model: str
    accuracy: Estimate
    gap: Evidence
    accuracy_change: Change | None = None
    gap_change: Change | None = None


@dataclass(frozen=True)
class Standings:
    """All the models under one method. `faces` says in words which faces they share.

    `unknown_overlap` names the models that come with no record of the faces they were trained on.
    """

    method: str
    title: str
    faces: str
    rows: list[Standing]
    unknown_overlap: list[str]
    independence: str | None
    accuracies: GroupAccuracies


def standing_items(found: Standings) -> Iterator[Item]:
    method, title, faces, rows = found.method, found.title, found.faces, found.rows
    noun = GAPS[rows[0].gap.name].noun
    yield Verdict(
        f"models-{method}",
        _sentences(rows, f"{noun} gap by {title}"),
        asides=[
            f"On the {faces} that all {len(rows)} models predicted. {_overlap(found)}",
            *filter(None, [found.independence]),
        ],
    )
    yield Plot(f"accuracy-against-gap-{method}", partial(_plot, rows, title, faces), wide=True)
    yield Table(
        f"models-{method}",
        f"{len(rows)} models, by {title}",
        ["Model", "Accuracy", _gap_title(rows), "p", "Chance", "Worst", *_CHANGES],
        [_cells(each) for each in rows],
        f"Chance is a fair model's median gap. Changes are from {rows[0].model}, and are paired. "
        "Each p and 95% interval is for one model, and does not allow for their number.",
    )


def _overlap(found: Standings) -> str:
    unknown = found.unknown_overlap
    if not unknown:
        return "None was trained on them."
    which = "any" if len(unknown) == len(found.rows) else " or ".join(map(repr, unknown))
    return f"It is unknown whether {which} was trained on them."


def _sentences(rows: Sequence[Standing], gap: str) -> list[str]:
    accuracies = {each.model: each.accuracy.value or 0.0 for each in rows}
    gaps = {each.model: size for each in rows if (size := each.gap.gap.value) is not None}
    sentences = [f"Accuracy runs {_span(accuracies)}."]
    if not gaps:
        return [*sentences, f"The {gap} is undefined, because no two groups have faces to compare."]
    sentences.append(f"The {gap} runs {_span(gaps)}.")
    changes = {each.model: each.gap_change for each in rows if each.gap_change}
    sure = {name: each.ci for name, each in changes.items() if each.ci and not each.too_few_faces}
    if unsure := [name for name in changes if name not in sure]:
        sentences.append(
            f"There are too few faces to tell the gap of {rows[0].model!r} from that of "
            f"{examples(unsure, len(rows))}."
        )
    kinds = {
        "narrower": [name for name, (_, high) in sure.items() if high < 0],
        "wider": [name for name, (low, _) in sure.items() if low > 0],
        "not shown to differ": [name for name, (low, high) in sure.items() if low <= 0 <= high],
    }
    found = [f"{kind} for {examples(names, len(rows))}" for kind, names in kinds.items() if names]
    if found:
        sentences.append(f"Beside {rows[0].model!r}, the gap is {'; '.join(found)}.")
    return sentences


def _span(values: dict[str, float]) -> str:
    low, high = (pick(values, key=values.__getitem__) for pick in (min, max))
    return f"from {values[low]:.3f} ({low}) to {values[high]:.3f} ({high})"


def _gap_title(rows: Sequence[Standing]) -> str:
    return f"{GAPS[rows[0].gap.name].title} gap"


def _cells(row: Standing) -> list[Cell]:
    gap, changes = row.gap, (row.accuracy_change, row.gap_change)
    return [
        row.model,
        row.accuracy,
        Estimate(gap.gap.value, gap.ci),
        PValue(gap.p_value),
        gap.chance,
        gap.gap.worst if gap.gap.value else None,
        *(Estimate(each.change, each.ci, signed=True) if each else None for each in changes),
    ]


def _plot(rows: Sequence[Standing], grouping: str, faces: str) -> "go.Figure":
    import plotly.graph_objects as go

    traces = []
    for at, row in enumerate(rows):
        colour, x, y = MODEL_COLOURS[at % len(MODEL_COLOURS)], row.accuracy.value, row.gap.gap.value
        if x is not None and y is not None:
            point = go.Scatter(
                name=literal(row.model),
                x=[x],
                y=[y],
                mode="markers",
                marker={"color": colour, "size": 12, "symbol": _SYMBOLS[at % len(_SYMBOLS)]},
                error_x=_reach(x, row.accuracy.ci, colour),
                error_y=_reach(y, row.gap.ci, colour),
                hovertemplate="accuracy %{x:.3f}, gap %{y:.3f}",
            )
            traces.append(point)
    return figure(
        traces,
        f"Accuracy against the gap between {grouping} groups",
        f"{faces}, with 95% intervals. Lower right is better",
        400,
        xaxis={"title": "Accuracy"},
        yaxis={"title": _gap_title(rows), "rangemode": "tozero"},
        **WITH_LEGEND,
    )


def _reach(value: float, ci: Interval | None, colour: str) -> dict[str, object] | None:
    if ci is None:
        return None
    below, above = max(value - ci[0], 0), max(ci[1] - value, 0)
    return {"array": [above], "arrayminus": [below], "color": colour, "thickness": 1.5}
