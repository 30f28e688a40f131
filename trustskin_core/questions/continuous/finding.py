"""The answer as figures: one test of RMSE and mean error, among faces with like true values."""

from dataclasses import dataclass, replace

import numpy as np

from trustskin_core.cohorts.audit import UNGROUPED, CohortAudit, MethodAudit
from trustskin_core.cohorts.counting import with_model, with_values
from trustskin_core.cohorts.subjects import Headcount
from trustskin_core.compute import cached
from trustskin_core.errors import Message, Remedy
from trustskin_core.questions.answer.attributes import Choice, clearest
from trustskin_core.questions.answer.basis import (
    PHOTOS,
    Basis,
    step_towards_precision,
    step_towards_skin,
)
from trustskin_core.questions.answer.finding import CHANCE, GAP, NO_GROUPS, TOO_FEW, WITHHELD
from trustskin_core.questions.answer.unseen import Lost, unevenly_unanswered
from trustskin_core.questions.continuous.faults import value_faults
from trustskin_core.questions.continuous.figures import (
    ErrorLead,
    Errors,
    MethodErrors,
    errors_of,
    overall_errors,
    study_values,
    values_of,
)
from trustskin_core.stats.continuous import RMSE
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.intervals import Interval
from trustskin_core.tone.rules import PHOTO, RATED
from trustskin_core.tone.scales import IMPLAUSIBLE

# Lost faces matter if their errors differ from the rest by this many standard deviations, and if
# they could move a group's figure by this share of the RMSE.
_DEVIATIONS, _LEAST_SHIFT = 2, 0.05


@dataclass(frozen=True)
class ErrorOutcome:
    """A `verdict`. `reason` says why it is `TOO_FEW`, as a clause, or why it is `WITHHELD`."""

    verdict: str
    lead: ErrorLead | None = None
    reason: str = ""
    lost: Lost | None = None


@dataclass(frozen=True)
class ErrorFinding:
    """The answer. If the rules are exploratory, `untuned` is that under the published ones."""

    basis: Basis
    outcome: ErrorOutcome
    untuned: ErrorOutcome | None
    next_step: str
    model: str | None
    target: str
    overall: Errors
    method: MethodErrors
    headcount: Headcount
    copies: int
    tone: str
    by_paper: bool
    choice: Choice


def compute_error_finding(audit: CohortAudit) -> ErrorFinding | None:
    """None if no face has both a true and a predicted value."""
    if with_model(audit) is audit:
        return None
    choice = clearest(audit, lambda name: _test(audit, name))
    faces, basis = with_values(audit), choice.basis
    method = faces.methods[basis.method]
    if not method.cube.any():
        return None
    outcome, cohort, untuned = outcome_of(audit, basis.method), method.counted.cohort, None
    if method.exploratory and basis.method in faces.swept:
        untuned = _by_groups(faces.untuned.methods[basis.method])
    return ErrorFinding(
        basis=basis,
        outcome=outcome,
        untuned=untuned,
        next_step=_next_step(faces, basis, outcome),
        model=audit.model,
        target=str(cohort.study.target),
        overall=overall_errors(cohort),
        method=errors_of(method),
        headcount=cohort.headcount,
        copies=cohort.funnel.copies,
        tone=faces.cohort.tone,
        by_paper=faces.cohort.tone == PHOTO and not method.exploratory,
        choice=choice,
    )


def _test(audit: CohortAudit, name: str) -> tuple[float, Interval] | None:
    lead = outcome_of(audit, name).lead if with_values(audit).overall.n else None
    return (lead.p_value, lead.ci) if lead else None


def outcome_of(audit: CohortAudit, name: str) -> ErrorOutcome:
    """What the answer would be by this grouping."""
    if faults := value_faults(audit):
        return ErrorOutcome(WITHHELD, reason=faults[0])
    if name == UNGROUPED:
        return ErrorOutcome(WITHHELD, reason=NO_GROUPS)
    return _by_groups(with_values(audit).method(name))


