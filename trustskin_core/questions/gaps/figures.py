"""The finished figures of one grouping, and of all faces. Tables, plots and JSON derive from them.

There are three results for a grouping, so that a redraw computes only what it shows:
`method_counts` resamples nothing, `method_gaps` tests the gaps, and `method_figures` adds every
group's intervals. A figure that is undefined is None.
"""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit, resampled_whole, uncertainty_of
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.evidence import Evidence
from trustskin_core.cohorts.rated import Coverage
from trustskin_core.cohorts.subjects import Headcount
from trustskin_core.cohorts.uncertainty import WorstGroup
from trustskin_core.compute import cached
from trustskin_core.errors import counted
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.table import Estimate, percent
from trustskin_core.output.units import in_percent
from trustskin_core.questions.answer.finding import is_withheld
from trustskin_core.stats.draws import Draws
from trustskin_core.stats.intervals import MEANS, MetricIntervals, metric_intervals
from trustskin_core.stats.metrics import METRICS, Metrics, defined
from trustskin_core.stats.resampling import Resamples, right_answers
from trustskin_core.tables.names import real_classes


@dataclass(frozen=True)
class ClassScores:
    """`n` faces are labelled with the class. `behind` counts the faces behind each metric.

    After guided rating, `n` is an estimate, and `behind` has effective sizes.
    """

    n: int
    precision: float | None
    recall: float | None
    f1: float | None
    behind: dict[str, int] = not_in_json()


@dataclass(frozen=True)
class Scores:
    """How well the model does on `n` faces. `confusion` has a row for each label.

    If the model failed on any face, each row ends with the count of those. `worth` is `n`, or
    after guided rating the effective number of faces.
    """

    n: int
    accuracy: float | None
    macro_precision: float | None
    macro_recall: float | None
    macro_f1: float | None
    weighted_precision: float | None
    weighted_recall: float | None
    weighted_f1: float | None
    per_class: dict[str, ClassScores]
    _: KW_ONLY
    confusion: list[list[int]] = not_in_json()
    worth: int = not_in_json()


@dataclass(frozen=True)
class Figures(Scores):
    """Scores with their 95% intervals. `ci` has the same keys as the scores have names."""

    ci: dict[str, Any]

    def estimate(self, score: str, n: int | None = None) -> Estimate:
        """A score of all classes together, such as `macro_f1`."""
        return percent(getattr(self, score), self.ci[score], n)

    def class_estimate(self, label: str, metric: str, n: int | None = None) -> Estimate:
        ci = self.ci["per_class"][label][metric]
        return percent(getattr(self.per_class[label], metric), ci, n)


@dataclass(frozen=True)
class GroupFigures(Figures):
    """The group has `faces` in all, of which `n` are audited."""

    faces: int
    people: int
    without_subject: int


@dataclass(frozen=True)
class MethodCounts:
    """Every group's scores, without intervals. Only the `compared` groups take part in gaps.

    `title` says so if the results are exploratory or not final, and `short_title` does not.
    """

    name: str
    title: str
    short_title: str
    classes: tuple[str, ...]
    compared: tuple[str, ...]
    groups: dict[str, Scores]
    everyone: Scores
    of_photos: bool
    coverage: Coverage | None


@dataclass(frozen=True)
class MethodGaps:
    """The evidence on the paper's four `gaps` and, if they were asked for, on the `other_gaps`.

    `provisional` means that some people have several photos, and that these figures do not yet
    allow for it.
    """

    name: str
    title: str
    short_title: str
    exploratory: bool
    provisional: bool
    gaps: dict[str, Evidence]
    other_gaps: dict[str, Evidence]
    coverage: Coverage | None


@dataclass(frozen=True)
class MethodFigures(MethodGaps):
    """Every group's figures beside the gaps. `unmeasured` rated faces have no colour."""

    classes: tuple[str, ...]
    compared: tuple[str, ...]
    groups: dict[str, GroupFigures]
    worst_group: WorstGroup | None
    headcount: Headcount
    unmeasured: int


def method_counts(audit: CohortAudit, name: str) -> MethodCounts:
    return _method_counts(audit.method(name), name)


def method_gaps(audit: CohortAudit, name: str, *, others: bool = False) -> MethodGaps:
    """On a page, it is provisional until people have been resampled."""
    return _method_gaps(audit.method(name), name, paper=True, others=others)


def method_figures(audit: CohortAudit, name: str, *, gaps: bool = True) -> MethodFigures:
    """On a page, it is provisional until people have been resampled.

    A caller that shows only the groups saves time with `gaps=False`, which leaves the gaps empty.
    """
    return _method_figures(audit.method(name), name, gaps)


def overall_figures(audit: CohortAudit) -> Figures:
    """The figures of all audited faces together."""
    return _overall_figures(audit.cohort, audit.draws)


