"""The gaps: the highest value among the groups, minus the lowest."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from trustskin_core.errors import unknown
from trustskin_core.stats.metrics import Fraction, Metrics, Rates, ratio


def true_positives(rates: Rates) -> Fraction:
    return rates.correct, rates.support


def _false_positives(rates: Rates) -> Fraction:
    return rates.predicted - rates.correct, rates.n[..., None] - rates.support


def _both_positives(rates: Rates) -> Fraction:
    hits, trials = zip(true_positives(rates), _false_positives(rates), strict=True)
    return np.concatenate(hits, axis=-1), np.concatenate(trials, axis=-1)


def _selections(rates: Rates) -> Fraction:
    return rates.predicted, np.broadcast_to(rates.n[..., None], rates.support.shape)


@dataclass(frozen=True)
class GapKind:
    """It compares one `score` of each group, or else the `rates` of each class against the rest.

    Column k of the rates belongs to class k modulo their number, and `higher_is_better` has an
    entry for each such run of columns.
    """

    title: str
    noun: str
    score: Callable[[Rates], np.ndarray] | None = None
    rates: Callable[[Rates], Fraction] | None = None
    higher_is_better: tuple[bool, ...] = (True,)
    in_paper: bool = False


PARITY = "demographic_parity"
GAPS = {
    "f1": GapKind("Macro F1", "macro F1", lambda each: each.macro(each.f1), in_paper=True),
    "accuracy": GapKind("Accuracy", "accuracy", lambda each: each.accuracy, in_paper=True),
    "tpr": GapKind(
        "TPR (macro recall)", "TPR", lambda each: each.macro(each.recall), in_paper=True
    ),
    "eod": GapKind("Equal opportunity", "equal-opportunity", rates=true_positives, in_paper=True),
    "fpr": GapKind("False-positive rate", "false-positive-rate", None, _false_positives, (False,)),
    "equalised_odds": GapKind(
        "Equalised odds", "equalised-odds", None, _both_positives, (True, False)
    ),
    PARITY: GapKind("Demographic parity", "demographic-parity", rates=_selections),
}
GAP_TITLES = {name: each.title for name, each in GAPS.items() if each.in_paper}
OTHER_GAPS = tuple(name for name in GAPS if name not in GAP_TITLES)
GROUP_SCORES = {name: each.score for name, each in GAPS.items() if each.score}
CLASS_RATES = {name: each.rates for name, each in GAPS.items() if each.rates}


def check_gap(name: str) -> None:
    if name not in GAP_TITLES:
        raise unknown("gap", name, GAP_TITLES)


@dataclass(frozen=True)
class Gap:
    """`value` is None with fewer than two groups.

    A gap that is taken class by class, as `eod` is, names its class and has every class's value.
    """

    value: float | None = None
    best: str | None = None
    worst: str | None = None
    class_name: str | None = None
    per_class: dict[str, float | None] = field(default_factory=dict)


def gap_between(scores: np.ndarray, groups: Sequence[str]) -> Gap:
    """The gap among the groups whose score is defined."""
    defined = np.flatnonzero(~np.isnan(scores))
    if len(defined) < 2:
        return Gap()
    worst, *_, best = defined[np.argsort(scores[defined], kind="stable")]
    return Gap(float(scores[best] - scores[worst]), groups[best], groups[worst])


def gap_scores(name: str, rates: Rates) -> np.ndarray:
    """What the gap compares, as `[..., group, column]`: one column, or some for each class."""
    if name in GROUP_SCORES:
        return GROUP_SCORES[name](rates)[..., None]
    return ratio(*CLASS_RATES[name](rates))


def higher_is_better(name: str, n_classes: int) -> np.ndarray:
    """For each column of the scores. It is not so for false-positive rates."""
    return np.repeat(GAPS[name].higher_is_better, n_classes if name in CLASS_RATES else 1)


def widest(scores: np.ndarray) -> np.ndarray:
    """The gap of each `[group, column]` table in a stack. NaN where it is undefined."""
    ranges = np.fmax.reduce(scores, axis=-2) - np.fmin.reduce(scores, axis=-2)
    return np.fmax.reduce(np.where(comparable(scores), ranges, np.nan), axis=-1, initial=np.nan)


def comparable(scores: np.ndarray) -> np.ndarray:
    """The columns that two or more groups have."""
    return (~np.isnan(scores)).sum(axis=-2) > 1


def find_gaps(
    cube: np.ndarray,
    groups: Sequence[str],
    classes: Sequence[str],
    names: Iterable[str] = GAP_TITLES,
) -> dict[str, Gap]:
    """By default, the paper's four."""
    metrics = Metrics(cube)
    gaps = {}
    for name in names:
        scores = gap_scores(name, metrics) * np.where(higher_is_better(name, len(classes)), 1, -1)
        columns = [gap_between(column, groups) for column in scores.T]
        gaps[name] = columns[0] if name in GROUP_SCORES else _over_classes(columns, classes)
    return gaps


def _over_classes(columns: Sequence[Gap], classes: Sequence[str]) -> Gap:
    by_class = {
        name: replace(_largest(columns[at :: len(classes)]), class_name=name)
        for at, name in enumerate(classes)
    }
    per_class = {name: gap.value for name, gap in by_class.items()}
    return replace(_largest(by_class.values()), per_class=per_class)


def _largest(gaps: Iterable[Gap]) -> Gap:
    known = [gap for gap in gaps if gap.value is not None]
    return max(known, key=lambda gap: gap.value or 0, default=Gap())
