"""The answer in sentences, with its table and its picture. The first sentence can stand alone."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.rated import Coverage
from trustskin_core.errors import Message, counted
from trustskin_core.output.dots import dots
from trustskin_core.output.json_values import plain_values
from trustskin_core.output.sections import Item, Note, Plot, Verdict, View
from trustskin_core.output.style import GUIDE_COLOUR, Figure, group_colour
from trustskin_core.output.table import THIN_CELL, Cell, Estimate, Table, p_text, points
from trustskin_core.output.units import in_points, points_number, points_range
from trustskin_core.questions.answer.basis import ATTRIBUTE, PHOTOS, SLOPE, Basis
from trustskin_core.questions.answer.finding import (
    GAP,
    TOO_FEW,
    WITHHELD,
    Finding,
    Lead,
    Spread,
    compute_finding,
)
from trustskin_core.questions.gaps.tables import WORTH_NOTE
from trustskin_core.questions.measurement.skin_or_light import STEP, cause_of
from trustskin_core.questions.question import Question, Topic
from trustskin_core.tone.groups import UNRATED
from trustskin_core.tone.rules import RATED

PLOT_HEIGHT = 260
_MOST_CLASSES = 12
# Repeats among a smaller share of the faces are left to the notes.
_WORTH_SAYING = 0.01
_EVIDENCE = {
    RATED: "Skin tone is taken from ratings of the faces.",
    SLOPE: "Each face's skin tone is taken from the person's other photos, in other light.",
    "photo": "Skin tone is each photo's own colour, which is shown to follow the skin here.",
    "person": "Skin tone is the median colour of each person's photos.",
    "backdrop": "Skin tone is each photo's colour, corrected by the shared backdrop.",
    "reference": "Skin tone is taken from the reference colours.",
}


def sentences(found: Finding) -> list[str]:
    outcome, lead, basis = found.outcome, found.outcome.lead, found.basis
    if outcome.verdict == WITHHELD:
        first = f"There is no verdict on the model {found.model!r}{_about(found, 'for')}."
        return [first, Message(outcome.reason).cause]
    said = [_first(found), *filter(None, [found.among_units])]
    if lead and outcome.verdict != GAP:
        verb = "leads" if found.basis.about == ATTRIBUTE else "lead"
        said.append(
            f"In accuracy, {faces_in(basis, lead.better)} {verb} "
            f"{faces_in(basis, lead.worse)} by {_size(found, lead)}, which could be chance."
            if lead.value
            else f"In accuracy, {faces_in(basis, lead.better)} and {faces_in(basis, lead.worse)} "
            f"are level, with a difference of {_size(found, lead)}."
        )
    said += found.choice.sentences
    if found.spread:
        said.append(_between_runs(found.spread))
    if found.cause:
        said.append(found.cause.of_light)
    if lost := outcome.lost:
        said.append(
            f"The interval allows for {counted(lost.n, 'face')} with no usable colour, on which "
            f"the model is right in {lost.rate:.0%}: if all were {lost.group}, that group's figure "
            f"would move by {in_points(lost.reach)}."
        )
    if found.exploratory:
        said.append("These rules are exploratory, so confirm the result on other faces.")
    said.append(
        f"The model is right{_about(found)} on {found.accuracy:.0%} of {counted(found.n, 'face')}"
        f"{found.headcount.of_people}"
        + (f", without {counted(found.copies, 'copy', 'copies')}." if found.copies else ".")
    )
    if (seen := found.inferred) and seen.faces >= _WORTH_SAYING * found.n:
        faces = "they" if seen.faces == found.n else f"{seen.faces:,} of them"
        said.append(
            f"Going by {seen.evidence}, {faces} "
            f"were resampled as {counted(seen.sets, 'person or clip', 'people or clips')}."
        )
    if any(found.no_answers.values()):
        said.append(_failures(found))
    return said + source_of_tone(found.basis, found.tone, found.coverage)


def source_of_tone(basis: Basis, tone: str, coverage: Coverage | None) -> list[str]:
    """The sentence that ends an answer about skin."""
    if basis.by == RATED and coverage:
        return [
            f"Skin tone is taken from ratings of {counted(coverage.rated, 'face')}, which were "
            f"sampled to stand for {coverage.covered:,}."
        ]
    if basis.about in (PHOTOS, ATTRIBUTE):
        return []
    return [_EVIDENCE.get(basis.by) or _EVIDENCE[tone]]


def opening(basis: Basis, by_paper: bool) -> str:
    """The first words of an answer, which say what it is about."""
    if basis.about == PHOTOS:
        method = "the paper's H*-L* method" if by_paper else "H*-L*"
        return f"This is about photos, not skin: by {method},"
    return f"By {basis.by}," if basis.about == ATTRIBUTE else "By skin tone,"


def _between_runs(spread: Spread) -> str:
    said = (
        f"Figures are means over {len(spread.names)} runs, and allow for both the faces and the "
        "spread between runs."
    )
    if spread.sd is not None:
        ends = points_range((min(spread.values), max(spread.values)))
        said += (
            f" In single runs, that difference is {ends} points "
            f"(standard deviation {points_number(spread.sd)})."
        )
    if len(spread.names) == 2:
        said += " Two runs say little about that spread, so a third would narrow the intervals."
    return said


def _failures(found: Finding) -> str:
    errors, failures = round(found.n * (1 - found.accuracy)), sum(found.no_answers.values())
    counts = sorted(found.no_answers.items(), key=lambda each: -each[1])
    groups = ", ".join(f"{n:,} {name}" for name, n in counts[:_MOST_CLASSES])
    return f"Failures to answer are {failures:,} of its {counted(errors, 'error')} ({groups})."


def _first(found: Finding) -> str:
    outcome, lead, model = found.outcome, found.outcome.lead, f"the model {found.model!r}"
    basis, start = found.basis, opening(found.basis, found.by_paper)
    if outcome.verdict == GAP and lead:
        worse, better = faces_in(basis, lead.worse), faces_in(basis, lead.better)
        size = _size(found, lead)
        if lead.label is None:
            return (
                f"{start} {model} is less accurate{_about(found)} on {worse} than on {better}, "
                f"by {size}."
            )
        label = f"{found.unit} as {lead.label}" if found.unit else lead.label
        rates = " ({1:.0%} against {0:.0%})".format(*lead.rates) if lead.rates else ""
        return (
            f"{start} {model} recognises {label} less often in {worse} than in {better}"
            f"{rates}, by {size}."
        )
    light = ", but the light affects it" if found.cause else ""
    if outcome.verdict == TOO_FEW:
        judged = model + _about(found, "on")
        return f"{start} there are too few faces to judge {judged} ({outcome.reason}){light}."
    tested = "accuracy or any class's recall"
    if found.unit:
        tested = f"recognising {found.unit} as present or as absent"
    return f"{start} {model} shows no gap beyond chance in {tested}{light}."


def _about(found: Finding, word: str = "about") -> str:
    return f" {word} {found.unit}" if found.unit else ""


def faces_in(basis: Basis, group: str) -> str:
    if basis.by == SLOPE:
        return f"{group.lower()}er people"
    if basis.about == PHOTOS:
        return f"photos that measure {group}"
    return f"the group {group}" if basis.about == ATTRIBUTE else f"{group} faces"


def _size(found: Finding, lead: Lead) -> str:
    unit = ""
    if found.basis.by == SLOPE:
        unit = f" for each {STEP} L*"
    elif lead.label is None:
        unit = " at a common class mix"
    test = p_text(lead.p_value) + ("" if lead.own_p else " for the clearest pair of groups")
    return f"{in_points(lead.value)}{unit} (95% interval {points_range(lead.ci)}, {test})"


def answer_values(found: Finding | None) -> dict[str, Any] | None:
    """The JSON's `answer`."""
    if found is None:
        return None
    said = {"sentence": " ".join(sentences(found)), "next_step": found.next_step}
    return plain_values(found.figures() | said)


