"""Intervals and tests for one grouping. Nothing is computed until it is asked for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from trustskin_core.cohorts.evidence import ClassEvidence, Contrast, Evidence
from trustskin_core.compute import lazy
from trustskin_core.output.table import THIN_CELL
from trustskin_core.stats.cube import at_common_mix
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.fair_model import shuffled, sign_flipped
from trustskin_core.stats.gaps import (
    CLASS_RATES,
    GAP_TITLES,
    OTHER_GAPS,
    PARITY,
    Gap,
    find_gaps,
    gap_scores,
    higher_is_better,
    widest,
)
from trustskin_core.stats.intervals import (
    Interval,
    MetricIntervals,
    interval,
    lead_bounds,
    metric_intervals,
)
from trustskin_core.stats.metrics import Margins, Metrics, defined
from trustskin_core.stats.people import People
from trustskin_core.stats.resampling import Resamples, right_answers
from trustskin_core.stats.significance import Significance, holm
from trustskin_core.tone.groups import Grouping


@dataclass(frozen=True)
class WorstGroup:
    """The lowest accuracy among the groups. `ci` is for the lowest, whichever group has it."""

    group: str
    accuracy: float
    n: int
    ci: Interval | None


@dataclass(frozen=True, eq=False)
class Uncertainty:
    grouping: Grouping
    classes: tuple[str, ...]
    resamples: Resamples
    exploratory: bool = False
    provisional: bool = False
    of_photos: bool = False

    @lazy
    def gaps(self) -> dict[str, Evidence]:
        """The paper's four gaps."""
        return self._evidence(GAP_TITLES)

    @lazy
    def other_gaps(self) -> dict[str, Evidence]:
        return self._evidence(OTHER_GAPS)

    @property
    def p_all_gaps(self) -> dict[str, float]:
        """Each verdict's p-value after Holm's correction for all this grouping's verdicts."""
        every = self.gaps | self.other_gaps
        tested = {name: each.headline.p_value for name, each in every.items() if each.headline}
        return dict(zip(tested, holm(np.array(list(tested.values()))).tolist(), strict=True))

    def gap(self, name: str) -> Evidence:
        """One of `gaps`, without computing the others."""
        return self._evidence([name])[name]

    def p_value(self, gap: str) -> float:
        """One gap's p-value, without computing its intervals."""
        return max(test.p_value for test in self._tests(gap))

    @lazy
    def by_group(self) -> dict[str, MetricIntervals]:
        intervals = metric_intervals(self.resamples, self.classes)
        return dict(zip(self.grouping.names, intervals, strict=True))

    @property
    def accuracies(self) -> dict[str, Interval | None]:
        """Each group's interval for accuracy, without computing those of the other metrics."""
        bounds = self.resamples.bounds(right_answers, ALPHA)[..., 0].T
        return dict(zip(self.grouping.names, map(interval, bounds), strict=True))

    @property
    def worst_group(self) -> WorstGroup | None:
        observed = self._observed
        if not observed.n.any():
            return None
        at = int(np.nanargmin(observed.accuracy))
        bounds = self.resamples.bounds(right_answers, ALPHA / np.count_nonzero(observed.n))
        return WorstGroup(
            self.grouping.compared[at],
            float(observed.accuracy[at]),
            int(observed.n[at]),
            interval(np.nanmin(bounds[:, self._compared, 0], axis=1)),
        )

    @property
    def _compared(self) -> np.ndarray:
        return np.array([name in self.grouping.compared for name in self.grouping.names])

    @property
    def _observed(self) -> Metrics:
        return Metrics(self.resamples.cube[self._compared])

    @lazy
    def _fair_models(self) -> list[Margins]:
        return self._fair_draws(self._observed.counts, self.resamples.people)

    def _fair_draws(self, cube: np.ndarray, people: People | None) -> list[Margins]:
        draws = self.resamples.draws
        stacks = [shuffled(cube, draws.generator("shuffles"), draws.count)]
        if people is not None:
            signs = draws.generator("signs")
            stacks.append(sign_flipped(cube, people, signs, draws.count, self._compared))
        return stacks

    def _tests(self, name: str) -> list[Significance]:
        """Demographic parity ignores the labels, so its test merges them."""
        if name == PARITY:
            people = self.resamples.people and self.resamples.people.without_labels()
            stacks = self._fair_draws(self._observed.counts.sum(axis=1, keepdims=True), people)
        else:
            stacks = self._fair_models
        return [Significance.of(gap_scores(name, stack)) for stack in stacks]

    def _evidence(self, names: Iterable[str]) -> dict[str, Evidence]:
        gaps = find_gaps(self._observed.counts, self.grouping.compared, self.classes, names)
        return {name: self._evidence_for(name, gap) for name, gap in gaps.items()}

    def _evidence_for(self, name: str, gap: Gap) -> Evidence:
        if gap.value is None:
            unknown = dict.fromkeys(gap.per_class, ClassEvidence())
            return Evidence(name, gap, per_class=unknown, exploratory=self.exploratory)
        tests, leads = self._tests(name), lead_bounds(name, self.resamples, self._compared)
        pairs = _Contrasts(name, self._observed, self.grouping.compared, self.classes, tests, leads)
        bounds, step = np.fmax.reduce(leads, axis=(1, 2)), len(self.classes)
        # Claim only what the test by face and the test by person both support.
        adjusted = np.max([test.adjusted for test in tests], axis=0)
        common = Metrics(at_common_mix(self._observed.counts))
        return Evidence(
            name,
            gap,
            ci=interval(np.fmax.reduce(bounds, axis=1)),
            p_value=max(test.p_value for test in tests),
            chance=max(test.chance for test in tests),
            common_mix=defined(widest(gap_scores(name, common))),
            n=self._smaller_group(name, gap),
            clearest=pairs.clearest(),
            headline=pairs.headline(),
            per_class={
                each: ClassEvidence(
                    interval(np.fmax.reduce(bounds[:, at::step], axis=1)),
                    defined(np.fmin.reduce(adjusted[at::step])),
                )
                for at, each in enumerate(gap.per_class)
            },
            exploratory=self.exploratory,
            provisional=self.provisional,
            of_photos=self.of_photos,
        )

    def _smaller_group(self, name: str, gap: Gap) -> int:
        ends = [name in (gap.best, gap.worst) for name in self.grouping.compared]
        if gap.class_name is None:
            return int(self._observed.n[ends].min())
        columns = slice(self.classes.index(gap.class_name), None, len(self.classes))
        scores = gap_scores(name, self._observed)[ends, columns]
        trials = CLASS_RATES[name](self._observed)[1][ends, columns]
        return int(trials[:, np.nanargmax(np.ptp(scores, axis=0))].min())


