"""The audit without the faces that reviewers marked, always beside the audit with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from trustskin_core.fairness.audit import Audit, audit_cohort
from trustskin_core.fairness.cohort import select_cohort
from trustskin_core.review.marks import FAULTS_OF_THE_DATA, read_marks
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
    whole: Audit
    without: Audit

    @property
    def removed(self) -> int:
        return int(self.whole.overall.n - self.without.overall.n)

    def removals(self) -> pd.DataFrame:
        """For each group: its faces, those removed, and how many of those were mistakes."""
        rows = []
        for name, method in self.without.methods.items():
            for group, after in method.by_group.items():
                before = self.whole.methods[name].by_group[group]
                if before.n:
                    removed = int(before.n - after.n)
                    rows.append(
                        {
                            "Method": method.grouping.title,
                            "Group": group,
                            "Faces": int(before.n),
                            "Removed": removed,
                            "Of them mistakes": removed
                            - int((before.correct - after.correct).sum()),
                            "Accuracy with": defined(before.accuracy),
                            "Accuracy without": defined(after.accuracy),
                        }
                    )
        return pd.DataFrame(rows)

    def gaps(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "Method": method.grouping.title,
                "Gap": title,
                "With": self.whole.methods[name].gaps[gap].value,
                "Without": method.gaps[gap].value,
            }
            for name, method in self.without.methods.items()
            for gap, title in GAP_TITLES.items()
        )

    def to_dict(self) -> dict[str, Any]:
        after = self.without.to_dict()
        removed = {
            name: {
                group: int(self.whole.methods[name].by_group[group].n - metrics.n)
                for group, metrics in method.by_group.items()
            }
            for name, method in self.without.methods.items()
        }
        plain = {"kinds": list(self.kinds), "removed": self.removed, "removed_by_group": removed}
        return plain | {"overall": after["overall"], "methods": after["methods"], "note": CAUTION}


def without_marked(result: Audit, kinds: Sequence[str] = FAULTS_OF_THE_DATA) -> WithoutMarked:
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
    cohort = select_cohort(unlabelled, result.model, result.split)
    after = audit_cohort(cohort, result.rules, result.seed, by=result.by, draws=result.n_draws)
    return WithoutMarked(chosen, result, after)
