"""A short run of benchmarks/validity.py. With so few runs it can catch only a gross failure."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.populations import Population
from benchmarks.validity import TARGETS, scenarios, simulate
from trustskin_core import Rules
from trustskin_core.report.audit import Audit

RUNS = 30


@pytest.mark.parametrize("scenario", scenarios(1), ids=lambda scenario: scenario.title)
def test_a_short_simulation_is_consistent_with_each_target(scenario):
    for row in simulate(scenario, RUNS, draws=59):
        low, high = TARGETS[row.check]
        least, most = stats.binom.ppf([0.005, 0.995], RUNS, [low or 1e-9, high]) / RUNS
        assert all(least <= share <= most for share in row.shares.values()), row.markdown()


def test_the_simulated_faces_have_the_gaps_that_are_claimed_for_them():
    population = Population((100_000,) * 3, deficits=(0, 0, 0.15), uneven_mix=True, photos=2)
    method = Audit.of(population.sample(np.random.default_rng(0)), Rules()).methods["hl"]
    assert method.grouping.sizes["Dark"] == 100_000
    for name, gap in (method.gaps | method.other_gaps).items():
        assert gap.value == pytest.approx(population.gap(name), abs=0.02)


def test_the_interval_of_a_small_groups_macro_f1_allows_for_its_downward_bias():
    population, rng = Population(), np.random.default_rng(0)
    audits = (Audit.of(population.sample(rng), Rules(), draws=99) for _ in range(200))
    groups = (each.methods["hl"].uncertainty.by_group for each in audits)
    low, high = np.transpose([each["Dark"].summary["macro_f1"] for each in groups])
    truth = population.scores["f1"][2, 0]
    assert np.mean((low <= truth) & (truth <= high)) >= 0.93
