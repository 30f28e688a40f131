"""The audit beside fairlearn, and how it grows with the study.

Both sides are given the same 450,000-image study, already in memory, and thresholds that neither
has seen. They group the faces by ITA and by H*-L* and give each group's accuracy, macro precision,
recall and F1, and the gaps. Ours also gives every class's figures and the gaps between them.
fairlearn's `MetricFrame` does one grouping a call, so it is timed on one and counted once, which
favours it. It takes seconds for each resample, so a few are timed and the rest extrapolated. Ours
resamples and shuffles faces for the four gaps of both groupings; fairlearn only resamples.

Growth is measured in a fresh process for each size: opening the study and auditing it with
intervals and tests by person, as `trustskin audit` does. Those studies have no thumbnails or maps.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from fairlearn.metrics import MetricFrame
from sklearn.metrics import accuracy_score, f1_score, precision_score, recall_score

import trustskin_core as ts
from benchmarks.row import Row
from benchmarks.tiling import AFFECTNET, tiled_study
from trustskin_core.fairness.cohort import Cohort, select_cohort
from trustskin_core.report.audit import Audit
from trustskin_core.stats.draws import DRAWS

THEIR_RESAMPLES = 3
GROWTH = 10
_METRICS = {"accuracy": accuracy_score} | {
    score.__name__: partial(score, average="macro", zero_division=0)
    for score in (precision_score, recall_score, f1_score)
}


def rows(photos: Path, work: Path) -> Iterator[Row]:
    yield from _beside_fairlearn(select_cohort(ts.Study.open(tiled_study(work, AFFECTNET))))
    yield from _growth(work)


def _beside_fairlearn(cohort: Cohort) -> Iterator[Row]:
    fresh = (
        ts.Rules().set(f"hl.light={60 + step / 2}", f"ita.dark={20 + step / 2}")
        for step in range(100)
    )
    our_intervals(cohort, next(fresh))
    metrics, intervals = (
        statistics.median(_seconds(ours, cohort, next(fresh)) for _ in range(11))
        for ours in (our_metrics, our_intervals)
    )
    rules = next(fresh)
    result = our_metrics(cohort, rules)
    start = time.perf_counter()
    frame = their_metrics(result)
    plain = time.perf_counter() - start
    gap = result.methods["ita"].gaps["f1"].value
    if gap is None or not np.isclose(frame.difference()["f1_score"], gap):
        raise RuntimeError("fairlearn finds another gap, so the two did not do the same work.")
    resampling = _seconds(partial(their_metrics, n_boot=THEIR_RESAMPLES), result) - plain
    bootstrap = plain + resampling * DRAWS / THEIR_RESAMPLES
    for work, beside, ours, theirs, times in (
        (f"new thresholds to all metrics, {AFFECTNET:,} faces", "MetricFrame", metrics, plain, 200),
        ("the same with 1,000 resamples and shuffles", "bootstrap", intervals, bootstrap, 10_000),
    ):
        faster, target = theirs / ours, f"at least {times:,} times faster"
        yield Row(work, f"fairlearn's {beside}", ours, theirs, "s", faster, target, faster >= times)


def our_metrics(cohort: Cohort, rules: ts.Rules) -> Audit:
    result = Audit.of(cohort, rules)
    for method in result.methods.values():
        metrics = method.metrics
        _ = metrics.accuracy, method.gaps, metrics.macro(metrics.precision)
        _ = metrics.macro(metrics.recall), metrics.macro(metrics.f1)
    return result


def our_intervals(cohort: Cohort, rules: ts.Rules) -> None:
    for method in our_metrics(cohort, rules).methods.values():
        _ = method.quick_uncertainty.gaps


def their_metrics(result: Audit, n_boot: int | None = None) -> MetricFrame:
    return MetricFrame(
        metrics=_METRICS,
        y_true=result.cohort.true,
        y_pred=result.cohort.predicted,
        sensitive_features=result.methods["ita"].audited_codes,
        n_boot=n_boot,
        ci_quantiles=[0.025, 0.975] if n_boot else None,
        random_state=0,
    )


def _seconds(work: Callable[..., object], *given: Any) -> float:
    start = time.perf_counter()
    work(*given)
    return time.perf_counter() - start


def _growth(work: Path) -> Iterator[Row]:
    small, large = (
        _audited(tiled_study(work, size, pictures=False))
        for size in (AFFECTNET, GROWTH * AFFECTNET)
    )
    for what, unit, ours, theirs in zip(("time", "memory"), ("s", "MB"), large, small, strict=True):
        yield Row(
            f"{what} to open and audit {GROWTH * AFFECTNET:,} rows",
            f"{AFFECTNET:,} rows",
            ours,
            theirs,
            unit,
            ours / theirs,
            f"at most {GROWTH} times",
            ours <= GROWTH * theirs,
        )


def _audited(study: Path) -> tuple[float, float]:
    """The seconds and the peak megabytes of `trustskin audit --json`."""
    command = [sys.executable, "-m", "trustskin_core", "audit", str(study), "--json"]
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, psutil.Process(process.pid).memory_info().rss)
            time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"The audit of {study} failed.")
    return time.perf_counter() - start, peak / 1e6
