"""Numbers for each face, and their means by group and by correct or wrong."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from trustskin_core.errors import counted
from trustskin_core.fairness.audit import MethodAudit
from trustskin_core.fairness.cohort import Cohort
from trustskin_core.fairness.subjects import Headcount
from trustskin_core.memo import lazy
from trustskin_core.stats.means import IntervalRule, Mean, cell_means

OUTCOMES = ("correct", "wrong")
Means = dict[str, Mean]
# Its keys are `all` and the outcomes.
ByOutcome = dict[str, Means]


@dataclass(frozen=True, eq=False)
class Readings:
    """`values` [face, column] belong to `faces`, which are positions among the audited faces."""

    cohort: Cohort
    faces: np.ndarray
    values: np.ndarray
    columns: Mapping[str, IntervalRule]

    def __len__(self) -> int:
        return len(self.faces)

    @lazy
    def wrong(self) -> np.ndarray:
        return (self.cohort.true != self.cohort.predicted)[self.faces].astype(np.int32)

    @lazy
    def headcount(self) -> Headcount:
        return Headcount.of(self.cohort.subjects[self.faces])

    @property
    def size(self) -> str:
        """Such as "500 faces of 8 people"."""
        return counted(len(self), "face") + self.headcount.of_people

    @property
    def independence(self) -> str | None:
        """What must stand beside a verdict if some of these faces have no subject."""
        unnamed = self.headcount.without_subject
        if not unnamed:
            return None
        return f"{counted(unnamed, 'photo')} with no subject counted as independent."

    @lazy
    def _people(self) -> np.ndarray | None:
        return None if self.cohort.people is None else self.cohort.people[self.faces]

    @lazy
    def overall(self) -> ByOutcome:
        return self._by_outcome(np.zeros(len(self), dtype=np.int32), 1)[0]

    def by(self, cells: np.ndarray, count: int) -> list[Means]:
        return cell_means(self.values, self.columns, cells, count, self._people)

    def codes(self, method: MethodAudit) -> np.ndarray:
        return method.audited_codes[self.faces].astype(np.int32)

    def by_group(self, method: MethodAudit) -> dict[str, ByOutcome]:
        names = method.grouping.names
        found = dict(zip(names, self._by_outcome(self.codes(method), len(names)), strict=True))
        return {group: found[group] for group in method.grouping.compared}

    def _by_outcome(self, codes: np.ndarray, count: int) -> list[ByOutcome]:
        whole, split = self.by(codes, count), self.by(2 * codes + self.wrong, 2 * count)
        return [
            {"all": whole[at]} | dict(zip(OUTCOMES, split[2 * at : 2 * at + 2], strict=True))
            for at in range(count)
        ]


def as_dict(means: object) -> object:
    """Nested dictionaries of `Mean`, as JSON takes them."""
    if isinstance(means, dict):
        return {name: as_dict(each) for name, each in means.items()}
    if isinstance(means, Mean):
        return {"value": means.value, "ci": means.ci and list(means.ci), "n": means.n}
    return means