@cached()
def _by_groups(method: MethodAudit) -> ErrorOutcome:
    if uneven := unevenly_unanswered(method):
        remedy = Remedy("add the missing predictions", command="predict")
        return ErrorOutcome(WITHHELD, reason=Message(uneven, remedy))
    found = errors_of(method)
    if real := [each for each in found.leads if each.p_value < ALPHA]:
        outcome = ErrorOutcome(GAP, min(real, key=lambda each: each.rank))
    elif in_rmse := [each for each in found.leads if each.metric == RMSE]:
        # Two large groups' narrow interval would hide what a small group leaves open.
        lead = max(in_rmse, key=lambda each: max(each.ci[1], -each.ci[0]))
        outcome = ErrorOutcome(TOO_FEW if found.shortage else CHANCE, lead, found.shortage or "")
    else:
        return ErrorOutcome(TOO_FEW, reason=found.shortage or "fewer than two groups have any")
    return _allowing_for_lost(outcome, method)


def _allowing_for_lost(outcome: ErrorOutcome, method: MethodAudit) -> ErrorOutcome:
    """The interval grows to hold what the gap would be if the lost faces were all of one group."""
    lead = outcome.lead
    if lead is None or (lost := lost_values(method, lead.metric)) is None:
        return outcome
    least = lost.least(lead.value, *(lead.worse, lead.better)[:: 1 if lead.worse_is_higher else -1])
    if outcome.verdict == GAP and least <= 0:
        return ErrorOutcome(WITHHELD, reason=lost.accounting_for(lead.better, lead.worse))
    ci = lost.widened(lead.ci, least)
    return replace(outcome, lead=replace(lead, ci=ci), lost=lost)


def lost_values(method: MethodAudit, metric: str) -> Lost | None:
    """The faces with both values and no usable colour, unless their errors are like the rest."""
    if not method.grouping.by_colour or not method.cube.any():
        return None
    cohort, values, names = method.cohort, values_of(method), method.grouping.names
    true, predicted = study_values(cohort)
    lost = cohort.chosen & ~cohort.study.measured & ~np.isnan(true - predicted)
    if cohort.model and cohort.model.trained_on is not None:
        lost &= ~cohort.model.trained_on
    if IMPLAUSIBLE in names:
        lost[cohort.rows[cohort.audited][method.audited_codes == names.index(IMPLAUSIBLE)]] = True
    kept = cohort.rows[cohort.audited]
    if not (n := int(lost.sum())) or not len(kept := kept[~lost[kept]]):
        return None
    power = 2 if metric == RMSE else 1
    errors = (predicted - true) ** power
    # Lost faces that differ only in their true values could not change a test among like ones.
    curve = np.vander(np.nan_to_num(true), 3)
    residuals = errors - curve @ np.linalg.lstsq(curve[kept], errors[kept], rcond=None)[0]
    excess = residuals[lost].mean()
    if abs(excess) * np.sqrt(n) <= _DEVIATIONS * residuals[kept].std():
        return None
    residuals, shifts = residuals[cohort.rows[cohort.audited]], {}
    for group, at in values.entries.items():
        if names[group] in method.grouping.compared:
            rows, weights = values.weights.faces[at], values.weights.values[at]
            shift = (
                (excess - np.average(residuals[rows], weights=weights)) * n / (n + weights.sum())
            )
            if metric == RMSE:
                square = values.means[group][3]
                shift = np.sqrt(max(square + shift, 0)) - np.sqrt(max(square, 0))
            shifts[names[group]] = float(shift)
    rate = errors[lost].mean()
    found = Lost(n, float(np.sqrt(rate) if metric == RMSE else rate), shifts)
    return found if found.reach >= _LEAST_SHIFT * (overall_errors(cohort).rmse or 0) else None


def _next_step(faces: CohortAudit, basis: Basis, outcome: ErrorOutcome) -> str:
    if outcome.verdict == WITHHELD:
        return Message("", *Message(outcome.reason).remedies)
    if basis.about == PHOTOS:
        return step_towards_skin(faces)
    if outcome.verdict != TOO_FEW:
        return ""
    if basis.by == RATED and (step := step_towards_precision(faces, basis)).cause:
        return step
    return Message("Add faces of the group that has too few, from more people.")
