"""The lighting experiment: the share of faces that change group when only the light changes.

The paper's central claim is that H*-L* stands up to lighting better than ITA.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.signals import filter_title
from trustskin_core.errors import counted
from trustskin_core.output.json_values import header, not_in_json, plain_values
from trustskin_core.output.sections import (
    Caveat,
    Item,
    Level,
    Missing,
    Note,
    Plot,
    Verdict,
    View,
)
from trustskin_core.output.shown import Shown
from trustskin_core.output.style import (
    METHOD_COLOURS,
    WITH_LEGEND,
    figure,
    named_axis,
    side_by_side,
)
from trustskin_core.output.table import Table, percent, points
from trustskin_core.questions.measurement.trials import RECORDED, SIMULATED, Trials, find_trials
from trustskin_core.questions.question import Question
from trustskin_core.tone.groups import METHOD_TITLES, assign_groups, lightness_thirds
from trustskin_core.tone.light import D65_KELVIN
from trustskin_core.tone.rules import PHOTO, Rules
from trustskin_core.tone.scales import IMPLAUSIBLE

if TYPE_CHECKING:
    import plotly.graph_objects as go


TITLE = "The lighting experiment"
RESAMPLES = 2000
FEWEST_PEOPLE = 10
_SOURCES = {RECORDED: "The split “lighting”", SIMULATED: "Simulated on its other photos"}


@dataclass(frozen=True)
class Changes:
    """Of `n` trials measured under both lights, the share whose group changed under each method.

    `lost` more could no longer be measured. `implausible` of those that changed under H*-L* went
    into or out of that group. `ci` is for ITA's share minus H*-L*'s: 95%, resampling people.
    """

    name: str
    n: int
    lost: int
    ita: float | None
    hl: float | None
    implausible: int
    ci: tuple[float, float] | None


@dataclass(frozen=True)
class JudgedChanges(Changes):
    verdict: str


@dataclass(frozen=True, repr=False)
class Lighting(Shown):
    """`by_tone` divides the faces by their L* under the reference light."""

    source: str
    faces: int
    people: int
    by_light: list[Changes]
    by_kind: list[JudgedChanges]
    by_tone: list[Changes]
    overall: JudgedChanges
    rules: Rules = not_in_json()
    where: tuple[str, ...] = not_in_json(default=())

    def _items(self) -> Iterator[Item]:
        return _describe(self, View())

    def to_dict(self) -> dict[str, Any]:
        """What `trustskin lighting --json` prints."""
        return header(self.rules) | plain_values(self)


@dataclass(frozen=True)
class SharesMoved:
    ita: float
    hl: float


def judge_lighting(trials: Trials, rules: Rules, seed: int = 0) -> Lighting:
    measured = ~np.isnan(trials.after.lightness)
    before = assign_groups(trials.before, rules).methods
    after = assign_groups(trials.after, rules).methods
    moved = {name: before[name].codes != after[name].codes for name in ("ita", "hl")}
    implausible = before["hl"].members(IMPLAUSIBLE) != after["hl"].members(IMPLAUSIBLE)
    people = int(trials.person.max()) + 1
    draws = np.random.default_rng(seed).exponential(size=(RESAMPLES, people))

    def changes(name: str, members: np.ndarray) -> Changes:
        included = members & measured
        n, lost = int(included.sum()), int((members & ~measured).sum())
        if not n:
            return Changes(name, 0, lost, None, None, 0, None)
        totals, ita, hl = (
            np.bincount(trials.person[included & flags], minlength=people)
            for flags in (included, moved["ita"], moved["hl"])
        )
        ci = None
        if np.count_nonzero(totals) >= FEWEST_PEOPLE:
            low, high = np.quantile(draws @ (ita - hl) / (draws @ totals), (0.025, 0.975))
            ci = float(low), float(high)
        shares = float(ita.sum() / n), float(hl.sum() / n)
        return Changes(name, n, lost, *shares, int((implausible & included).sum()), ci)

    exposed = np.array([light.exposure_ev != 0 for light in trials.lights])[trials.light]
    tinted = np.array([light.kelvin != D65_KELVIN for light in trials.lights])[trials.light]
    kinds = {
        "Exposure": exposed & ~tinted,
        "Colour temperature": tinted & ~exposed,
        "Both at once": exposed & tinted,
    }
    return Lighting(
        trials.source,
        int(trials.face.max()) + 1,
        people,
        [changes(light.name, trials.light == at) for at, light in enumerate(trials.lights)],
        [_judged(changes(name, members)) for name, members in kinds.items() if members.any()],
        [
            changes(name, members)
            for name, members in lightness_thirds(trials.before.lightness).items()
        ],
        _judged(changes("Every change", np.ones(len(measured), dtype=bool))),
        rules,
    )


def _judged(changes: Changes) -> JudgedChanges:
    return JudgedChanges(**vars(changes), verdict=_verdict(changes))


def _verdict(changes: Changes) -> str:
    if changes.ita is None or changes.hl is None:
        return f"{changes.name}: no face could be measured under both lights."
    if changes.ci is None:
        finding = "Too few people to say which is steadier."
    elif changes.ci[0] > 0:
        finding = "H*-L* is steadier, as the paper claims."
    elif changes.ci[1] < 0:
        finding = "ITA is steadier, against the paper's claim."
    else:
        finding = "Neither is clearly steadier."
    return (
        f"{changes.name}: {changes.ita:.1%} of faces change group under ITA and "
        f"{changes.hl:.1%} under H*-L*. {finding}"
    )


def _lighting(audit: CohortAudit, source: str | None = None) -> Lighting | Note | None:
    """None if the study holds no experiment. By default it takes the first."""
    where = audit.cohort.where
    if found := _trials(audit):
        trials = found[source or next(iter(found))]
        return replace(judge_lighting(trials, audit.rules, audit.seed), where=where)
    if where and find_trials(audit.cohort.study.as_photographed):
        return Note(f"No face of the lighting experiment passes the filter {' and '.join(where)}.")
    return None


def _trials(audit: CohortAudit) -> dict[str, Trials]:
    return find_trials(audit.cohort.study.as_photographed, audit.cohort.where)


def _choose_source(audit: CohortAudit, view: View) -> dict[str, str]:
    titles = {each: _SOURCES[each] for each in _trials(audit)}
    return {"source": view.one("light", "Light", titles, next(iter(titles)))} if titles else {}


def _shares_moved(audit: CohortAudit) -> SharesMoved | None:
    """Only the photos' own tone follows the light, so under any other there is nothing to say."""
    if audit.cohort.tone != PHOTO or not (found := _trials(audit)):
        return None
    trials = next(iter(found.values()))
    measured = ~np.isnan(trials.after.lightness)
    if not measured.any():
        return None
    before, after = (
        assign_groups(each[measured], audit.rules).methods for each in (trials.before, trials.after)
    )
    shares = (float(np.mean(before[name].codes != after[name].codes)) for name in METHOD_TITLES)
    return SharesMoved(*shares)


