"""Each strategy's accuracy and gaps under one grouping, and how they differ from the baseline's."""

from dataclasses import dataclass
from math import prod

import numpy as np

from trustskin_core.cohorts.ends import Ends
from trustskin_core.compute import cached, lazy
from trustskin_core.output.json_values import not_in_json
from trustskin_core.questions.mitigation.stored_runs import StoredRuns
from trustskin_core.stats.draws import ALPHA, Draws
from trustskin_core.stats.gaps import GAP_TITLES, gap_scores, widest
from trustskin_core.stats.intervals import Interval, gap_bounds, interval
from trustskin_core.stats.metrics import Metrics, defined
from trustskin_core.stats.over_seeds import PairedOverSeeds, ResamplesOverSeeds
from trustskin_core.stats.people import People
from trustskin_core.stats.resampling import right_answers
from trustskin_core.study.mitigation import BASELINE
from trustskin_core.tone.groups import Grouping


@dataclass(frozen=True)
class Result:
    """`value` is taken over all seeds, and `change` is from the baseline. None where undefined."""

    value: float | None
    by_seed: tuple[float | None, ...]
    change: float | None = None
    ci: Interval | None = None
    change_ci: Interval | None = None

    @property
    def direction(self) -> int:
        """1 for a rise that its interval shows, -1 for such a fall, and otherwise 0."""
        low, high = self.change_ci or (0, 0)
        return (low > 0) - (high < 0)


@dataclass(frozen=True)
class Results:
    """One strategy's accuracy in each group, and its gaps."""

    accuracy: dict[str, Result]
    gaps: dict[str, Result]
    provisional: bool


@dataclass(frozen=True)
class Outcome:
    """What one strategy gave under one grouping. `accuracy` is that of all test faces.

    A `provisional` outcome still lacks some of its intervals.
    """

    title: str
    accuracy: Result
    groups: dict[str, Result]
    gaps: dict[str, Result]
    ends: dict[str, Ends | None]
    provisional: bool = not_in_json()


@dataclass(frozen=True, eq=False)
class Strategy:
    """Scores are pooled over the seeds before a gap is taken, so one lucky seed counts little."""

    name: str
    runs: StoredRuns
    grouping: Grouping
    draws: Draws
    baseline: "Strategy | None"

    @lazy
    def results(self) -> Results:
        """While the intervals are deferred, these have only the values."""
        values, by_seed = self._scores(self._pooled), self._scores(self._by_seed)
        start = self.baseline._scores(self.baseline._pooled) if self.baseline else values * np.nan
        intervals = self._intervals()
        found = [
            Result(defined(value), tuple(map(defined, seeds)), defined(value - old), *cis)
            for value, seeds, old, cis in zip(
                values, by_seed.T, start, intervals or [()] * len(values), strict=True
            )
        ]
        groups = self.grouping.names
        return Results(
            dict(zip(groups, found[: len(groups)], strict=True)),
            dict(zip(GAP_TITLES, found[len(groups) :], strict=True)),
            provisional=not intervals,
        )

    # Each strategy is a job of its own, so that a slider's next move need not wait for them all.
    @cached(slow=True, meanwhile=lambda strategy: [])
    def _intervals(self) -> list[tuple[Interval | None, ...]]:
        """For each of the scores, the interval of its value and that of its change."""
        _, once, people = self._counted(self.name)
        resamples = ResamplesOverSeeds(once, self.draws, people, runs=self._by_seed)
        cis = [interval(each) for each in resamples.bounds(right_answers, ALPHA)[..., 0].T]
        sizes = self._scores(self._pooled)[-len(GAP_TITLES) :]
        gaps = [
            None if np.isnan(size) else name for name, size in zip(GAP_TITLES, sizes, strict=True)
        ]
        cis += [
            None
            if name is None
            else interval(np.fmax.reduce(gap_bounds(name, resamples, self._compared), axis=1))
            for name in gaps
        ]
        changes: list[Interval | None] = [None] * len(cis)
        if self.baseline:
            pooled, once, people = self._counted(BASELINE, self.name)
            both = (self.baseline._by_seed, self._by_seed)
            paired = PairedOverSeeds(pooled, self.draws, people, once=once, runs=both)
            changes = paired.accuracy_changes()
            changes += [
                None if at is None else paired.gap_change(at, self._compared) for at in gaps
            ]
        return list(zip(cis, changes, strict=True))

    @lazy
    def ends(self) -> dict[str, Ends | None]:
        cube, runs = self._pooled.counts[self._compared], self.runs
        return {
            name: Ends.of(
                name, cube, self.grouping.compared, runs.experiment.classes, len(runs.seeds)
            )
            for name in GAP_TITLES
        }

    @property
    def _compared(self) -> np.ndarray:
        return np.isin(self.grouping.names, self.grouping.compared)

    @lazy
    def _by_seed(self) -> Metrics:
        cells, shape = self._cells(self.name)
        return Metrics(np.array([_count(each, shape) for each in cells]))

    @property
    def _pooled(self) -> Metrics:
        return Metrics(self._by_seed.counts.sum(axis=0))

    def _scores(self, metrics: Metrics) -> np.ndarray:
        """Along the last axis: each group's accuracy, then each gap."""
        compared = Metrics(metrics.counts[..., self._compared, :, :])
        gaps = np.stack([widest(gap_scores(name, compared)) for name in GAP_TITLES], axis=-1)
        return np.concatenate([metrics.accuracy, gaps], axis=-1)

    def _cells(self, *strategies: str) -> tuple[np.ndarray, tuple[int, ...]]:
        """Each [seed, face]'s cell in a cube of group, true class and each strategy's answer."""
        size = len(self.runs.experiment.classes)
        cells = self.grouping.codes.astype(np.int64) * size + self.runs.true
        for name in strategies:
            cells = cells * size + self.runs.predicted[name]
        return cells, (len(self.grouping.names), *[size] * (1 + len(strategies)))

    def _counted(self, *strategies: str) -> tuple[np.ndarray, np.ndarray, People]:
        """The counts over all seeds, the counts with one seed for each face, and the people."""
        cells, shape = self._cells(*strategies)
        faces = np.arange(cells.shape[1])
        people = People.count(np.tile(self.runs.people, len(cells)), cells.ravel(), shape)
        return _count(cells.ravel(), shape), _count(cells[faces % len(cells), faces], shape), people


def strategies_by(runs: StoredRuns, grouping: Grouping, draws: Draws) -> dict[str, Strategy]:
    baseline = Strategy(BASELINE, runs, grouping, draws, None)
    return {
        name: baseline if name == BASELINE else Strategy(name, runs, grouping, draws, baseline)
        for name in runs.experiment.strategies
    }


def _count(cells: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.bincount(cells, minlength=prod(shape)).reshape(shape)
