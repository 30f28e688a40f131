"""The promises of benchmarks/validity.py and answers.py: briefly, and the main ones closely."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import stats

from benchmarks import answers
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


@pytest.mark.parametrize(
    "title",
    [
        "fair: 100 clips × 30 frames, named",
        "fair: 700 photos × 3 copies",
        "fair: skewed labels, a perfect model",
        "light alone: one photo a person",
        "light alone: 5 photos a person, good light",
        "light alone: a studio with a backdrop",
        "light alone: ratings",
        "hidden loss: 4 classes, a third Dark",
    ],
)
def test_a_few_default_answers_are_consistent_with_their_targets(title):
    """At the target, three wrong answers in four come once in 300 tries, or less."""
    scenario = answers.SCENARIOS[title]
    row = answers.simulate(scenario, runs=4)
    for share, (low, high) in (row.share, scenario.target), (row.failed, scenario.gate):
        assert low - 0.5 <= share <= high + 0.5, row.markdown()


@pytest.mark.parametrize("how", ["failure values", "absent rows"])
def test_no_answer_for_most_dark_faces_is_found(how):
    scenario = answers.SCENARIOS[f"no answer: {how}"]
    smaller = replace(scenario, planted=replace(scenario.planted, people=2000))
    assert answers.simulate(smaller, runs=1).met


def judged(population, recipe=lambda cohort: cohort, runs=200):
    """[run, gap] each test's own p, and the intervals' distances below and above the true gaps."""
    rng, found = np.random.default_rng(0), []
    for seed in range(runs):
        result = Audit.of(recipe(population.sample(rng)), Rules.paper(), seed, draws=99)
        gaps = result.methods["hl"].uncertainty.gaps
        truth = {name: population.gap(name) for name in ("accuracy", "f1", "tpr")}
        found.append(
            [
                (gaps[at].p_unadjusted, it - gaps[at].ci[0], gaps[at].ci[1] - it)
                for at, it in truth.items()
            ]
        )
    return np.moveaxis(found, 2, 0)


def faults_of_the_test(p):
    """A fair model's p is uniform: 5% of 200 is 10 ± 3, and the mean is 0.5 ± 0.02."""
    alarms = (p <= 0.05).mean()
    limits = {"bold": alarms > 0.085 or p.mean() < 0.44, "shy": alarms < 0.015 or p.mean() > 0.66}
    return [name for name, broken in limits.items() if broken]


def faults_of_the_interval(below, above, standard_error):
    """Bonferroni over three pairs reaches 2.4 standard errors, and by person somewhat more."""
    covered = ((below >= 0) & (above >= 0)).mean()
    half = (below + above).mean() / 2 / standard_error
    return [
        name for name, broken in {"short": covered < 0.93, "long": half > 3.3}.items() if broken
    ]


@pytest.mark.parametrize("photos", [1, 10])
def test_a_fair_models_p_is_neither_too_small_nor_too_large(photos):
    p, _, _ = judged(Population((600, 600, 300), photos=photos))
    assert faults_of_the_test(p) == []
    assert faults_of_the_test(np.minimum(3 * p, 1)) == ["shy"]
    assert faults_of_the_test(p / 2.5) == ["bold"]


def test_taking_a_persons_photos_as_independent_breaks_those_limits():
    p, _, _ = judged(Population((600, 600, 300), photos=10), partial(replace, people=None), 60)
    assert faults_of_the_test(p) == ["bold"]


def test_the_interval_of_a_real_gap_is_neither_too_short_nor_too_long():
    _, below, above = judged(Population((600, 600, 300), deficits=(0, 0.07, 0.15)))
    error = np.sqrt(0.41 * 0.59 / 600 + 0.26 * 0.74 / 300)
    assert faults_of_the_interval(below, above, error) == []
    assert faults_of_the_interval(0 * below + 0.15, 0 * above + 0.85, error) == ["long"]
    shrunk = (below + above) / 4
    assert faults_of_the_interval(below - shrunk, above - shrunk, error) == ["short"]


def test_the_simulated_faces_have_the_gaps_that_are_claimed_for_them():
    population = Population((100_000,) * 3, deficits=(0, 0, 0.15), uneven_mix=True, photos=2)
    method = Audit.of(population.sample(np.random.default_rng(0)), Rules.paper()).methods["hl"]
    assert method.grouping.sizes["Dark"] == 100_000
    for name, gap in (method.gaps | method.other_gaps).items():
        assert gap.value == pytest.approx(population.gap(name), abs=0.02)


def test_the_interval_of_a_small_groups_macro_f1_allows_for_its_downward_bias():
    population, rng = Population(), np.random.default_rng(0)
    audits = (Audit.of(population.sample(rng), Rules.paper(), draws=99) for _ in range(200))
    groups = (each.methods["hl"].uncertainty.by_group for each in audits)
    low, high = np.transpose([each["Dark"].summary["macro_f1"] for each in groups])
    truth = population.scores["f1"][2, 0]
    assert np.mean((low <= truth) & (truth <= high)) >= 0.93
