"""Where the model fails most: a tone, a kind of face or both, with few false discoveries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

import numpy as np

from trustskin_core.cohorts.attributes import CROSS, CUTS
from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.subjects import identifies
from trustskin_core.compute import cached
from trustskin_core.errors import InputError, counted, unknown
from trustskin_core.output.sections import Item, Links, Verdict, View
from trustskin_core.output.table import THIN_CELL, Cell, Estimate, PValue, Table, p_text
from trustskin_core.questions.gaps.pairs import adjustable
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.like_faces import shortfall
from trustskin_core.stats.significance import benjamini_hochberg
from trustskin_core.study.numbers import numbers_of, numeric_columns
from trustskin_core.tone.groups import Grouping

LABEL = "label"
_FEWEST_PEOPLE = 3
_MOST_SHOWN, _MOST_UNFOUND = 12, 5
_Title = tuple[str | None, str | None, str | None]


@dataclass(frozen=True)
class Slice:
    """The faces in a tone `group`, with a `value` of `by`, or both.

    With both, the like faces are the other tones' with that value. Otherwise they are all the
    others. `difference` is the slice's accuracy less theirs, label for label.
    """

    method: str
    group: str | None
    by: str | None
    value: str | None
    n: int
    people: int
    accuracy: float
    difference: float
    p_value: float
    p_adjusted: float = 1

    @property
    def found(self) -> bool:
        return self.p_adjusted < ALPHA

    @property
    def title(self) -> str:
        by = "labelled" if self.by == LABEL else self.by and self.by.split(CUTS)[0]
        return ", ".join(filter(None, (self.group, by and f"{by} {self.value}")))

    @property
    def against(self) -> str:
        if self.group is None:
            return "all other faces"
        return "other tones" if self.by is None else "such faces of other tones"

    @property
    def parts(self) -> list[str]:
        """As `in_slice` takes them."""
        parts = ((self.method, self.group), (self.by, self.value))
        return [f"{name}={value}" for name, value in parts if value is not None]


def in_slice(result: CohortAudit, parts: Sequence[str]) -> np.ndarray:
    """Which audited faces have every part, such as `hl=Dark` and `label=sad`."""
    cohort, kept = result.cohort, np.ones(len(result.cohort.true), dtype=bool)
    for part in parts:
        known = (*result.methods, *_kinds(cohort), LABEL)
        name = next((each for each in known if part.startswith(f"{each}=")), None)
        if name is None:
            raise unknown("kind of slice", part.partition("=")[0], known)
        grouping, value = _grouping(result, name), part[len(name) + 1 :]
        if value not in grouping.names:
            raise unknown(name, value, grouping.names)
        kept &= grouping.members(value)
    return kept


def _grouping(result: CohortAudit, name: str) -> Grouping:
    if name in result.methods:
        return replace(result.methods[name].grouping, codes=result.methods[name].audited_codes)
    return _of_audited(result.cohort, name)


def _of_audited(cohort: Cohort, name: str) -> Grouping:
    if name == LABEL:
        return Grouping(LABEL, cohort.classes, cohort.true, ())
    grouping = cohort.grouped_by(name)
    return replace(grouping, codes=grouping.codes[cohort.audited])


@cached()
def _kinds(cohort: Cohort) -> list[str]:
    """A table's yaw may have a sign, and is then also taken without it."""
    study = cohort.study.as_photographed
    names = [name for name in adjustable(cohort) if not identifies(study.labels, name)]
    signed = "yaw" in names and "yaw" in numeric_columns(study)
    return names + ["|yaw|"] * bool(signed and np.nanmin(numbers_of(study, "yaw")) < 0)


def slices_of(result: CohortAudit, name: str) -> list[Slice]:
    """Every slice that could be tested, the clearest first."""
    if name not in result.groups.methods:
        raise unknown("method", name, result.groups.methods)
    if not len(result.cohort.true):
        raise InputError("No face is audited, so there is nothing to slice.")
    bands = tuple(each for each in result.by if CUTS in each and CROSS not in each)
    return _slices(result.methods[name], name, bands)


