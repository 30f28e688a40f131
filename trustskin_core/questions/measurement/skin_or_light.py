"""Skin or light? Three slopes of accuracy on L*, which need no thresholds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.reliability import STEADY_LIGHT
from trustskin_core.compute import cached
from trustskin_core.errors import Message, Remedy, counted
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import Colour, Item, Missing, Note, Plot, Verdict, View
from trustskin_core.output.style import (
    CHANCE_COLOUR,
    GUIDE_COLOUR,
    figure,
    guide,
    named_axis,
    words,
)
from trustskin_core.output.table import Cell, Estimate, PValue, Table
from trustskin_core.questions.gaps.caveats import nothing_to_audit
from trustskin_core.questions.measurement.one_person import one_person
from trustskin_core.questions.measurement.reliability import ADD_SESSIONS
from trustskin_core.questions.question import Question
from trustskin_core.stats.slopes import FEWEST_PEOPLE, Slope, less_means, slope_along, slope_within
from trustskin_core.study.albums import albums_of

if TYPE_CHECKING:
    import plotly.graph_objects as go


QUESTION = "Skin or light?"
STEP = 10
_PICTURE = f"What {STEP} more L* does to accuracy"
_HALF_WIDTH = 11
_TITLES = {
    "photo": "Photo: any lighter face",
    "skin": "Skin: a lighter person",
    "light": "Light: same person, brighter",
}
_BADGES: dict[str, dict[str, Colour]] = {
    "skin": {"Skin": "red"},
    "light": {"Light": "orange"},
    "both": {"Both": "red"},
    "neither": {"Neither shown": "gray"},
    "unknown": {"Cannot tell": "gray"},
}


@dataclass(frozen=True, eq=False)
class SkinOrLight:
    """Each slope is the change in accuracy for `STEP` more L*.

    `significant` names the slopes that are beyond chance. `shared_light` says that the skin slope
    may come from light that a person's photos share. `copies` of photos were left out.
    """

    verdict: str
    sentence: str
    photo: Slope
    skin: Slope
    light: Slope
    significant: tuple[str, ...] = not_in_json()
    shared_light: bool = not_in_json()
    by_session: bool = not_in_json()
    copies: int = not_in_json()

    @property
    def slopes(self) -> dict[str, Slope]:
        return {"photo": self.photo, "skin": self.skin, "light": self.light}


@cached(slow=lambda cohort: cohort.large, stored=True)
def skin_or_light(cohort: Cohort) -> SkinOrLight:
    """L* is always the photo's own, since that is what the model saw.

    The skin is read from all of the person's other photos in the study, audited or not.
    """
    study, albums = cohort.study, albums_of(cohort.study)
    rows = cohort.rows[cohort.audited]
    kept = albums.distinct(rows)
    rows, classes = rows[kept], cohort.true[kept]
    right, people = (cohort.true == cohort.predicted)[kept].astype(float), albums.person[rows]
    lightness = study.as_photographed.colours.lightness / STEP
    # A backdrop or a reference gives tones that do not depend on the light.
    corrected = study.tone is not None and study.tone.name in ("backdrop", "reference")
    others = albums.of_others(study.colours.lightness / STEP if corrected else lightness)[rows]
    x, known = lightness[rows], ~np.isnan(others)

    light = slope_within(x, right, classes, people)
    variance = (less_means(x, people) ** 2).sum() / max(light.n - light.people, 1)
    steady = bool(light.people) and bool(STEP * np.sqrt(variance) < STEADY_LIGHT)
    if steady:
        light = Slope(n=light.n, people=light.people)
    photo = slope_along(x, x, right, classes, people)
    skin = slope_along(*(each[known] for each in (others, x, right, classes, people)))
    slopes, untestable = {"photo": photo, "skin": skin, "light": light}, steady and not corrected
    return SkinOrLight(
        "unknown" if untestable else _verdict(skin, light),
        _sentence(photo, skin, light, untestable, albums.has_sessions),
        **slopes,
        significant=tuple(name for name, each in slopes.items() if each.significant),
        shared_light=not (corrected or albums.has_sessions or steady),
        by_session=albums.has_sessions,
        copies=len(cohort.true) - photo.n,
    )


def _verdict(skin: Slope, light: Slope) -> str:
    if skin.significant:
        return "both" if light.significant else "skin"
    if light.significant:
        return "light"
    return "unknown" if skin.slope is None or light.slope is None else "neither"


def _sentence(photo: Slope, skin: Slope, light: Slope, untestable: bool, by_session: bool) -> str:
    per = f"for {STEP} more L*, accuracy changes by"
    if skin.slope is None and light.slope is None:
        why = "these photos and answers vary too little"
        if not skin.people and not light.people:
            why = "nobody is known to have two different photos"
        elif skin.people < FEWEST_PEOPLE:
            why = "too few people have two " + ("sessions" if by_session else "photos")
        if photo.slope is not None:
            why += f", though across photos, {per} {_points(photo, ' points')}"
        return f"Skin cannot be told from light, since {why}."
    if skin.slope is None:
        start = "Light matters" if light.significant else "Light is not shown to matter"
        return (
            f"{start}: {per} {_points(light, ' points')} among one person's photos, but "
            "the other photos say too little about the skin to test that."
        )
    between = f"{per} {_points(skin, ' points')} from person to person"
    if untestable:
        return (
            f"Light cannot be tested, since it hardly varies within people: {between}, "
            "which is skin only if everyone was lit alike."
        )
    if light.slope is None:
        start = "Skin matters" if skin.significant else "Skin is not shown to matter"
        return f"{start}: {between}, and the light varies too little to be tested."
    start = {
        "skin": "Skin matters, and light is not shown to",
        "light": "Light matters, and skin is not shown to",
        "both": "Both skin and light matter",
        "neither": "Neither skin nor light is shown to matter",
    }[_verdict(skin, light)]
    return f"{start}: {between}, and by {_points(light)} among one person's photos."


def _points(slope: Slope, unit: str = "") -> str:
    if slope.slope is None or slope.ci is None:
        return "cannot tell"
    value, low, high = (f"{100 * each:+.1f}" for each in (slope.slope, *slope.ci))
    return f"{value}{unit} ({low} to {high})"


def slopes_verdict(found: SkinOrLight) -> Verdict:
    asides: list[str] = []
    if "skin" in found.significant and found.shared_light:
        asides.append(f"Light that a person's photos share counts as skin. {ADD_SESSIONS}")
    elif found.verdict == "light":
        asides.append("This still harms people with dark skin if they are underexposed more often.")
    elif not found.skin.people and not found.light.people:
        remedy = Remedy("see how much", command="probe")
        asides.append(Message("Light alone may cost the model some accuracy.", remedy))
    badges = _BADGES[found.verdict]
    return Verdict("skin-or-light", [found.sentence], title=QUESTION, badges=badges, asides=asides)


def slopes_plot(found: SkinOrLight) -> Plot:
    draw, typed = partial(_slopes_figure, found), partial(_text_figure, found)
    return Plot("slopes", draw, table=typed, owner=found)


def _reach(found: SkinOrLight) -> float:
    return max([0.01, *(abs(end) for each in found.slopes.values() for end in each.ci or ())])


def _text_figure(found: SkinOrLight) -> Table:
    """The figure in characters, for the terminal."""
    rows: list[list[Cell]] = []
    for name, each in found.slopes.items():
        line = ["."] * (2 * _HALF_WIDTH + 1)
        line[_HALF_WIDTH] = "|"
        if each.slope is not None and each.ci is not None:
            at, low, high = (
                round(_HALF_WIDTH * (1 + x / _reach(found))) for x in (each.slope, *each.ci)
            )
            line[low : high + 1] = ["=" if mark == "." else "+" for mark in line[low : high + 1]]
            line[at] = "O"
        rows.append([_TITLES[name], "".join(line), _points(each)])
    ends = "< worse".ljust(_HALF_WIDTH) + "0" + "better >".rjust(_HALF_WIDTH)
    return Table("slopes-drawn", _PICTURE, ["Slope", ends, "Points (95% interval)"], rows)


def _slopes_figure(found: SkinOrLight) -> "go.Figure":
    import plotly.graph_objects as go

    traces, notes, reach = [], [], 100 * _reach(found)
    for at, (name, each) in enumerate(found.slopes.items()):
        if each.slope is None or each.ci is None:
            notes.append(words("  cannot tell", 0, at, xanchor="left"))
            continue
        value, low, high = (100 * share for share in (each.slope, *each.ci))
        colour = CHANCE_COLOUR if name in found.significant else GUIDE_COLOUR
        line, marker = {"color": colour, "width": 3}, {"color": colour, "size": 12}
        traces += [
            go.Scatter(x=[low, high], y=[at, at], mode="lines", line=line, hoverinfo="skip"),
            go.Scatter(x=[value], y=[at], mode="markers", marker=marker, hoverinfo="skip"),
        ]
        notes.append(words(f"<b>{value:+.1f}</b>", value, at - 0.32))
    names = [each.replace(": ", ":\n") for each in _TITLES.values()]
    return figure(
        traces,
        _PICTURE,
        "Lines are 95% intervals",
        280,
        margin={"l": 10, "r": 10, "t": 70, "b": 45},
        shapes=[guide("x", 0)],
        annotations=notes,
        xaxis={"title": "Change in points", "range": [-1.15 * reach, 1.15 * reach]}
        | {"zeroline": False},
        yaxis=named_axis(names, range=[2.5, -0.6]),
    )


def _describe_briefly(found: SkinOrLight, view: View) -> Iterator[Item]:
    yield slopes_verdict(found)
    if any(each.ci for each in found.slopes.values()):
        yield slopes_plot(found)


def _describe(found: SkinOrLight, view: View) -> Iterator[Item]:
    yield replace(slopes_verdict(found), name="three-slopes", title="", badges={})
    rows: list[list[Cell]] = [
        [
            _TITLES[name],
            Estimate(each.slope, each.ci, signed=True),
            PValue(each.p_value),
            each.n,
            each.people,
        ]
        for name, each in found.slopes.items()
    ]
    others = "photos from other sessions" if found.by_session else "other photos"
    yield Table(
        "slopes",
        f"Change in accuracy for {STEP} more L*",
        ["Slope", "Change", "p", "Faces", "People"],
        rows,
        "Faces are compared with others that have the same label, and ranges are 95% intervals by "
        f"person. Skin is read from each person's {others}, which share the skin but not this "
        "photo's light. The skin slope includes whatever goes with skin tone among these people, "
        "such as the shape of faces or the labellers' habits. Only the probe tests colour alone.",
    )
    if found.copies:
        yield Note(f"Left out: {counted(found.copies, 'copy', 'copies')} of the same photos.")


slopes_summary = Question(lambda audit: skin_or_light(audit.cohort), _describe_briefly)
three_slopes = Question(lambda audit: skin_or_light(audit.cohort), _describe)


def slopes_section(audit: CohortAudit, view: View) -> list[Item]:
    """The slopes, with one person's photos under the verdict as an example."""
    if reason := nothing_to_audit(audit.cohort):
        return [Missing(reason)]
    verdict, *details = three_slopes(audit, view)
    return [verdict, *one_person(audit, view), *details]
