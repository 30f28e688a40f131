"""Numbers for each face, and their means by group and by correct or wrong."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from trustskin_core.cohorts.audit import MethodAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.repeats.units import Inferred, inferred_in
from trustskin_core.cohorts.subjects import Headcount
from trustskin_core.compute import cached, lazy
from trustskin_core.errors import counted
from trustskin_core.output.table import Estimate, percent, points
from trustskin_core.questions.gaps.caveats import resampling_of
from trustskin_core.stats.means import IntervalRule, Mean, cell_means

OUTCOMES = ("correct", "wrong")
Means = dict[str, Mean]
# Its keys are `all` and the outcomes.
ByOutcome = dict[str, Means]
EVERYONE = "Everyone"
_WEIGHTED = (
    " A rated group's rows rest on the faces that people rated, each weighted by the faces that it "
    "stands for."
)


@dataclass(frozen=True)
class Titles:
    """A grouping's title, the same with marks such as "(exploratory)", and all its groups.

    `note` follows a table's own note. It says so if the means are weighted.
    """

    plain: str
    marked: str
    groups: tuple[str, ...]
    note: str


def titles_of(method: MethodAudit) -> Titles:
    note = _WEIGHTED if method.coverage else ""
    return Titles(method.grouping.title, method.title, method.grouping.names, note)


def main_method(methods: Collection[str]) -> str:
    """The method whose groups are plotted. Every method has a table."""
    return "hl" if "hl" in methods else next(iter(methods))


def grouped(
    method: MethodAudit, cohort: Cohort, faces: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """The group of these audited faces and, after guided rating, how many each stands for."""
    own = method.counted if cohort is method.counted.cohort else method
    sample = method.sample
    weights = sample.stands_for[cohort.rows[cohort.audited][faces]] if sample else None
    return own.audited_codes[faces].astype(np.int32), weights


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
    def headcount(self) -> Headcount:
        return Headcount.of(self.cohort.subjects[self.faces])

    @lazy
    def inferred(self) -> Inferred | None:
        return inferred_in(self.cohort.study, self.cohort.rows[self.cohort.audited][self.faces])

    @property
    def size(self) -> str:
        """Such as "500 faces of 8 people"."""
        return counted(len(self), "face") + self.headcount.of_people

    @property
    def independence(self) -> str | None:
        """A caveat for the verdict, if some of these faces have no subject."""
        unnamed = self.headcount.without_subject
        if not unnamed:
            return None
        if self.inferred:
            return resampling_of(self.headcount, self.inferred)
        return f"{counted(unnamed, 'photo')} with no subject counted as independent."

    @property
    def intervals_note(self) -> str:
        count, how = self.headcount, "allow for several photos of one person"
        if self.inferred:
            how += f", going by {self.inferred.evidence}"
        elif count.without_subject:
            how = (
                f"{how} where a subject is given" if count.people else "take photos as independent"
            )
        return f"The 95% intervals rest on {self.size}, and {how}."

    @lazy
    def overall(self) -> ByOutcome:
        return self._by_outcome(np.zeros(len(self), dtype=np.int32), 1)[0]

    def by(self, cells: np.ndarray, count: int, weights: np.ndarray | None = None) -> list[Means]:
        people = None if self.cohort.people is None else self.cohort.people[self.faces]
        return cell_means(self.values, self.columns, cells, count, people, weights)

    @cached(4)
    def by_group(self, method: MethodAudit) -> dict[str, ByOutcome]:
        names = method.grouping.names
        codes, weights = grouped(method, self.cohort, self.faces)
        found = dict(zip(names, self._by_outcome(codes, len(names), weights), strict=True))
        return {group: found[group] for group in method.grouping.compared}

    def _by_outcome(
        self, codes: np.ndarray, count: int, weights: np.ndarray | None = None
    ) -> list[ByOutcome]:
        wrong = (self.cohort.true != self.cohort.predicted)[self.faces]
        whole, split = (
            self.by(codes, count, weights),
            self.by(2 * codes + wrong, 2 * count, weights),
        )
        return [
            {"all": whole[at]} | dict(zip(OUTCOMES, split[2 * at : 2 * at + 2], strict=True))
            for at in range(count)
        ]


def row_name(group: str, outcome: str) -> str:
    return group if outcome == "all" else f"{group}, {outcome}"


def share_cell(mean: Mean) -> Estimate:
    return percent(mean.value, mean.ci)


def change_cell(mean: Mean) -> Estimate:
    return points(mean.value, mean.ci, signed=True)
