"""Is a gap put down to its true cause? Run `python -m benchmarks.causes`.

Simulates studies from `photo_sets.py`. Prints a Markdown table,
and exits 1 if any figure misses its target. A slope that "cannot be told" has an unbounded
interval, which covers the truth and finds nothing.
"""

import argparse
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.photo_sets import PhotoSet, cohort_of
from trustskin_core import Rules
from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.questions.gaps.pairs import adjusted_for, contrast_for
from trustskin_core.questions.gaps.slices import slices_of
from trustskin_core.questions.measurement.reliability import reliability_of
from trustskin_core.questions.measurement.skin_or_light import cause_of, skin_or_light
from trustskin_core.stats.intervals import Interval

Target = tuple[float, float]
RARE, COVERS, FOUND, FREE = (0, 0.07), (0.93, 1), (0.9, 1), (0, 1)
SLOPE, DRAWS = 0.06, 99
# What happened in one study: the check, its target, and whether the event occurred.
Outcomes = Iterator[tuple[str, Target, bool]]


@dataclass(frozen=True)
class Scenario:
    title: str
    trial: Callable[[PhotoSet, pd.DataFrame], Outcomes]
    photos: PhotoSet


def _covers(ci: Interval | None, truth: float) -> bool:
    return ci is None or ci[0] <= truth <= ci[1]


def slopes(photos: PhotoSet, table: pd.DataFrame) -> Outcomes:
    cohort = cohort_of(table)
    found, reliability = skin_or_light(cohort), reliability_of(cohort).icc
    verdict = cause_of(CohortAudit.of(cohort, Rules.paper())).verdict
    cause, other = ("skin", "light") if photos.skin else ("light", "skin")
    yield f"blamed on {other}", RARE, verdict in (other, "both")
    yield (
        f"{cause} found",
        FOUND if photos.people >= 600 else FREE,
        verdict in (cause, "both"),
    )
    yield "skin slope covered", COVERS, _covers(found.skin.ci, photos.skin)
    yield "light slope covered", COVERS, _covers(found.light.ci, photos.light)
    if photos.people >= 60:  # one set of 20 people in 13 has nobody dark, and so another ICC
        yield "ICC covered", FREE, reliability is not None and _covers(reliability.ci, photos.icc)


def sessions_unknown(photos: PhotoSet, table: pd.DataFrame) -> Outcomes:
    unnamed = cohort_of(table.drop(columns="session"))
    yield "blamed on skin", FREE, skin_or_light(unnamed).skin.significant


def like_faces(photos: PhotoSet, table: pd.DataFrame) -> Outcomes:
    result = CohortAudit.of(cohort_of(table), Rules.paper(), draws=DRAWS)
    result = replace(result, adjust=("yaw",), contrast=("Dark", "Light"))
    contrast, adjusted = contrast_for(result, "hl"), adjusted_for(result, "hl")
    assert contrast is not None and adjusted is not None
    lead, real = adjusted.pairs[0], bool(photos.dark_cost)
    if photos.turned > 60:
        yield "said not to overlap", FOUND, bool(adjusted.apart)
        return
    many = FOUND if photos.people >= 600 else FREE
    yield (
        "contrast found",
        many if real or photos.turned else RARE,
        contrast["accuracy"].significant,
    )
    yield "adjusted gap found", many if real else RARE, lead.significant
    yield "adjusted gap covered", COVERS, _covers(lead.ci, -photos.dark_cost)


def slices(photos: PhotoSet, table: pd.DataFrame) -> Outcomes:
    result = CohortAudit.of(cohort_of(table), Rules.paper())
    found = [each.parts for each in slices_of(result, "hl") if each.found]
    if photos.slice_cost:
        yield "that slice found", FOUND, ["hl=Dark", "label=sad"] in found
        yield "and ranked first", FREE, found[:1] == [["hl=Dark", "label=sad"]]
    else:
        yield "any slice found", RARE, bool(found)


def scenarios() -> list[Scenario]:
    sets = [PhotoSet(people) for people in (600, 60, 20)]
    many, single = sets[0], PhotoSet(3000, photos=(1, 1))
    posed = [replace(each, turned=15, pose_cost=0.35) for each in sets]
    uneven = replace(many, famous=5)
    shared = replace(many, light=SLOPE, shared=0.5)
    return [
        *(Scenario("light alone", slopes, replace(each, light=SLOPE)) for each in sets),
        *(Scenario("skin alone", slopes, replace(each, skin=SLOPE)) for each in sets),
        Scenario("light alone, five people with 100 photos", slopes, replace(uneven, light=SLOPE)),
        Scenario("light alone, half shared in sessions", slopes, shared),
        Scenario("the same without the column session", sessions_unknown, shared),
        Scenario("fair", like_faces, many),
        *(Scenario("pose alone", like_faces, each) for each in posed),
        Scenario("pose and a gap of 0.15", like_faces, replace(posed[0], dark_cost=0.15)),
        Scenario("dark photos all turned", like_faces, replace(posed[0], turned=90)),
        *(Scenario("slices, fair", slices, each) for each in (*sets, single)),
        Scenario("slices, fair, five people with 100 photos", slices, uneven),
        Scenario("slices, Dark and sad 0.35 lower", slices, replace(many, slice_cost=0.35)),
    ]


def simulate(scenario: Scenario, runs: int, seed: int = 0) -> dict[str, tuple[float, Target]]:
    """Each check's share of the runs, and its target."""
    rng = np.random.default_rng([seed, zlib.crc32(scenario.title.encode()), scenario.photos.people])
    events: Counter[tuple[str, Target]] = Counter()
    for _ in range(runs):
        for check, target, happened in scenario.trial(scenario.photos, scenario.photos.table(rng)):
            events[check, target] += happened
    return {check: (count / runs, target) for (check, target), count in events.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="simulated studies per scenario")
    parser.add_argument("--only", default="", help="run the scenarios whose title has this text")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| Scenario | People | Check | Studies | Target | Result |\n" + "|---" * 6 + "|")
    missed = False
    for scenario in (each for each in scenarios() if options.only in each.title):
        for check, (share, (low, high)) in simulate(scenario, options.runs, options.seed).items():
            met, judged = low <= share <= high, (low, high) != FREE
            target = f"≥ {low:.0%}" if low else f"≤ {high:.0%}"
            cells = (target * judged, ("met" if met else "**missed**") * judged)
            print(
                f"| {scenario.title} | {scenario.photos.people} | {check} | {share:.1%} "
                f"| {' | '.join(cells)} |",
                flush=True,
            )
            missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
