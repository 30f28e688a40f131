"""`report demo --figures` beside release 1.1.0, which is taken from this repository's history.

Each figure is the median wall time of three whole processes, run in turn after one run of each to
warm the caches. Both use this environment's libraries, and each draws its own demo's figures.
"""

import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import seconds
from benchmarks.row import Row, at_most

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "8275392"
RUNS = 3


def rows(photos: Path, work: Path) -> Iterator[Row]:
    archive, earlier = work / "release.zip", work / "release"
    subprocess.run(["git", "archive", "-o", archive, RELEASE], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, earlier)
    _, *runs = ([_figures(code, work) for code in (ROOT, earlier)] for _ in range(1 + RUNS))
    ours, theirs = map(statistics.median, zip(*runs, strict=True))
    yield at_most(1 / 3, "`report demo --figures`", "release 1.1.0", ours, theirs)


def _figures(code: Path, work: Path) -> float:
    shutil.rmtree(work / "figures", ignore_errors=True)
    command = (sys.executable, "-P", "-m", "trustskin_core", "report", "demo")
    return seconds(*command, "--figures", work / "figures", PYTHONPATH=str(code))
