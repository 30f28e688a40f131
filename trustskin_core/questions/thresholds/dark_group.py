"""How well a method's Dark group matches the faces that people rated Dark."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trustskin_core.cohorts.rated import RatedFaces
from trustskin_core.output.table import Table, percent
from trustskin_core.stats.draws import ALPHA, Draws
from trustskin_core.stats.intervals import Interval, interval
from trustskin_core.stats.metrics import Metrics, defined
from trustskin_core.stats.resampling import right_answers
from trustskin_core.stats.weighted import WeightedResamples, Weights
from trustskin_core.study.ratings.store import people_of
from trustskin_core.tone.groups import METHOD_TITLES, Grouping, by_rating
from trustskin_core.tone.rules import CANNOT_TELL, Rules


@dataclass(frozen=True)
class RatedShare:
    """In `ratings`, a person with several photos counts once."""

    value: float | None
    ci: Interval | None
    ratings: int


@dataclass(frozen=True)
class DarkGroup:
    """`caught` is a share of the faces rated Dark, and `rated_dark` one of the method's Dark."""

    caught: RatedShare
    rated_dark: RatedShare


def counted_ratings(rated: RatedFaces) -> tuple[np.ndarray, np.ndarray]:
    """The places in `widened` of the faces whose ratings count, and a number for each person."""
    places = np.flatnonzero((rated.steps > CANNOT_TELL) & (rated.stands_for > 0))
    people = people_of(rated.ratings.study)[0][rated.widened.rows[places]]
    return places, pd.factorize(np.where(people < 0, -1 - places, people))[0]


def dark_group(rated: RatedFaces, grouping: Grouping, rules: Rules, draws: Draws) -> DarkGroup:
    """A face that has no colour, or that the method sets aside, is not caught."""
    places, people = counted_ratings(rated)
    by_colour = np.zeros(len(rated.steps), dtype=bool)
    by_colour[rated.measured] = grouping.members("Dark")
    dark = np.array([by_rating(rated.steps, rules).members("Dark"), by_colour])[:, places]
    if not dark.any():
        return DarkGroup(*[RatedShare(None, None, 0)] * 2)
    # Each share is the accuracy of a group in which only the faces that are Dark twice are right.
    groups, faces = np.nonzero(dark)
    weights = Weights(faces, groups, rated.stands_for[places[faces]])
    outcomes = np.where(dark[0] & dark[1], 0, 1)
    cube = weights.cube(outcomes, (2, 2, 2))
    resamples = WeightedResamples.of(weights, outcomes, people, cube, draws)
    bounds = resamples.bounds(right_answers, ALPHA)[..., 0].T
    return DarkGroup(
        *(
            RatedShare(defined(value), interval(ci), len(np.unique(people[own])))
            for value, ci, own in zip(Metrics(cube).accuracy, bounds, dark, strict=True)
        )
    )


def dark_group_table(found: DarkGroup, method: str) -> Table:
    shares = {
        "Faces rated Dark that it catches": found.caught,
        "Its faces that are rated Dark": found.rated_dark,
    }
    return Table(
        f"dark-group-{method}",
        f"The Dark group of {METHOD_TITLES[method]} against the ratings",
        ["Share of", "Value", "Ratings"],
        [[name, percent(each.value, each.ci), each.ratings] for name, each in shares.items()],
        "The intervals are 95%. Each rated face counts for all the faces that it stands for. A "
        "face that has no colour, or is set aside as implausible, is not caught.",
    )