@dataclass(frozen=True, eq=False)
class _Contrasts:
    """Chooses which two groups, and which class, a verdict speaks of.

    Arrays are `[group, group, column]`. `bounds` has the lower and the upper bound on each
    difference. Only what all `tests` support is claimed.
    """

    name: str
    observed: Metrics
    groups: Sequence[str]
    classes: Sequence[str]
    tests: Sequence[Significance]
    bounds: np.ndarray

    def clearest(self) -> Contrast:
        """The pair with the largest statistic, however few its faces."""
        p_values = self._p_values(self._faces > 0)
        return self._in_column(self._faces > 0, int(p_values.argmin()), p_values)

    def headline(self) -> Contrast | None:
        """The widest gap that is more than chance, or else the widest, if it has enough faces."""
        among = self._faces >= (THIN_CELL if self.name in CLASS_RATES else 1)
        p_values = self._p_values(among)
        found = [
            self._in_column(among, int(column), p_values)
            for column in np.flatnonzero(among.any(axis=(0, 1)))
        ]
        return max(found, key=lambda each: (each.p_value < ALPHA, each.value), default=None)

    @property
    def _signs(self) -> np.ndarray:
        return np.where(higher_is_better(self.name, len(self.classes)), 1, -1)

    @lazy
    def _leads(self) -> np.ndarray:
        """How much better the first group does than the second."""
        scores = gap_scores(self.name, self.observed) * self._signs
        return scores[:, None] - scores

    @lazy
    def _faces(self) -> np.ndarray:
        """The size of the smaller of the two groups, and 0 for a group against itself."""
        behind = self.observed.n[:, None]
        if self.name in CLASS_RATES:
            behind = CLASS_RATES[self.name](self.observed)[1]
        return np.minimum(behind[:, None], behind) * ~np.eye(len(behind), dtype=bool)[..., None]

    def _p_values(self, among: np.ndarray) -> np.ndarray:
        by_column = np.max([test.among(among) for test in self.tests], axis=0)
        return np.where(among.any(axis=(0, 1)), by_column, np.inf)

    def _in_column(self, among: np.ndarray, column: int, p_values: np.ndarray) -> Contrast:
        """The clearest pair if it differs by more than chance, or else the two furthest apart."""
        p_value, sign = float(p_values[column]), self._signs[column]
        ranked = self._leads[..., column]
        if p_value < ALPHA:
            ranked = np.min([sign * test.deviations[..., column] for test in self.tests], axis=0)
        ranked = np.where(among[..., column], ranked, -np.inf)
        better, worse = divmod(int(ranked.argmax()), len(ranked))
        value, step = float(self._leads[better, worse, column]), len(self.classes)
        bounds = self.bounds[:, [better, worse], [worse, better], column]
        if value == np.nanmax(self._leads[..., column % step :: step]):
            # It is its class's whole gap, and so has the interval that the tables give for that.
            bounds = self.bounds[..., column % step :: step]
        low, high = np.nanmax(bounds.reshape(2, -1), axis=1).tolist()
        return Contrast(
            self.groups[better],
            self.groups[worse],
            self.classes[column % step] if self.name in CLASS_RATES else None,
            value,
            (low, high),
            p_value,
            int(self._faces[better, worse, column]),
            bool(sign < 0),
        )
