"""Skin or light? Three slopes of accuracy on L*, which need no thresholds.

The slopes and the two probes are put together in one statement, so that they cannot contradict
each other.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.cohorts.faults import faults_of
from trustskin_core.compute import cached
from trustskin_core.errors import Message, Remedy, counted
from trustskin_core.output.dots import dots
from trustskin_core.output.json_values import not_in_json, plain_values
from trustskin_core.output.sections import Colour, Item, Missing, Note, Plot, Verdict, View
from trustskin_core.output.style import CHANCE_COLOUR, GUIDE_COLOUR, Figure
from trustskin_core.output.table import Cell, Estimate, PValue, Table, points
from trustskin_core.output.units import in_points, points_number, points_range
from trustskin_core.questions.answer.unseen import unevenly_unanswered
from trustskin_core.questions.gaps.caveats import nothing_to_audit
from trustskin_core.questions.measurement.reliability import ADD_SESSIONS
from trustskin_core.questions.question import Question
from trustskin_core.stats.slopes import FEWEST_PEOPLE, Slope, less_means, slope_along, slope_within
from trustskin_core.study.albums import albums_of
from trustskin_core.study.reliability import STEADY_LIGHT
from trustskin_core.study.tone_choice import CORRECTED, shows_skin

if TYPE_CHECKING:
    from trustskin_core.questions.explanations.light_probe import Dimming


QUESTION = "Skin or light?"
STEP = 10
PROBES = "Dimming and recolouring"
_PICTURE = f"Accuracy when a face is lighter by {STEP} L*"
_HALF_WIDTH = 11
_TITLES = {
    "photo": "Skin or light: any lighter photo",
    "skin": "Skin: a lighter person",
    "light": "Light: same person, brighter",
}
_DIMMED = "Light: same photo, before dimming"
# By whether the skin matters and whether the light does. None means that it cannot be tested.
_HEADINGS: dict[tuple[bool | None, bool | None], tuple[str, str]] = {
    (True, True): ("both", "Both skin and light matter."),
    (True, False): ("skin", "Skin matters, and light is not shown to."),
    (True, None): ("skin", "Skin matters, and light cannot be tested."),
    (False, True): ("light", "Light matters, and skin is not shown to."),
    (False, False): ("neither", "Neither skin nor light is shown to matter."),
    (False, None): ("unknown", "Skin is not shown to matter, and light cannot be tested."),
    (None, True): ("light", "Light matters, and skin cannot be tested."),
    (None, False): ("unknown", "Light is not shown to matter, and skin cannot be tested."),
    (None, None): ("unknown", "Skin cannot be told from light."),
}
_BADGES: dict[str, dict[str, Colour]] = {
    "skin": {"Skin": "red"},
    "light": {"Light": "orange"},
    "both": {"Both": "red"},
    "neither": {"Neither shown": "gray"},
    "unknown": {"Cannot tell": "gray"},
    "withheld": {"Withheld": "gray"},
}


@dataclass(frozen=True, eq=False)
class SkinOrLight:
    """Each slope is the change in accuracy, or in a class's recall, for `STEP` more L*.

    `skin` and `skin_by_class` are tested as one family. `shared_light` says that they may come from
    light that a person's photos share, and `untestable` that all of a person's photos share it
    and nothing shows that different people were lit alike.
    `by_shared_light` is the skin slope that light alone would give, if a person's photos shared as
    much light as differs between them. `copies` of photos were left out.
    """

    photo: Slope
    skin: Slope
    light: Slope
    skin_by_class: dict[str, Slope]
    shared_light: bool = not_in_json()
    untestable: bool = not_in_json()
    by_shared_light: float = not_in_json()
    by_session: bool = not_in_json()
    copies: int = not_in_json()

    @property
    def clearest_skin(self) -> tuple[str | None, Slope]:
        """The class and the slope that are most clearly beyond chance, or else accuracy's."""
        family: list[tuple[str | None, Slope]] = [(None, self.skin), *self.skin_by_class.items()]
        real = [(label, each) for label, each in family if each.significant]
        return min(real, key=lambda found: found[1].p_value or 0, default=(None, self.skin))

    @property
    def may_be_shared_light(self) -> bool:
        """Whether the skin slope is beyond chance, but not beyond what shared light could give."""
        skin = self.clearest_skin[1]
        if not (self.shared_light and self.light.significant and skin.significant and skin.ci):
            return False
        return 0 < min(skin.ci, key=abs) / self.by_shared_light <= 1

    @property
    def confounded(self) -> bool:
        """Whether the slope between people could be the light's."""
        return self.untestable or self.may_be_shared_light

    @property
    def slopes(self) -> dict[str, Slope]:
        return {"photo": self.photo, "skin": self.skin, "light": self.light}


