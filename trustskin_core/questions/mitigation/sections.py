"""The mitigation question's section, and what it has to say beside any verdict."""

from collections.abc import Iterable, Iterator
from functools import partial

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.compute import cached
from trustskin_core.errors import InputError
from trustskin_core.output.sections import Caveat, Item, Level, Missing, View
from trustskin_core.questions.mitigation.mitigation import Mitigation
from trustskin_core.questions.mitigation.stored_runs import ALL_CHANGED, StoredRuns
from trustskin_core.study.study import Study
from trustskin_core.tone.rules import Rules

SMALL = {"backbone": "mobilenet-0.25"}
_HOW = "Making one trains a small model in each way several times, which takes some minutes."


@cached()
def _stored(study: Study) -> StoredRuns | Missing:
    try:
        return StoredRuns.read(study)
    except InputError as absent:
        why, _, _ = str(absent).partition(". ")  # the button stands for the rest
        return Missing(f"{why}. {_HOW}").made_by(
            "mitigate", **SMALL, overwrite=str(absent) == ALL_CHANGED
        )


_under = cached(8)(lambda runs, rules, seed: Mitigation(runs, rules, seed))


def mitigation_section(result: CohortAudit, view: View) -> Iterable[Item]:
    runs = _stored(result.cohort.study)
    return (
        [runs] if isinstance(runs, Missing) else _under(runs, result.rules, result.seed).items(view)
    )


def mitigation_caveats(result: CohortAudit, view: View) -> Iterator[Caveat]:
    study = result.cohort.study.as_photographed
    if isinstance(_stored(study), Missing):
        return
    if view.ready(study, "mitigation", partial(_answer, study, result.seed)):
        yield Caveat(
            Level.NOTE,
            f"Among models trained to compare ways of balancing: {_answer(study, result.seed)}",
        )


@cached()
def _answer(study: Study, seed: int) -> str:
    """Under the paper's rules, so that no slider can tune it, or wait for it."""
    found = _under(_stored(study), Rules(), seed)
    return found.verdicts(found.trained_groups, "f1")[0]