def recall_table(found: Finding, *, intervals: bool) -> Table:
    """The groups across, and the commonest classes down, with the one that the answer names."""
    groups, lead = found.groups.values(), found.outcome.lead
    labels = list(next(iter(groups)).recalls) if groups else []
    faces = {label: sum(each.recalls[label].n or 0 for each in groups) for label in labels}
    shown = {*sorted(labels, key=lambda label: -faces[label])[:_MOST_CLASSES], lead and lead.label}
    rows: list[list[Cell]] = [
        ["Faces", *(each.accuracy.n for each in groups)],
        ["Accuracy", *(replace(each.accuracy, n=None) for each in groups)],
    ]
    for label in filter(shown.__contains__, labels):
        cells = [each.recalls[label] for each in groups]
        if not intervals:
            # A cell's size is given only where it is too small to rely on.
            cells = [
                replace(each, ci=None, n=each.n if (each.n or 0) < THIN_CELL else None)
                for each in cells
            ]
        rows.append([label, *cells])
    note = "Ranges are 95% intervals."
    if found.coverage:
        shows_n = any(isinstance(cell, Estimate) and cell.n for row in rows for cell in row)
        note += f" {found.coverage.note}" + (f" {WORTH_NOTE}" if shows_n else "")
    for group, n in found.ungrouped.items():
        if found.coverage and group == UNRATED:
            note += f" Not yet reached by rating, or too hard to judge: {counted(n, 'face')}."
        else:
            note += f" Outside these groups: {counted(n, 'face')} in {group}."
    if len(labels) > _MOST_CLASSES:
        note += f" These are the commonest of {len(labels)} classes."
    title = f"Accuracy{_about(found)}, and each class's recall, by {found.title}"
    return Table("recall-by-group", title, ["Group", *found.groups], rows if groups else [], note)


