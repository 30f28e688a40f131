"""Where the model fails most: in a tone group, on a kind of face, or on both together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from urllib.parse import urlencode

import numpy as np

from trustskin_core.cohorts.attributes import CROSS, CUTS
from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.signals import column_title
from trustskin_core.cohorts.subjects import identifies
from trustskin_core.cohorts.usual_attributes import usual_attributes
from trustskin_core.compute import cached
from trustskin_core.errors import InputError, NotApplicableError, counted, unknown
from trustskin_core.output.dots import dots
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import Item, Links, Plot, Verdict, View
from trustskin_core.output.style import CHANCE_COLOUR, GUIDE_COLOUR, Figure
from trustskin_core.output.table import THIN_CELL, Cell, PValue, Table, p_text, percent, points
from trustskin_core.output.units import in_percent, in_points
from trustskin_core.questions.gaps.pairs import adjustable
from trustskin_core.questions.question import Question
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.like_faces import shortfall
from trustskin_core.stats.significance import benjamini_hochberg
from trustskin_core.study.numbers import numbers_of, numeric_columns
from trustskin_core.tables.names import real_classes
from trustskin_core.tone.groups import Grouping

LABEL = "label"
_FEWEST_PEOPLE = 3
_MOST_SHOWN, _MOST_DRAWN = 12, 5
_Title = tuple[str | None, str | None, str | None]


@dataclass(frozen=True)
class Slice:
    """The faces in a tone `group`, with a `value` of `by`, or both.

    With both, the like faces are the other tones' with that value. Otherwise they are all the
    others. `difference` is the slice's accuracy less theirs, among faces with the same label.
    `found` means that it does worse than chance explains, after allowing for every slice tested.
    `review` is the address of its faces in the dashboard.
    """

    title: str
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
    found: bool = False
    review: str = ""
    of_tones: bool = not_in_json(default=True)

    @property
    def against(self) -> str:
        if self.group is None:
            return "all other faces"
        others = "other tones" if self.of_tones else "other groups"
        return others if self.by is None else f"such faces of {others}"

    @property
    def parts(self) -> list[str]:
        """As `in_slice` takes them."""
        parts = ((self.method, self.group), (self.by, self.value))
        return [f"{name}={value}" for name, value in parts if value is not None]


@dataclass(frozen=True)
class Slices:
    """The `slices` that do worse than like faces, and the `others` that were tested."""

    method: str
    tested: int
    false_discovery_rate: float
    sentence: str
    slices: list[Slice]
    others: list[Slice]
    title: str = not_in_json()
    of_photos: bool = not_in_json()
    instead_of_ratings: str = not_in_json()


def in_slice(audit: CohortAudit, parts: Sequence[str]) -> np.ndarray:
    """Which audited faces have every part, such as `hl=Dark` and `label=sad`."""
    cohort, kept = audit.cohort, np.ones(len(audit.cohort.true), dtype=bool)
    for part in parts:
        known = (*audit.methods, *_kinds(cohort), LABEL)
        name = next((each for each in known if part.startswith(f"{each}=")), None)
        if name is None:
            raise unknown("kind of slice", part.partition("=")[0], known)
        grouping, value = _grouping(audit, name), part[len(name) + 1 :]
        if value not in grouping.names:
            raise unknown(name, value, grouping.names)
        kept &= grouping.members(value)
    return kept


def _grouping(audit: CohortAudit, name: str) -> Grouping:
    if name in audit.methods:
        return replace(audit.methods[name].grouping, codes=audit.methods[name].audited_codes)
    return _of_audited(audit.cohort, name)


def _of_audited(cohort: Cohort, name: str) -> Grouping:
    if name == LABEL:
        return Grouping(LABEL, real_classes(cohort.classes), cohort.true, ())
    grouping = cohort.grouped_by(name)
    return replace(grouping, codes=grouping.codes[cohort.audited])


@cached()
def _kinds(cohort: Cohort) -> list[str]:
    """A table's yaw may have a sign, and is then also taken without it."""
    study = cohort.study.as_photographed
    if not study.has_colours:
        return list(usual_attributes(cohort))
    names = [name for name in adjustable(cohort) if not identifies(study.labels, name)]
    signed = "yaw" in names and "yaw" in numeric_columns(study)
    if signed and np.nanmin(numbers_of(study, "yaw")) < 0:
        names.append("|yaw|")
    return names


def _methods(audit: CohortAudit) -> list[str]:
    """The groupings that are crossed with all else: those by colour, if there are any."""
    plain = [name for name, each in audit.methods.items() if each.weights is None]
    return list(audit.groups.methods or plain)


def slices_of(audit: CohortAudit, name: str) -> list[Slice]:
    """Every slice that could be tested, the clearest first."""
    if name not in _methods(audit):
        raise unknown("method", name, _methods(audit))
    if not len(audit.cohort.true):
        raise InputError("No face is audited, so there is nothing to slice.")
    bands = tuple(each for each in audit.by if CUTS in each and CROSS not in each)
    return _slices(audit.methods[name], name, bands)


