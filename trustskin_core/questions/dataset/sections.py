"""The data set as a topic where there is no model, and as a section and a note beside one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.output.json_values import plain_values
from trustskin_core.output.sections import Caveat, Item, Level, Plot, Verdict, View
from trustskin_core.questions.answer.finding import GAP
from trustskin_core.questions.dataset.finding import DataFinding, basis_for, compute_data_finding
from trustskin_core.questions.dataset.tables import label_shares, label_table, split_table
from trustskin_core.questions.dataset.votes import Votes, compute_votes, describe_votes, votes_table
from trustskin_core.questions.dataset.wording import on_labels, sentences
from trustskin_core.questions.question import Question, Topic

TITLE = "Data set"
_PLOT_HEIGHT = 265


def _picture(found: DataFinding, name: str) -> Plot:
    return Plot(name, partial(label_shares, found.skew, _PLOT_HEIGHT))


def _describe_answer(found: DataFinding | None, view: View) -> Iterator[Item]:
    if found:
        yield Verdict("finding", sentences(found), asides=[*filter(None, [found.next_step])])
        yield _picture(found, "labels")


def _describe_table(found: DataFinding | None, view: View) -> Iterator[Item]:
    if found:
        yield label_table(found, "labels-by-group", brief=True)


def _choose_asked(audit: CohortAudit, view: View) -> dict[str, Any]:
    return {"name": view.chosen.get("grouping")}


@dataclass(frozen=True)
class DataSet:
    """`answered` is the grouping whose sentences and picture are already the audit's answer."""

    findings: list[DataFinding]
    votes: list[Votes]
    answered: str | None


def _compute_section(audit: CohortAudit, *, names: Sequence[str]) -> DataSet:
    found = [each for name in names if (each := compute_data_finding(audit, name))]
    votes = [own for name in names if (own := compute_votes(audit, name))]
    return DataSet(found, votes, None if audit.model else basis_for(audit).by)


def _describe_section(result: DataSet, view: View) -> Iterator[Item]:
    for found in result.findings:
        name = found.basis.by
        if name != result.answered:
            yield Verdict(f"skew-{name}", sentences(found))
        if name != result.answered or view.chosen.get("every_picture"):
            yield _picture(found, f"labels-{name}")
        yield label_table(found, f"labels-{name}", brief=False)
        if found.splits:
            yield split_table(found, found.splits)
    for votes in result.votes:
        yield from (replace(each, title="Labellers' votes") for each in describe_votes(votes, view))
        yield from votes_table(votes)


def _choose_groupings(audit: CohortAudit, view: View) -> dict[str, Any]:
    """The answer's grouping and those that the user added, unless the reader picks another."""
    titles = {name: each.grouping.title for name, each in audit.methods.items()}
    first = basis_for(audit).by
    chosen = view.each("method", "Group by", titles, first)
    return {"names": [*dict.fromkeys([first, *audit.by])] if chosen[1:] else chosen}


def _describe_note(found: DataFinding | None, view: View) -> Iterator[Caveat]:
    if found and found.verdict == GAP:
        effect = "Even a fair model's precision, F1 and plain accuracy then differ between groups."
        yield Caveat(Level.NOTE, " ".join([*on_labels(found), effect]))


def _values(audit: CohortAudit) -> dict[str, Any]:
    if not (found := compute_data_finding(audit)):
        return {}
    said = sentences(found)
    answer = found.figures() | {"sentence": " ".join(said), "next_step": found.next_step}
    return {"answer": plain_values(answer), "finding": said}


data_finding = Question(compute_data_finding, _describe_answer)
data_table = Question(compute_data_finding, _describe_table, _choose_asked)
data_set_section = Question(_compute_section, _describe_section, _choose_groupings)
skew_note = Question(
    lambda audit: compute_data_finding(audit) if audit.overall.n else None, _describe_note
)
DATA_SET = Topic(
    data_finding, data_table, {TITLE: data_set_section}, _values, "Is this data set skewed?"
)
