"""Any number of models on the same faces: each one's accuracy against its gap."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle

from trustskin_core.errors import examples
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import Item, Plot, Verdict
from trustskin_core.output.style import WITH_LEGEND, Figure, error_bars, figure, literal, scatter
from trustskin_core.output.table import Cell, Estimate, PValue, Table
from trustskin_core.questions.comparison.change import Change
from trustskin_core.stats.gaps import GAPS
from trustskin_core.stats.intervals import Interval

MODEL_COLOURS = ("#cc79a7", "#2a93a4", "#e69f00", "#7a4fc9", "#009e73", "#d55e00", "#56b4e9")
_CHANGES = ("Change in accuracy", "Change in gap")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "x")


@dataclass(frozen=True)
class ModelScore:
    """One model's figure, and its change from the first model's. The first has no change."""

    value: float | None
    ci: Interval | None
    change: Change | None


@dataclass(frozen=True)
class ModelGap(ModelScore):
    """`chance` is a fair model's median gap, and `worst` is the group that does worst."""

    p_value: float | None
    chance: float | None = not_in_json()
    worst: str | None = not_in_json()


@dataclass(frozen=True)
class Standing:
    model: str
    accuracy: ModelScore
    gap: ModelGap


@dataclass(frozen=True)
class Standings:
    """All the models under one method. `faces` says in words which faces they share.

    `unknown_overlap` names the models that come with no record of the faces they were trained on.
    `withheld` names those that have no verdict of their own.
    """

    method: str
    gap: str
    title: str
    faces: str
    rows: list[Standing]
    unknown_overlap: list[str]
    independence: str | None
    withheld: list[str]


def standing_items(found: Standings) -> Iterator[Item]:
    method, title, faces, rows = found.method, found.title, found.faces, found.rows
    noun = GAPS[found.gap].noun
    yield Verdict(
        f"models-{method}",
        _sentences(rows, f"{noun} gap by {title}", found.withheld),
        asides=[
            f"On the {faces} that all {len(rows)} models predicted. {_overlap(found)}",
            *filter(None, [found.independence]),
        ],
    )
    if any(each.gap.value is not None for each in rows):
        yield Plot(f"accuracy-against-gap-{method}", partial(_plot, found), wide=True)
    yield Table(
        f"models-{method}",
        f"{len(rows)} models, by {title}",
        ["Model", "Accuracy", f"{GAPS[found.gap].title} gap", "p", "Chance", "Worst", *_CHANGES],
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


def withholding(models: Sequence[str]) -> list[str]:
    """A sentence, if any of the compared models has no verdict of its own."""
    if not models:
        return []
    return [
        f"The verdict on {examples(models, len(models))} is withheld, and so is any on a change "
        "to or from it. The model's own audit says why."
    ]


def _sentences(rows: Sequence[Standing], gap: str, withheld: Sequence[str]) -> list[str]:
    accuracies = {each.model: each.accuracy.value or 0.0 for each in rows}
    gaps = {each.model: size for each in rows if (size := each.gap.value) is not None}
    sentences = [f"Accuracy runs {_span(accuracies)}."]
    if not gaps:
        return [*sentences, f"The {gap} is undefined, because no two groups have faces to compare."]
    sentences.append(f"The {gap} runs {_span(gaps)}.")
    sentences += withholding(withheld)
    judged = [] if rows[0].model in withheld else [it for it in rows if it.model not in withheld]
    changes = {each.model: each.gap.change for each in judged if each.gap.change}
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


def _cells(row: Standing) -> list[Cell]:
    accuracy, gap = row.accuracy, row.gap
    return [
        row.model,
        Estimate(accuracy.value, accuracy.ci),
        Estimate(gap.value, gap.ci),
        PValue(gap.p_value),
        gap.chance,
        gap.worst if gap.value else None,
        *(each.change.cell if each.change else None for each in (accuracy, gap)),
    ]


def _plot(found: Standings) -> Figure:
    traces = [
        scatter(
            [row.accuracy.value],
            [row.gap.value],
            "markers",
            name=literal(row.model),
            marker={"color": colour, "size": 12, "symbol": symbol},
            error_x=error_bars([(row.accuracy.value, row.accuracy.ci)], colour),
            error_y=error_bars([(row.gap.value, row.gap.ci)], colour),
            hovertemplate="accuracy %{x:.3f}, gap %{y:.3f}",
        )
        for row, colour, symbol in zip(found.rows, cycle(MODEL_COLOURS), cycle(_SYMBOLS))
        if row.gap.value is not None
    ]
    return figure(
        traces,
        f"Accuracy against the gap between {found.title} groups",
        f"{found.faces}, with 95% intervals. Lower right is better",
        400,
        xaxis={"title": "Accuracy"},
        yaxis={"title": f"{GAPS[found.gap].title} gap", "rangemode": "tozero"},
        **WITH_LEGEND,
    )
