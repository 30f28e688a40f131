"""The lighting experiment: the share of faces that change group when only the light changes.

The paper's central claim is that H*-L* stands up to lighting better than ITA.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.errors import counted
from trustskin_core.output.json_values import header, plain_values
from trustskin_core.output.sections import Caveat, Item, Missing, Plot, Verdict, View, warning_if
from trustskin_core.output.shown import Shown
from trustskin_core.output.style import (
    METHOD_COLOURS,
    WITH_LEGEND,
    figure,
    named_axis,
    side_by_side,
)
from trustskin_core.output.table import Estimate, Table, percent
from trustskin_core.questions.measurement.measuring_notes import MANY
from trustskin_core.questions.measurement.trials import RECORDED, SIMULATED, Trials, find_trials
from trustskin_core.tone.groups import METHOD_TITLES, assign_groups, lightness_thirds
from trustskin_core.tone.light import D65_KELVIN
from trustskin_core.tone.rules import PHOTO, Rules
from trustskin_core.tone.scales import IMPLAUSIBLE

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

    @property
    def verdict(self) -> str:
        if self.ita is None or self.hl is None:
            return f"{self.name}: no face could be measured under both lights."
        if self.ci is None:
            finding = "Too few people to say which is steadier."
        elif self.ci[0] > 0:
            finding = "H*-L* is steadier, as the paper claims."
        elif self.ci[1] < 0:
            finding = "ITA is steadier, against the paper's claim."
        else:
            finding = "Neither is clearly steadier."
        return (
            f"{self.name}: {self.ita:.1%} of faces change group under ITA and {self.hl:.1%} under "
            f"H*-L*. {finding}"
        )


@dataclass(frozen=True, repr=False)
class Lighting(Shown):
    """`by_tone` divides the faces by their L* under the reference light."""

    source: str
    faces: int
    people: int
    rules: Rules
    by_light: list[Changes]
    by_kind: list[Changes]
    by_tone: list[Changes]
    overall: Changes

    def _items(self) -> Iterator[Item]:
        faces = counted(self.faces, "face")
        yield Verdict(
            "lighting-verdicts",
            [each.verdict for each in (self.overall, *self.by_kind)],
            asides=[
                "The paper holds that H*-L* stands up to lighting better than ITA. These are the "
                f"same {faces} of {counted(self.people, 'person', 'people')}, {self.source} under "
                f"{len(self.by_light)} changes of light."
                + " The colours are the photos' own, whatever the tone."
                * (self.rules.tone != PHOTO)
            ],
        )
        trials = f"{counted(self.overall.n, 'trial')}, by L* before the change"
        yield Plot(
            "by-light",
            partial(self._bars, self.by_light, "By change of light", f"{faces} under each light"),
        )
        yield Plot("by-tone", partial(self._bars, self.by_tone, "By third of skin tone", trials))
        yield Table(
            "lighting",
            "Share of faces that change group with the light",
            ["Change", "n", "ITA", "H*-L*", "Difference", "Implausible", "Lost"],
            [
                [
                    *(each.name, each.n, percent(each.ita), percent(each.hl)),
                    Estimate(
                        None if each.ita is None or each.hl is None else each.ita - each.hl,
                        each.ci,
                        signed=True,
                        form=".1%",
                    ),
                    *(each.implausible, each.lost),
                ]
                for each in (*self.by_light, *self.by_kind, *self.by_tone, self.overall)
            ],
            "Ranges are 95% intervals. Implausible counts the changes into or out of that group "
            "under H*-L*, and Lost the faces that could no longer be measured. A method also looks "
            "steady where faces lie far from its thresholds, as the darkest do under ITA.",
        )

    def _bars(self, changes: list[Changes], title: str, subtitle: str) -> go.Figure:
        highest = max(max(each.ita or 0, each.hl or 0) for each in (*self.by_light, *self.by_tone))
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

    def to_dict(self) -> dict[str, Any]:
        """What `trustskin lighting --json` prints."""
        return header(self.rules) | {
            "source": self.source,
            "faces": self.faces,
            "people": self.people,
            "by_light": [plain_values(each) for each in self.by_light],
            "by_kind": [plain_values(each) | {"verdict": each.verdict} for each in self.by_kind],
            "by_tone": [plain_values(each) for each in self.by_tone],
            "overall": plain_values(self.overall) | {"verdict": self.overall.verdict},
        }


def lighting_section(result: CohortAudit, view: View) -> Iterable[Item]:
    found = find_trials(result.cohort.study.as_photographed)
    if not found:
        return [
            Missing(
                "Relight some of the photos to see how many faces change group when only the "
                "exposure or the colour of the light changes."
            ).made_by("lighting")
        ]
    source = view.one("light", "Light", {each: _SOURCES[each] for each in found}, next(iter(found)))
    return judge_lighting(found[source], result.rules, result.seed)._items()


def lighting_caveats(result: CohortAudit) -> Iterator[Caveat]:
    if result.rules.tone != PHOTO:
        return
    for trials in list(find_trials(result.cohort.study).values())[:1]:
        measured = ~np.isnan(trials.after.lightness)
        if measured.any():
            before, after = (
                assign_groups(each[measured], result.rules).methods
                for each in (trials.before, trials.after)
            )
            ita, hl = (np.mean(before[name].codes != after[name].codes) for name in METHOD_TITLES)
            yield warning_if(
                max(ita, hl) >= MANY,
                f"In the lighting experiment, a change of light alone moves {ita:.1%} of faces to "
                f"another group by ITA, and {hl:.1%} by H*-L*.",
            )


def judge_lighting(trials: Trials, rules: Rules, seed: int = 0) -> Lighting:
    measured = ~np.isnan(trials.after.lightness)
    before = assign_groups(trials.before, rules).methods
    after = assign_groups(trials.after, rules).methods
    moved = {name: before[name].codes != after[name].codes for name in ("ita", "hl")}
    implausible = before["hl"].members(IMPLAUSIBLE) != after["hl"].members(IMPLAUSIBLE)
    people = int(trials.person.max()) + 1
    draws = np.random.default_rng(seed).exponential(size=(RESAMPLES, people))

    def changes(name: str, members: np.ndarray) -> Changes:
        counted = members & measured
        n, lost = int(counted.sum()), int((members & ~measured).sum())
        if not n:
            return Changes(name, 0, lost, None, None, 0, None)
        totals, ita, hl = (
            np.bincount(trials.person[counted & flags], minlength=people)
            for flags in (counted, moved["ita"], moved["hl"])
        )
        ci = None
        if np.count_nonzero(totals) >= FEWEST_PEOPLE:
            low, high = np.quantile(draws @ (ita - hl) / (draws @ totals), (0.025, 0.975))
            ci = float(low), float(high)
        shares = float(ita.sum() / n), float(hl.sum() / n)
        return Changes(name, n, lost, *shares, int((implausible & counted).sum()), ci)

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
        rules,
        [changes(light.name, trials.light == at) for at, light in enumerate(trials.lights)],
        [changes(name, members) for name, members in kinds.items() if members.any()],
        [
            changes(name, members)
            for name, members in lightness_thirds(trials.before.lightness).items()
        ],
        changes("Every change", np.ones(len(measured), dtype=bool)),
    )
