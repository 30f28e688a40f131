"""A pass or a fail for continuous integration: each gap is held against a limit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.errors import InputError, counted, joined
from trustskin_core.output.json_values import plain_values
from trustskin_core.stats.gaps import GAP_TITLES, GAPS
from trustskin_core.tone import values

JUDGES = {
    "value": "its value",
    "lower": "the lower bound of its 95% interval",
    "upper": "the upper bound of its 95% interval",
}
# 0.55 - 0.5 is a little more than 0.05 in floating point.
_ROUNDING = 1e-12
# If a larger share of a group has no prediction, the rest cannot stand for the group.
MOST_UNANSWERED = 0.05


@dataclass(frozen=True)
class Limit:
    """The most that a gap may be, under one method or, with None, under each of the audit's."""

    gap: str
    most: float
    method: str | None = None

    def __post_init__(self) -> None:
        values.store(
            self,
            gap=values.choice("gap", self.gap, tuple(GAPS)),
            most=values.number(f"The limit on the gap {self.gap}", self.most, 0, 1),
        )

    @classmethod
    def parse(cls, text: str) -> Self:
        """
        >>> Limit.parse("hl.f1=0.05")
        Limit(gap='f1', most=0.05, method='hl')
        """
        key, _, number = text.rpartition("=")
        method, _, gap = key.strip().rpartition(".")
        try:
            most = float(number if gap else "")
        except ValueError:
            raise InputError(
                f"A limit on a gap looks like f1=0.05 or hl.f1=0.05, not {text!r}."
            ) from None
        return cls(gap, most, method or None)


@dataclass(frozen=True)
class Check:
    """`judged` is the figure that was held against `most`, and None if the gap is undefined.

    A check that has neither `passed` nor `failed` cannot tell. `swapped` colours fail every check.
    `unanswered` has the groups in which so many labelled faces have no prediction that the figure
    may be wrong. For each it gives how many those are, and out of how many.
    """

    method: str
    gap: str
    judge: str
    judged: float | None
    most: float
    empty_groups: tuple[str, ...]
    swapped: bool
    unanswered: dict[str, tuple[int, int]]
    passed: bool
    failed: bool

    @property
    def sentence(self) -> str:
        subject = f"the {GAPS[self.gap].noun} gap by {self.method}"
        if self.swapped:
            return f"Failed: {subject} cannot be judged, because red and blue seem to be swapped."
        if self.unanswered and not self.failed:
            lacking = " and ".join(
                f"{missing:,} of {counted(faces, 'face')} in {group}"
                for group, (missing, faces) in self.unanswered.items()
            )
            return (
                f"Cannot tell: the model gave no prediction for {lacking}, so {subject} may be "
                f"above the limit of {self.most:g}. Add the missing predictions."
            )
        if self.judged is None:
            return f"Failed: {subject} is undefined, so it cannot be shown to be within its limit."
        outcome, relation = ("Passed", "within") if self.passed else ("Failed", "above")
        digits = next(
            (at for at in range(3, 13) if (round(self.judged, at) <= self.most) == self.passed), 13
        )
        empty = ", ".join(self.empty_groups)
        return (
            f"{outcome}: {subject}, judged by {JUDGES[self.judge]}, is {self.judged:.{digits}f}, "
            f"{relation} the limit of {self.most:g}."
        ) + (f" It does not cover {empty}, where there are no faces." if empty else "")


@dataclass(frozen=True)
class Gate:
    passed: bool
    failed: bool
    checks: tuple[Check, ...]

    def to_dict(self) -> dict[str, Any]:
        return plain_values(self)


def check_gaps(
    audit: CohortAudit, limits: str | Iterable[str | Limit], judge: str = "value"
) -> Gate:
    """`lower` fails only gaps that are surely too large; `upper` passes only surely small ones."""
    judge = values.choice("figure to judge", judge, tuple(JUDGES))
    if audit.cohort.unfinished:
        raise InputError(joined(*audit.cohort.unfinished))
    checks = []
    for given in [limits] if isinstance(limits, str) else limits:
        limit = Limit.parse(given) if isinstance(given, str) else given
        for method in [limit.method] if limit.method else audit.methods:
            checks.append(_check(audit, method, limit, judge))
    passed, failed = all(each.passed for each in checks), any(each.failed for each in checks)
    return Gate(passed, failed, tuple(checks))


def _check(audit: CohortAudit, name: str, limit: Limit, judge: str) -> Check:
    method, swapped = audit.method(name), audit.cohort.swapped
    judged = _figure(method, limit.gap, judge)
    unanswered = _unanswered(method, limit.most - (judged or 0))
    if judged is None:
        failed = swapped or not unanswered
    else:
        failed = swapped or judged > limit.most + _ROUNDING
    return Check(
        method=name,
        gap=limit.gap,
        judge=judge,
        judged=judged,
        most=limit.most,
        empty_groups=tuple(method.empty_groups),
        swapped=swapped,
        unanswered=unanswered,
        passed=not failed and not unanswered,
        failed=failed,
    )


def _unanswered(method: MethodAudit, room: float) -> dict[str, tuple[int, int]]:
    """The unanswered share of a group is the most that those faces could move its accuracy.

    So it must also fit in the `room` that is left between the gap and its limit.
    """
    allowed, found = min(MOST_UNANSWERED, max(room, 0)) + _ROUNDING, {}
    for group, missing in method.unpredicted.items():
        faces = missing + int(method.by_group[group].n)
        if group in method.grouping.compared and missing > allowed * faces:
            found[group] = missing, faces
    return found


def _figure(method: MethodAudit, gap: str, judge: str) -> float | None:
    if judge == "value":
        return (method.gaps | method.other_gaps)[gap].value
    uncertainty = method.uncertainty
    ci = (uncertainty.gaps if gap in GAP_TITLES else uncertainty.other_gaps)[gap].ci
    return None if ci is None else ci[judge == "upper"]
