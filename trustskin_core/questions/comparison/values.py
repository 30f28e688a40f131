"""Models of valence or arousal side by side: their CCC, RMSE and mean error, and their gaps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.counting import with_values
from trustskin_core.errors import counted
from trustskin_core.output.sections import Item, Plot, Verdict
from trustskin_core.output.table import Cell, Estimate, Table
from trustskin_core.questions.answer.finding import WITHHELD
from trustskin_core.questions.comparison.change import IN_DOUBT, Change
from trustskin_core.questions.comparison.plots import GroupScores, group_dots, model_dots
from trustskin_core.questions.comparison.standings import (
    ModelGap,
    ModelScore,
    which_is_better,
    withholding,
)
from trustskin_core.questions.continuous.faults import value_faults
from trustskin_core.questions.continuous.figures import (
    NOUNS,
    TITLES,
    method_errors,
    overall_errors,
    values_of,
    whole_values,
)
from trustskin_core.questions.continuous.finding import outcome_of
from trustskin_core.questions.gaps.caveats import independence
from trustskin_core.questions.openings import caution
from trustskin_core.stats.continuous import CCC, RMSE, VALUE_METRICS
from trustskin_core.stats.paired_values import figure_change, range_change

_OF_SPREAD = "even a fair model has that gap where the groups' true values differ in spread"
_PAIRED = "Changes are from {}, and are paired by person. Ranges are 95% intervals"

# Each model's figures, by the model's name and then by metric.
Scores = Mapping[str, Mapping[str, ModelScore]]
Audits = Mapping[str, CohortAudit]


@dataclass(frozen=True)
class OverallErrors:
    """The models' figures on all the `faces` that they share, which are given in words."""

    target: str
    faces: str
    scores: Scores
    independence: str | None


@dataclass(frozen=True)
class ErrorGaps:
    """The models' gaps under one method, and each one's RMSE in each group and `overall`."""

    method: str
    title: str
    scores: Scores
    rmse: GroupScores
    overall: dict[str, ModelScore]
    asides: list[str]
    withheld: list[str]
    caution: str


def compare_overall(audits: Audits) -> OverallErrors:
    cohorts = {name: with_values(each).cohort for name, each in audits.items()}
    (first, cohort), *_ = cohorts.items()
    n, scores = len(cohort.true), dict[str, dict[str, ModelScore]]()
    for name, own in cohorts.items():
        errors, scores[name] = overall_errors(own), {}
        doubt = IN_DOUBT if value_faults(audits[first]) or value_faults(audits[name]) else ""
        for metric in VALUE_METRICS:
            change, subject = None, f"overall {NOUNS[metric]}"
            if name != first:
                old, new = (whole_values(each).figures(metric).get(0) for each in (cohort, own))
                change = Change(subject)
                if (
                    old
                    and new
                    and errors.rmse is not None
                    and overall_errors(cohort).rmse is not None
                ):
                    moved = old.value, new.value, new.value - old.value, figure_change(old, new)
                    change = Change(subject, *moved, n, no_verdict=doubt)
            scores[name][metric] = ModelScore(getattr(errors, metric), errors.ci[metric], change)
    faces = counted(n, "face") + cohort.headcount.of_people
    return OverallErrors(str(cohort.study.target), faces, scores, independence(cohort))


def compare_gaps(audits: Audits, method: str, overall: OverallErrors) -> ErrorGaps:
    errors = {name: method_errors(each, method) for name, each in audits.items()}
    withheld = [name for name in audits if outcome_of(audits[name], method).verdict == WITHHELD]
    (first, shared), *_ = errors.items()
    scores: dict[str, dict[str, ModelScore]] = {name: {} for name in audits}
    for name, own in errors.items():
        doubt = IN_DOUBT if {first, name} & {*withheld} else ""
        for metric, gap in own.gaps.items():
            pair = audits[first], audits[name]
            change = None if name == first else _gap_change(pair, method, metric, doubt)
            scores[name][metric] = ModelGap(gap.value, gap.ci, change, gap.p_value, None, gap.worst)
    sizes = {group: n for group in shared.compared if (n := shared.groups[group].n)}
    rmse = {
        name: [Estimate(own.groups[at].rmse, own.groups[at].ci[RMSE]) for at in sizes]
        for name, own in errors.items()
    }
    counts = "; ".join(f"{group} has {counted(n, 'face')}" for group, n in sizes.items())
    asides = [
        *([f"{counts}."] if sizes else []),
        *([shared.coverage.note] if shared.coverage else []),
    ]
    by_group = GroupScores(
        "RMSE", shared.title, sizes, rmse, "Lower is better. Lines are 95% intervals"
    )
    whole = {name: own[RMSE] for name, own in overall.scores.items()}
    of_photos = audits[first].method(method).of_photos
    added = caution(of_photos=of_photos, estimated=bool(shared.coverage))
    return ErrorGaps(method, shared.title, scores, by_group, whole, asides, withheld, added)


