"""A pass or a fail for continuous integration: `--max-gap f1=0.05`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.errors import InputError, counted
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
# With more of its faces unanswered, the rest no longer stand for a group, whatever the limit.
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
            most=values.number(f"--max-gap {self.gap}", self.most, 0, 1),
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
            raise InputError(f"--max-gap looks like f1=0.05 or hl.f1=0.05, not {text!r}.") from None
        return cls(gap, most, method or None)


@dataclass(frozen=True)
class Check:
    """`judged` is the figure that was held against `most`, and None if the gap is undefined.

    `swapped` colours fail every check. `unanswered` has the groups in which so many labelled faces
    have no prediction that the figure may be wrong, with how many those are, and of how many.
    """

    method: str
    gap: str
    judge: str
    judged: float | None
    most: float
    empty_groups: tuple[str, ...] = ()
    swapped: bool = False
    unanswered: dict[str, tuple[int, int]] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        """A check that has neither passed nor failed cannot tell."""
        if self.judged is None:
            return self.swapped or not self.unanswered
        return self.swapped or self.judged > self.most + _ROUNDING

    @property
    def passed(self) -> bool:
        return not self.failed and not self.unanswered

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
    checks: tuple[Check, ...]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def failed(self) -> bool:
        return any(check.failed for check in self.checks)

    def to_dict(self) -> dict[str, Any]:
        checks = [
            plain_values(check) | {"passed": check.passed, "failed": check.failed}
            for check in self.checks
        ]
        return {"passed": self.passed, "failed": self.failed, "checks": checks}


def check_gaps(
    result: CohortAudit, limits: str | Iterable[str | Limit], judge: str = "value"
) -> Gate:
    """`lower` fails only gaps that are surely too large; `upper` passes only surely small ones."""
    judge = values.choice("figure to judge", judge, tuple(JUDGES))
    if result.cohort.unfinished:
        raise InputError(" ".join(result.cohort.unfinished))
    checks, swapped = [], result.cohort.swapped
    for given in [limits] if isinstance(limits, str) else limits:
        limit = Limit.parse(given) if isinstance(given, str) else given
        for method in [limit.method] if limit.method else result.methods:
            audited = result.method(method)
            judged, empty = _figure(audited, limit.gap, judge), tuple(audited.empty_groups)
            lacking = _unanswered(audited, limit.most - (judged or 0))
            checks.append(
                Check(method, limit.gap, judge, judged, limit.most, empty, swapped, lacking)
            )
    return Gate(tuple(checks))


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
