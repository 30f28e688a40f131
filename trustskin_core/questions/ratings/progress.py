"""How precise the answer by ratings has become, and how many more ratings the next gain takes.

It uses the groups' sizes and the overall accuracy or error, and no group's own. So it cannot reveal
the gap, and a rater who watches it cannot stop on a lucky one.
"""

from dataclasses import dataclass, replace
from math import ceil, floor, inf, log10
from typing import Any, Self

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.counting import counting
from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.errors import counted
from trustskin_core.output.units import in_points
from trustskin_core.questions.review.values import face_values
from trustskin_core.stats.weighted import Weights
from trustskin_core.study.ratings.cards import card_numbers, viewable
from trustskin_core.study.ratings.store import ratings_of
from trustskin_core.tables.targets import CONTINUOUS
from trustskin_core.tone.rules import RATED, TONES

# After so many guided ratings the answer is about skin, even if it says that faces are too few.
FIRST_ANSWER = 150
ASSUMED_ACCURACY = 0.8
# The margins to aim for in turn, in points.
_GAINS = (30, 25, 20, 15, 12, 10, 8, 6, 5, 4, 3, 2, 1.5, 1, 0.5)
# The same for a mean error, in each power of ten, since its scale is the data set's own.
_STEPS = np.array([1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8])
# A group that is worth fewer faces than this says little about how fast it will grow.
_FEWEST_TO_FORECAST = 10
_DARK, _Z, _ROUNDED_TO = TONES.index("Dark"), 1.96, 10


@dataclass(frozen=True)
class Progress:
    """`rated` photos or people have a rating, and `left` have none.

    `margin` is the 95% margin of the difference in accuracy between Dark and the group `against`.
    For a continuous `target` it is that of the difference in mean error. About `more` ratings would
    bring it to `aim`. While the group `thin` is too small for a margin, they would end that, or
    else give a `first` answer.
    """

    rated: int
    left: int
    more: int
    first: bool = False
    thin: str | None = None
    against: str | None = None
    margin: float | None = None
    aim: float | None = None
    assumed: bool = False
    target: str | None = None

    @property
    def sentence(self) -> str:
        more = f"About {counted(self.more, 'more rating' if self.rated else 'rating')} should"
        if self.more == self.left:
            more = f"Rating the remaining {self.left:,} should"
        of_target = f" for {self.target}" if self.target else ""
        if self.margin is not None and self.aim is not None and self.target in CONTINUOUS:
            unit = " standard deviations of a model's errors" * self.assumed
            now = (
                f"The difference in mean error{of_target} between Dark and {self.against} is known "
                f"to within {_rounded(self.margin):g}{unit} (95% margin)."
            )
            then = f"{more} narrow that to {_rounded(self.aim):g}."
        elif self.margin is not None and self.aim is not None:
            assumed = f", for a model that is {ASSUMED_ACCURACY:.0%} accurate" * self.assumed
            now = (
                f"The difference in accuracy{of_target} between Dark and {self.against} is known "
                f"to within {in_points(self.margin)} (95% margin{assumed})."
            )
            then = f"{more} narrow that to {round(100 * self.aim, 1):g}."
        elif not self.rated:
            now, then = "Nobody has rated these faces yet.", f"{more} give a first answer."
        else:
            now = f"There are too few {self.thin} faces to say how precise the answer is."
            then = f"{more} give {'a first answer' if self.first else 'enough'}."
            if self.more == self.left and not self.first:
                then = f"Even the remaining {self.left:,} may not hold enough of them."
        return f"{now} {then if self.left else 'Everyone is rated.'}"

    def to_dict(self) -> dict[str, Any]:
        names = ("rated", "left", "more", "margin", "aim", "sentence")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class _Cards:
    """The cards of the split. The ratings cover a share of them, and `asked` of those are rated."""

    rated: int
    left: int
    covered: float
    asked: float

    @classmethod
    def of(cls, audit: CohortAudit, rows: np.ndarray) -> Self:
        ratings = ratings_of(audit.cohort.study).for_groups
        cards, rated = card_numbers(ratings.study)[rows], ~np.isnan(ratings.steps()[rows])

        def count(chosen: np.ndarray) -> int:
            return int(np.count_nonzero(np.bincount(cards[chosen])))

        sample = ratings.sample
        covered = sample.covered[rows] if sample else rated
        share = count(covered) / max(count(covered) + count(~covered), 1)
        asked = 1.0
        if sample and len(sample.drawn):
            # Those rated before the helper began say nothing of how many it asks about.
            asked = count(rated & covered & ~sample.certain[rows])
            asked = (asked + 1) / (count(covered & ~sample.certain[rows]) + 1)
        return cls(count(rated), count(~rated), share, asked)

    def needed(self, now: float, least: float, aim: float) -> float:
        """The ratings that take a variance from `now` to `aim`. Rating everyone gives `least`.

        Until all cards are covered, it falls in proportion to those that are. From there it is
        `least + c * (1 / ratings - 1 / cards)`.
        """
        cards, when_covered = self.rated + self.left, now * self.covered
        if aim >= when_covered:
            return self.asked * cards * self.covered * (now / aim - 1)
        if aim <= least:
            return inf
        then = self.rated + self.asked * cards * (1 - self.covered)
        rest = (1 / then - 1 / cards) * (aim - least) / (when_covered - least)
        return 1 / (rest + 1 / cards) - self.rated

    def about(self, more: float) -> int:
        return min(_ROUNDED_TO * max(ceil(min(more, self.left) / _ROUNDED_TO), 1), self.left)