def _picture(found: Finding) -> Figure:
    """The figure that the answer speaks of: accuracy, one class's recall, or the slope."""
    lead, basis = found.outcome.lead, found.basis
    label = lead.label if lead else None
    metric = "accuracy" if label is None else f"recall of {label}"
    if lead and basis.by == SLOPE:
        rows = {f"Lead of\n{faces_in(basis, lead.better)}": points(lead.value, lead.ci)}
        title = f"The {metric}, from person to person"
        axis = f"Points for each {STEP} L*"
        return dots(rows, [GUIDE_COLOUR], title, "The line is the 95% interval", axis, line_at=0)
    groups = {
        f"{name}\n{counted(shown.n or 0, 'face')}": replace(shown, n=None)
        for name, each in found.groups.items()
        for shown in [each.accuracy if label is None else each.recalls[label]]
    }
    notes = ["Lines are 95% intervals", *["The groups are of photos"] * (basis.about == PHOTOS)]
    if found.outcome.verdict == WITHHELD:
        notes[0] = "There is no verdict, so do not quote these"
    elif found.coverage and label is not None:
        notes.append("Sizes are effective sizes")
    elif found.coverage:
        notes.append("Sizes are estimates")
    title = f"{metric[0].upper()}{metric[1:]}{_about(found)}, by {found.title}"
    colours = [group_colour(name, list(found.groups)) for name in found.groups]
    return dots(groups, colours, title, ". ".join(notes), "")


def _describe(found: Finding | None, view: View) -> Iterator[Item]:
    if found:
        yield Verdict("finding", sentences(found), asides=[*filter(None, [found.next_step])])
        if found.groups:
            yield Plot("accuracy", partial(_picture, found))


def _describe_groups(found: Finding | None, view: View) -> Iterator[Item]:
    if found:
        yield recall_table(found, intervals=not view.chosen.get("brief"))


def _slope_alone_finds_skin(audit: CohortAudit) -> bool:
    if not audit.overall.n or cause_of(audit).verdict not in ("skin", "both"):
        return False
    found = compute_finding(audit)
    return found is not None and found.outcome.verdict != GAP


_SECOND_TEST = Note(
    "This is a second test, which needs no groups. The audit's answer shows no gap beyond chance, "
    "so quote that answer, and confirm this on other faces."
)

beside_answer = Question(_slope_alone_finds_skin, lambda alone, view: [_SECOND_TEST] * alone)
finding = Question(compute_finding, _describe)
finding_groups = Question(compute_finding, _describe_groups)
CLASSES = Topic(finding, finding_groups)
