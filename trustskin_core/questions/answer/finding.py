"""The answer as figures: one test of accuracy and each class's recall, on the best evidence."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from trustskin_core.cohorts.audit import UNGROUPED, CohortAudit, MethodAudit
from trustskin_core.cohorts.evidence import Contrast
from trustskin_core.cohorts.faults import faults_of
from trustskin_core.cohorts.rated import Coverage
from trustskin_core.cohorts.repeats.units import Inferred
from trustskin_core.cohorts.subjects import Headcount
from trustskin_core.cohorts.uncertainty import FAMILY
from trustskin_core.compute import cached
from trustskin_core.errors import Message, Remedy
from trustskin_core.output.table import Estimate
from trustskin_core.questions.answer.attributes import Choice, clearest
from trustskin_core.questions.answer.basis import (
    PHOTOS,
    SKIN,
    SLOPE,
    Basis,
    basis_of,
    light_explains,
    people_under_other_lights,
    step_towards_precision,
    step_towards_skin,
)
from trustskin_core.questions.answer.unseen import (
    Lost,
    lost_faces,
    unanswered_shares,
    unevenly_unanswered,
)
from trustskin_core.questions.measurement.skin_or_light import Cause, cause_of, skin_or_light
from trustskin_core.stats.cube import accuracy_leads
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.gaps import true_positives
from trustskin_core.stats.intervals import Interval, interval
from trustskin_core.stats.metrics import Metrics, defined
from trustskin_core.tone.rules import PHOTO

GAP, CHANCE, TOO_FEW, WITHHELD = "gap", "chance", "too_few", "withheld"
NO_GROUPS = Message(
    "The study has no colours, no ratings and no attribute that sorts these faces into groups.",
    Remedy("add a column such as gender or monk", command="labels"),
)
_LEAD_KEYS = ("metric", "class", "better", "worse", "value", "ci", "p_value")


@dataclass(frozen=True)
class Lead:
    """How far the `better` group leads, in accuracy at a common class mix or in a class's recall.

    By the slope, `value` is for 10 L*. `rates` are the two groups' own figures. Without `own_p`,
    the p-value is that of the pair of groups that differ most clearly.
    """

    label: str | None
    better: str
    worse: str
    value: float
    ci: Interval
    p_value: float
    rates: tuple[float, float] | None = None
    own_p: bool = True

    @property
    def metric(self) -> str:
        return "accuracy" if self.label is None else "recall"

    def figures(self) -> dict[str, Any]:
        values = self.metric, self.label, self.better, self.worse, self.value, self.ci, self.p_value
        return dict(zip(_LEAD_KEYS, values, strict=True))


@dataclass(frozen=True)
class Outcome:
    """A `verdict`. `reason` says why it is `TOO_FEW`, as a clause, or why it is `WITHHELD`.

    Without a gap, the `lead` is that in accuracy, and need not be the `clearest`.
    """

    verdict: str
    lead: Lead | None = None
    reason: str = ""
    lost: Lost | None = None
    clearest: Lead | None = None


@dataclass(frozen=True)
class GroupResult:
    accuracy: Estimate
    recalls: dict[str, Estimate] = field(default_factory=dict)


@dataclass(frozen=True)
class Spread:
    """Each pooled run's own accuracy, and its own value of the answer's lead, if there is one."""

    names: tuple[str, ...]
    accuracies: list[float]
    values: list[float]
    sd: float | None


@dataclass(frozen=True)
class Finding:
    """The answer, and the model's results on `n` faces and in the `groups` that `title` names.

    `by_paper` means that the groups are the paper's. `cause` is given if the light matters.
    `no_answers` counts the faces that the model failed on, in each group that has faces.
    `among_units` says what is left of a `unit`'s gap once all action units are allowed for.
    """

    basis: Basis
    outcome: Outcome
    next_step: str
    cause: Cause | None
    model: str | None
    accuracy: float
    n: int
    headcount: Headcount
    inferred: Inferred | None
    copies: int
    title: str
    tone: str
    groups: dict[str, GroupResult]
    no_answers: dict[str, int]
    ungrouped: dict[str, int]
    by_paper: bool
    exploratory: bool
    coverage: Coverage | None
    choice: Choice
    spread: Spread | None
    unit: str | None
    among_units: str = ""

    def figures(self) -> dict[str, Any]:
        lead = self.outcome.lead
        return {
            "about": self.basis.about,
            "by": self.basis.by,
            "verdict": self.outcome.verdict,
            **(lead.figures() if lead else dict.fromkeys(_LEAD_KEYS)),
        }


def compute_finding(audit: CohortAudit) -> Finding | None:
    """None if no face is audited."""
    if not audit.methods[basis_of(audit).method].cube.any():
        return None
    choice = clearest(audit, lambda name: _test(audit.methods[name]))
    basis = choice.basis
    method = audit.methods[basis.method]
    resampled = _resampled(method)
    basis, outcome = outcome_of(audit, basis)
    cause = None
    in_light = people_under_other_lights(audit) and skin_or_light(audit.cohort).light.significant
    may_be_light = outcome.verdict == GAP or basis.by == SLOPE or in_light
    if (
        audit.overall.n
        and audit.cohort.study.has_colours
        and may_be_light
        and not audit.cohort.runs
    ):
        cause = cause_of(audit)
    whole = method.everyone.counts
    return Finding(
        basis=basis,
        outcome=outcome,
        next_step=_next_step(audit, basis, outcome),
        cause=cause if cause and cause.light and outcome.verdict != WITHHELD else None,
        model=audit.model,
        accuracy=float(whole.trace() / whole.sum()),
        n=int(whole.sum()),
        headcount=method.counted.cohort.headcount,
        inferred=method.counted.cohort.inferred,
        copies=method.counted.cohort.funnel.copies,
        title=method.title,
        tone=audit.cohort.tone,
        groups=resampled.groups,
        no_answers={name: n for name, n in method.no_answers.items() if method.by_group[name].n},
        ungrouped={
            name: each.faces
            for name, each in method.by_group.items()
            if each.faces and name not in method.grouping.compared
        },
        by_paper=audit.cohort.tone == PHOTO and not method.exploratory,
        exploratory=method.exploratory and basis.by != SLOPE,
        coverage=method.coverage,
        choice=choice,
        spread=_spread(method, outcome.lead),
        unit=audit.cohort.study.target,
    )


def _spread(method: MethodAudit, lead: Lead | None) -> Spread | None:
    cohort, names = method.counted.cohort, method.grouping.names
    if not cohort.runs:
        return None
    cubes = cohort.cubes(method.counted.audited_codes, len(names))
    accuracies, compared = Metrics(cubes.sum(axis=1)).accuracy.tolist(), method.grouping.compared
    if lead is None:
        return Spread(cohort.runs, accuracies, [], None)
    cubes = cubes[:, [names.index(name) for name in compared]]
    better, worse = compared.index(lead.better), compared.index(lead.worse)
    if lead.label is None:
        values = np.array([accuracy_leads(each)[0][better, worse] for each in cubes])
    else:
        recalls = Metrics(cubes).recall[..., method.classes.index(lead.label)]
        values = recalls[:, better] - recalls[:, worse]
    return Spread(cohort.runs, accuracies, values.tolist(), float(values.std(ddof=1)))


def _test(method: MethodAudit) -> tuple[float, Interval] | None:
    lead = _allowing_for_unanswered(_resampled(method).outcome, method).lead
    return (lead.p_value, lead.ci) if lead else None


def outcome_of(audit: CohortAudit, basis: Basis) -> tuple[Basis, Outcome]:
    """The verdict on this evidence. The slope takes over where light explains the groups' gap."""
    method = audit.methods[basis.method]
    outcome = _by_slope(audit) if basis.by == SLOPE else _resampled(method).outcome
    if basis == Basis(SKIN, "hl") and outcome.verdict == GAP and light_explains(audit):
        basis, outcome = Basis(SKIN, SLOPE), _by_slope(audit)
    if faults := faults_of(method.counted.cohort):
        return basis, Outcome(WITHHELD, reason=faults[0])
    if basis.by == UNGROUPED:
        return basis, Outcome(WITHHELD, reason=NO_GROUPS)
    return basis, _allowing_for_unanswered(outcome, method)