def _describe_caveats(moved: SharesMoved | None, view: View) -> Iterator[Caveat]:
    if moved:
        yield Caveat(
            Level.NOTE,
            f"In the lighting experiment, a change of light alone moves {moved.ita:.1%} of faces "
            f"to another group by ITA, and {moved.hl:.1%} by H*-L*.",
        )


def _describe(found: Lighting | Note | None, view: View) -> Iterator[Item]:
    if isinstance(found, Note):
        yield found
        return
    if found is None:
        yield Missing(
            "Relight some of the photos to see how many faces change group when only the "
            "exposure or the colour of the light changes."
        ).made_by("lighting")
        return
    faces = counted(found.faces, "face")
    kept = f" Only those where {filter_title(found.where)} are counted." if found.where else ""
    yield Verdict(
        "lighting-verdicts",
        [each.verdict for each in (found.overall, *found.by_kind)],
        asides=[
            "The paper holds that H*-L* stands up to lighting better than ITA. These are the "
            f"same {faces} of {counted(found.people, 'person', 'people')}, {found.source} under "
            f"{len(found.by_light)} changes of light.{kept} The colours are the photos' own, "
            "whatever the tone."
        ],
    )
    trials = f"{counted(found.overall.n, 'trial')}, by L* before the change"
    if found.overall.n:
        bars, lit = partial(_bars, found), f"{faces} under each light"
        yield Plot("by-light", partial(bars, found.by_light, "By change of light", lit))
        yield Plot("by-tone", partial(bars, found.by_tone, "By third of skin tone", trials))
    yield Table(
        "lighting",
        "Share of faces that change group with the light",
        ["Change", "n", "ITA", "H*-L*", "Difference", "Implausible", "Lost"],
        [
            [
                *(each.name, each.n, percent(each.ita), percent(each.hl)),
                points(
                    None if each.ita is None or each.hl is None else each.ita - each.hl,
                    each.ci,
                    signed=True,
                ),
                *(each.implausible, each.lost),
            ]
            for each in (*found.by_light, *found.by_kind, *found.by_tone, found.overall)
        ],
        "Ranges are 95% intervals. Implausible counts the changes into or out of that group "
        "under H*-L*, and Lost the faces that could no longer be measured. A method also looks "
        "steady where faces lie far from its thresholds, as the darkest do under ITA.",
    )


def _bars(found: Lighting, changes: list[Changes], title: str, subtitle: str) -> "go.Figure":
    import plotly.graph_objects as go

    highest = max(max(each.ita or 0, each.hl or 0) for each in (*found.by_light, *found.by_tone))
    traces = []
    for place, (method, name) in enumerate(METHOD_TITLES.items()):
        at, width = side_by_side(len(changes), place, len(METHOD_TITLES))
        traces.append(
            go.Bar(
                name=name,
                x=at.tolist(),
                y=[getattr(each, method) for each in changes],
                width=width,
                customdata=[each.n for each in changes],
                marker_color=METHOD_COLOURS[method],
                hovertemplate="%{y:.1%} of %{customdata}",
            )
        )
    return figure(
        traces,
        title,
        subtitle,
        360,
        barmode="overlay",
        xaxis=named_axis([each.name.removesuffix(" third") for each in changes]),
        yaxis={
            "title": "Change group",
            "tickformat": ".0%",
            "range": [0, 1.1 * max(highest, 0.05)],
        },
        **WITH_LEGEND,
    )


lighting_section = Question(_lighting, _describe, _choose_source)
lighting_caveats = Question(_shares_moved, _describe_caveats)
