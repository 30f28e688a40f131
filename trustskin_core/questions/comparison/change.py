"""How accuracy and the gaps change from one model to another, with paired intervals."""

from dataclasses import dataclass, field, replace

import numpy as np

from trustskin_core.cohorts.audit import PROVISIONAL_DRAWS, MethodAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.ends import Ends
from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.cohorts.faults import faults_of
from trustskin_core.compute import cached
from trustskin_core.errors import counted
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.table import POINTS, Estimate, lines
from trustskin_core.output.units import points_range
from trustskin_core.questions.answer.finding import is_withheld
from trustskin_core.stats.draws import Draws
from trustskin_core.stats.gaps import GAPS, PARITY
from trustskin_core.stats.intervals import Interval
from trustskin_core.stats.metrics import Metrics
from trustskin_core.stats.over_seeds import PairedOverSeeds
from trustskin_core.stats.paired import Paired, WeightedPaired
from trustskin_core.stats.people import People

# The forms of a change's two figures, beside `POINTS`.
RATE, DECIMAL = ".1%", ".3f"
IN_DOUBT = "the verdict on one of the models is withheld"
_NOT_A_FAULT = "even a perfect model has that gap where the groups' labels differ"


@dataclass(frozen=True)
class Change:
    """`change` is `second` minus `first`, with its paired 95% interval. None where undefined.

    A gap has its `ends` under each model. `n` counts the fewest faces that either figure rests on,
    and `on` says in words which faces the overall accuracy covers. `no_verdict` says why the change
    is not judged, as a clause. `form` is that of the two figures.
    """

    subject: str = not_in_json()
    first: float | None = None
    second: float | None = None
    change: float | None = None
    ci: Interval | None = None
    n: int | None = None
    ends: tuple[Ends, Ends] | None = None
    on: str = not_in_json(default="")
    no_verdict: str = not_in_json(default="")
    form: str = not_in_json(default=DECIMAL)
    too_few_faces: bool = field(init=False)
    verdict: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "too_few_faces", self.n is not None and self.n < THIN_GROUP)
        object.__setattr__(self, "verdict", self._verdict())

    @property
    def cell(self) -> Estimate:
        form = POINTS if self.form == RATE else self.form
        return Estimate(self.change, self.ci, signed=True, form=form)

    @property
    def figures(self) -> tuple[Estimate, Estimate]:
        return Estimate(self.first, form=self.form), Estimate(self.second, form=self.form)

    @property
    def thinnest(self) -> str:
        """Whose faces a gap's `n` counts, as a clause."""
        if self.ends:
            return min(self.ends, key=lambda each: each.n).thinnest
        return f"one group has {counted(self.n or 0, 'face')}"

    @property
    def judged(self) -> bool:
        return self.ci is not None and not (self.no_verdict or self.too_few_faces)

    @property
    def direction(self) -> int:
        """1 for a rise that can be relied on, -1 for such a fall, and otherwise 0."""
        return (self.ci[0] > 0) - (self.ci[1] < 0) if self.ci and self.judged else 0

    def _verdict(self) -> str:
        if self.change is None:
            return f"The {self.subject} is undefined, so its change is too."
        if self.ci is None:
            return f"There are too few faces to judge the change in the {self.subject}."
        if self.no_verdict:
            return f"The change in the {self.subject} has no verdict, because {self.no_verdict}."
        low, high = self.ci
        shown = low > 0 or high < 0
        was, now = (lines(each)[0].removesuffix(" pts") for each in self.figures)
        span = f"{low:+.3f} to {high:+.3f}"
        if self.form != DECIMAL:
            span = f"{points_range(self.ci, signed=True)} points"
        sentence = (
            f"The {self.subject} {'rises' if low > 0 else 'falls' if shown else 'goes'} "
            f"from {was} to {now}{' points' if self.form == POINTS else ''}{self.on} "
            f"(95% interval of the change {span})"
        )
        if self.too_few_faces:
            sentence += f", but there are too few faces to {'rely on that' if shown else 'tell'}"
            if self.ends:
                sentence += f": {self.thinnest}"
        elif not shown:
            sentence += ", which does not show a real change"
        if not self.ends:
            return f"{sentence}."
        old, new = (each.ranking for each in self.ends)
        if old == new:
            return f"{sentence}. Under both models {old}."
        return f"{sentence}. Under the first model {old}, and under the second {new}."


