"""Intervals for the change in a gap between two models on the same faces.

A gap is the largest lead of one group over another, and the two models need not have it at the
same pair. So the change is bounded without choosing a pair.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from trustskin_core.compute import lazy
from trustskin_core.stats.draws import ALPHA, Draws
from trustskin_core.stats.gaps import gap_scores
from trustskin_core.stats.intervals import Interval
from trustskin_core.stats.metrics import Metrics, ratio
from trustskin_core.stats.people import People, few_people_stretch, few_people_variance
from trustskin_core.stats.resampling import resampled
from trustskin_core.stats.weighted import without_negatives

# Any lead gives a valid bound, and only the largest give a useful one.
_LEADS_TRIED = 24
Both = tuple[Metrics, Metrics]
Cubes = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Paired:
    """Resamples of `cube[group, true, first's prediction, second's]`, shared by both models."""

    cube: np.ndarray
    draws: Draws
    people: People | None = None

    def gap_change(self, name: str, compared: np.ndarray) -> Interval:
        """Second minus first, for a gap that is defined."""
        scores = np.array([gap_scores(name, Metrics(each)) for each in self._scored(self.cube)])
        low, high = change_in_gap(scores, compared, partial(self._errors, name))
        return max(low, -1), min(high, 1)

    def accuracy_change(self) -> Interval:
        """Second minus first, in the cube's first group."""
        from scipy.special import ndtri

        first, second = (Metrics(each).accuracy[0] for each in _apart(self.cube))
        sd = max((new - old)[:, 0].std() for old, new in self._errors("accuracy", ALPHA / 2))
        low, high = np.clip(second - first + ndtri([ALPHA / 2, 1 - ALPHA / 2]) * sd, -1, 1)
        return float(low), float(high)

    def _errors(self, name: str, tail: float) -> list[np.ndarray]:
        """The resamples' centred scores, `[model, draw, group, column]`, by face and by person."""
        by_face = _centred(name, self._by_face)
        if self.people is None:
            return [by_face]
        effective = self.people.effective[:, None]
        stretch = few_people_stretch(effective, tail)
        by_person = _centred(name, self._by_person) * np.sqrt(few_people_variance(effective))
        return [by_face * stretch, by_person * stretch]

    @lazy
    def _by_face(self) -> Both:
        size = max(self.cube.shape[-1], 2)
        cube = np.pad(self.cube, [(0, 0), *[(0, size - self.cube.shape[-1])] * 3])
        right = np.eye(size)
        # Half a face that only the first gets right, and half a face that only the second does.
        prior = right[:, :, None] * (1 - right)[:, None, :] / (size - 1) / 2
        prior = (prior + prior.swapaxes(1, 2)).reshape(size, -1)
        rng, count = self.draws.generator("faces"), self.draws.count
        groups = (resampled(each.reshape(1, size, -1), prior, rng, count) for each in cube)
        return _joined([_apart(each.reshape(count, 1, size, size, size)) for each in groups], 1)

    @lazy
    def _by_person(self) -> Both:
        assert self.people is not None
        batches = self.people.reweighted(self.draws.generator("people"), self.draws.count)
        return _joined([self._scored(batch) for batch in batches], 0)

    def _scored(self, joint: np.ndarray) -> Cubes:
        return _apart(joint)


@dataclass(frozen=True, eq=False)
class WeightedPaired(Paired):
    """The cube holds sums of sampling weights, and `worth` each group's effective size."""

    worth: np.ndarray = field(kw_only=True)

    @lazy
    def _by_face(self) -> Both:
        cube = self.cube.clip(0)
        scale = np.nan_to_num(ratio(np.maximum(self.worth, 1), cube.sum(axis=(1, 2, 3))))
        return Paired(cube * scale[:, None, None, None], self.draws)._by_face

    def _scored(self, joint: np.ndarray) -> Cubes:
        first, second = map(without_negatives, _apart(joint))
        return first, second


def change_in_gap(
    scores: np.ndarray, compared: np.ndarray, errors_at: Callable[[float], list[np.ndarray]]
) -> Interval:
    """Second minus first, from `scores[model, group, column]`.

    `errors_at` gives each kind of resampling's centred scores, as `[model, draw, group, column]`,
    stretched for a normal quantile with this tail.
    """
    known = ~np.isnan(scores[0]) & compared[:, None]
    pairs = known[:, None] & known & ~np.eye(len(known), dtype=bool)[..., None]
    high, low, column = np.nonzero(pairs)
    ahead, behind = (group * known.shape[1] + column for group in (high, low))
    values = scores[:, high, column] - scores[:, low, column]

    @cache
    def leads(tail: float) -> list[_Leads]:
        errors = np.stack(errors_at(tail), axis=1)
        errors = errors.reshape(*errors.shape[:3], -1)
        return [_Leads(*each, ahead, behind) for each in zip(values, errors, strict=True)]

    def least_rise(new: int, old: int) -> float:
        strictest = ALPHA / 2 / len(column)
        rivals = leads(strictest)[new].rivals(strictest)
        both = leads(ALPHA / 2 / len(rivals))
        return _least_rise(both[new], both[old], rivals)

    return least_rise(1, 0), -least_rise(0, 1)


