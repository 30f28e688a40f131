"""The grouping `rated`. Only it can group a face that has no measured colour."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from trustskin_core.cohorts.attributes import crossed
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.compute import lazy, remember
from trustskin_core.errors import Message, Remedy, counted
from trustskin_core.stats.weighted import Weights
from trustskin_core.study.ratings.store import Ratings
from trustskin_core.study.schema import Status
from trustskin_core.tone.groups import UNRATED, Grouping, by_rating, rated_steps
from trustskin_core.tone.rules import CANNOT_TELL, RATED, Rules

# Grouping by this name uses the ratings, unless a column or a scale has the same name.
EACH_STEP = "monk"
NO_RATINGS = Message(
    "Nobody has rated these faces. Rate them in the dashboard, or bring a table with the columns "
    "image or subject, monk and rater.",
    Remedy("add such a table", command="labels"),
)


@dataclass(frozen=True)
class Coverage:
    """After guided rating, the faces that people `rated` stand for all that are `covered`."""

    rated: int
    covered: int

    @property
    def note(self) -> str:
        return (
            f"The rated groups' counts are estimates for {counted(self.covered, 'face')}, from "
            f"ratings of {self.rated:,} of them."
        )


@dataclass(frozen=True, eq=False)
class RatedFaces:
    """`widened` is the `cohort` with the faces that the ratings cover and that have no colour.

    A grouping holds only the faces that people rated. After guided rating, figures must come from
    `weights` or from `stands_for`, since the rated faces are then no plain sample.
    """

    cohort: Cohort
    ratings: Ratings
    widened: Cohort

    @lazy
    def steps(self) -> np.ndarray:
        """The rating of each face of `widened`."""
        return self.cohort.study.shared(self.ratings.steps()[self.widened.rows])

    @lazy
    def measured(self) -> np.ndarray:
        """Which faces of `widened` are in the cohort."""
        return self.cohort.study.measured[self.widened.rows]

    @lazy
    def stands_for(self) -> np.ndarray:
        """How many faces each rated face of `widened` stands for. It is 0 for all others."""
        return self.ratings.stands_for[self.widened.rows]

    def parts(self, names: list[str], rules: Rules) -> dict[str, Grouping]:
        """The faces of `widened`, grouped by their ratings and by any attributes."""
        own = self._groupings(rules)
        return {name: own.get(name) or self.widened.grouped_by(name) for name in names}

    def weights(self, cohort: Cohort, parts: dict[str, Grouping], rules: Rules) -> Weights | None:
        """How much each of this cohort's faces counts towards each group of the crossed `parts`.

        It is None if each counts once, in its own group.
        """
        sample, own = self.ratings.sample, self._groupings(rules)
        if sample is None or own.keys().isdisjoint(parts):
            return None

        def make() -> Weights:
            faces, steps, values = sample.weights(cohort.rows)
            by_step = {RATED: by_rating(steps, rules), EACH_STEP: rated_steps(steps)}
            entries = [
                by_step[name] if name in own else replace(each, codes=each.codes[faces])
                for name, each in parts.items()
            ]
            grouping, whole = reduce(crossed, entries), reduce(crossed, parts.values())
            # A group in which nobody was rated would consist of the helper's guesses alone.
            empty = np.bincount(whole.codes, minlength=len(whole.names))[grouping.codes] == 0
            return Weights.summed(
                faces, np.where(empty, whole.names.index(UNRATED), grouping.codes), values
            )

        given = cohort, rules.rated, [(name, each.codes.tobytes()) for name, each in parts.items()]
        return remember(self, ("weights", *parts), given, make)

    def of_measured(self, rules: Rules) -> dict[str, Grouping]:
        """The groupings by rating for the measured faces only, to cross with one by colour."""
        own = self._groupings(rules).items()
        if self.widened is self.cohort:
            return dict(own)
        return {name: replace(each, codes=each.codes[self.measured]) for name, each in own}

    def _groupings(self, rules: Rules) -> dict[str, Grouping]:
        def by_cuts() -> Grouping:
            made = by_rating(self.steps, rules)
            if self.ratings.is_fitzpatrick:
                return replace(made, title="Fitzpatrick ratings")
            return replace(made, title="simulated ratings") if self.ratings.simulated else made

        found = {RATED: remember(self, RATED, rules.rated, by_cuts)}
        taken = [*self.cohort.attributes, *(scale.name for scale in rules.scales)]
        if EACH_STEP not in map(str.casefold, taken) and not self.ratings.is_fitzpatrick:
            found[EACH_STEP] = remember(self, EACH_STEP, None, lambda: rated_steps(self.steps))
        return found


def rated_faces(cohort: Cohort, ratings: Ratings) -> RatedFaces | None:
    """None if none of the cohort's images has a rating."""

    def make() -> RatedFaces | None:
        study = cohort.study
        if ratings.current.empty:
            return None
        rated = cohort.chosen & (ratings.steps() > CANNOT_TELL)
        if not rated.any():
            return None
        if ratings.sample:
            rated[ratings.sample.drawn] = cohort.chosen[ratings.sample.drawn]
        added = np.flatnonzero(rated & ~study.measured)
        if not len(added):
            return RatedFaces(cohort, ratings, cohort)
        widened = remember(cohort, "widened", added.tobytes(), lambda: _with(cohort, added))
        return RatedFaces(cohort, ratings, widened)

    return remember(cohort, RATED, ratings, make)


def _with(cohort: Cohort, rows: np.ndarray) -> Cohort:
    status = cohort.study.column("status")
    status = status.mask(status.index.isin(rows), Status.OK.value)
    return cohort.chosen_from(cohort.study.with_columns(status=status))
