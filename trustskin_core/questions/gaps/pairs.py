"""Two groups at a time: the `contrast` chosen in advance, and tones compared among like faces."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations
from math import ceil
from typing import Any

import numpy as np

from trustskin_core.cohorts.attributes import MISSING
from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.cohorts.uncertainty import Uncertainty
from trustskin_core.compute import cached
from trustskin_core.errors import InputError, Remedy, examples
from trustskin_core.output.json_values import plain_values
from trustskin_core.stats.cube import at_common_mix
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.gaps import GROUP_SCORES, gap_scores
from trustskin_core.stats.intervals import Interval, added
from trustskin_core.stats.like_faces import adjusted_difference, difference
from trustskin_core.stats.metrics import Metrics, defined
from trustskin_core.stats.significance import agreeing
from trustskin_core.study.numbers import column_name, numbers_of, numeric_columns
from trustskin_core.study.schema import COLOUR
from trustskin_core.tables.targets import predicted_target, true_target

# Overlap is the share of a comparison's information that is left after adjusting.
LEAST_OVERLAP, GOOD_OVERLAP = 0.1, 0.5
_SAME_THING = 0.95
_BRIGHTNESS = re.compile(
    r"(face|skin|mean)?[ _]?(brightness|lightness|luminance|luma|tone|colou?r)|l\*?|ita|hue|hl"
    rf"|(ref|photo)_[lab]|clipped_share|monk|mst|fitzpatrick|{'|'.join(COLOUR)}"
)

Pair = tuple[str, str]


@dataclass(frozen=True)
class Lead:
    """The first group's figure less the second's. `n` is the smaller's effective size."""

    groups: Pair
    value: float | None = None
    ci: Interval | None = None
    p_value: float | None = None
    n: int = 0

    @property
    def significant(self) -> bool:
        return self.p_value is not None and self.p_value < ALPHA


@dataclass(frozen=True)
class ChosenLead(Lead):
    """As with gaps, only the p-value allows for class mix. `common_mix` is the value that does."""

    common_mix: float | None = None


@dataclass(frozen=True)
class AdjustedLead(Lead):
    """`before` is unadjusted, on the same faces. `overlap` is the share of its information left."""

    before: float | None = None
    overlap: float | None = None

    def reversed(self) -> "AdjustedLead":
        assert self.value is not None and self.ci is not None and self.before is not None
        first, second = self.groups
        ci = (-self.ci[1], -self.ci[0])
        return replace(self, groups=(second, first), value=-self.value, ci=ci, before=-self.before)


@dataclass(frozen=True)
class Adjusted:
    """The `pairs` allow for one another. `unknown` counts each group's faces that lack a value.

    `like_brightness` are those of the `names` that only repeat the faces' brightness.
    """

    names: tuple[str, ...]
    pairs: list[AdjustedLead]
    unknown: dict[str, int] = field(default_factory=dict)
    like_brightness: tuple[str, ...] = ()

    @property
    def headline(self) -> AdjustedLead | None:
        """The widest that is more than chance, or else the widest of those with enough faces."""
        known = [each for each in self.pairs if each.value is not None]
        return max(
            known,
            key=lambda each: (each.significant, each.n >= THIN_GROUP, each.value),
            default=None,
        )

    @property
    def apart(self) -> list[Pair]:
        """The pairs that do not overlap enough."""
        return [each.groups for each in self.pairs if each.value is None and each.n]

    def to_dict(self) -> dict[str, Any]:
        blank = dict.fromkeys(vars(AdjustedLead(("", ""))))
        shown = self.headline or next(iter(self.pairs), blank)
        about = {"for": self.names, "no_overlap": self.apart, "no_value": self.unknown}
        return plain_values({"accuracy": shown, "pairs": self.pairs} | about)


def listed(names: str | Sequence[str] | None) -> list[str]:
    parts = names.split(",") if isinstance(names, str) else names or ()
    return [part.strip() for part in parts if part.strip()]


