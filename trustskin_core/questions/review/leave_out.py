"""The audit without the faces that reviewers marked, always beside the audit with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.rated import Coverage
from trustskin_core.errors import InputError, counted
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import Caveat, Item, Level, View
from trustskin_core.output.table import Cell, Table, percent, points
from trustskin_core.output.units import in_percent
from trustskin_core.questions.question import Question
from trustskin_core.questions.review.marks import FAULTS_OF_THE_DATA, KINDS, kinds_under, read_marks
from trustskin_core.stats.gaps import GAP_TITLES
from trustskin_core.stats.metrics import defined
from trustskin_core.study.copies import copies_of
from trustskin_core.tone import values
from trustskin_core.tone.rules import RATED

CAUTION = (
    "Reviewers mostly look at mistakes, so leaving marked faces out flatters the model, and most "
    "for the group that was reviewed most. Report both results."
)


@dataclass(frozen=True)
class Removal:
    """What leaving out the marked faces changes. `accuracy` is that with them and without them.

    `group_rows` and `gap_rows` are the rows of the two tables.
    """

    kinds: tuple[str, ...]
    removed: int
    removed_by_group: dict[str, dict[str, int]]
    accuracy: tuple[float, float] = not_in_json()
    group_rows: list[list[Cell]] = not_in_json()
    gap_rows: list[list[Cell]] = not_in_json()
    coverage: Coverage | None = not_in_json()
    note: str = CAUTION


def without_marked(result: CohortAudit, kinds: Sequence[str] = FAULTS_OF_THE_DATA) -> CohortAudit:
    """Leave out each face that any reviewer has marked as one of these kinds, under any model."""
    chosen, study = _checked(result, kinds), result.cohort.study
    marks = read_marks(study)
    rows = marks["row"][marks["current"] & marks["kind"].isin(chosen)].to_numpy(dtype=int)
    marked = np.zeros(len(study), dtype=bool)
    marked[rows] = True
    if len(photo := copies_of(study).photo):  # or else a copy would take the face's place
        marked |= np.isin(photo, photo[rows]) & (photo >= 0)
    # A face with no label takes no part in any metric.
    unlabelled = replace(
        study, labels=study.labels.assign(label=study.labels["label"].mask(marked))
    )
    return result.over(result.cohort.chosen_from(unlabelled))


def _checked(audit: CohortAudit, kinds: Sequence[str]) -> tuple[str, ...]:
    """A wrong label is the expression's, so it leaves no face out of another target's audit."""
    study = audit.cohort.study
    if study.is_continuous:
        raise InputError(f"Marked faces cannot be left out of an audit of {study.target}.")
    named = [values.choice("mark", kind.strip(), FAULTS_OF_THE_DATA) for kind in kinds]
    if named and not (named := [kind for kind in named if kind in kinds_under(study.target)]):
        raise InputError(f"A mark of a wrong label is about the expression, not {study.target}.")
    return tuple(named)


def _choose(audit: CohortAudit, view: View) -> dict[str, Sequence[str]]:
    return {"kinds": view.chosen.get("kinds", FAULTS_OF_THE_DATA)}


def _compute(audit: CohortAudit, kinds: Sequence[str]) -> Removal:
    without = without_marked(audit, kinds)
    by_group: dict[str, dict[str, int]] = {name: {} for name in without.methods}
    groups: list[list[Cell]] = []
    gaps: list[list[Cell]] = []
    for name, method in without.methods.items():
        title, every = method.grouping.title, audit.methods[name]
        for group, after in method.by_group.items():
            before = every.by_group[group]
            by_group[name][group] = removed = max(before.faces - after.faces, 0)
            if before.n:
                right = round((before.correct - after.correct).sum())
                mistakes = removed - min(max(right, 0), removed)
                accuracies = [percent(defined(each.accuracy)) for each in (before, after)]
                groups.append([title, group, before.faces, removed, mistakes, *accuracies])
        gaps += [
            [title, noun, points(every.gaps[gap].value), points(method.gaps[gap].value)]
            for gap, noun in GAP_TITLES.items()
        ]
    removed = int(audit.overall.n - without.overall.n)
    accuracy = float(audit.overall.accuracy), float(without.overall.accuracy)
    coverage = audit.methods[RATED].coverage if audit.rated else None
    return Removal(_checked(audit, kinds), removed, by_group, accuracy, groups, gaps, coverage)


def _describe(found: Removal, view: View) -> Iterator[Item]:
    kinds = " or ".join(KINDS[kind].lower() for kind in found.kinds)
    before, after = ("undefined" if np.isnan(each) else in_percent(each) for each in found.accuracy)
    yield Caveat(
        Level.WARNING,
        f"Without {counted(found.removed, 'face')} marked as {kinds}, accuracy goes from {before} "
        f"to {after}. {found.note}",
    )
    counts = ["Faces", "Removed", "Of them mistakes"]
    columns = ["Method", "Group", *counts, "Accuracy with", "Accuracy without"]
    note = found.coverage.note if found.coverage else ""
    yield Table("marked-faces", "Marked faces in each group", columns, found.group_rows, note)
    columns = ["Method", "Gap", "With", "Without"]
    yield Table("marked-gaps", "Gaps with and without them", columns, found.gap_rows)


removal_section = Question(_compute, _describe, _choose)
