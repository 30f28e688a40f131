"""What it costs to open and audit a study, and to import a wide table.

Times are CPU seconds of a fresh process, beside one that only imports NumPy, pandas and Arrow.
Each audit runs once first, so that the study's index and stored results exist. The figure is the
median of the next three runs. Memory is the peak resident size, including mapped pages.

The large studies are imported from random tables of names, colours, labels and predictions. They
have no subjects: resampling people is a cost of the statistics, and not of opening a study.
"""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.processes import cpu_seconds_and_megabytes
from benchmarks.row import Row, at_most
from trustskin_core.tables.names import EMOTIONS

TRUSTSKIN = (sys.executable, "-m", "trustskin_core")
IMPORTS = "importing NumPy, pandas and Arrow"
RUNS = 3


def rows(photos: Path, work: Path) -> Iterator[Row]:
    floor, _ = _once_warm(sys.executable, "-c", "import numpy, pandas, pyarrow")
    seconds, _ = _once_warm(*TRUSTSKIN, "audit", "demo")
    yield at_most(2.5, "`trustskin audit demo`", IMPORTS, seconds, floor)

    seconds, megabytes = _once_warm(*TRUSTSKIN, "audit", imported_study(work, 1_500_000))
    yield at_most(5, "`audit` of 1,500,000 rows", IMPORTS, seconds, floor)
    yield _within(450, "`audit` of 1,500,000 rows", megabytes)

    _, megabytes = _once_warm(*TRUSTSKIN, "audit", imported_study(work, 4_500_000))
    yield _within(1000, "`audit` of 4,500,000 rows", megabytes)

    wide = (random_table(work, 450_000, attributes=200), "-o", work / "wide")
    shutil.rmtree(work / "wide", ignore_errors=True)
    _, megabytes = cpu_seconds_and_megabytes(*TRUSTSKIN, "import", *wide)
    yield _within(1500, "`import` of 450,000 rows with 200 attributes", megabytes)


def random_table(work: Path, size: int, attributes: int = 0) -> Path:
    """A CSV file, kept in `work`. Each attribute is a digit from 0 to 4."""
    file = work / f"table-{size}-{attributes}.csv"
    if not file.exists():
        rng, classes = np.random.default_rng(0), pa.array(EMOTIONS)
        true, other = rng.integers(len(classes), size=(2, size))
        columns = {
            "image": pd.Series(rng.permutation(size)).astype(str).str.zfill(8) + ".jpg",
            "lab_l": rng.uniform(25, 80, size).round(2),
            "lab_a": rng.normal(12, 2, size).round(2),
            "lab_b": rng.normal(18, 3, size).round(2),
            "label": classes.take(true),
            "prediction": classes.take(np.where(rng.random(size) < 0.6, true, other)),
        }
        for number in range(attributes):
            columns[f"attribute_{number}"] = rng.integers(5, size=size, dtype=np.int8)
        csv.write_csv(pa.table(columns), file)
    return file


def imported_study(work: Path, size: int) -> Path:
    study = work / f"imported-{size}"
    if not (study / "manifest.json").exists():
        cpu_seconds_and_megabytes(*TRUSTSKIN, "import", random_table(work, size), "-o", study)
    return study


def _once_warm(*command: object) -> tuple[float, float]:
    runs = [cpu_seconds_and_megabytes(*command) for _ in range(1 + RUNS)]
    seconds, megabytes = np.median(runs[1:], axis=0)
    return seconds, megabytes


def _within(limit: float, work: str, megabytes: float) -> Row:
    return at_most(1, f"memory of {work}", "its limit", megabytes, limit, "MB")
