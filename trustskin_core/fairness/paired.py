"""Intervals for the change in a gap between two models on the same faces.

A gap is the largest lead of one group over another, and the two models need not have it at the
same pair. So the change is bounded without choosing a pair.
"""

from dataclasses import dataclass

import numpy as np

from trustskin_core.fairness.draws import ALPHA, Draws
from trustskin_core.fairness.gaps import gap_scores
from trustskin_core.fairness.intervals import Interval
from trustskin_core.fairness.lazy import lazy
from trustskin_core.fairness.metrics import Metrics
from trustskin_core.fairness.people import People, few_people_stretch, few_people_variance
from trustskin_core.fairness.spread import resampled

# Any lead gives a valid bound, and only the largest give a useful one.
_LEADS_TRIED = 24
Both = tuple[Metrics, Metrics]


@dataclass(frozen=True, eq=False)
class Paired:
    """Resamples of `cube[group, true, first's prediction, second's]`, shared by both models."""

    cube: np.ndarray
    draws: Draws
    people: People | None = None

    def gap_change(self, name: str, compared: np.ndarray) -> Interval:
        """Second minus first, for a gap that is defined."""
        from scipy.special import ndtri

        scores = np.array([gap_scores(name, each) for each in _apart(self.cube)])
        known = ~np.isnan(scores[0]) & compared[:, None]
        pairs = known[:, None] & known & ~np.eye(len(known), dtype=bool)[..., None]
        high, low, column = np.nonzero(pairs)
        leads = scores[:, high, column] - scores[:, low, column]
        tail = ALPHA / 2 / len(column)
        errors = [each.reshape(2, self.draws.count, -1) for each in self._errors(name, tail)]
        ahead, behind = (group * known.shape[1] + column for group in (high, low))

        # Both are needed in each direction.
        alone = [[_lead_variance(model, ahead, behind) for model in each] for each in errors]
        same = np.max([_lead_variance(new - old, ahead, behind) for old, new in errors], axis=0)
        same = np.maximum(same, 0)

        def least_rise(new: int, old: int) -> float:
            """One of the old model's leads is its gap. Take whichever is the least favourable."""
            tried = np.argsort(-leads[new], kind="stable")[:_LEADS_TRIED]
            across = 0.0
            for each, own in zip(errors, alone, strict=True):
                news = each[new][:, ahead[tried]] - each[new][:, behind[tried]]
                shared = news.T @ each[old] / len(news)
                variance = (
                    (news**2).mean(axis=0)[:, None]
                    + own[old]
                    - 2 * (shared[:, ahead] - shared[:, behind])
                )
                across = np.maximum(across, variance)
            any_pair = leads[new, tried, None] - leads[old] + ndtri(tail) * np.sqrt(across)
            same_pair = leads[new] - leads[old] + ndtri(tail) * np.sqrt(same)
            return float(max(any_pair.min(axis=1).max(), same_pair.min(), -1))

        return least_rise(1, 0), -least_rise(0, 1)

    def accuracy_change(self) -> Interval:
        """Second minus first, in the cube's first group."""
        from scipy.special import ndtri

        first, second = (each.accuracy[0] for each in _apart(self.cube))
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
        return _joined([_apart(batch) for batch in batches], 0)


def _apart(joint: np.ndarray) -> Both:
    return Metrics(np.einsum("...ab->...a", joint)), Metrics(np.einsum("...ab->...b", joint))


def _joined(parts: list[Both], axis: int) -> Both:
    first, second = (np.concatenate([part[at].counts for part in parts], axis) for at in (0, 1))
    return Metrics(first), Metrics(second)


def _centred(name: str, models: Both) -> np.ndarray:
    """A resample can lose a thin class. The draws that keep it then stand for all."""
    scores = np.array([gap_scores(name, each) for each in models])
    kept = np.maximum((~np.isnan(scores)).sum(axis=1, keepdims=True), 1)
    centred = np.nan_to_num(scores - np.nansum(scores, axis=1, keepdims=True) / kept)
    return centred * np.sqrt(scores.shape[1] / kept)


def _lead_variance(errors: np.ndarray, ahead: np.ndarray, behind: np.ndarray) -> np.ndarray:
    covariance = errors.T @ errors / len(errors)
    return covariance[ahead, ahead] + covariance[behind, behind] - 2 * covariance[ahead, behind]
