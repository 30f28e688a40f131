"""Is the default answer right? Run `python -m benchmarks.answers`.

Each run makes a study from `planted.py`, audits it with no option set, and reads the answer and the
gate `accuracy=0.05`. To save time, an audit has 199 draws, except where a hidden loss must be
found: fewer draws cost power. Prints a Markdown table, and exits 1 if any figure misses its target.

"Covers" is how often the answer's interval holds the planted difference between the two skin groups
that it names. Rows with answers by the slope, or about unevenly lit photos, have no such figure.
"""

import argparse
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import trustskin_core as ts
from benchmarks.planted import HURT, Planted
from trustskin_core.questions.answer.basis import SKIN, SLOPE
from trustskin_core.questions.answer.finding import GAP, WITHHELD, Finding, compute_finding
from trustskin_core.questions.gaps.gate import Gate, check_gaps
from trustskin_core.stats.draws import DRAWS

Target = tuple[float, float]
RARE, FOUND, ALWAYS, FREE = (0, 0.07), (0.9, 1), (1, 1), (0, 1)
FEWER_DRAWS = 199
# The runs of a row that is slow, or that has no target.
FEWER = 50
EVERYDAY, UNEVEN, GOOD = 1.5, 0.8, 0.4  # the SD of the light, in stops


def any_gap(finding: Finding, gate: Gate) -> bool:
    return finding.outcome.verdict == GAP


def gap_by_skin(finding: Finding, gate: Gate) -> bool:
    return any_gap(finding, gate) and finding.basis.about == SKIN


def dark_is_worse(finding: Finding, gate: Gate) -> bool:
    return any_gap(finding, gate) and finding.figures()["worse"] == "Dark"


def that_class_leads(finding: Finding, gate: Gate) -> bool:
    return dark_is_worse(finding, gate) and finding.figures()["class"] == HURT


def said_and_not_passed(finding: Finding, gate: Gate) -> bool:
    withheld = finding.outcome.verdict == WITHHELD and "Dark" in finding.outcome.reason
    return (withheld or dark_is_worse(finding, gate)) and not gate.passed


@dataclass(frozen=True)
class Scenario:
    """`target` is for the share of runs with the `event`, and `gate` for those that it fails."""

    title: str
    planted: Planted
    event: Callable[[Finding, Gate], bool]
    target: Target
    gate: Target = FREE
    runs: int = 200


@dataclass(frozen=True)
class Row:
    scenario: Scenario
    runs: int
    bases: Counter[str]
    share: float
    failed: float
    covered: list[bool]

    @property
    def met(self) -> bool:
        held = (self.share, self.scenario.target), (self.failed, self.scenario.gate)
        return all(low <= share <= high for share, (low, high) in held)

    def markdown(self) -> str:
        scenario = self.scenario
        cells = [
            scenario.title,
            str(self.runs),
            ", ".join(f"{name} {n / self.runs:.0%}" for name, n in self.bases.most_common()),
            scenario.event.__name__.replace("_", " "),
            _against(self.share, scenario.target),
            _against(self.failed, scenario.gate),
            f"{np.mean(self.covered):.1%} of {len(self.covered)}" if self.covered else "",
            "" if scenario.target == FREE else "met" if self.met else "**missed**",
        ]
        return f"| {' | '.join(cells)} |"


def _against(share: float, target: Target) -> str:
    low, high = target
    aim = f" (≥ {low:.0%})" if low else f" (≤ {high:.0%})"
    return f"{share:.1%}" + ("" if target == FREE else aim)


def _fair() -> list[Scenario]:
    people = Planted(100, 20, of_person=0.3, stops=GOOD, names="p{:03d}_{}.jpg")
    clips = Planted(100, 30, of_person=0.9, one_label_each=True, names="clip{:03d}_frame{:03d}.jpg")
    skewed = Planted(skewed_labels=True)
    studies = {
        "2,000 independent faces": Planted(),
        "100 people × 20 photos, named": people,
        "100 clips × 30 frames, named": clips,
        "700 photos × 3 copies": Planted(700, copies=3),
        "skewed labels, a perfect model": replace(skewed, recalls=(1.0,) * 4),
        "skewed labels, unequal recalls": replace(skewed, recalls=(0.9, 0.8, 0.5, 0.6)),
    }
    return [Scenario(f"fair: {name}", each, any_gap, RARE, RARE) for name, each in studies.items()]


