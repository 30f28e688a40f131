"""Any number of models on the same faces: each one's gap and accuracy."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from trustskin_core.errors import examples
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import Item, Plot, Verdict
from trustskin_core.output.table import Cell, PValue, Table, percent, points
from trustskin_core.output.units import in_percent, in_points
from trustskin_core.questions.comparison.change import Change
from trustskin_core.questions.comparison.plots import model_dots
from trustskin_core.stats.gaps import GAPS
from trustskin_core.stats.intervals import Interval

_CHANGES = ("Change in accuracy", "Change in gap")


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
    caution: str


def standing_items(found: Standings) -> Iterator[Item]:
    """The verdict, each model's gap, each model's accuracy, and then the table."""
    method, faces, rows, kind = found.method, found.faces, found.rows, GAPS[found.gap]
    by = f"by {found.title}"
    gaps = {each.model: each.gap.change for each in rows if each.gap.change}
    overall = {it.model: it.accuracy.change.direction for it in rows if it.accuracy.change}
    gap = f"{kind.noun} gap {by}"
    answer = which_is_better(rows[0].model, gap, gaps, overall, found.withheld)
    yield Verdict(
        f"models-{method}",
        [answer + found.caution, *_sentences(rows, gap, found.withheld)],
        asides=[
            f"On the {faces} that all {len(rows)} models predicted. {_overlap(found)}",
            *filter(None, [found.independence]),
        ],
    )
    if any(each.gap.value is not None for each in rows):
        sizes = {each.model: points(each.gap.value, each.gap.ci) for each in rows}
        said = f"{kind.title} gap {by}", "Lower is better. Lines are 95% intervals"
        axis = "Best group less worst group, in points"
        yield Plot(f"gap-by-model-{method}", partial(model_dots, sizes, *said, axis, 0))
        rates = {each.model: percent(each.accuracy.value, each.accuracy.ci) for each in rows}
        said = "Overall accuracy", f"Higher is better. On the same {faces}"
        yield Plot(
            f"accuracy-by-model-{method}", partial(model_dots, rates, *said, "Accuracy", None)
        )
    yield Table(
        f"models-{method}",
        f"{len(rows)} models, {by}",
        ["Model", "Accuracy", f"{kind.title} gap", "p", "Chance", "Worst", *_CHANGES],
        [_cells(each) for each in rows],
        f"Chance is a fair model's median gap. Changes are from {rows[0].model}, and are paired. "
        "Each p and 95% interval is for one model, and does not allow for their number.",
    )


def which_is_better(
    first: str,
    gap: str,
    changes: Mapping[str, Change],
    overall: Mapping[str, int],
    withheld: Sequence[str],
) -> str:
    """Whether another model has a narrower gap than the first, and at what cost.

    `overall` is 1 for a model that is shown to do better on all faces, and -1 for a worse one.
    """
    changes = {name: each for name, each in changes.items() if name not in withheld}
    if first in withheld or not changes:
        return withholding(withheld)[0]
    if all(each.change is None for each in changes.values()):
        return f"The {gap} is undefined, because no two groups have faces to compare."
    narrower, wider = ([it for it in changes if changes[it].direction == way] for way in (-1, 1))
    rival = f"a narrower {gap} than {first!r}"
    if narrower:
        said, named = f"{_subject(narrower, 'has', 'have')} {rival}", narrower
        how, others = "worse", [name for name in narrower if overall[name] < 0]
    else:
        said, named = f"No other model is shown to have {rival}", wider
        if not any(each.judged for each in changes.values()):
            said = f"There are too few faces to tell whether any model has {rival}"
            thin = [each.thinnest for each in changes.values() if each.too_few_faces]
            said += f" ({thin[0]})" if thin else ""
        if wider:
            said += f", and {_subject(wider, 'has', 'have')} a wider one"
        how, others = "better", [name for name in changes if overall[name] > 0]
    if others:
        does = _subject(others, "does", "do")
        said += f", but {does.split()[-1] if others == named else does} {how} overall"
    if withheld:
        said += f". The verdict on {examples(withheld, len(withheld))} is withheld"
    return f"{said}."


def _subject(models: Sequence[str], singular: str, plural: str) -> str:
    *most, last = models
    if not most:
        return f"{last!r} {singular}"
    return f"{examples(most, len(most))} and {last!r} {plural}"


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
    sentences = [f"Accuracy runs {_span(accuracies, in_percent)}."]
    if not gaps:
        return sentences
    sentences.append(f"The {gap} runs {_span(gaps, in_points)}.")
    judged = [] if rows[0].model in withheld else [it for it in rows if it.model not in withheld]
    changes = {each.model: each.gap.change for each in judged if each.gap.change}
    sentences += withholding(withheld) if changes else []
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


def _span(values: dict[str, float], unit: Callable[[float], str]) -> str:
    low, high = (pick(values, key=values.__getitem__) for pick in (min, max))
    return f"from {unit(values[low])} ({low}) to {unit(values[high])} ({high})"


def _cells(row: Standing) -> list[Cell]:
    accuracy, gap = row.accuracy, row.gap
    return [
        row.model,
        percent(accuracy.value, accuracy.ci),
        points(gap.value, gap.ci),
        PValue(gap.p_value),
        points(gap.chance),
        gap.worst if gap.value else None,
        *(each.change.cell if each.change else None for each in (accuracy, gap)),
    ]
