"""The audit: a study and rules in, every group's metrics and the gaps between them out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trustskin_core.fairness.cohort import Cohort, select_cohort
from trustskin_core.fairness.cube import count_cube
from trustskin_core.fairness.gaps import Gap, find_gaps
from trustskin_core.fairness.metrics import Metrics
from trustskin_core.study.study import Study
from trustskin_core.tone.groups import Grouping, Groups, assign_groups
from trustskin_core.tone.rules import Rules


@dataclass(frozen=True, eq=False)
class MethodAudit:
    """The model's results under one way of grouping faces."""

    grouping: Grouping
    classes: tuple[str, ...]
    cube: np.ndarray

    @cached_property
    def metrics(self) -> Metrics:
        """Every group at once: the first axis follows `grouping.names`."""
        return Metrics(self.cube)

    @cached_property
    def by_group(self) -> dict[str, Metrics]:
        return dict(zip(self.grouping.names, map(Metrics, self.cube), strict=True))

    @cached_property
    def compared_cube(self) -> np.ndarray:
        """The cube of the groups that take part in gaps."""
        return self.cube[[self.grouping.names.index(name) for name in self.grouping.compared]]

    @cached_property
    def gaps(self) -> dict[str, Gap]:
        return find_gaps(self.compared_cube, self.grouping.compared, self.classes)

    @cached_property
    def absent_classes(self) -> dict[str, list[str]]:
        """For each group that lacks some, the classes that other groups have true examples of."""
        support = self.compared_cube.sum(axis=-1)
        absent = (support == 0) & support.any(axis=0) & support.any(axis=1, keepdims=True)
        return {
            group: [self.classes[at] for at in np.flatnonzero(lacks)]
            for group, lacks in zip(self.grouping.compared, absent, strict=True)
            if lacks.any()
        }


@dataclass(frozen=True, eq=False)
class Audit:
    cohort: Cohort
    groups: Groups
    methods: dict[str, MethodAudit]
    seed: int = 0

    @property
    def rules(self) -> Rules:
        return self.groups.rules

    @property
    def model(self) -> str | None:
        return self.cohort.model.info.name if self.cohort.model else None

    @property
    def split(self) -> str:
        return self.cohort.split

    @cached_property
    def overall(self) -> Metrics:
        return Metrics(self.methods["hl"].cube.sum(axis=0))

    def to_dict(self) -> dict[str, Any]:
        """What `trustskin audit --json` prints."""
        from trustskin_core.fairness.as_dict import audit_dict

        return audit_dict(self)


def audit(
    study: Study,
    *,
    rules: Rules | None = None,
    model: str | None = None,
    split: str | None = None,
    seed: int = 0,
) -> Audit:
    """Audit a model. By default: the paper's rules, the first model and the audit split."""
    return audit_cohort(select_cohort(study, model, split), rules or Rules(), seed)


def audit_cohort(cohort: Cohort, rules: Rules, seed: int = 0) -> Audit:
    """The part of an audit that follows the sliders."""
    groups = assign_groups(cohort.colours, rules)
    methods = {
        name: MethodAudit(
            grouping,
            cohort.classes,
            count_cube(
                grouping.codes[cohort.audited],
                cohort.outcomes,
                len(grouping.names),
                len(cohort.classes),
            ),
        )
        for name, grouping in groups.methods.items()
    }
    return Audit(cohort, groups, methods, seed)
