"""Means and their intervals, against SciPy and against simulated people."""

import numpy as np
import pytest
from scipy import stats

from trustskin_core.stats.means import cell_means, of_difference, of_rate, of_rate_difference


def mean_of(values, rule, people=None):
    values = np.asarray(values, dtype=float)
    return cell_means(values[:, None], {"x": rule}, np.zeros(len(values), int), 1, people)[0]["x"]


def test_with_one_photo_each_the_interval_is_students():
    rng = np.random.default_rng(0)
    values, cells = rng.random((50, 1)), rng.integers(2, size=50)
    for cell, found in enumerate(cell_means(values, {"x": of_difference}, cells, 2, None)):
        expected = stats.ttest_1samp(values[cells == cell, 0], 0).confidence_interval()
        assert found["x"].ci == pytest.approx(tuple(expected))


def test_copies_of_a_persons_photo_tell_no_more_than_the_one_did():
    values = np.random.default_rng(1).random(20)
    copied = mean_of(np.tile(values, 7), of_difference, np.tile(np.arange(20), 7))
    assert copied.n == 140 and copied.ci == pytest.approx(mean_of(values, of_difference).ci)


def test_a_rate_of_zero_keeps_the_exact_binomial_interval():
    expected = stats.binomtest(0, 40).proportion_ci()
    assert mean_of(np.zeros(40), of_rate).ci == pytest.approx(tuple(expected))
    assert mean_of(np.zeros(40), of_rate_difference).ci[1] >= 3 / 40


def test_an_empty_cell_has_no_mean_and_one_person_no_interval():
    people, values = np.zeros(3, int), np.array([[0.1], [0.2], [0.6]])
    alone, empty = cell_means(values, {"x": of_difference}, np.zeros(3, int), 2, people)
    assert (alone["x"].value, alone["x"].ci) == (pytest.approx(0.3), None)
    assert (empty["x"].value, empty["x"].n) == (None, 0)


def test_intervals_cover_when_people_have_unequal_numbers_of_similar_photos():
    rng, runs = np.random.default_rng(2), 600
    people = np.repeat(np.arange(30), rng.integers(1, 16, 30))
    own = rng.beta(0.5, 4.5, (30, runs))[people]
    values = {
        of_difference: own + rng.normal(0, 0.1, own.shape),
        of_rate: rng.random(own.shape) < own,
    }
    for rule, drawn in values.items():
        columns, cells = dict.fromkeys(map(str, range(runs)), rule), np.zeros(len(people), int)
        covered = []
        for known in (people, None):
            (found,) = cell_means(drawn.astype(float), columns, cells, 1, known)
            covered.append(np.mean([each.ci[0] <= 0.1 <= each.ci[1] for each in found.values()]))
        assert covered[0] >= 0.9 and covered[1] < 0.85
