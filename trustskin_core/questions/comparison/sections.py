"""The question of whether another model does better, for a page, the report and a slide."""

from collections.abc import Sequence
from typing import Any

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.errors import InputError, Message, Remedy, examples, joined
from trustskin_core.output.sections import Caveat, Item, Missing, Note, View
from trustskin_core.output.table import Table
from trustskin_core.questions.comparison.comparison import Result, compare_with, result_items
from trustskin_core.questions.comparison.standings import Standings
from trustskin_core.questions.comparison.values import ErrorGaps, OverallErrors
from trustskin_core.questions.question import Question
from trustskin_core.study.runs import likely_pools, runs_named
from trustskin_core.study.study import Study

ONE_MODEL = Message("A comparison needs two models.", Remedy("add another", command="predict"))


def one_model(study: Study) -> Message:
    """Why the study's models cannot be compared."""
    if not study.target:
        return ONE_MODEL
    which = f"Only {study.models[0]!r}" if study.models else "No model"
    return joined(ONE_MODEL, f"{which} has predictions of {study.target}.")


def other_models(audit: CohortAudit) -> list[str]:
    """Beside pooled runs, these are the other pools of as many runs."""
    models, runs = audit.cohort.study.models, audit.cohort.runs
    if not runs:
        return [name for name in models if name != audit.model]
    pools = {name: runs_named(models, name) for name in likely_pools(models)}
    return [name for name, own in pools.items() if len(own) == len(runs) and not {*own} & {*runs}]


def _choose(audit: CohortAudit, view: View) -> dict[str, Any]:
    others = {name: name for name in other_models(audit)}
    if not others or not (against := view.several("against", f"Beside {audit.model}", others)):
        return {}
    return {"against": against} | compare_with(audit, *against).choices(view)


def _compute(
    audit: CohortAudit, against: Sequence[str] = (), **choices: Any
) -> Sequence[Result | Message | Caveat]:
    if not other_models(audit):
        return [Missing(one_model(audit.cohort.study))]
    if not against:
        return [Note("Choose at least one other model.")]
    note = Note(f"From {audit.model!r} to {examples(against, len(against))}, on the same faces.")
    comparison = compare_with(audit, *against)
    # A page opens with its first verdict, which must be about a gap.
    results = sorted(comparison.results(**choices), key=lambda it: isinstance(it, OverallErrors))
    return [note, *comparison.errors, *results]


def _compute_slide(audit: CohortAudit) -> Standings | ErrorGaps | Missing:
    if not (others := other_models(audit)):
        return Missing(ONE_MODEL)
    try:
        comparison = compare_with(audit, *others)
    except InputError as reason:
        return Missing(reason.message)
    return comparison.side_by_side(comparison.first.leading, "accuracy")


def _describe(results: Sequence[Result | Message | Caveat], view: View) -> list[Item]:
    return [
        item
        for found in results
        for item in ([found] if isinstance(found, Message | Caveat) else result_items(found))
    ]


def _describe_slide(found: Standings | ErrorGaps | Missing, view: View) -> list[Item]:
    """The verdict and its first picture."""
    shown: list[Item] = [it for it in _describe([found], view) if not isinstance(it, Table)]
    return shown[:2]


comparison_section = Question(_compute, _describe, _choose)
comparison_slide = Question(_compute_slide, _describe_slide)
