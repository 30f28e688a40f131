"""Skin or light? Three slopes of accuracy on L*, which need no thresholds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.reliability import STEADY_LIGHT
from trustskin_core.compute import cached
from trustskin_core.errors import counted
from trustskin_core.output.json_values import plain_values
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
from trustskin_core.stats.slopes import FEWEST_PEOPLE, Slope, less_means, slope_along, slope_within
from trustskin_core.study.albums import albums_of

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

    `steady` says that the light hardly varies within people. `corrected` says that the other
    photos' tones are free of the light, as they are against a backdrop or a reference.
    """

    photo: Slope
    skin: Slope
    light: Slope
    steady: bool = False
    corrected: bool = False
    by_session: bool = False

    @property
    def slopes(self) -> dict[str, Slope]:
        return {"photo": self.photo, "skin": self.skin, "light": self.light}

    @property
    def verdict(self) -> str:
        if self.steady and not self.corrected:
            return "unknown"
        if self.skin.significant:
            return "both" if self.light.significant else "skin"
        if self.light.significant:
            return "light"
        return "unknown" if self.skin.slope is None or self.light.slope is None else "neither"

    @property
    def sentence(self) -> str:
        light = _points(self.light)
        per = f"for {STEP} more L*, accuracy changes by"
        if self.skin.slope is None and self.light.slope is None:
            across = f", though across photos, {per} {_points(self.photo, ' points')}"
            across *= self.photo.slope is not None
            return f"Skin cannot be told from light, since {self._why}{across}."
        if self.skin.slope is None:
            start = "Light matters" if self.light.significant else "Light is not shown to matter"
            return (
                f"{start}: {per} {_points(self.light, ' points')} among one person's photos, but "
                "the other photos say too little about the skin to test that."
            )
        skin = f"{_points(self.skin, ' points')} from person to person"
        if self.steady and not self.corrected:
            return (
                f"Light cannot be tested, since it hardly varies within people: {per} {skin}, "
                "which is skin only if everyone was lit alike."
            )
        if self.light.slope is None:
            start = "Skin matters" if self.skin.significant else "Skin is not shown to matter"
            return f"{start}: {per} {skin}, and the light varies too little to be tested."
        start = {
            "skin": "Skin matters, and light is not shown to",
            "light": "Light matters, and skin is not shown to",
            "both": "Both skin and light matter",
            "neither": "Neither skin nor light is shown to matter",
        }[self.verdict]
        return f"{start}: {per} {skin}, and by {light} among one person's photos."

    @property
    def _why(self) -> str:
        if not self.skin.people and not self.light.people:
            return "nobody is known to have two different photos"
        if self.skin.people < FEWEST_PEOPLE:
            return "too few people have two " + ("sessions" if self.by_session else "photos")
        return "these photos and answers vary too little"

    @property
    def limit(self) -> str | None:
        """The one that bears most on this verdict."""
        if self.skin.significant and not (self.corrected or self.by_session or self.steady):
            return (
                "Light that a person's photos share counts as skin. A column session allows for it."
            )
        if self.verdict == "light":
            return "That is not harmless where dark skin is more often underexposed."
        if not self.skin.people and not self.light.people:
            return "`trustskin probe` can show what light alone costs the model."
        return None

    def to_dict(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "sentence": self.sentence} | plain_values(self.slopes)


def _points(slope: Slope, unit: str = "") -> str:
    if slope.slope is None or slope.ci is None:
        return "cannot tell"
    value, low, high = (f"{100 * each:+.1f}" for each in (slope.slope, *slope.ci))
    return f"{value}{unit} ({low} to {high})"


@cached()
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
    corrected = study.tone is not None and study.tone.name in ("backdrop", "reference")
    others = albums.of_others(study.colours.lightness / STEP if corrected else lightness)[rows]
    x, known = lightness[rows], ~np.isnan(others)

    light = slope_within(x, right, classes, people)
    variance = (less_means(x, people) ** 2).sum() / max(light.n - light.people, 1)
    steady = bool(light.people) and STEP * np.sqrt(variance) < STEADY_LIGHT
    return SkinOrLight(
        slope_along(x, x, right, classes, people),
        slope_along(*(each[known] for each in (others, x, right, classes, people))),
        Slope(n=light.n, people=light.people) if steady else light,
        bool(steady),
        corrected,
        albums.has_sessions,
    )


def slopes_verdict(found: SkinOrLight) -> Verdict:
    asides = [found.limit] if found.limit else []
    badges = _BADGES[found.verdict]
    return Verdict("skin-or-light", [found.sentence], title=QUESTION, badges=badges, asides=asides)


def slopes_plot(found: SkinOrLight) -> Plot:
    draw, typed = partial(_slopes_figure, found), partial(_typed_figure, found)
    return Plot("slopes", draw, table=typed, owner=found)


def _reach(found: SkinOrLight) -> float:
    return max([0.01, *(abs(end) for each in found.slopes.values() for end in each.ci or ())])


def _typed_figure(found: SkinOrLight) -> Table:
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


def _slopes_figure(found: SkinOrLight) -> go.Figure:
    traces, notes, reach = [], [], 100 * _reach(found)
    for at, each in enumerate(found.slopes.values()):
        if each.slope is None or each.ci is None:
            notes.append(words("  cannot tell", 0, at, xanchor="left"))
            continue
        value, low, high = (100 * share for share in (each.slope, *each.ci))
        colour = CHANCE_COLOUR if each.significant else GUIDE_COLOUR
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


def slopes_section(result: CohortAudit, view: View) -> Iterator[Item]:
    if reason := nothing_to_audit(result.cohort):
        yield Missing(reason)
        return
    found = skin_or_light(result.cohort)
    yield replace(slopes_verdict(found), name="three-slopes", title="", badges={})
    yield from one_person(result, view)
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
        f"Among faces with the same label, with 95% intervals by person. Skin is read from each "
        f"person's {others}, which share the skin and not this photo's light. It covers whatever "
        "goes with skin tone among these people, such as the shape of faces or the labellers' "
        "habits: the probe is the test of colour alone.",
    )
    if copies := int(result.overall.n) - found.photo.n:
        yield Note(f"Left out: {counted(copies, 'copy', 'copies')} of the same photos.")
