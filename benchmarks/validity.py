"""Do the p-values and intervals keep their promises? Run `python -m benchmarks.validity`.

Prints a Markdown table, and exits 1 if any figure misses its target.

Each row is 1,000 seeded studies with 8 classes and the recalls of the paper's Table I. All take
about 15 minutes on one core.

- The groups are 1,100, 1,712 and 52 faces, or ten times that. A gap lowers every recall of one.
- Demographic parity has no verdict, so it has no false alarms to count.
- With several photos a person, 30% of the probit variance of being right is the person's.
- To save time each study has 99 draws. p ≤ 0.05 counts as a false alarm, and only p < 0.05 as a
  find. The searched rows count `p_anywhere`, for the paper's four gaps.
"""

import argparse
import sys
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.populations import PAPER_SIZES, Population
from trustskin_core.report.audit import Audit
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.gaps import GAPS, PARITY
from trustskin_core.stats.intervals import Interval
from trustskin_core.tone.rules import Rules

TARGETS = {"False alarms": (0, 0.07), "Coverage": (0.93, 1), "Power": (0.90, 1)}
# A run's outcomes: the check, the gap, and whether the event happened.
Outcomes = Iterator[tuple[str, str, bool]]
Trial = Callable[[Population, np.random.Generator, int], Outcomes]


@dataclass(frozen=True)
class Scenario:
    title: str
    trial: Trial
    population: Population


@dataclass(frozen=True)
class Row:
    check: str
    scenario: Scenario
    shares: dict[str, float]

    @property
    def met(self) -> bool:
        low, high = TARGETS[self.check]
        return all(low <= share <= high for share in self.shares.values())

    def markdown(self) -> str:
        low, high = TARGETS[self.check]
        cells = [
            self.check,
            self.scenario.title,
            f"{sum(self.scenario.population.sizes):,}",
            *(f"{self.shares[name]:.1%}" if name in self.shares else "" for name in GAPS),
            f"≥ {low:.0%}" if low else f"≤ {high:.0%}",
            "met" if self.met else "**missed**",
        ]
        return f"| {' | '.join(cells)} |"


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**32))


def _alarm(p_value: float | None) -> bool:
    # With few draws p can be exactly 0.05, and passing those would flatter the test.
    return p_value is not None and p_value <= ALPHA + 1e-12


def _covers(ci: Interval | None, truth: float) -> bool:
    return ci is not None and ci[0] - 1e-12 <= truth <= ci[1] + 1e-12


def one_model(population: Population, rng: np.random.Generator, draws: int) -> Outcomes:
    result = Audit.of(population.sample(rng), Rules.paper(), _seed(rng), draws=draws)
    uncertainty = result.methods["hl"].uncertainty
    for name, evidence in (uncertainty.gaps | uncertainty.other_gaps).items():
        if not any(population.deficits) and name != PARITY:
            yield "False alarms", name, _alarm(evidence.p_value)
        yield "Coverage", name, _covers(evidence.ci, population.gap(name))


def planted(population: Population, rng: np.random.Generator, draws: int) -> Outcomes:
    result = Audit.of(population.sample(rng), Rules.paper(), _seed(rng), draws=draws)
    yield "Power", "accuracy", result.methods["hl"].uncertainty.gaps["accuracy"].significant


def searched(population: Population, rng: np.random.Generator, draws: int) -> Outcomes:
    """`p_anywhere` is the least that any choice of thresholds can make the searched p-value."""
    result = Audit.of(population.sample(rng), Rules.paper(), _seed(rng), draws=draws)
    for name, search in result.thresholds("hl").searched.items():
        yield "False alarms", name, _alarm(search.p_anywhere)


def scenarios(scale: int) -> list[Scenario]:
    fair = Population(tuple(scale * size for size in PAPER_SIZES))
    people = replace(fair, photos=20)
    unfair = replace(fair, deficits=(0, 0, 0.15))
    unfair_people = replace(unfair, photos=20)
    light, medium, dark = fair.sizes
    many_dark = replace(unfair, sizes=(light, medium + dark - 500, 500))
    few_dark = Population((light, medium + dark - 52, 52), deficits=(0, 0.08, 0))
    return [
        Scenario("fair", one_model, fair),
        Scenario("fair, class mixes differ", one_model, replace(fair, uneven_mix=True)),
        Scenario("fair, 20 photos a person", one_model, people),
        Scenario("fair, 120 photos a person", one_model, replace(fair, photos=120)),
        Scenario("gap 0.15", one_model, unfair),
        Scenario("gap 0.15, 20 photos a person", one_model, unfair_people),
        Scenario("0.15 lower in 500 Dark", planted, many_dark),
        Scenario("0.08 lower in Medium, 52 Dark", planted, few_dark),
        Scenario("searched thresholds", searched, fair),
        Scenario("searched thresholds, 20 photos", searched, people),
    ]


def simulate(scenario: Scenario, runs: int, draws: int, seed: int = 0) -> list[Row]:
    stream = [seed, zlib.crc32(scenario.title.encode()), sum(scenario.population.sizes)]
    rng = np.random.default_rng(stream)
    events: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for _ in range(runs):
        for check, name, happened in scenario.trial(scenario.population, rng, draws):
            events[check][name] += happened
    return [
        Row(check, scenario, {name: count / runs for name, count in counts.items()})
        for check, counts in events.items()
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="simulated studies per row")
    parser.add_argument("--draws", type=int, default=99, help="shuffles and resamples per study")
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--only", default="", help="run the scenarios whose title has this text")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    columns = ["Check", "Scenario", "Faces", *GAPS, "Target", "Result"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    met = True
    for scale in options.scales:
        for scenario in scenarios(scale):
            if options.only in scenario.title:
                for row in simulate(scenario, options.runs, options.draws, options.seed):
                    print(row.markdown(), flush=True)
                    met &= row.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