@dataclass(frozen=True, eq=False)
class _Leads:
    """One model's leads, each of the score `ahead` over the score `behind`.

    `errors` are the scores', as `[resampling, draw, score]`. The largest variance counts.
    """

    values: np.ndarray
    errors: np.ndarray
    ahead: np.ndarray
    behind: np.ndarray

    def rivals(self, tail: float) -> np.ndarray:
        """The leads that are not clearly below the largest, which comes first."""
        from scipy.special import ndtri

        order = np.argsort(-self.values, kind="stable")
        reach = -ndtri(tail) * np.sqrt(self.variance_less(order[:1], self)[0])
        return order[(self.values + reach >= self.values.max())[order]]

    def variance_less(self, chosen: np.ndarray, other: "_Leads") -> np.ndarray:
        """Of each chosen lead less each of the other's, as `[chosen, other's]`."""
        own = self.errors[..., self.ahead[chosen]] - self.errors[..., self.behind[chosen]]
        shared = own.mT @ other.errors / own.shape[1]
        covariance = shared[..., other.ahead] - shared[..., other.behind]
        variance = (own**2).mean(axis=1)[..., None] + other.variances[:, None] - 2 * covariance
        return variance.max(axis=0, initial=0)

    @lazy
    def variances(self) -> np.ndarray:
        """As `[resampling, lead]`."""
        covariance = self.errors.mT @ self.errors / self.errors.shape[1]
        ahead, behind = self.ahead, self.behind
        own = covariance[:, ahead, ahead] + covariance[:, behind, behind]
        return own - 2 * covariance[:, ahead, behind]


def _least_rise(new: _Leads, old: _Leads, rivals: np.ndarray) -> float:
    """A lower bound on the new gap less the old.

    One of the old leads is the old gap, so the least favourable of them gives the bound, and that
    needs no allowance for their number. Against each, the best of the new leads may be chosen, and
    that needs an allowance, but only for the `rivals`: no other has a real chance of being best.
    """
    from scipy.special import ndtri

    tried = rivals[:_LEADS_TRIED]
    variance = new.variance_less(tried, old)
    chances = _chances(variance, new.variance_less(tried[:1], new)[0, tried], len(rivals))
    reach = -ndtri(ALPHA / 2 / chances)
    any_pair = new.values[tried, None] - reach * np.sqrt(variance)
    paired = replace(new, errors=new.errors - old.errors).variances.max(axis=0, initial=0)
    same_pair = new.values - reach * np.sqrt(paired)
    return float((np.maximum(any_pair.max(axis=0), same_pair) - old.values).min())


def _chances(variance: np.ndarray, from_first: np.ndarray, count: int) -> np.ndarray:
    """How many separate chances of an error `count` rivals amount to, against each old lead.

    This is Hunter's bound: a rival counts only for its errors that the first does not make too.
    Those beyond the rows of `variance[rival, old lead]` count in full.
    """
    from scipy.special import ndtri, owens_t

    covariance = (variance[0] + variance[1:] - from_first[1:, None]) / 2
    correlation = np.nan_to_num(ratio(covariance, np.sqrt(variance[0] * variance[1:]))).clip(0, 1)
    tail = ALPHA / 2 / count
    alone = 2 * owens_t(ndtri(tail), np.sqrt((1 - correlation) / (1 + correlation))) / tail
    return count - (1 - alone).sum(axis=0)


def _apart(joint: np.ndarray) -> Cubes:
    return np.einsum("...ab->...a", joint), np.einsum("...ab->...b", joint)


def _joined(parts: list[Cubes], axis: int) -> Both:
    first, second = (np.concatenate([part[at] for part in parts], axis) for at in (0, 1))
    return Metrics(first), Metrics(second)


def _centred(name: str, models: Both) -> np.ndarray:
    """Centred scores. If a resample loses a rare class, the other draws stand in for it."""
    scores = np.array([gap_scores(name, each) for each in models])
    kept = np.maximum((~np.isnan(scores)).sum(axis=1, keepdims=True), 1)
    centred = np.nan_to_num(scores - np.nansum(scores, axis=1, keepdims=True) / kept)
    return centred * np.sqrt(scores.shape[1] / kept)