@dataclass(frozen=True)
class Evidence:
    """A row of the picture: the change for `STEP` more L*, and whether it `counts` as shown."""

    title: str
    change: Estimate
    counts: bool


@dataclass(frozen=True)
class Cause:
    """What the slopes and the probes say together.

    `sentence` is the `heading` followed by the `details`. `opening` is the heading with its reason.
    `of_light` is a sentence on how the `light` matters, if it does.
    """

    verdict: str
    sentence: str
    heading: str = not_in_json()
    light: bool = not_in_json()
    of_light: str = not_in_json()
    slopes: SkinOrLight = not_in_json()
    opening: str = not_in_json()
    details: tuple[str, ...] = not_in_json()
    evidence: tuple[Evidence, ...] = not_in_json()
    can_probe: bool = not_in_json(default=False)

    def to_dict(self) -> dict[str, Any]:
        return plain_values(self) | plain_values(self.slopes)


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
    corrected = study.tone is not None and study.tone.name in CORRECTED
    others = albums.of_others(study.colours.lightness / STEP if corrected else lightness)[rows]
    x, known = lightness[rows], ~np.isnan(others)

    light = slope_within(x, right, classes, people)
    variance = (less_means(x, people) ** 2).sum() / max(light.n - light.people, 1)
    steady = bool(light.people) and bool(STEP * np.sqrt(variance) < STEADY_LIGHT)
    if steady:
        light = Slope(n=light.n, people=light.people)
    photo = slope_along(x, x, right, classes, people)
    columns = [each[known] for each in (others, x, right, classes, people)]
    members = {name: columns[3] == at for at, name in enumerate(cohort.classes)}
    common = {
        name: own for name, own in members.items() if len(pd.unique(columns[4][own])) >= THIN_GROUP
    }
    # Half of the 5% of false answers is accuracy's, and the classes share the other half.
    by_class = {
        name: slope_along(*(each[own] for each in columns), tests=2 * len(common))
        for name, own in common.items()
        if len(common) > 1
    }
    between = np.cov(others[known], x[known])[0, 1] if known.sum() > 1 else 0
    return SkinOrLight(
        by_shared_light=float((light.slope or 0) * variance / max(between, variance, 1e-12)),
        photo=photo,
        skin=slope_along(*columns, tests=2 if by_class else 1),
        light=light,
        skin_by_class=by_class,
        shared_light=not (corrected or albums.has_sessions or steady),
        untestable=steady and not (corrected or shows_skin(study)),
        by_session=albums.has_sessions,
        copies=len(cohort.true) - photo.n,
    )


def cause_of(audit: CohortAudit) -> Cause:
    """The light matters if brighter photos of a person do better, or if dimming photos costs."""
    from trustskin_core.questions.explanations.probe import probe_note

    found, probed = skin_or_light(audit.cohort), probe_note(audit)
    if doubt := next(iter(faults_of(audit.cohort)), unevenly_unanswered(audit.methods["hl"])):
        heading = "The verdict on skin or light is withheld."
        why = Message(doubt).cause
        rows = tuple(replace(each, counts=False) for each in _evidence(found, None))
        return Cause(
            "withheld", f"{heading} {why}", heading, False, "", found, heading, (why,), rows
        )
    label, skin = found.clearest_skin
    dimming = probed.dimming if probed.dimming and probed.dimming.costly else None
    of_skin = None if skin.slope is None or found.confounded else skin.significant
    of_light = bool(dimming) or (None if found.light.slope is None else found.light.significant)
    verdict, heading = _HEADINGS[of_skin, of_light]
    said = [_slopes_sentence(found)]
    if label is not None:
        said.append(f"The recall of {label} changes by {_points(skin, ' points')} between people.")
    if found.may_be_shared_light:
        said.append(f"Light that a person's photos share could give that much. {ADD_SESSIONS}")
    if probed.dimming:
        said.append(probed.dimming.sentence)
    if probed.flagged:
        cost = "" if of_skin else ", though no cost to darker or lighter people is shown"
        said.append(f"Recolouring the skin alone changes some predictions{cost}.")
    elif probed.verdict:
        said.append("Recolouring the skin alone is not shown to change more than other edits do.")
    opening, obstacle = _opening(heading, found, of_skin, of_light), f"{_obstacle(found)}."
    # The details follow the opening, so they do not give its reason again.
    repeated = obstacle.capitalize() if opening.endswith(obstacle) else ""
    return Cause(
        verdict=verdict,
        sentence=" ".join([heading, *said]),
        heading=heading,
        light=bool(of_light),
        of_light=_light_sentence(found.light, dimming, of_skin) if of_light else "",
        slopes=found,
        opening=opening,
        details=tuple(filter(None, (each.removeprefix(repeated).strip() for each in said))),
        evidence=_evidence(found, probed.dimming),
        can_probe=audit.cohort.study.target is None,
    )