# These results are kept on the faces or the grouping, which outlive an audit when a slider moves.
@cached(32)
def accuracy_change(first: Cohort, second: Cohort, draws: Draws, provisional: bool) -> Change:
    """Overall accuracy, since a gap also closes when a model gets worse for everyone."""
    old, new = (float(np.mean(each.true == each.answers)) for each in (first, second))
    paired = _paired(first, second, np.zeros_like(first.true), 1, draws.of(""), provisional)
    n = len(first.true)
    on = f" on {counted(n, 'face')}{first.headcount.of_people}"
    ci, doubt = paired.accuracy_change(), IN_DOUBT if faults_of(first) or faults_of(second) else ""
    return Change(
        "overall accuracy", old, new, new - old, ci, n, on=on, no_verdict=doubt, form=RATE
    )


@cached(32)
def gap_changes(
    first: MethodAudit, second: MethodAudit, names: tuple[str, ...], draws: Draws, provisional: bool
) -> dict[str, Change]:
    """The change in each of the named gaps."""
    paired = _paired_groups(first.counted, second.counted, draws, provisional)
    compared = np.isin(first.grouping.names, first.grouping.compared)
    before, after = (each.gaps | each.other_gaps for each in (first, second))
    worth = [first.worth[name] for name in first.grouping.compared] if first.coverage else None
    changes, doubt = {}, IN_DOUBT if is_withheld(first) or is_withheld(second) else ""
    for name in names:
        subject = f"{GAPS[name].noun} gap"
        old, new = before[name].value, after[name].value
        was, now = (
            Ends.of(name, each.compared_cube, each.grouping.compared, each.classes, worth=worth)
            for each in (first, second)
        )
        if old is None or new is None or was is None or now is None:
            changes[name] = Change(subject)
        else:
            ci, n = paired.gap_change(name, compared), min(was.n, now.n)
            why = _NOT_A_FAULT if name == PARITY else doubt
            moved = old, new, new - old, ci, n, (was, now)
            changes[name] = Change(subject, *moved, no_verdict=why, form=POINTS)
    return changes


@cached()
def _paired_groups(
    first: MethodAudit, second: MethodAudit, draws: Draws, provisional: bool
) -> Paired:
    cohort, groups = first.cohort, len(first.cube)
    if first.weights is None:
        return _paired(cohort, second.cohort, first.audited_codes, groups, draws, provisional)
    weights, shape = first.audited_weights, (groups, *[len(cohort.classes)] * 3)
    outcomes = cohort.outcomes.astype(np.int64) * len(cohort.classes) + second.cohort.predicted
    return WeightedPaired(
        weights.cube(outcomes, shape),
        replace(draws, count=PROVISIONAL_DRAWS) if provisional else draws,
        weights.people(outcomes, shape, None if provisional else cohort.people),
        worth=np.array(list(first.worth.values())),
    )


def _paired(
    first: Cohort, second: Cohort, codes: np.ndarray, groups: int, draws: Draws, provisional: bool
) -> Paired:
    """To be quick, `provisional` resamples are few, and take each photo as a different person."""
    shape = (groups, *[len(first.classes)] * 3)
    runs = np.ravel_multi_index((codes, first.true, first.answers, second.answers), shape)
    cells = runs.ravel()
    cube = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    if first.runs:
        faces = np.arange(len(codes))
        whose = np.tile(faces if first.people is None else first.people, len(runs))
        once = np.bincount(runs[faces % len(runs), faces], minlength=cube.size).reshape(shape)
        both = Metrics(first.cubes(codes, groups)), Metrics(second.cubes(codes, groups))
        return PairedOverSeeds(cube, draws, People.count(whose, cells, shape), once=once, runs=both)
    if provisional:
        return Paired(cube, replace(draws, count=PROVISIONAL_DRAWS))
    people = None if first.people is None else People.count(first.people, cells, shape)
    return Paired(cube, draws, people)