def compute_progress(audit: CohortAudit) -> Progress:
    study = audit.cohort.study
    if study.is_continuous and audit.model:
        audit = counting(audit)
    rows = viewable(study.as_photographed, audit.split)
    cards = _Cards.of(audit, rows)
    # The queue ignores filters and labels, so only some of its ratings are of audited faces.
    useful = float(audit.overall.n or len(audit.cohort.rows) or len(rows))
    to_first = FIRST_ANSWER * len(rows) / max(useful, 1) - cards.rated
    found = Progress(cards.rated, cards.left, cards.about(to_first), first=True, thin="Dark")
    if not audit.rated or not cards.covered:
        return found if to_first > 0 else replace(found, more=cards.left, first=False)

    method = audit.methods[RATED].counted
    weights, people, scores = _faces(method)
    sizes, squares = (
        np.bincount(weights.groups, weights.values**power, len(TONES))[: len(TONES)].clip(0)
        for power in (1, 2)
    )
    worth = sizes**2 / np.maximum(sizes, squares).clip(1e-9)
    other = int(sizes[:_DARK].argmax())
    thin = min(_DARK, other, key=lambda group: worth[group])
    if round(worth[thin]) < THIN_GROUP:
        more = inf
        if worth[thin]:
            more = cards.needed(1 / worth[thin], cards.covered / sizes[thin], 1 / THIN_GROUP)
        first = to_first > 0 and (to_first < more or worth[thin] < _FEWEST_TO_FORECAST)
        more = cards.about(to_first if first else more)
        return replace(found, more=more, first=bool(first), thin=TONES[thin])

    alike, photos = _alike(people, scores), np.bincount(people)
    signs = (weights.groups == _DARK) / sizes[_DARK] - (weights.groups == other) / sizes[other]
    shares = np.bincount(weights.faces, signs * weights.values, len(people))
    now = (1 - alike) * (shares**2).sum() + alike * (np.bincount(people, shares) ** 2).sum()
    least = cards.covered * (1 / sizes[_DARK] + 1 / sizes[other])
    least = min(least * (1 + alike * (photos @ photos / photos.sum() - 1)), now * cards.covered)

    unit = _Z * _spread(scores, study.is_continuous)
    margin, best = float(unit * now**0.5), float(unit * least**0.5)
    aim = max([best, *_narrower(margin, study.is_continuous)])
    more = cards.about(inf if aim == best else cards.needed(now, least, (aim / unit) ** 2))
    given = TONES[other], margin, aim, scores is None, study.target
    return Progress(cards.rated, cards.left, more, False, None, *given)


def _spread(scores: np.ndarray | None, continuous: bool) -> float:
    """The standard deviation of one face's score."""
    if continuous:
        return 1 if scores is None else float(scores.std())
    accuracy = ASSUMED_ACCURACY if scores is None else (scores.sum() + 1) / (len(scores) + 2)
    return (accuracy * (1 - accuracy)) ** 0.5


def _narrower(margin: float, continuous: bool) -> list[float]:
    """The round margins below this one."""
    if not continuous:
        return [gain / 100 for gain in _GAINS if gain < round(100 * margin, 1)]
    steps = np.outer((0.1, 1), _STEPS).ravel() * 10.0 ** floor(log10(margin or 1))
    return [step for step in map(_rounded, steps) if step < _rounded(margin)]


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _faces(method: MethodAudit) -> tuple[Weights, np.ndarray, np.ndarray | None]:
    """The faces' weights, their people, and any model's scores: right or wrong, or its error."""
    cohort = method.cohort
    if not method.cube.any():
        codes = method.grouping.codes
        return method.weights or Weights.plain(codes), np.arange(len(codes)), None
    scores = (cohort.true == cohort.answers).mean(axis=0)
    if cohort.study.is_continuous:
        scores = face_values(cohort.study, cohort.models[0]).errors(cohort.rows[cohort.audited])
    people = np.arange(len(scores)) if cohort.people is None else cohort.people
    return method.audited_weights, people, scores


def _alike(people: np.ndarray, scores: np.ndarray | None) -> float:
    """The correlation between the model's scores on two photos of one person."""
    if scores is None:
        return 0
    errors, photos = scores - scores.mean(), np.bincount(people)
    products = (np.bincount(people, errors) ** 2).sum() - errors @ errors
    most = photos @ (photos - 1) * scores.var()
    return float(np.clip(products / most, 0, 1)) if most else 0
