"""The grouping `rated`. Only it can group a face that has no measured colour."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from trustskin_core.cohorts.attributes import crossed
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.compute import lazy, remember
from trustskin_core.errors import Message, Remedy
from trustskin_core.study.ratings.store import Ratings
from trustskin_core.study.schema import Status
from trustskin_core.tone.groups import Grouping, by_rating, rated_steps
from trustskin_core.tone.rules import CANNOT_TELL, RATED, Rules

# Grouping by this name uses the ratings, unless a column or a scale has the same name.
EACH_STEP = "monk"
NO_RATINGS = Message(
    "Nobody has rated these faces. Rate them in the dashboard, or bring a table with the columns "
    "image or subject, monk and rater.",
    Remedy("add such a table", command="labels"),
)


@dataclass(frozen=True, eq=False)
class RatedFaces:
    """`widened` is the `cohort` together with the rated faces that have no measured colour."""

    cohort: Cohort
    ratings: Ratings
    widened: Cohort

    @lazy
    def steps(self) -> np.ndarray:
        """The rating of each face of `widened`."""
        return self.ratings.steps()[self.widened.rows]

    @lazy
    def measured(self) -> np.ndarray:
        """Which faces of `widened` are in the cohort."""
        return self.cohort.study.measured[self.widened.rows]

    def grouping(self, parts: list[str], rules: Rules) -> Grouping:
        """The faces of `widened`, grouped by their ratings crossed with any attributes."""
        own = self._groupings(rules)
        return reduce(crossed, [own.get(part) or self.widened.grouped_by(part) for part in parts])

    def of_measured(self, rules: Rules) -> dict[str, Grouping]:
        """The groupings by rating for the measured faces only, to cross with one by colour."""
        own = self._groupings(rules).items()
        if self.widened is self.cohort:
            return dict(own)
        return {name: replace(each, codes=each.codes[self.measured]) for name, each in own}

    def _groupings(self, rules: Rules) -> dict[str, Grouping]:
        def by_cuts() -> Grouping:
            made = by_rating(self.steps, rules)
            return replace(made, title="Simulated ratings") if self.ratings.simulated else made

        found = {RATED: remember(self, RATED, rules.rated, by_cuts)}
        taken = [*self.cohort.attributes, *(scale.name for scale in rules.scales)]
        if EACH_STEP not in map(str.casefold, taken):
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
