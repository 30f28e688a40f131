"""Whether labellers disagree more in one group, and the model's result on the clear faces."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.cohort import Cohort, select_cohort
from trustskin_core.cohorts.counting import by_label
from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.compute import cached
from trustskin_core.errors import InputError, counted
from trustskin_core.output.json_values import not_in_json, plain_values
from trustskin_core.output.sections import Verdict, View
from trustskin_core.output.table import Cell, Estimate, Table
from trustskin_core.output.units import in_percent
from trustskin_core.questions.answer.basis import Basis
from trustskin_core.questions.answer.finding import WITHHELD, Finding, compute_finding
from trustskin_core.questions.answer.wording import answer_values, sentences
from trustskin_core.questions.dataset.finding import basis_for
from trustskin_core.questions.dataset.skew import Difference, compared_in, is_large
from trustskin_core.questions.dataset.wording import faces_of, opening, size_of
from trustskin_core.questions.question import Question
from trustskin_core.stats.association import GroupedValues, column_of, differing_pairs
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.intervals import Interval, interval
from trustskin_core.stats.metrics import defined
from trustskin_core.study.votes import VOTE_SHARE, columns_of_votes, votes_of

CLEAR = f"{VOTE_SHARE}>=0.75"
_CLEAR_RULE = "at least three quarters of the votes are for the label"


@dataclass(frozen=True)
class GroupVotes:
    """`disagreement` is the chance that two labellers of a face chose differently."""

    faces: int
    disagreement: float | None
    ci: Interval | None


@dataclass(frozen=True)
class Disagreement:
    """Among the faces with two or more votes. `difference` compares faces with the same label."""

    groups: dict[str, GroupVotes]
    difference: Difference | None
    p_value: float | None
    title: str = not_in_json()
    shortage: str | None = not_in_json()


@dataclass(frozen=True)
class ClearFaces:
    """The answer on the clear faces, and each group's accuracy on `all` and on the `clear` ones."""

    finding: Finding
    accuracy: float
    n: int
    all: dict[str, Estimate]
    clear: dict[str, Estimate]


@dataclass(frozen=True)
class Votes:
    basis: Basis
    disagreement: Disagreement | None
    clear: ClearFaces | None


def has_votes(audit: CohortAudit) -> bool:
    return audit.cohort.study.target is None and bool(columns_of_votes(audit.cohort.study))


def disagreement_in(audit: CohortAudit, name: str) -> Disagreement | None:
    if not has_votes(audit) or not (method := _with_votes(audit).methods.get(name)):
        return None
    return _disagreement(method)


@cached(slow=lambda audit: audit.cohort.large)
def _with_votes(audit: CohortAudit) -> CohortAudit:
    return by_label(audit.over(_leading_vote_as_label(audit.cohort)))


@cached()
def _leading_vote_as_label(cohort: Cohort) -> Cohort:
    """The faces on which no label won are the most disputed, so they must not be left out."""
    study = cohort.study.as_photographed
    votes = votes_of(study)
    labels = study.labels["label"].fillna(votes.idxmax(axis=1).where(votes.sum(axis=1) > 1))
    study = study.with_target(None, labels, {}, "votes")
    return select_cohort(study, None, cohort.split, where=cohort.where)


@cached(slow=is_large)
def _disagreement(method: MethodAudit) -> Disagreement | None:
    cohort, groups = method.counted.cohort, method.grouping.compared
    votes = votes_of(cohort.study).to_numpy()[cohort.rows[cohort.audited]].astype(float)
    voted = votes.sum(axis=1) > 1
    found = GroupedValues.of(
        column_of(differing_pairs(votes[voted])),
        method.audited_weights.among(voted),
        compared_in(method),
        None if cohort.people is None else cohort.people[voted],
        cohort.true[voted],
    )
    if not found.sizes.any():
        return None
    figures = {
        group: GroupVotes(
            round(found.sizes[at]), defined(found.means[at, 0]), interval(found.bounds(at)[:, 0])
        )
        for at, group in enumerate(groups)
    }
    difference = Difference.of(found, 0, groups, method.among)
    few = [
        f"{group} has {counted(each.faces, 'face')} with votes"
        for group, each in reversed(figures.items())
        if each.faces < THIN_GROUP and (each.faces or group == "Dark")
    ]
    p_value = min(method.among * float(found.p_values().min()), 1) if difference else None
    shortage = few[0] if few else method.uncertainty.shortage
    return Disagreement(figures, difference, p_value, method.title, shortage)


def clear_faces(audit: CohortAudit, name: str) -> ClearFaces | None:
    """None without a model, or if the audit is already filtered by the votes."""
    filtered = any(VOTE_SHARE in each for each in audit.cohort.where)
    if not audit.overall.n or not has_votes(audit) or filtered:
        return None
    if not (clear := _on_clear_faces(audit)) or not (finding := compute_finding(clear)):
        return None
    whole = audit.methods[basis_for(audit).by].everyone
    accuracies = (_accuracies(each.methods.get(name)) for each in (audit, clear))
    return ClearFaces(finding, float(whole.accuracy), whole.faces, *accuracies)


