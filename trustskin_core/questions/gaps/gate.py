"""A pass or a fail for continuous integration: each gap is held against a limit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.counting import counting, with_values
from trustskin_core.errors import InputError, Remedy, counted
from trustskin_core.output.json_values import not_in_json, plain_values
from trustskin_core.output.units import in_points
from trustskin_core.questions.answer.basis import basis_of, light_explains
from trustskin_core.questions.answer.unseen import MOST_UNANSWERED, unanswered_counts
from trustskin_core.questions.continuous.figures import NOUNS
from trustskin_core.questions.gaps.gate_figures import GapFigures, of_classes, of_values
from trustskin_core.stats.continuous import CCC, MEAN_ERROR, RMSE, VALUE_METRICS
from trustskin_core.stats.gaps import GAPS
from trustskin_core.study.study import Study
from trustskin_core.tone import values
from trustskin_core.tone.rules import AUTO, RATED

DEFAULT_JUDGE = "test"
JUDGES = {
    DEFAULT_JUDGE: "its value and its test",
    "value": "its value",
    "lower": "the lower bound of its 95% interval",
    "upper": "the upper bound of its 95% interval",
}
# 0.55 - 0.5 is a little more than 0.05 in floating point.
_ROUNDING = 1e-12
# Each further grouping by tone is one more chance to fail a fair model, so it needs this p-value.
_FURTHER_ALPHA = 0.01
# Valence and arousal may be on any scale, such as 0 to 100.
_LARGEST_ERROR = 10_000
_NOUNS = {name: each.noun for name, each in GAPS.items()} | NOUNS


@dataclass(frozen=True)
class Limit:
    """The most that a gap may be, under one method or, with None, under each of the audit's."""

    gap: str
    most: float
    method: str | None = None

    def __post_init__(self) -> None:
        gap = values.choice("gap", self.gap, tuple(_NOUNS))
        largest = {CCC: 2, RMSE: _LARGEST_ERROR, MEAN_ERROR: _LARGEST_ERROR}.get(gap, 1)
        most = values.number(f"The limit on the gap {gap}", self.most, 0, largest)
        values.store(self, gap=gap, most=most)

    def check_fits(self, study: Study) -> None:
        target, own = (
            study.target or "the expression",
            VALUE_METRICS if study.is_continuous else GAPS,
        )
        if self.gap in own:
            return
        said = f"An audit of {target} has no gap in {self.gap}. Its gaps are {', '.join(own)}."
        other = Remedy("audit valence or arousal", option="target", value="NAME")
        raise InputError(said, *([] if study.is_continuous else [other]))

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

    A check that has neither `passed` nor `failed` cannot tell, and `doubt` then says why.
    `unanswered` has the groups in which so many labelled faces have no prediction that the figure
    may be wrong. For each it gives how many those are, and out of how many.
    """

    method: str
    gap: str
    judge: str
    judged: float | None
    most: float
    empty_groups: tuple[str, ...]
    unanswered: dict[str, tuple[int, int]]
    passed: bool
    failed: bool
    doubt: str | None
    title: str = not_in_json()

    @property
    def sentence(self) -> str:
        subject = f"the {_NOUNS[self.gap]} gap by {self.title}"
        scale, unit = (1, "") if self.gap in VALUE_METRICS else (100, " points")
        limit = f"{scale * self.most:g}{unit}"
        if self.doubt or self.judged is None:
            return f"Cannot tell whether {subject} is within {limit}. {self.doubt}"
        outcome, relation = ("Passed", "within") if self.passed else ("Failed", "above")
        digits = next(
            (at for at in range(3, 13) if (round(self.judged, at) <= self.most) == self.passed), 13
        )
        judged = f"{scale * self.judged:.{digits - 2 * (scale > 1)}f}{unit}"
        empty = ", ".join(self.empty_groups)
        return (
            f"{outcome}: {subject}, judged by {JUDGES[self.judge]}, is {judged}, "
            f"{relation} the limit of {limit}."
        ) + (f" It does not cover {empty}, where there are no faces." if empty else "")


@dataclass(frozen=True)
class Gate:
    passed: bool
    failed: bool
    checks: tuple[Check, ...]

    def to_dict(self) -> dict[str, Any]:
        return plain_values(self)


def check_gaps(
    audit: CohortAudit, limits: str | Iterable[str | Limit], judge: str = DEFAULT_JUDGE
) -> Gate:
    """By default, a gap fails if it is over its limit and more than chance.

    `value` fails any gap that is over its limit, `lower` only one that surely is, and `upper`
    passes only one that surely is not.
    """
    judge = values.choice("figure to judge", judge, tuple(JUDGES))
    faces = with_values(audit) if audit.cohort.study.is_continuous else audit
    # A few ratings must not hold up a limit that does not name them, unless there is no other
    # grouping: a gate that checked nothing would pass.
    every = [
        name
        for name, method in faces.methods.items()
        if name != RATED or not faces.overall.n or not method.uncertainty.shortage
    ] or [RATED]
    checks = []
    for given in [limits] if isinstance(limits, str) else limits:
        limit = Limit.parse(given) if isinstance(given, str) else given
        limit.check_fits(audit.cohort.study)
        for method in [limit.method] if limit.method else every:
            checks.append(_check(audit, method, limit, judge))
    passed, failed = all(each.passed for each in checks), any(each.failed for each in checks)
    return Gate(passed, failed, tuple(checks))


def _check(audit: CohortAudit, name: str, limit: Limit, judge: str) -> Check:
    in_values = limit.gap in VALUE_METRICS
    found = (of_values if in_values else of_classes)(audit, name, limit.gap)
    method, judged, real = found.method, found.value, found.real
    if found.ci and judge in ("lower", "upper"):
        judged = found.ci[judge == "upper"]
    most = limit.most + _ROUNDING
    if judge == DEFAULT_JUDGE and judged is not None and real > most >= judged:
        judged = real  # the groups' class mixes or true values hide it
    room = most - (judged or 0)
    # No share of the faces bounds an error in values.
    unanswered = _unanswered(method, MOST_UNANSWERED if in_values else room)
    failed = room < 0 and (judge != DEFAULT_JUDGE or real > most)
    doubt = None
    if found.faults:
        failed, doubt = False, found.faults[0]
    elif failed and found.withheld:
        failed, doubt = False, found.withheld
    elif failed and judge == DEFAULT_JUDGE and (why := _why_not_failed(audit, name, limit, found)):
        failed, doubt = False, f"It is {_size(limit.gap, judged or 0)}{why}."
    elif not failed:
        doubt = _doubt(limit.gap, found, judged, room, unanswered)
    return Check(
        method=name,
        gap=limit.gap,
        judge=judge,
        judged=judged,
        most=limit.most,
        empty_groups=tuple(method.empty_groups),
        unanswered=unanswered,
        passed=not failed and not doubt,
        failed=failed,
        doubt=doubt,
        title=method.grouping.title,
    )


def _size(gap: str, value: float) -> str:
    return f"{value:.3f}" if gap in VALUE_METRICS else in_points(value)


def _why_not_failed(audit: CohortAudit, name: str, limit: Limit, found: GapFigures) -> str | None:
    """Why a gap that is too large and beyond chance does not fail, as the end of a sentence."""
    if _is_of_light(audit, found.method):
        return ", but light matters, and skin is not shown to"
    if _has_better_evidence(audit, found.method, limit):
        return " between photos, and ratings judge the skin"
    if _is_one_of_many(audit, name, limit, found.p_value):
        return ", which could be chance among several groupings"
    return None


def _is_of_light(audit: CohortAudit, method: MethodAudit) -> bool:
    """Whether the answer would put a gap between these groups down to the light."""
    return audit.rules.tone == AUTO and method.grouping.by_colour and light_explains(audit)


def _has_better_evidence(audit: CohortAudit, method: MethodAudit, limit: Limit) -> bool:
    """Whether the same limit is also held against ratings, which the answer rests on."""
    methods = counting(audit).methods
    by_ratings = basis_of(audit).by == RATED and not methods[RATED].uncertainty.shortage
    return by_ratings and method.of_photos and not limit.method


def _is_one_of_many(audit: CohortAudit, name: str, limit: Limit, p_value: float | None) -> bool:
    """Whether a gap is only just beyond chance, by a tone that neither limit nor answer names."""
    if limit.method or name not in audit.tones or name == basis_of(audit).method:
        return False
    return (p_value or 0) > _FURTHER_ALPHA


def _doubt(
    gap: str,
    found: GapFigures,
    judged: float | None,
    room: float,
    unanswered: dict[str, tuple[int, int]],
) -> str | None:
    """Why a gap that has not failed cannot pass. `room` is how far it lies below its limit."""
    if unanswered:
        lacking = " and ".join(
            f"{missing:,} of {counted(faces, 'face')} in {group}"
            for group, (missing, faces) in unanswered.items()
        )
        return f"The model gave no prediction for {lacking}. Add the missing predictions."
    if judged is None:
        return "It is undefined, because no two groups have faces to compare."
    start = f"It is {_size(gap, judged)}, but"
    if room < 0:
        return f"{start} {found.excuse}."
    if found.shortage:
        return f"{start} {found.shortage}."
    if found.reach > room:
        faces = counted(found.lost, "face")
        return f"{start} {faces} with no usable colour could add {_size(gap, found.reach)}."
    return None


def _unanswered(method: MethodAudit, room: float) -> dict[str, tuple[int, int]]:
    """The unanswered share of a group is the most that those faces could move its accuracy.

    So it must also fit in the `room` that is left between the gap and its limit. Failures
    are counted as errors already, but the figures say little of a group that is mostly failures.
    """
    allowed, found = min(MOST_UNANSWERED, room) if room >= 0 else MOST_UNANSWERED, {}
    failures = method.no_answers
    for group, (missing, faces) in unanswered_counts(method).items():
        if 2 * (missing + failures[group]) > faces:
            found[group] = missing + failures[group], faces
        elif missing > allowed * faces:
            found[group] = missing, faces
    return found