def checked_contrast(audit: CohortAudit, wanted: str | Sequence[str] | None) -> Pair | None:
    """The two groups, as the audit spells them."""
    if wanted is None:
        return None
    names = [name.casefold() for name in listed(wanted)]
    if len(names) != 2 or names[0] == names[1]:
        raise InputError(f"A contrast names two groups, as in Dark,Light, not {wanted!r}.")
    for method in audit.methods.values():
        spelt = {name.casefold(): name for name in method.grouping.compared}
        if spelt.keys() >= set(names):
            return spelt[names[0]], spelt[names[1]]
    known = dict.fromkeys(n for each in audit.methods.values() for n in each.grouping.compared)
    raise InputError(
        f"No grouping has both {' and '.join(map(repr, listed(wanted)))}. The groups are "
        f"{examples(known, 12)}.",
        Remedy("compare the groups of an attribute", option="by", value="ATTRIBUTE"),
    )


def checked_adjust(cohort: Cohort, wanted: str | Sequence[str]) -> tuple[str, ...]:
    """The columns and signals, as the study spells them."""
    names = []
    for name in listed(wanted):
        if cohort.study.is_continuous:
            raise InputError(
                f"An audit of {cohort.study.target} compares faces with like true values, and "
                "cannot adjust for anything else.",
                Remedy("keep only faces that are alike", option="where", value="CONDITION"),
            )
        if _is_brightness(name):
            raise InputError(
                f"{name!r} is a measure of the face's own brightness or colour, and adjusting for "
                "it would remove the very tone that is compared. The slopes under 'Skin or "
                "light?' tell the two apart."
            )
        names.append(column_name(cohort.study, name))
        if len(cohort.true):
            _covariate(cohort, names[-1])
    return tuple(dict.fromkeys(names))


def _is_brightness(name: str) -> bool:
    return bool(_BRIGHTNESS.fullmatch(name.casefold().removeprefix("abs(").strip("|)")))


@cached()
def adjustable(cohort: Cohort) -> list[str]:
    """The columns and signals that vary, are not colours, and do not have too many values."""
    names = dict.fromkeys([*numeric_columns(cohort.study.as_photographed), *cohort.attributes])
    found = []
    target = cohort.study.target
    for name in names:
        # These repeat the label, or come from the model.
        if predicted_target(name) or (target and true_target(name) == target):
            continue
        try:
            if name != "subject" and not _is_brightness(name) and np.ptp(_known(cohort, name)):
                found.append(name)
        except InputError:
            continue
    return found


def _known(cohort: Cohort, name: str) -> np.ndarray:
    values, known = _covariate(cohort, name)
    return values[known]