@cached(slow=lambda method: method.cohort.large)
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
                accuracy = correct[members].mean()
                found.append(Slice(_title(*title), name, *title, n, heads[0], accuracy, *tested))

    def by_tone(among: np.ndarray, by: str | None, value: str | None) -> None:
        test(among & compared, codes, {at: (g, by, value) for at, g in enumerate(tones.names)})

    by_tone(compared, None, None)
    for by in (LABEL, *(each for each in (*_kinds(cohort), *bands) if each != name)):
        kinds = _of_audited(cohort, by)
        values = {kinds.names.index(value): value for value in kinds.compared}
        if by != LABEL:
            known = np.isin(kinds.names, kinds.compared)[kinds.codes]
            test(known, kinds.codes, {at: (None, by, value) for at, value in values.items()})
        for at, value in values.items():
            by_tone(kinds.codes == at, by, value)
    adjusted = benjamini_hochberg(np.array([each.p_value for each in found])).tolist()
    found = [
        replace(each, p_adjusted=p, found=p < ALPHA, of_tones=tones.by_colour)
        for each, p in zip(found, adjusted, strict=True)
    ]
    return sorted(found, key=lambda each: (each.p_value, each.difference))


def _title(group: str | None, by: str | None, value: str | None) -> str:
    by = "labelled" if by == LABEL else by and column_title(by.split(CUTS)[0])
    return ", ".join(filter(None, (group, by and f"{by} {value}")))


def _compute(audit: CohortAudit, *, method: str) -> Slices:
    query: dict[str, Any] = {
        "model": audit.model,
        "split": audit.split,
        "set": audit.rules.changes(),
    }
    query |= {"by": audit.by, "where": audit.cohort.where}
    tested = [
        replace(each, review=f"/review?{urlencode(query | {'slice': each.parts}, doseq=True)}")
        for each in slices_of(audit, method)
    ]
    grouping = audit.methods[method].grouping
    instead = grouping.title if audit.rated and method in audit.groups.methods else ""
    return Slices(
        method=method,
        tested=len(tested),
        false_discovery_rate=ALPHA,
        sentence=" ".join(_sentences(tested, instead)),
        slices=[each for each in tested if each.found],
        others=[each for each in tested if not each.found],
        title=audit.methods[method].title,
        of_photos=audit.methods[method].of_photos,
        instead_of_ratings=instead,
    )


def _sentences(tested: Sequence[Slice], instead_of_ratings: str) -> list[str]:
    """The answer may be by ratings, so "Dark" here must not pass for the rated group."""
    if not tested:
        return [f"No slice can be tested: it needs {THIN_CELL} faces, and as many to compare with."]
    among, first = f"of the {counted(len(tested), 'slice')} tested", tested[0]
    by = instead_of_ratings and f", with tones by {instead_of_ratings} and not by people's ratings"
    if not (count := sum(each.found for each in tested)):
        return [f"None {among} does worse than like faces by more than chance explains{by}."]
    return [
        f"{count} {among} {'does' if count == 1 else 'do'} worse than like faces{by}.",
        f"The clearest is {first.title}: {in_percent(first.accuracy)} of "
        f"{counted(first.n, 'face')} are read correctly, {in_points(-first.difference)} fewer than "
        f"among {first.against} (adjusted {p_text(first.p_adjusted)}).",
    ]


def _picture(slices: Sequence[Slice], title: str, *, of_photos: bool) -> Figure:
    rows = {
        f"{each.title} ({counted(each.n, 'face')})": points(each.difference, signed=True)
        for each in slices
    }
    about = "Slices that are picked as the worst look worse than they are"
    about += ". The groups describe photos, and not skin" * of_photos
    colours = [CHANCE_COLOUR if each.found else GUIDE_COLOUR for each in slices]
    axis = "Accuracy less that of like faces, in points"
    return dots(rows, colours, title, about, axis, line_at=0, height=125 + 40 * len(rows))


def _describe(result: Slices, view: View) -> Iterator[Item]:
    nearest = [each for each in result.others if each.difference < 0]
    shown = result.slices[:_MOST_SHOWN] or nearest[:_MOST_DRAWN]
    yield Verdict("slices", _sentences([*result.slices, *result.others], result.instead_of_ratings))
    title = "The clearest slices" if result.slices else "The nearest, which could be chance"
    title += f", by {result.title}"
    if drawn := shown[:_MOST_DRAWN]:
        draw = partial(_picture, drawn, title, of_photos=result.of_photos)
        yield Plot(f"slices-{result.method}", draw, wide=True)
    rows: list[list[Cell]] = [
        [
            each.title,
            each.against,
            each.n,
            percent(each.accuracy),
            points(each.difference, signed=True),
            PValue(each.p_adjusted),
        ]
        for each in shown
    ]
    yield Table(
        f"slices-{result.method}",
        title,
        ["Slice", "Compared with", "Faces", "Accuracy", "Difference", "Adjusted p"],
        rows,
        "Faces are compared with those that have the same label. Of the slices with an adjusted p "
        "under 0.05, one in twenty at most is expected to be false (Benjamini–Hochberg). Slices "
        "overlap, and those picked as the worst look worse than they are, so confirm them on other "
        "faces.",
    )
    if shown:
        queries = {each.title: {"slice": each.parts} for each in shown}
        yield Links("Open in Review", "review", queries)


def _choose(audit: CohortAudit, view: View) -> dict[str, Any]:
    titles = {name: audit.methods[name].grouping.title for name in _methods(audit)}
    if not titles:
        raise NotApplicableError(
            "Slices need colours or attributes. The faces that guided rating chose are no plain "
            "sample, so they cannot be sliced."
        )
    first = next(name for name in (audit.leading, "hl", *titles) if name in titles)
    return {"method": view.one("method", "Group by", titles, first)}


slices_section = Question(_compute, _describe, _choose)
