"""Intervals for a way of training, which allow for both the test faces and the random seeds.

The seeds' counts are pooled, with all of a person's answers resampled as one. The spread between
the seeds, on Student's t, is added to that. Resampling one run's worth of faces sets a floor, as it
does for one model.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trustskin_core.compute import lazy
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.gaps import gap_scores
from trustskin_core.stats.intervals import Interval, interval
from trustskin_core.stats.metrics import Fraction, Metrics, Rates, ratio
from trustskin_core.stats.paired import Both, Paired
from trustskin_core.stats.people import few_people_stretch
from trustskin_core.stats.resampling import Resamples


@dataclass(frozen=True, eq=False, kw_only=True)
class ResamplesOverSeeds(Resamples):
    """`runs` has each seed's cube. `cube` counts each face once, as one of the seeds answered."""

    runs: Metrics

    @lazy
    def observed(self) -> Metrics:
        return Metrics(self.runs.counts.mean(axis=0))

    def margin(self, score: Callable[[Rates], np.ndarray], alpha: float) -> np.ndarray:
        return np.hypot(super().margin(score, alpha), _seed_margin(score(self.runs), alpha))

    def bounds(self, fraction: Callable[[Rates], Fraction], alpha: float) -> np.ndarray:
        rate = ratio(*fraction(self.observed))
        seeds = _seed_margin(ratio(*fraction(self.runs)), alpha)
        below, above = np.hypot(super().bounds(fraction, alpha) - rate, seeds)
        return np.clip([rate - below, rate + above], 0, 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class PairedOverSeeds(Paired):
    """`cube` pools the seeds, and `once` counts each face once. `runs` are both strategies'."""

    once: np.ndarray
    runs: Both

    def accuracy_changes(self) -> list[Interval | None]:
        """Second minus first, in each group."""
        from scipy.special import ndtri

        first, second = (each.accuracy.mean(axis=0) for each in self.runs)
        errors = self._errors("accuracy", ALPHA / 2)
        sd = np.max([(new - old)[..., 0].std(axis=0) for old, new in errors], axis=0)
        bounds = (second - first)[:, None] + ndtri([ALPHA / 2, 1 - ALPHA / 2]) * sd[:, None]
        return [interval(each) for each in np.clip(bounds, -1, 1)]

    def _errors(self, name: str, tail: float) -> list[np.ndarray]:
        by_face, by_person = (np.nan_to_num(each) for each in super()._errors(name, tail))
        scores = np.array([gap_scores(name, each) for each in self.runs])
        seeds = scores.shape[1]
        if seeds == 1:
            return [by_face, by_person]
        apart = np.nan_to_num(scores - scores.mean(axis=1, keepdims=True))
        # One weight for a seed in every group and both strategies, so that what they share cancels.
        weights = self.draws.generator("seeds").standard_normal((self.draws.count, seeds))
        by_seed = np.einsum("ds,msgc->mdgc", weights, apart) / np.sqrt(seeds * (seeds - 1))
        return [by_face, by_person + by_seed * few_people_stretch(np.array(seeds), tail)]

    @lazy
    def _by_face(self) -> Both:
        return Paired(self.once, self.draws)._by_face


def _seed_margin(scores: np.ndarray, alpha: float) -> np.ndarray | float:
    from scipy.special import stdtrit

    seeds = len(scores)
    if seeds == 1:
        return 0.0
    return -stdtrit(seeds - 1, alpha / 2) * scores.std(axis=0, ddof=1) / np.sqrt(seeds)
