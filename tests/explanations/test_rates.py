"""Intervals for flip rates and their differences, with few people or few flips."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from trustskin_core.stats.means import cell_means, of_rate, of_rate_difference

EIGHT = np.arange(500) % 8


def intervals(values, rule, people):
    """One for each column."""
    values = np.asarray(values, dtype=float).reshape(len(values), -1)
    columns = dict.fromkeys(map(str, range(values.shape[1])), rule)
    (found,) = cell_means(values, columns, np.zeros(len(values), int), 1, people)
    return np.array([each.ci for each in found.values()])


def flips(*faces):
    return np.isin(np.arange(500), faces).astype(float)


@pytest.mark.parametrize("skin", [(0, 1, 2, 3), (0, 8, 16, 24)], ids=["spread", "one person"])
def test_four_flips_against_two_in_500_photos_of_eight_people_is_a_small_excess(skin):
    ((low, high),) = intervals(flips(*skin) - flips(4, 5), of_rate_difference, EIGHT)
    assert -0.06 < low < 0 < 2 / 500 < high < 0.06
    none, four = intervals(np.column_stack([flips(), flips(*skin)]), of_rate, EIGHT)
    assert stats.binomtest(0, 500).proportion_ci().high < none[1] < four[1] < 0.1


@given(st.lists(st.tuples(st.integers(0, 11), st.booleans()), min_size=1, max_size=300))
def test_no_flips_have_the_lowest_limit_and_each_interval_holds_its_rate(faces):
    people, flipped = np.array([(12, False), *faces]).T
    none, some = intervals(np.column_stack([0 * flipped, flipped]), of_rate, people)
    assert 0 == none[0] <= some[0] <= flipped.mean() <= some[1] <= 1 and none[1] <= some[1]


@pytest.mark.parametrize("count", [0, 1, 7, 39, 40])
def test_with_one_photo_each_a_rate_has_the_exact_binomial_interval(count):
    (found,) = intervals(np.arange(40) < count, of_rate, None)
    assert found == pytest.approx(tuple(stats.binomtest(count, 40).proportion_ci()))


@pytest.mark.parametrize(("gains", "losses"), [(4, 0), (7, 0), (9, 3), (14, 3), (60, 30), (40, 30)])
def test_with_one_photo_each_an_excess_is_shown_where_mcnemars_test_finds_one(gains, losses):
    values = np.repeat([1, -1, 0], [gains, losses, 500 - gains - losses])
    ((low, _),) = intervals(values, of_rate_difference, None)
    assert (low > 0) == (stats.binomtest(gains, gains + losses).pvalue < 0.05)


def test_eight_people_who_all_flip_show_an_excess_and_one_who_does_shows_none():
    values = np.column_stack([np.arange(500) < 62, EIGHT == 0])
    everyone, one = intervals(values, of_rate_difference, EIGHT)
    assert one[0] < 0 < everyone[0]


def coverage(people, affected, rate, runs):
    """Of the skin's rate and of its excess over a control that flips half as often.

    A share of the people are `affected` by each edit, and flip at this rate. The rest never do.
    """
    rng = np.random.default_rng([people, int(1000 * affected), int(1000 * rate)])
    person = np.concatenate([np.arange(people), rng.integers(people, size=500 - people)])
    skin, control = (
        (rng.random((people, runs)) < affected)[person] & (rng.random((500, runs)) < chance)
        for chance in (rate, rate / 2)
    )
    found = []
    for values, rule, truth in (
        (skin, of_rate, affected * rate),
        (1 * skin - control, of_rate_difference, affected * rate / 2),
    ):
        low, high = intervals(values, rule, person).T
        found.append(float(np.mean((low <= truth) & (truth <= high))))
    return found


SPREAD = [(1, 0.002), (1, 0.008), (1, 0.08), (1, 0.5)]
CLUSTERED = [(0.5, 0.05), (0.5, 0.5), (0.25, 0.03), (0.25, 0.15), (0.125, 0.06)]
RARE_AND_OFTEN = [(0.125, 0.25), (0.125, 0.5)]


@pytest.mark.parametrize(
    "people", [8, *(pytest.param(n, marks=pytest.mark.slow) for n in (15, 30, 100))]
)
def test_intervals_cover_whether_flips_are_spread_over_people_or_clustered_in_a_few(people):
    spread, clustered, rare = (
        np.min([coverage(people, *case, runs=1000) for case in cases], axis=0)
        for cases in (SPREAD, CLUSTERED, RARE_AND_OFTEN)
    )
    print(people, spread, clustered, rare)
    assert min(*spread, *clustered) >= 0.93
    # A rare person is missed by a small sample, and then only 0 to 0.37 would cover for 8 people.
    assert rare.min() >= (0.93 if people >= 30 else 1 - 0.875**people - 0.04)
