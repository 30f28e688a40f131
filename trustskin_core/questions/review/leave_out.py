"""The audit without the faces that reviewers marked, always beside the audit with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.errors import counted
from trustskin_core.output.sections import Caveat, Item, Level
from trustskin_core.output.table import Cell, Table, lines
from trustskin_core.questions.review.marks import FAULTS_OF_THE_DATA, KINDS, read_marks
from trustskin_core.stats.gaps import GAP_TITLES
from trustskin_core.stats.metrics import defined
from trustskin_core.tone import values

CAUTION = (
    "Reviewers mostly look at mistakes, so leaving marked faces out flatters the model, and most "
    "for the group that was reviewed most. Report both results."
)


@dataclass(frozen=True, eq=False)
class WithoutMarked:
    kinds: tuple[str, ...]
    whole: CohortAudit
    without: CohortAudit

    @property
    def removed(self) -> int:
        return int(self.whole.overall.n - self.without.overall.n)

    def items(self) -> Iterator[Item]:
        whole, without = self.whole.overall, self.without.overall
        kinds = " or ".join(KINDS[kind].lower() for kind in self.kinds)
        yield Caveat(
            Level.WARNING,
            f"Without {counted(self.removed, 'face')} marked as {kinds}, "
            "accuracy goes from "
            f"{lines(float(whole.accuracy))[0]} to {lines(float(without.accuracy))[0]}. {CAUTION}",
        )
        removals: list[list[Cell]] = []
        gaps: list[list[Cell]] = []
        for name, method in self.without.methods.items():
            title, every = method.grouping.title, self.whole.methods[name]
            for group, after in method.by_group.items():
                if (before := every.by_group[group]).n:
                    removed = int(before.n - after.n)
                    mistakes = removed - int((before.correct - after.correct).sum())
                    accuracies = [defined(each.accuracy) for each in (before, after)]
                    removals.append([title, group, int(before.n), removed, mistakes, *accuracies])
            gaps += [
                [title, noun, every.gaps[gap].value, method.gaps[gap].value]
                for gap, noun in GAP_TITLES.items()
            ]
        columns = ["Faces", "Removed", "Of them mistakes", "Accuracy with", "Accuracy without"]
        yield Table(
            "marked-faces", "Marked faces in each group", ["Method", "Group", *columns], removals
        )
        yield Table(
            "marked-gaps", "Gaps with and without them", ["Method", "Gap", "With", "Without"], gaps
        )

    def to_dict(self, after: dict[str, Any]) -> dict[str, Any]:
        """`after` is the JSON of the audit `without`."""
        removed = {
            name: {
                group: int(self.whole.methods[name].by_group[group].n - metrics.n)
                for group, metrics in method.by_group.items()
            }
            for name, method in self.without.methods.items()
        }
        plain = {"kinds": list(self.kinds), "removed": self.removed, "removed_by_group": removed}
        return plain | {"overall": after["overall"], "methods": after["methods"], "note": CAUTION}


def without_marked(result: CohortAudit, kinds: Sequence[str] = FAULTS_OF_THE_DATA) -> WithoutMarked:
    """Leave out each face that any reviewer has marked as one of these kinds, under any model."""
    chosen = tuple(values.choice("mark", kind.strip(), FAULTS_OF_THE_DATA) for kind in kinds)
    study = result.cohort.study
    marks = read_marks(study)
    marked = np.zeros(len(study), dtype=bool)
    marked[marks["row"][marks["current"] & marks["kind"].isin(chosen)].to_numpy(dtype=int)] = True
    # A face with no label takes no part in any metric.
    unlabelled = replace(
        study, labels=study.labels.assign(label=study.labels["label"].mask(marked))
    )
    after = result.over(result.cohort.chosen_from(unlabelled))
    return WithoutMarked(chosen, result, after)
