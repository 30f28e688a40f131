"""The interval for a change in a gap, on simulated studies whose true change is known."""

import pytest

from benchmarks.change import CASES, POWERED, simulate

BY_TITLE = {case.title: case for case in CASES}


def test_a_gap_that_closes_is_shown_to_even_between_models_that_are_otherwise_alike():
    found = simulate(BY_TITLE["0.15 to 0, r = 1"], runs=100, draws=200)
    assert min(found.power[name] for name in POWERED) >= 0.8
    assert min(found.coverage.values()) >= 0.93


def test_where_each_gap_has_a_clear_pair_the_interval_is_neither_too_short_nor_too_long():
    """Three standard errors of 150 studies reach from 95% down to 90%."""
    found = simulate(BY_TITLE["0.15 to 0.15, r = 0"], runs=150, draws=99)
    assert 0.9 <= found.coverage["accuracy"] <= 0.985


@pytest.mark.slow
@pytest.mark.parametrize("title", BY_TITLE)
def test_coverage_and_power_meet_their_targets(title):
    found = simulate(BY_TITLE[title], runs=1000, draws=200)
    assert found.met, found