def _opening(heading: str, found: SkinOrLight, of_skin: bool | None, of_light: bool | None) -> str:
    """The heading, with what the model does worse on, or else with why it cannot be told."""
    (label, skin), light, worse = found.clearest_skin, found.light, []
    if of_skin:
        labelled = "" if label is None else f" labelled {label}"
        worse.append(f"on {'darker' if (skin.slope or 0) > 0 else 'lighter'} people{labelled}")
    if light.significant:
        worse.append(f"on one person's {'dimmer' if (light.slope or 0) > 0 else 'brighter'} photos")
    elif of_light:
        worse.append("on photos once they are dimmed")
    if worse:
        return f"{heading[:-1]}: the model does worse {', and '.join(worse)}."
    if of_skin is None or of_light is None:
        return f"{heading[:-1]}: {_obstacle(found)}."
    return heading


def _obstacle(found: SkinOrLight) -> str:
    """Why skin or light cannot be tested, as the end of a sentence."""
    skin, light = found.skin, found.light
    if not skin.people and not light.people:
        return "nobody is known to have two different photos"
    if skin.people < FEWEST_PEOPLE:
        return "too few people have two " + ("sessions" if found.by_session else "photos")
    if skin.slope is None and light.slope is None:
        return "these photos and answers vary too little"
    if skin.slope is None:
        return "a person's other photos say too little about the skin"
    return "the light varies too little among each person's photos"


def _evidence(found: SkinOrLight, dimming: "Dimming | None") -> tuple[Evidence, ...]:
    """All that the heading rests on. The slope over any photos stands in for the other two."""

    def row(title: str, slope: Slope, *, clear: bool = True) -> Evidence:
        change = points(slope.slope, slope.ci, signed=True)
        return Evidence(title, change, clear and slope.significant)

    (label, of_class), clear = found.clearest_skin, not found.confounded
    person = (
        _TITLES["skin"] if clear or found.skin.slope is None else "Skin or light: a lighter person"
    )
    rows = [row(person, found.skin, clear=clear)]
    if label is not None:
        rows.append(row(f"{person}, labelled {label}", of_class, clear=clear))
    rows.append(row(_TITLES["light"], found.light))
    if found.skin.slope is None and found.light.slope is None:
        rows.insert(0, row(_TITLES["photo"], found.photo, clear=False))
    if dimming and dimming.cost.value is not None and dimming.cost.ci:
        before, after, _ = dimming.lightness
        cost, low, high = (
            each * STEP / (before - after) for each in (dimming.cost.value, *dimming.cost.ci)
        )
        change = points(cost, (low, high), signed=True)
        rows.append(Evidence(_DIMMED, change, dimming.costly))
    return tuple(rows)


def _light_sentence(light: Slope, dimming: "Dimming | None", of_skin: bool | None) -> str:
    start = "Light matters too" if of_skin else "Light matters"
    if light.significant or dimming is None:
        return (
            f"{start}: among one person's photos, {STEP} more L* changes accuracy by "
            f"{_points(light, ' points')}."
        )
    assert dimming.cost.value is not None
    return (
        f"{start}: dimming {dimming.lighter} photos until they measure {dimming.darker} costs "
        f"{in_points(dimming.cost.value)} of accuracy."
    )


def _slopes_sentence(found: SkinOrLight) -> str:
    photo, skin, light = found.slopes.values()
    per = f"{STEP} more L*, accuracy changes by"
    if skin.slope is None and light.slope is None:
        why = _obstacle(found).capitalize()
        if photo.slope is not None:
            why += f". Across photos, for {per} {_points(photo, ' points')}"
        return f"{why}."
    if skin.slope is None:
        return (
            f"For {per} {_points(light, ' points')} among one person's photos, but the other "
            "photos say too little about the skin to test that."
        )
    between = f"For {per} {_points(skin, ' points')} from person to person"
    if found.untestable:
        return (
            f"{between}, which is skin only if everyone was lit alike, since the light hardly "
            "varies within people."
        )
    if light.slope is None:
        return f"{between}, and the light varies too little to give a slope."
    return f"{between}, and by {_points(light)} among one person's photos."


def _points(slope: Slope, unit: str = "") -> str:
    if slope.slope is None or slope.ci is None:
        return "cannot tell"
    return (
        f"{points_number(slope.slope, signed=True)}{unit} ({points_range(slope.ci, signed=True)})"
    )


