"""The audit beside fairlearn, and how it grows with the classes.

Both sides are given the same 450,000-image study, already in memory, and thresholds that neither
has seen. They group the faces by ITA and by H*-L* and give each group's accuracy, macro precision,
recall and F1, and the gaps. Ours also gives every class's figures and the gaps between them.
fairlearn's `MetricFrame` does one grouping a call, so it is timed on one and counted once, which
favours it. It takes seconds for each resample, so a few are timed and the rest extrapolated. Ours
resamples and shuffles faces for the four gaps of both groupings; fairlearn only resamples.

Growth is measured in fresh processes, on 3,000 random rows.
"""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame
from sklearn.metrics import accuracy_score, f1_score, precision_score, recall_score

import trustskin_core as ts
from benchmarks.measuring import TRUSTSKIN
from benchmarks.processes import seconds_and_megabytes
from benchmarks.row import Row, at_most
from benchmarks.tiling import AFFECTNET, tiled_study
from trustskin_core.cohorts.cohort import Cohort, select_cohort
from trustskin_core.report.audit import Audit
from trustskin_core.stats.draws import DRAWS
from trustskin_core.study.study import stored_folder

THEIR_RESAMPLES = 3
_METRICS = {"accuracy": accuracy_score} | {
    score.__name__: partial(score, average="macro", zero_division=0)
    for score in (precision_score, recall_score, f1_score)
}


def rows(photos: Path, work: Path) -> Iterator[Row]:
    yield from _beside_fairlearn(select_cohort(ts.Study.open(tiled_study(work, AFFECTNET))))
    yield from _many_classes(work)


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


def _many_classes(work: Path) -> Iterator[Row]:
    rng, costs = np.random.default_rng(0), {}
    for classes in (8, 100):
        true, other = rng.integers(classes, size=(2, 3000))
        said = np.where(rng.random(len(true)) < 0.6, true, other)
        table = pd.DataFrame({"label": true, "prediction": said}).map("c{}".format)
        table = table.assign(lab_l=rng.uniform(20, 85, len(true)), lab_a=10, lab_b=18)
        study = stored_folder(
            ts.import_table(table, work / f"classes-{classes}", overwrite=True)
        ).path
        saving = ("-o", work / "report.html", "--overwrite")
        for command, options in (("report", saving), ("thresholds", ())):
            costs[command, classes] = seconds_and_megabytes(*TRUSTSKIN, command, study, *options)
    for command in ("report", "thresholds"):
        for at, (what, unit) in enumerate((("time", "s"), ("memory", "MB"))):
            many, few = (costs[command, classes][at] for classes in (100, 8))
            yield at_most(3, f"{what} of `{command}`, 100 classes", "8 classes", many, few, unit)