@cached(stored=True)
def finer_p_value(method: MethodAudit, draws: int) -> float:
    """The p-value of the clearest gap, from this many draws."""
    finer = replace(method.counted, draws=replace(method.draws, count=draws)).uncertainty
    return min(pair.p_value for name in FAMILY if (pair := finer.gap(name).headline))


def is_withheld(method: MethodAudit) -> bool:
    """Whether an answer by this grouping would be withheld. Its gaps' verdicts then are too."""
    return why_withheld(method) is not None


def why_withheld(method: MethodAudit) -> str | None:
    if faults := faults_of(method.counted.cohort):
        return faults[0]
    outcome = _allowing_for_unanswered(_by_groups(method), method)
    return outcome.reason if outcome.verdict == WITHHELD else None


@dataclass(frozen=True)
class _Resampled:
    outcome: Outcome
    groups: dict[str, GroupResult]
    shortage: str | None


@cached(slow=lambda method: method.slow, stored=True)
def _resampled(method: MethodAudit) -> _Resampled:
    """A page waits for this, since a provisional answer could be quoted."""
    return _Resampled(_by_groups(method), _groups(method), method.uncertainty.shortage)


def _by_groups(method: MethodAudit) -> Outcome:
    """The clearest failure leads. Where there is none, accuracy does."""
    uncertainty = method.uncertainty
    pairs = [pair for name in FAMILY if (pair := uncertainty.gap(name).headline)]
    if not pairs:
        return Outcome(TOO_FEW, reason="fewer than two groups have any")
    best = min(pairs, key=lambda each: each.rank)
    # Two large groups' narrow interval would hide what a small group leaves open.
    otherwise = uncertainty.gap("accuracy").least_certain or pairs[0]
    lead = _lead(method, best if best.p_value < ALPHA else otherwise)
    outcome = replace(_judged(lead, uncertainty.shortage), clearest=_lead(method, best))
    return _allowing_for_lost(outcome, method)