@cached()
def _slices(method: MethodAudit, name: str, bands: tuple[str, ...]) -> list[Slice]:
    cohort, tones, codes = method.cohort, method.grouping, method.audited_codes
    right = cohort.true == cohort.predicted
    people = np.arange(len(right)) if cohort.people is None else cohort.people
    compared = np.isin(tones.names, tones.compared)[codes]
    found: list[Slice] = []

    def test(among: np.ndarray, sides: np.ndarray, titles: dict[int, _Title]) -> None:
        rows = np.flatnonzero(among)
        sides, correct, classes = sides[rows], right[rows], cohort.true[rows]
        whose = np.cumsum(np.bincount(people[rows]) > 0)[people[rows]] - 1
        for code, title in titles.items():
            members = sides == code
            n, rest = int(members.sum()), int((~members).sum())
            if min(n, rest) < THIN_CELL:
                continue
            heads = [
                int(np.count_nonzero(np.bincount(whose[each]))) for each in (members, ~members)
            ]
            tested = min(heads) >= _FEWEST_PEOPLE and shortfall(members, correct, classes, whose)
            if tested:
                found.append(Slice(name, *title, n, heads[0], correct[members].mean(), *tested))

    def by_tone(among: np.ndarray, by: str | None, value: str | None) -> None:
        test(among & compared, codes, {at: (g, by, value) for at, g in enumerate(tones.names)})

    by_tone(compared, None, None)
    for by in (LABEL, *_kinds(cohort), *bands):
        kinds = _of_audited(cohort, by)
        values = {kinds.names.index(value): value for value in kinds.compared}
        if by != LABEL:
            known = np.isin(kinds.names, kinds.compared)[kinds.codes]
            test(known, kinds.codes, {at: (None, by, value) for at, value in values.items()})
        for at, value in values.items():
            by_tone(kinds.codes == at, by, value)
    adjusted = benjamini_hochberg(np.array([each.p_value for each in found])).tolist()
    found = [replace(each, p_adjusted=p) for each, p in zip(found, adjusted, strict=True)]
    return sorted(found, key=lambda each: (each.p_value, each.difference))


def slices_dict(result: CohortAudit, name: str) -> dict[str, Any]:
    tested = slices_of(result, name)
    return {
        "method": name,
        "tested": len(tested),
        "false_discovery_rate": ALPHA,
        "sentence": _sentence(tested),
        "slices": [_plain(result, each) for each in tested if each.found],
        "others": [_plain(result, each) for each in tested if not each.found],
    }


def _plain(result: CohortAudit, each: Slice) -> dict[str, Any]:
    """`review` is the address of its faces in `trustskin view`."""
    query: dict[str, Any] = {
        "model": result.model,
        "split": result.split,
        "set": result.rules.changes(),
    }
    query |= {"by": result.by, "where": result.cohort.where, "slice": each.parts}
    review = f"/review?{urlencode(query, doseq=True)}"
    return {"title": each.title, **vars(each), "found": each.found, "review": review}


def _sentence(tested: Sequence[Slice]) -> str:
    if not tested:
        return f"No slice can be tested: it needs {THIN_CELL} faces, and as many to compare with."
    among, first = f"of the {counted(len(tested), 'slice')} tested", tested[0]
    if not (count := sum(each.found for each in tested)):
        return f"None {among} does worse than like faces by more than chance explains."
    return (
        f"{count} {among} {'does' if count == 1 else 'do'} worse than like faces. The clearest is "
        f"{first.title}: {first.accuracy:.0%} of {counted(first.n, 'face')} are read correctly, "
        f"{-100 * first.difference:.1f} points fewer than among {first.against} (adjusted "
        f"{p_text(first.p_adjusted)})."
    )


def slices_section(result: CohortAudit, view: View) -> Iterator[Item]:
    titles = {name: each.title for name, each in result.groups.methods.items()}
    name = view.one("method", "Group by", titles, "hl")
    method = result.methods[name]
    if result.cohort.large and not view.ready(
        result, f"slices {name}", lambda: slices_of(result, name)
    ):
        return
    tested = slices_of(result, name)
    shown = [each for each in tested if each.found][:_MOST_SHOWN]
    shown = shown or [each for each in tested if each.difference < 0][:_MOST_UNFOUND]
    yield Verdict("slices", [_sentence(tested)])
    rows: list[list[Cell]] = [
        [
            each.title,
            each.against,
            each.n,
            Estimate(each.accuracy),
            Estimate(each.difference, signed=True),
            PValue(each.p_adjusted),
        ]
        for each in shown
    ]
    real = any(each.found for each in shown)
    title = "The clearest slices" if real else "The nearest, which could be chance"
    yield Table(
        f"slices-{name}",
        f"{title}, by {method.title}",
        ["Slice", "Compared with", "Faces", "Accuracy", "Difference", "Adjusted p"],
        rows,
        "Differences are label for label. Of the slices with an adjusted p under 0.05, one in "
        "twenty at most is expected to be false (Benjamini–Hochberg). Slices overlap, and those "
        "picked as the worst look worse than they are, so confirm them on other faces.",
    )
    if shown:
        queries = {each.title: {"slice": each.parts} for each in shown}
        yield Links("Open in Review", "review", queries)