def _gap_change(pair: Sequence[CohortAudit], method: str, metric: str, doubt: str) -> Change:
    subject = f"{NOUNS[metric]} gap"
    old, new = (method_errors(each, method).gaps[metric] for each in pair)
    methods = [with_values(each).method(method) for each in pair]
    before, after = (values_of(each).figures(metric) for each in methods)
    grouping = methods[0].grouping
    groups = [at for at in before if grouping.names[at] in grouping.compared]
    if old.value is None or new.value is None or before.keys() != after.keys():
        return Change(subject)
    ci = range_change(*([own[at] for at in groups] for own in (before, after)))
    n, why = min(old.n or 0, new.n or 0), doubt or (_OF_SPREAD if metric == CCC else "")
    return Change(subject, old.value, new.value, new.value - old.value, ci, n, no_verdict=why)


def error_values(overall: OverallErrors, gaps: Sequence[ErrorGaps]) -> dict[str, Any]:
    """For the JSON: the changes to the second model, and then every model's figures."""
    second = [*overall.scores][1]

    def changes(scores: Scores) -> dict[str, Change | None]:
        return {metric: each.change for metric, each in scores[second].items()}

    return {
        "overall": changes(overall.scores),
        "methods": {
            each.method: {
                "gaps": changes(each.scores),
                "groups": {group: {"n": n} for group, n in each.rmse.sizes.items()},
            }
            for each in gaps
        },
        "by_model": {
            name: {"overall": own, "methods": {each.method: each.scores[name] for each in gaps}}
            for name, own in overall.scores.items()
        },
    }


def error_items(found: OverallErrors | ErrorGaps) -> Iterator[Item]:
    note = _PAIRED.format(next(iter(found.scores)))
    if len(found.scores) > 2:
        note += ", and do not allow for the number of models"
    if isinstance(found, OverallErrors):
        shared = f"On the {found.faces} that every model predicted."
        asides = [shared, *filter(None, [found.independence])]
        yield Verdict("changes", _sentences(found.scores, []), asides=asides)
        yield _table("models", f"Errors in {found.target}, on all faces", found.scores, "", note)
        return
    first, by = next(iter(found.scores)), f"by {found.title}"
    changes = {name: change for name, own in found.scores.items() if (change := own[RMSE].change)}
    better = {name: -it.change.direction for name, it in found.overall.items() if it.change}
    answer = which_is_better(first, f"RMSE gap {by}", changes, better, found.withheld)
    said = [each for each in withholding(found.withheld) if each != answer]
    said += _sentences(found.scores, found.withheld)
    yield Verdict(f"changes-{found.method}", [answer + found.caution, *said], asides=found.asides)
    if found.rmse.sizes:
        yield from _plots(found)
    note += (
        ". A gap is the highest group's value less the lowest's. Groups with other true values "
        "differ even under a fair model, and each model's own audit allows for that"
    )
    yield _table(f"models-{found.method}", f"Gaps {by}", found.scores, " gap", note)


def _plots(found: ErrorGaps) -> Iterator[Plot]:
    if len(found.scores) == 2:
        yield Plot(f"models-{found.method}", partial(group_dots, found.rmse))
        return
    gaps = {name: Estimate(own[RMSE].value, own[RMSE].ci) for name, own in found.scores.items()}
    said = f"RMSE gap by {found.title}", found.rmse.reading, "Worst group less best group"
    yield Plot(f"models-{found.method}", partial(model_dots, gaps, *said, 0))
    overall = {name: Estimate(each.value, each.ci) for name, each in found.overall.items()}
    said = "Overall RMSE", "Lower is better", "RMSE"
    yield Plot(f"rmse-by-model-{found.method}", partial(model_dots, overall, *said, None))


def _sentences(scores: Scores, withheld: Sequence[str]) -> list[str]:
    """With more than two models, each sentence begins with the one that it is about."""
    first, *others = scores
    return [
        (f"{name}: " if others[1:] else "") + each.change.verdict
        for name in others
        for each in scores[name].values()
        if each.change and not {first, name} & {*withheld}
    ]


def _table(name: str, title: str, scores: Scores, kind: str, note: str) -> Table:
    columns = [
        text for at in TITLES for text in (TITLES[at] + kind, f"Change in {NOUNS[at]}{kind}")
    ]
    rows: list[list[Cell]] = [
        [model, *(cell for metric in TITLES for cell in _cells(own[metric]))]
        for model, own in scores.items()
    ]
    return Table(name, title, ["Model", *columns], rows, f"{note}.")


def _cells(score: ModelScore) -> tuple[Cell, Cell]:
    own = Estimate(score.value, score.ci, signed=bool(score.ci and score.ci[0] < 0))
    return own, score.change.cell if score.change else None