def _covariate(cohort: Cohort, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Each audited face's number or kind, and whether it has one."""
    study = cohort.study.as_photographed
    if name in study.labels and name not in numeric_columns(study):
        grouping = cohort.grouped_by(name)
        values = grouping.codes[cohort.audited]
        known = (np.array(grouping.names) != MISSING)[values]
    else:
        values = numbers_of(study, name)[cohort.rows[cohort.audited]].astype(float)
        known = ~np.isnan(values)
    if not known.any():
        raise InputError(f"No audited face has a value of {name!r} to adjust for.")
    return values, known


def _mirrors_lightness(cohort: Cohort, name: str) -> bool:
    """Whether it is the faces' brightness under another name."""
    values, known = _covariate(cohort, name)
    lightness = cohort.study.as_photographed.colours.lightness[cohort.rows[cohort.audited]]
    if not (known := known & ~np.isnan(lightness)).any():
        return False
    lightness = lightness[known]
    if values.dtype.kind != "f" or not np.ptp(values[known]) or not np.ptp(lightness):
        return False
    return bool(abs(np.corrcoef(values[known], lightness)[0, 1]) > _SAME_THING)


def has_pair(method: MethodAudit, pair: Pair | None) -> bool:
    return pair is not None and set(pair) <= set(method.grouping.compared)


@cached(2)
def contrast_of(method: MethodAudit, pair: Pair) -> dict[str, ChosenLead]:
    """For accuracy, macro F1 and TPR."""
    grouping, resamples = method.grouping, method.uncertainty.resamples
    at = [grouping.names.index(name) for name in pair]
    n = min(method.worth[name] for name in pair)
    if not resamples.observed.n[at].all():
        return {name: ChosenLead(pair) for name in GROUP_SCORES}
    only = replace(grouping, left_out=tuple(set(grouping.names) - set(pair)))
    tests, found = Uncertainty(only, method.classes, resamples), {}
    for name, score in GROUP_SCORES.items():
        first, second = score(resamples.observed)[at].tolist()
        opposition = resamples.opposition(partial(gap_scores, name))[at[0], at[1], 0]
        margins = resamples.margin(score, ALPHA)
        value, half = first - second, float(added(margins[at[0]], margins[at[1]], opposition))
        ci = (max(value - half, -1), min(value + half, 1))
        if name == "accuracy" and method.weights is None:
            ci = _accuracy_interval(method.counted, at) or ci
        common = defined(-np.diff(score(Metrics(at_common_mix(resamples.cube[at]))))[0])
        p_value, sign = tests.p_unadjusted(name), -1 if value < 0 else 1
        low, high = agreeing(_signed(ci, sign), abs(value), p_value)
        found[name] = ChosenLead(pair, value, _signed((low, high), sign), p_value, n, common)
    return found


def _signed(ci: Interval, sign: int) -> Interval:
    return ci if sign > 0 else (0 - ci[1], 0 - ci[0])


def _accuracy_interval(method: MethodAudit, groups: list[int]) -> Interval | None:
    """From the faces themselves, since one person's photos may lie in both groups."""
    cohort, codes = method.cohort, method.audited_codes
    rows = np.flatnonzero(np.isin(codes, groups))
    first, right = codes[rows] == groups[0], (cohort.true == cohort.predicted)[rows]
    people = rows if cohort.people is None else cohort.people[rows]
    found = difference(first - first.mean(), right - right.mean(), people, 1)
    return found.ci(ALPHA) if found else None


@cached(2)
def adjusted_of(method: MethodAudit, names: tuple[str, ...], pair: Pair | None) -> Adjusted:
    """Accuracy among faces alike in their label and in `names`, for `pair` or else every pair."""
    method = method.counted
    cohort, grouping, (faces, codes, weights) = (
        method.cohort,
        method.grouping,
        method.audited_weights,
    )
    if not len(codes):
        return Adjusted(names, [])
    covariates, each_known = zip(*(_covariate(cohort, name) for name in names), strict=True)
    known, right = np.logical_and.reduce(each_known), (cohort.true == cohort.predicted)[faces]
    people = faces if cohort.people is None else cohort.people[faces]
    members = {name: known[faces] & (codes == at) for at, name in enumerate(grouping.names)}
    present = [name for name in grouping.compared if weights[members[name]].sum() >= 1]
    pairs = [pair] if pair else list(combinations(present, 2))
    like_brightness = tuple(name for name in names if _mirrors_lightness(cohort, name))

    def lead(groups: Pair) -> AdjustedLead:
        first, second = (members[name] for name in groups)
        if not set(groups) <= set(present):
            return AdjustedLead(groups)
        sides = weights[first], weights[second]
        n = ceil(min(each.sum() ** 2 / max(each @ each, each.sum()) for each in sides))
        own, other = (np.average(right[at], weights=weights[at]) for at in (first, second))
        rows, before = first | second, float(own - other)
        alike = [each[faces[rows]] for each in covariates]
        found, overlap = adjusted_difference(
            first[rows], right[rows], cohort.true[faces[rows]], alike, people[rows], weights[rows]
        )
        if found is None or like_brightness or overlap < LEAST_OVERLAP:
            return AdjustedLead(groups, n=n, before=before, overlap=overlap)
        ci, p_value = found.ci(ALPHA / len(pairs)), min(found.p_value * len(pairs), 1)
        whole = AdjustedLead(groups, found.value, ci, p_value, n, before, overlap)
        return whole if pair or found.value >= 0 else whole.reversed()

    lacking = method.audited_weights.among(~known).sizes(len(grouping.names)).tolist()
    unknown = {name: n for name, n in zip(grouping.names, lacking, strict=True) if n}
    return Adjusted(names, [lead(each) for each in pairs], unknown, like_brightness)


def adjusted_for(audit: CohortAudit, name: str) -> Adjusted | None:
    """Every grouping by tone is adjusted, and any other only if it has the contrast's groups."""
    method = audit.methods[name]
    pair = audit.contrast if has_pair(method, audit.contrast) else None
    if not audit.adjust or (pair is None and name not in audit.tones):
        return None
    return adjusted_of(method, audit.adjust, pair)


def contrast_for(audit: CohortAudit, name: str) -> dict[str, ChosenLead] | None:
    method, pair = audit.methods[name], audit.contrast
    return contrast_of(method, pair) if pair and has_pair(method, pair) else None
