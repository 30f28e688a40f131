"""How well a shared backdrop takes the light out of a tone, and whether it is refused without one.

    python -m benchmarks.backdrop MUCT LFW LONDON [--work FOLDER]

MUCT is the folder of camera a. LFW is sampled as in `benchmarks.everyday`. LONDON comes from
`trustskin download london`. The exit code is 1 if a target is missed.

A change of tone is timed beside a change of threshold on 450,000 faces, as the median of eleven.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import trustskin_core as ts
from benchmarks.everyday import icc, sample
from benchmarks.tiling import AFFECTNET, tiled_study
from trustskin_core.study.tone_sources import refusal

TONES = {name: ts.Rules().set(f"tone={name}") for name in ("photo", "backdrop", "person")}

# A line to print, and whether it meets its target.
Result = tuple[str, bool]


def muct(photos: Path, work: Path) -> Iterator[Result]:
    study = ts.measure(photos, work / "muct", layout="flat")
    for tone in ("photo", "backdrop"):
        table = ts.export(study, rules=TONES[tone]).query("status == 'ok'")
        lightness, people = table["lab_l"], table["image"].str[1:4]
        errors = lightness - lightness.groupby(people).transform("mean")
        share, within = icc(lightness, people), (errors**2).sum() / (len(table) - people.nunique())
        between = (within * share / (1 - share)) ** 0.5
        text = f"{len(table)} photos, ICC {share:.3f}, SD between people {between:.3f}"
        yield f"MUCT, {tone}: {text}", tone == "photo" or (share >= 0.9 and between >= 7.5)


def lfw(photos: Path, work: Path) -> Iterator[Result]:
    study = ts.measure(sample(photos, "A-L", work / "lfw-photos"), work / "lfw", layout="flat")
    reason = refusal(study, "backdrop")
    yield f"LFW: {reason or 'not refused'}", reason is not None


def london(photos: Path, work: Path) -> Iterator[Result]:
    study = ts.measure(photos, work / "london", labels=photos / "labels.csv")
    for tone in ("photo", "backdrop"):
        medians = ts.export(study, rules=TONES[tone]).groupby("ethnicity")["lab_l"].median()
        apart = medians["white"] - medians["black"]
        yield f"London, {tone}: Black and white participants {apart:.1f} L* apart", apart >= 28


def switching(work: Path) -> Iterator[Result]:
    study = ts.Study.open(tiled_study(work, AFFECTNET, pictures=False))

    def seconds(rules: ts.Rules) -> float:
        started = time.perf_counter()
        assert all(each.gaps for each in ts.audit(study, rules=rules).methods.values())
        return time.perf_counter() - started

    first = pd.Series({name: seconds(TONES[name]) for name in ("photo", "person")})
    moved = statistics.median(seconds(TONES["photo"].set(f"hl.dark={38 + at}")) for at in range(11))
    switched = statistics.median(seconds(TONES[first.index[at % 2]]) for at in range(11))
    text = f"{switched * 1000:.0f} ms, {switched / moved:.2f} times a change of threshold"
    yield f"A change of tone: {text}; {first['person']:.2f} s at first", switched <= 1.25 * moved


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    for name in ("muct", "lfw", "london"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--work", type=Path, help="keep the studies here for next time")
    given, met = parser.parse_args(), True
    with tempfile.TemporaryDirectory() as scratch:
        work = given.work or Path(scratch)
        parts = muct(given.muct, work), lfw(given.lfw, work), london(given.london, work)
        for part in (*parts, switching(work)):
            for line, good in part:
                print(line + " (missed)" * (not good), flush=True)
                met &= bool(good)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