def _lead(method: MethodAudit, pair: Contrast) -> Lead:
    better, worse = (_rate(method, name, pair.class_name) for name in (pair.better, pair.worse))
    figures = pair.value, pair.ci, pair.p_value
    return Lead(pair.class_name, pair.better, pair.worse, *figures, (better, worse), pair.own_p)


def _by_slope(audit: CohortAudit) -> Outcome:
    slopes = skin_or_light(audit.cohort)
    if slopes.may_be_shared_light:
        reason = Message(
            "Its results differ between darker and lighter people, but the light affects it so "
            "much that light which a person's photos share could explain that.",
            Remedy("tell them apart by naming each photo's session", command="labels"),
        )
        return Outcome(WITHHELD, reason=reason)
    label, slope = slopes.clearest_skin
    if slope.slope is None or slope.ci is None or slope.p_value is None:
        return Outcome(TOO_FEW, reason="people's other photos say too little about their skin")
    lead = Lead(label, "Light", "Dark", slope.slope, slope.ci, slope.p_value)
    if slope.slope < 0:
        ci = (-slope.ci[1], -slope.ci[0])
        lead = replace(lead, better="Dark", worse="Light", value=-slope.slope, ci=ci)
    return _judged(lead, _resampled(audit.methods["hl"]).shortage)


def _judged(lead: Lead, shortage: str | None) -> Outcome:
    if lead.p_value < ALPHA:
        return Outcome(GAP, lead)
    return Outcome(TOO_FEW, lead, shortage) if shortage else Outcome(CHANCE, lead)


def _allowing_for_lost(outcome: Outcome, method: MethodAudit) -> Outcome:
    """The interval grows to hold what the gap would be if the lost faces were all of one group."""
    lead = outcome.lead
    if lead is None or (lost := lost_faces(method, lead.label)) is None:
        return outcome
    least = lost.least(lead.value, lead.better, lead.worse)
    if outcome.verdict == GAP and least <= 0:
        return Outcome(WITHHELD, reason=lost.accounting_for(lead.better, lead.worse))
    ci = lost.widened(lead.ci, least, 1)
    return replace(outcome, lead=replace(lead, ci=ci), lost=lost)


def _allowing_for_unanswered(outcome: Outcome, method: MethodAudit) -> Outcome:
    """A gap stands only if it would still be there whatever the missing predictions are."""
    if not (uneven := unevenly_unanswered(method)):
        return outcome
    if outcome.verdict == GAP and (lead := outcome.lead) and lead.rates:
        (better, worse), shares = lead.rates, unanswered_shares(method)
        if better * (1 - shares[lead.better]) > 1 - (1 - worse) * (1 - shares[lead.worse]):
            return outcome
    remedy = Remedy("add the missing predictions", command="predict")
    return Outcome(WITHHELD, reason=Message(uneven, remedy))


def _next_step(audit: CohortAudit, basis: Basis, outcome: Outcome) -> str:
    if outcome.verdict == WITHHELD:
        return Message("", *Message(outcome.reason).remedies)
    if basis.about == PHOTOS:
        return step_towards_skin(audit)
    if outcome.verdict == TOO_FEW:
        return step_towards_precision(audit, basis)
    return ""


def _rate(method: MethodAudit, group: str, label: str | None) -> float:
    metrics = method.by_group[group]
    return float(metrics.accuracy if label is None else metrics.recall[method.classes.index(label)])


def _groups(method: MethodAudit) -> dict[str, GroupResult]:
    uncertainty, found = method.uncertainty, {}
    accuracies, bounds = uncertainty.accuracies, uncertainty.resamples.bounds(true_positives, ALPHA)
    worth = uncertainty.resamples.worth(true_positives)
    labelled = method.cube.sum(axis=(0, 2)).nonzero()[0]
    for at, (group, each) in enumerate(method.by_group.items()):
        if each.n and group in method.grouping.compared:
            recalls = {
                method.classes[column]: Estimate(
                    defined(each.recall[column]),
                    interval(bounds[:, at, column]),
                    int(worth[at, column]),
                    form=".0%",
                )
                for column in labelled
            }
            accuracy = Estimate(float(each.accuracy), accuracies[group], each.faces, form=".0%")
            found[group] = GroupResult(accuracy, recalls)
    return found
