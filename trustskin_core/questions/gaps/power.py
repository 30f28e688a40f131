"""How many more faces the smallest group needs before the test can see a gap of a chosen size."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit, resampled_whole
from trustskin_core.errors import counted
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import Item, View
from trustskin_core.output.table import Cell, Table, points
from trustskin_core.questions.question import Question
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.gaps import GAP_TITLES, GAPS, check_gap, gap_scores
from trustskin_core.stats.metrics import Margins, Metrics, ratio
from trustskin_core.tone import values

SIZES = (0.02, 0.05, 0.1, 0.15, 0.2)

POWER = 0.8
_NUDGE = 1e-7


@dataclass(frozen=True)
class FacesNeeded:
    """`group` now `has` so many faces, `needs` so many in all, and so needs `more`.

    `needs` is None where it would have to outgrow the largest group. `each_needs` is the size at
    which two equal groups would do, and `growth` the factor by which a random sample must grow.
    After guided rating the sizes are `effective`: they are what the ratings are worth.
    """

    gap: str
    size: float
    power: float
    group: str
    has: int
    needs: int | None
    each_needs: int
    growth: float
    more: int
    effective: bool = False

    @property
    def sentence(self) -> str:
        noun = GAPS[self.gap].noun
        article = "an" if noun[0] in "ae" else "a"
        aim = f"{article} {noun} gap of {_size(self.size)} in {self.power:.0%} of studies"
        if self.effective:
            worth = f"The ratings of {self.group} are worth {counted(self.has, 'face')}"
            if not self.more:
                return f"{worth}, which is enough to detect {aim}."
            rest = "" if self.needs else " in each group"
            return f"{worth}. It takes about {self.has + self.more:,}{rest} to detect {aim}."
        if not self.more:
            return f"{self.group} has enough faces ({self.has:,}) to detect {aim}."
        rest = "" if self.needs else ", and so does the group that it is compared with"
        return (
            f"To detect {aim}, {self.group} needs about {counted(self.more, 'more face')}: "
            f"{self.has + self.more:,} in all{rest}."
        )


@dataclass(frozen=True)
class NeededByMethod:
    """What each grouping needs for the chosen gap, and `by_size` for each of the usual `SIZES`."""

    methods: dict[str, FacesNeeded | None]
    by_size: dict[str, list[FacesNeeded]] = not_in_json()
    titles: dict[str, str] = not_in_json()
    gap: str = not_in_json()
    power: float = not_in_json()


def faces_needed(
    audit: CohortAudit,
    method: str,
    size: float = 0.1,
    *,
    gap: str = "accuracy",
    power: float = POWER,
) -> FacesNeeded | None:
    """For the smallest group that has faces, against the largest. None if the gap is undefined.

    A normal approximation, for new faces with the study's class mix and photos per person.
    """
    from scipy.special import ndtri

    size = values.number("The gap to detect", size, 0.001, 1)
    power = values.number("The power", power, 0.5, 0.999)
    check_gap(gap)
    audited = audit.method(method)
    if audited.gaps[gap].value is None:
        return None
    present = [name for name in audited.grouping.compared if audited.by_group[name].n]
    sizes = {name: max(audited.worth[name], 1) for name in present}
    smallest, largest = min(sizes, key=sizes.__getitem__), max(sizes.values())

    # The spare class gives a model with only one class somewhere to go wrong.
    pooled = np.pad(audited.compared_cube.sum(axis=0), (0, 1)) / audited.compared_cube.sum()
    worse = _worse(pooled, size)
    effect = resampled_whole(audited.counted.cohort, audit.draws).design_effect[0]
    fair, unfair = (effect * _variance(gap, each) for each in (pooled, worse))
    tests = len(sizes) * (len(sizes) - 1) / 2 * len(fair)
    z_test, z_power = -ndtri(ALPHA / 2 / tests), ndtri(power)

    def least_gap(n: int, other: int) -> float:
        # The test takes its SD from both groups together, as a fair model would have it.
        mixed = _variance(gap, (n * worse + other * pooled) / (n + other))
        together = effect * mixed * (1 / n + 1 / other)
        return float((z_test * together**0.5 + z_power * (unfair / n + fair / other) ** 0.5).max())

    each_needs = max(ceil((least_gap(1, 1) / size) ** 2), 1)
    needs = None
    if each_needs <= largest:
        tried = range(1, largest + 1)
        needs = 1 + bisect_left(tried, True, key=lambda n: least_gap(n, largest) <= size)
    growth = (least_gap(sizes[smallest], largest) / size) ** 2
    has = sizes[smallest]
    more = max(0, (needs or each_needs) - has)
    effective = bool(audited.coverage)
    return FacesNeeded(gap, size, power, smallest, has, needs, each_needs, growth, more, effective)


def _worse(shares: np.ndarray, size: float) -> np.ndarray:
    """The same confusions with each recall lower by `size`, or higher if it cannot fall so far."""
    metrics, wrong = Metrics(shares), 1 - np.eye(len(shares))
    recall = np.nan_to_num(metrics.recall)
    recall = np.where(recall >= size, recall - size, np.minimum(recall + size, 1))
    errors = (shares + _NUDGE) * wrong
    errors *= ((1 - recall) / errors.sum(axis=1))[:, None]
    return (np.diag(recall) + errors) * metrics.support[:, None]


def _variance(gap: str, shares: np.ndarray) -> np.ndarray:
    """n times the variance of each score at a fixed class mix, by the delta method."""
    rates, size = Metrics(shares), len(shares)
    score, nudges = gap_scores(gap, rates), _NUDGE * np.eye(size)

    def slopes(predicted: np.ndarray, correct: np.ndarray) -> np.ndarray:
        nudged = Margins(rates.support, rates.predicted + predicted, rates.correct + correct)
        return ((gap_scores(gap, nudged) - score) / _NUDGE)[:, ~np.isnan(score)].T[:, None]

    # One more face in a cell adds a prediction, and on the diagonal a hit as well.
    by_cell = slopes(nudges, 0 * nudges) + slopes(0 * nudges, nudges) * np.eye(size)
    means = np.nan_to_num(ratio((by_cell * shares).sum(axis=-1), rates.support))
    return ((by_cell - means[..., None]) ** 2 * shares).sum(axis=(1, 2))


def _compute(
    audit: CohortAudit, *, size: float, gap: str, power: float, names: Sequence[str] = ()
) -> NeededByMethod:
    names = names or audit.leading_first(View())

    def needed(name: str, size: float) -> FacesNeeded | None:
        return faces_needed(audit, name, size, gap=gap, power=power)

    return NeededByMethod(
        {name: needed(name, size) for name in names},
        {name: list(filter(None, (needed(name, each) for each in SIZES))) for name in names},
        {name: each.grouping.title for name, each in audit.methods.items()},
        gap,
        power,
    )


def _describe(result: NeededByMethod, view: View) -> Iterator[Item]:
    for name, needed in result.methods.items():
        title = result.titles[name]
        yield f"By {title}: {needed.sentence if needed else 'no two groups have faces to compare.'}"
        yield Table(
            f"faces-needed-{name}",
            f"Faces needed to detect a gap ({GAP_TITLES[result.gap]}, by {title})",
            ["Gap to detect", "Smallest group", "Has", "Needs", "More", "Who must grow"],
            [_row(each) for each in result.by_size[name]],
            f"With these faces, the gap is found {result.power:.0%} of the time at p < 0.05. This "
            "is an approximation, for new faces with this study's class mix and photos per person."
            + (" Sizes are what the ratings are worth." if needed and needed.effective else ""),
        )


def _size(gap: float) -> str:
    return "1 point" if gap == 0.01 else f"{100 * gap:g} points"


def _row(needed: FacesNeeded) -> list[Cell]:
    who = "this group" if needed.needs else "all groups"
    sizes = [needed.has, needed.needs or needed.each_needs, needed.more]
    return [points(needed.size), needed.group, *sizes, who if needed.more else "none"]


def _choose(audit: CohortAudit, view: View) -> dict[str, Any]:
    sizes = {step / 100: _size(step / 100) for step in range(1, 51)}
    powers = {each: f"{each:.0%}" for each in (0.5, 0.8, 0.9, 0.95)}
    return {
        "names": audit.leading_first(view),
        "size": view.one("size", "Gap to detect", sizes, 0.1),
        "gap": view.one("needed_gap", "In", GAP_TITLES, "accuracy"),
        "power": view.one("power", "Chance of finding it", powers, POWER),
    }


needed_section = Question(_compute, _describe, _choose)