def _verdict(cause: Cause) -> Verdict:
    found, asides = cause.slopes, list[str]()
    if cause.verdict in ("skin", "both") and found.shared_light:
        asides.append(f"Light that a person's photos share counts as skin. {ADD_SESSIONS}")
    elif cause.verdict == "light":
        asides.append("This still harms people with dark skin if they are underexposed more often.")
    elif cause.can_probe and not found.skin.people and not found.light.people:
        remedy = Remedy("see how much", command="probe")
        asides.append(Message("Light alone may cost the model some accuracy.", remedy))
    sentences, badges = [cause.opening, *cause.details], _BADGES[cause.verdict]
    return Verdict("skin-or-light", sentences, title=QUESTION, badges=badges, asides=asides)


def _text_figure(evidence: tuple[Evidence, ...]) -> Table:
    """The figure in characters, for the terminal."""
    reach = max([0.01, *(abs(end) for each in evidence for end in each.change.ci or ())])
    rows: list[list[Cell]] = []
    for each in evidence:
        line, change = ["."] * (2 * _HALF_WIDTH + 1), each.change
        line[_HALF_WIDTH] = "|"
        if change.value is not None and change.ci is not None:
            at, low, high = (
                round(_HALF_WIDTH * (1 + x / reach)) for x in (change.value, *change.ci)
            )
            line[low : high + 1] = ["=" if mark == "." else "+" for mark in line[low : high + 1]]
            line[at] = "O"
        rows.append([each.title, "".join(line), change if change.ci else "cannot tell"])
    ends = "< worse".ljust(_HALF_WIDTH) + "0" + "better >".rjust(_HALF_WIDTH)
    return Table("slopes-drawn", _PICTURE, ["Slope", ends, "Change (95% interval)"], rows)


def _figure(evidence: tuple[Evidence, ...]) -> Figure:
    key = " Orange is beyond chance." if any(each.counts for each in evidence) else ""
    return dots(
        {each.title.replace(": ", ":\n", 1): each.change for each in evidence},
        [CHANCE_COLOUR if each.counts else GUIDE_COLOUR for each in evidence],
        _PICTURE,
        f"Lines are 95% intervals.{key}",
        "Change in accuracy, in points",
        line_at=0,
        height=125 + 68 * len(evidence),
    )


def _describe_briefly(cause: Cause, view: View) -> Iterator[Item]:
    yield _verdict(cause)
    if any(each.change.ci for each in cause.evidence):
        draw, table = partial(_figure, cause.evidence), partial(_text_figure, cause.evidence)
        yield Plot("slopes", draw, table=table)


def _describe(cause: Cause, view: View) -> Iterator[Item]:
    found = cause.slopes
    yield replace(_verdict(cause), name="three-slopes", title="", badges={})
    yield from list(_describe_briefly(cause, view))[1:]
    rows: list[list[Cell]] = [
        [
            _TITLES[name],
            points(each.slope, each.ci, signed=True),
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
        "photo's light. They come from the whole study, and L* is from the photos' own colours, "
        "whatever the tone. The skin slope allows for also testing each class's recall. "
        "It includes whatever goes with skin tone among these people, "
        "such as the shape of faces or the labellers' habits, and not only the colour.",
    )
    if cause.evidence[-1].title == _DIMMED:
        yield Note(f"The picture gives the cost of dimming for each {STEP} L*, like the slopes.")
    if found.copies:
        yield Note(f"Left out: {counted(found.copies, 'copy', 'copies')} of the same photos.")


def _describe_beside_probe(cause: Cause, view: View) -> Iterator[Item]:
    aside = (
        "This puts the probes below together with the slopes. An edit can flip "
        "predictions at no cost in accuracy, and real skin or light can cost what no edit shows."
    )
    badges = _BADGES[cause.verdict]
    yield Verdict("probe-cause", [cause.heading], title=QUESTION, badges=badges, asides=[aside])


slopes_summary = Question(cause_of, _describe_briefly)
cause_beside_probe = Question(cause_of, _describe_beside_probe)
three_slopes = Question(cause_of, _describe)


def slopes_section(audit: CohortAudit, view: View) -> list[Item]:
    reason = nothing_to_audit(audit.cohort)
    return [Missing(reason)] if reason else three_slopes(audit, view)


def probes_section(audit: CohortAudit, view: View) -> list[Item]:
    """The statement that reconciles the probes with the slopes comes before either probe's own."""
    from trustskin_core.questions.explanations.probe import probe_section

    found = probe_section(audit, view)
    return [*cause_beside_probe(audit, view), *found] if isinstance(found[0], Verdict) else found