def _kinds_of_evidence() -> dict[str, Planted]:
    single = Planted(stops=EVERYDAY)
    several = Planted(400, 5, of_person=0.1, columns=("subject",))
    studio = replace(several, stops=UNEVEN, shared_light=0.995)
    return {
        "one photo a person": single,
        "5 photos a person, everyday light": replace(several, stops=EVERYDAY),
        "5 photos a person, uneven light": replace(several, stops=UNEVEN),
        "5 photos a person, good light": replace(several, stops=GOOD),
        "a studio without a backdrop": studio,
        "a studio with a backdrop": replace(studio, backdrop=True),
        "ratings": replace(single, columns=("monk",)),
        "reference colours": replace(single, columns=("reference",)),
    }


def _light_alone() -> list[Scenario]:
    studies = {name: replace(each, of_light=0.25) for name, each in _kinds_of_evidence().items()}
    studies["5 photos a person, which share half of it"] = replace(
        studies["5 photos a person, everyday light"], shared_light=0.5
    )
    # Nothing in this study can show that its evidence about skin holds some of the light.
    limits = {
        "the rater takes a fifth of it for skin": replace(studies["ratings"], misled=0.2),
    }
    # The gate compares groups by colour, so it fails such a model unless it can see the cause.
    gates = {name: RARE if name.startswith("5 photos") else FREE for name in studies}
    return [
        *(
            Scenario(f"light alone: {name}", each, gap_by_skin, RARE, gates[name])
            for name, each in studies.items()
        ),
        *(
            Scenario(f"light alone: {name}", each, gap_by_skin, FREE, runs=FEWER)
            for name, each in limits.items()
        ),
    ]


def _unfair() -> list[Scenario]:
    shares = {"a third": (1 / 3,) * 3, "a tenth": Planted.shares}
    hidden = [
        Scenario(
            f"hidden loss: {count} classes, {name} Dark",
            Planted(shares=shares[name], recalls=(0.7,) * count, hidden_loss=0.3),
            that_class_leads,
            FOUND,
        )
        for name in shares
        for count in (4, 8)
    ]
    unanswered = [
        Scenario(
            f"no answer: {name}",
            Planted(20_000, no_answer=how),
            said_and_not_passed,
            ALWAYS,
            runs=FEWER,
        )
        for name, how in {"failure values": "failure", "absent rows": "absent"}.items()
    ]
    real = [
        Scenario(
            f"15 points by skin: {name}", replace(each, loss=0.15), dark_is_worse, FREE, runs=FEWER
        )
        for name, each in _kinds_of_evidence().items()
    ]
    return [*hidden, *unanswered, *real]


SCENARIOS = {each.title: each for each in (*_fair(), *_light_alone(), *_unfair())}


def simulate(scenario: Scenario, runs: int, seed: int = 0) -> Row:
    rng, planted = (
        np.random.default_rng([seed, zlib.crc32(scenario.title.encode())]),
        scenario.planted,
    )
    bases, happened, failed, covered = Counter[str](), 0, 0, []
    draws = DRAWS if planted.hidden_loss else FEWER_DRAWS
    for run in range(runs):
        with tempfile.TemporaryDirectory() as scratch:
            audit = ts.audit(planted.study(rng, Path(scratch, "study")), seed=run, draws=draws)
            finding, gate = compute_finding(audit), check_gaps(audit, "accuracy=0.05")
        assert finding is not None
        basis, lead = finding.basis, finding.outcome.lead
        bases[f"{basis.about} by {finding.tone if basis.by == 'hl' else basis.by}"] += 1
        happened += scenario.event(finding, gate)
        failed += gate.failed
        of_skin = basis.about == SKIN or not planted.stops
        if lead and of_skin and not planted.no_answer:
            truth = planted.true_lead(lead.better, lead.worse, lead.label)
            covered.append(lead.ci[0] - 1e-12 <= truth <= lead.ci[1] + 1e-12)
    if f"{SKIN} by {SLOPE}" in bases:
        covered = []
    return Row(scenario, runs, bases, happened / runs, failed / runs, covered)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, help="simulated studies in every row")
    parser.add_argument("--only", nargs="+", default=[""], help="run the rows with such a text")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    columns = [
        "Study",
        "Runs",
        "Answer about",
        "Counted",
        "Share",
        "Gate fails",
        "Covers",
        "Result",
    ]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    met = True
    for title, scenario in SCENARIOS.items():
        if any(text in title for text in options.only):
            row = simulate(scenario, options.runs or scenario.runs, options.seed)
            print(row.markdown(), flush=True)
            met &= row.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
