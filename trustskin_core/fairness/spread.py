"""How far each group's metrics could lie from the population's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trustskin_core.fairness.draws import Draws
from trustskin_core.fairness.gaps import Fraction
from trustskin_core.fairness.lazy import lazy
from trustskin_core.fairness.metrics import Metrics, Rates, ratio
from trustskin_core.fairness.people import (
    People,
    design_effect,
    few_people_stretch,
    few_people_variance,
)


@dataclass(frozen=True, eq=False)
class Spread:
    """Resamples of a cube, face by face and, where `people` are given, person by person."""

    cube: np.ndarray
    draws: Draws
    people: People | None = None

    @lazy
    def observed(self) -> Metrics:
        return Metrics(self.cube)

    def margin(self, score: Callable[[Rates], np.ndarray], alpha: float) -> np.ndarray:
        """Half the width of each group's normal interval for a score."""
        from scipy.special import ndtri

        variance = score(self._by_face).var(axis=0, ddof=1)
        stretch = np.ones(len(variance))
        if self.people is not None:
            variance = np.fmax(variance, self._person_variance(score))
            stretch = few_people_stretch(self.people.effective, alpha / 2)
        return -ndtri(alpha / 2) * stretch * np.sqrt(variance)

    def bias(self, score: Callable[[Rates], np.ndarray]) -> np.ndarray:
        """How far each group's score lies from the population's on average, at its size."""
        resamples = self._by_face
        return score(resamples).mean(axis=0) - score(Metrics(resamples.counts.mean(axis=0)))

    def bounds(self, fraction: Callable[[Rates], Fraction], alpha: float) -> np.ndarray:
        """Clopper–Pearson bounds as `[side, group, column]`, on counts over the design effect."""
        hits, trials = fraction(self.observed)
        effect = np.maximum(self._design_effect(right_answers), self._design_effect(fraction))
        return clopper_pearson(hits / effect, trials / effect, alpha)

    @property
    def design_effect(self) -> np.ndarray:
        """How many of each group's photos tell as much about accuracy as one independent face."""
        return self._design_effect(right_answers)[:, 0]

    def _design_effect(self, fraction: Callable[[Rates], Fraction]) -> np.ndarray:
        hits, trials = fraction(self.observed)
        if self.people is None:
            return np.ones(hits.shape)
        rate = ratio(hits, trials)
        by_person = self._person_variance(lambda rates: ratio(*fraction(rates)))
        return design_effect(
            ratio(by_person * trials, rate * (1 - rate)),
            self.observed.n[:, None],
            self.people.effective[:, None],
        )

    def _person_variance(self, score: Callable[[Rates], np.ndarray]) -> np.ndarray:
        assert self.people is not None
        variance = score(self._by_person).var(axis=0, ddof=1)
        return (variance.T * few_people_variance(self.people.effective)).T

    @lazy
    def _by_face(self) -> Metrics:
        # With one class there would be no error to draw, and so no spread.
        extra = int(self.cube.shape[-1] == 1)
        cube = np.pad(self.cube, ((0, 0), (0, extra), (0, extra)))
        right = np.eye(cube.shape[-1])
        prior = (right + (1 - right) / (len(right) - 1)) / 2
        return Metrics(resampled(cube, prior, self.draws.generator("faces"), self.draws.count))

    @lazy
    def _by_person(self) -> Metrics:
        assert self.people is not None
        batches = self.people.reweighted(self.draws.generator("people"), self.draws.count)
        return Metrics(np.concatenate(list(batches)))


def right_answers(rates: Rates) -> Fraction:
    return rates.correct.sum(axis=-1, keepdims=True), rates.n[..., None]


def resampled(
    cube: np.ndarray, prior: np.ndarray, rng: np.random.Generator, draws: int
) -> np.ndarray:
    """Multinomial resamples of each group in `cube[group, true, outcome]`.

    Each class row first gains `prior[true]`, which sums to 1, and is scaled back to its total.
    Without that, three faces that are all right would seem to leave no doubt.
    """
    rows = cube.sum(axis=-1, keepdims=True)
    smoothed = (cube + prior) * rows / (rows + 1)
    stack = np.zeros((draws, *cube.shape), dtype=np.int32)
    for group, (n, counts) in enumerate(zip(rows.sum(axis=(1, 2)), smoothed, strict=True)):
        if n:
            possible = counts > 0
            stack[:, group, possible] = rng.multinomial(n, counts[possible] / counts.sum(), draws)
    return stack


def clopper_pearson(hits: np.ndarray, trials: np.ndarray, alpha: float) -> np.ndarray:
    """The lower bounds, then the upper ones. NaN without trials.

    >>> clopper_pearson(np.array(0), np.array(10), 0.05).round(3).tolist()
    [0.0, 0.308]
    """
    from scipy.special import betaincinv

    misses = trials - hits
    low = np.where(hits > 0, betaincinv(hits, misses + 1, alpha / 2), 0)
    high = np.where(misses > 0, betaincinv(hits + 1, misses, 1 - alpha / 2), 1)
    return np.where(trials > 0, [low, high], np.nan)