def model_sentence(audit: CohortAudit) -> str:
    start = "The model"
    if audit.cohort.unfinished:
        start = "The run is unfinished, so this is not final. So far, the model"
    accuracy = in_percent(float(audit.overall.accuracy))
    return (
        f"{start} {audit.model!r} has an accuracy of {accuracy} on "
        f"{counted(int(audit.overall.n), 'face')}{audit.cohort.headcount.of_people} in "
        f"{audit.cohort.scope}."
    )


@cached(slow=lambda cohort: cohort.slow)
def _overall_figures(cohort: Cohort, draws: Draws) -> Figures:
    resamples = resampled_whole(cohort, draws)
    (intervals,) = metric_intervals(resamples, cohort.classes)
    return _with_intervals(_scores(resamples, cohort.classes)[0], intervals)


@cached()
def _method_counts(method: MethodAudit, name: str) -> MethodCounts:
    groups = _scores(method.quick_uncertainty.resamples, method.classes)
    return MethodCounts(
        name=name,
        title=method.title,
        short_title=method.grouping.title,
        classes=real_classes(method.classes),
        compared=tuple(method.grouping.compared),
        groups=dict(zip(method.grouping.names, groups, strict=True)),
        everyone=_scores(Resamples(method.everyone.counts[None], method.draws), method.classes)[0],
        of_photos=method.of_photos,
        coverage=method.coverage,
    )


def _method_gaps(method: MethodAudit, name: str, *, paper: bool, others: bool) -> MethodGaps:
    def judged(gaps: dict[str, Evidence]) -> dict[str, Evidence]:
        withheld, effective = is_withheld(method), bool(method.coverage)
        return {
            gap: replace(each, withheld=withheld, effective=effective) for gap, each in gaps.items()
        }

    uncertainty = uncertainty_of(method)
    return MethodGaps(
        name=name,
        title=method.title,
        short_title=method.grouping.title,
        exploratory=method.exploratory,
        provisional=uncertainty.provisional,
        gaps=judged(uncertainty.gaps) if paper else {},
        other_gaps=judged(uncertainty.other_gaps) if others else {},
        coverage=method.coverage,
    )


@cached(2)
def _method_figures(method: MethodAudit, name: str, gaps: bool) -> MethodFigures:
    # The gaps come first. If the final figures arrive meanwhile, the result is still provisional.
    tested = _method_gaps(method, name, paper=gaps, others=gaps)
    uncertainty, counts = uncertainty_of(method), _method_counts(method, name)
    groups = {}
    for group, faces in method.sizes.items():
        figures = _with_intervals(counts.groups[group], uncertainty.by_group[group])
        groups[group] = GroupFigures(**vars(figures), faces=faces, **vars(method.headcounts[group]))
    return MethodFigures(
        **vars(tested),
        classes=counts.classes,
        compared=counts.compared,
        groups=groups,
        worst_group=uncertainty.worst_group,
        headcount=method.counted.cohort.headcount,
        unmeasured=len(method.grouping.unmeasured),
    )


def _scores(resamples: Resamples, classes: tuple[str, ...]) -> list[Scores]:
    """Each group's. This draws no resamples."""
    worth = resamples.worth(right_answers)[:, 0].tolist()
    behind = {
        name: resamples.worth(METRICS["precision" if each.by_prediction else "recall"].share)
        for name, each in METRICS.items()
    }
    return [
        _group_scores(Metrics(counts), classes, worth[at], {k: n[at] for k, n in behind.items()})
        for at, counts in enumerate(resamples.cube)
    ]


def _group_scores(
    metrics: Metrics, classes: tuple[str, ...], worth: int, behind: dict[str, np.ndarray]
) -> Scores:
    # Rounding the running sums keeps each row's total.
    confusion = np.diff(metrics.counts.cumsum(axis=1).round().astype(int), prepend=0)
    values = {name: getattr(metrics, name) for name in METRICS}
    means = {
        f"{mean}_{name}": defined(getattr(metrics, mean)(each))
        for mean in MEANS
        for name, each in values.items()
    }
    per_class = {
        label: ClassScores(
            n=int(confusion[at].sum()),
            behind={name: int(each[at]) for name, each in behind.items()},
            **{name: defined(each[at]) for name, each in values.items()},
        )
        for at, label in enumerate(real_classes(classes))
    }
    return Scores(
        n=metrics.faces,
        accuracy=defined(metrics.accuracy),
        per_class=per_class,
        confusion=confusion[: len(per_class)].tolist(),
        worth=worth,
        **means,
    )


def _with_intervals(scores: Scores, intervals: MetricIntervals) -> Figures:
    return Figures(**vars(scores), ci=intervals.summary | {"per_class": intervals.per_class})