@cached(slow=lambda audit: audit.cohort.large)
def _on_clear_faces(audit: CohortAudit) -> CohortAudit | None:
    cohort = _clear_cohort(audit.cohort)
    return audit.over(cohort) if cohort else None


@cached()
def _clear_cohort(cohort: Cohort) -> Cohort | None:
    filtered = replace(cohort, where=(*cohort.where, CLEAR))
    try:
        return filtered.chosen_from(cohort.study.as_photographed)
    except InputError:  # No face is clear.
        return None


def _accuracies(method: MethodAudit | None) -> dict[str, Estimate]:
    return _accuracies_in(method) if method else {}


@cached(slow=lambda method: method.slow)
def _accuracies_in(method: MethodAudit) -> dict[str, Estimate]:
    bounds = method.uncertainty.accuracies
    return {
        group: Estimate(defined(each.accuracy), bounds[group], each.faces, form=".1%")
        for group, each in method.by_group.items()
    }


def clear_values(audit: CohortAudit) -> dict[str, Any] | None:
    """The JSON's `clear_faces`."""
    if not has_votes(audit) or not (found := clear_faces(audit, basis_for(audit).by)):
        return None
    groups = {
        group: {"n": each.n, "accuracy": each.value, "ci": plain_values(each.ci)}
        for group, each in found.clear.items()
    }
    figures = {"where": CLEAR, "n": found.finding.n, "accuracy": found.finding.accuracy}
    return figures | {"groups": groups, "answer": answer_values(found.finding)}


def compute_votes(audit: CohortAudit, name: str | None = None) -> Votes | None:
    if not has_votes(audit):
        return None
    basis = basis_for(audit, name)
    return Votes(basis, disagreement_in(audit, basis.by), clear_faces(audit, basis.by))


def describe_votes(found: Votes | None, view: View) -> Iterator[Verdict]:
    if found is None:
        return
    said = [_on_disagreement(found.basis, found.disagreement)] if found.disagreement else []
    if found.clear:
        said.append(_on_clear(found.clear))
    if said:
        yield Verdict(f"votes-{found.basis.by}", said)


def _on_disagreement(basis: Basis, found: Disagreement) -> str:
    start, lead = opening(basis, found.title), found.difference
    is_real = found.p_value is not None and found.p_value < ALPHA
    if found.shortage and not is_real:
        return f"{start} too few faces have votes to compare the labellers ({found.shortage})."
    if lead is None or found.p_value is None:
        return f"{start} faces with the same label show no difference in labellers' disagreement."
    higher, lower = (faces_of(basis, each) for each in (lead.higher, lead.lower))
    size = size_of(lead, found.p_value)
    if is_real:
        return (
            f"{start} labellers disagree more on {higher} than on {lower} with the same label: "
            f"the chance that two of them differ is higher by {size}."
        )
    return (
        f"{start} labellers disagree no more in one group than chance allows. With the same label, "
        f"the chance that two of them differ is higher on {higher} than on {lower} by {size}."
    )


def _on_clear(found: ClearFaces) -> str:
    finding, start = found.finding, f"On the clear faces, where {_CLEAR_RULE},"
    first, *rest = sentences(finding)
    if finding.outcome.verdict == WITHHELD:
        return f"{start} there is no verdict. {rest[0]}"
    return (
        f"{start} the model is right on {in_percent(finding.accuracy)} of {finding.n:,}, against "
        f"{in_percent(found.accuracy)} of all {found.n:,}. On those, {first[0].lower()}{first[1:]}"
    )


def votes_table(found: Votes) -> Iterator[Table]:
    if not (votes := found.disagreement):
        return
    columns = ["Group", "Faces with votes", "Disagreement"]
    rows: list[list[Cell]] = [
        [group, each.faces, Estimate(each.disagreement, each.ci, form=".1%")]
        for group, each in votes.groups.items()
    ]
    note = (
        "Disagreement is the chance that two labellers of a face chose differently, over all "
        "labels. It includes the faces on which no label won. Ranges are 95% intervals."
    )
    if clear := found.clear:
        columns += ["Accuracy on all faces", "Accuracy on clear faces"]
        for row, group in zip(rows, votes.groups, strict=True):
            row += [clear.all.get(group), clear.clear.get(group)]
        note += f" A face is clear if it has two or more votes, and {_CLEAR_RULE} ({CLEAR})."
    yield Table(
        f"votes-{found.basis.by}", f"Labellers' votes by {votes.title}", columns, rows, note
    )


votes_summary = Question(compute_votes, describe_votes)
