"""What light alone costs a model: the probed photos, re-exposed and tinted as a whole."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from trustskin_core.cohorts.audit import MethodAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.errors import counted
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import Item, Verdict
from trustskin_core.output.table import Table
from trustskin_core.output.units import in_points, points_range
from trustskin_core.questions.explanations.readings import Readings, change_cell, share_cell
from trustskin_core.stats.means import IntervalRule, Mean, of_rate, of_rate_difference
from trustskin_core.study.experiments import LIGHTS
from trustskin_core.tone.colour import Colours, linear_to_srgb, srgb_to_linear
from trustskin_core.tone.light import Light

_COLUMNS: dict[str, IntervalRule] = {"flips": of_rate, "accuracy_change": of_rate_difference}
_LIMITS = (
    "Dimming adds no noise or blur, as real low light would, so its cost may be larger. It also "
    "darkens the skin: a cost shows that light could make a gap, and not that it did. The L* is "
    "that of the photos' own colours, whatever the tone."
)


@dataclass(frozen=True)
class Dimming:
    """The `lighter` group's photos, dimmed by `stops` to measure most like the `darker` group's.

    `lightness` is the mean L* of the skin before, after, and in that group. `cost` is the accuracy
    that is lost, and `observed_gap` is by how much the lighter group's exceeds the darker's.
    """

    lighter: str
    darker: str
    stops: int | float  # a whole number must read back from disk as one
    lightness: tuple[float, float, float]
    cost: Mean
    observed_gap: float
    sentence: str = ""

    @property
    def costly(self) -> bool:
        return self.cost.ci is not None and self.cost.ci[0] > 0


@dataclass(frozen=True)
class LightEffects:
    """`lights` has, for each of `LIGHTS`, its settings, its `flips` and its `accuracy_change`."""

    faces: int
    lights: list[dict[str, Any]]
    dimming: Dimming | None
    grouping: str = not_in_json()
    intervals_note: str = not_in_json()


@dataclass(frozen=True, eq=False)
class LightProbe:
    """For each of `LIGHTS`, the share of predictions that flip, and the change in accuracy."""

    readings: dict[str, Readings]

    @classmethod
    def of(cls, cohort: Cohort, faces: np.ndarray, stored: pd.DataFrame) -> Self:
        """`stored` has the probe's rows for these audited faces. Those of 1.0.0 have no lights."""
        relit = stored[list(LIGHTS)].notna().all(axis=1).to_numpy()
        faces, stored = faces[relit], stored[relit]
        effects = {name: edit_effects(cohort, faces, stored, name) for name in LIGHTS}
        return cls(
            {name: Readings(cohort, faces, each, _COLUMNS) for name, each in effects.items()}
        )

    @property
    def sample(self) -> Readings:
        """Every light has the same faces."""
        return next(iter(self.readings.values()))

    def effects(self, method: MethodAudit) -> LightEffects:
        lights = [
            LIGHTS[name]._asdict() | each.overall["all"] for name, each in self.readings.items()
        ]
        sample = self.sample
        return LightEffects(
            len(sample), lights, self.dimming(method), method.title, sample.intervals_note
        )

    def dimming(self, method: MethodAudit) -> Dimming | None:
        """It compares the first and last groups that have faces. None if too few were probed."""
        present = [name for name in method.grouping.compared if method.by_group[name].n]
        if len(present) < 2:
            return None
        cohort, codes = method.cohort, method.audited_codes
        lighter, darker = (method.grouping.names.index(present[end]) for end in (0, -1))
        probed = self.sample.faces[codes[self.sample.faces] == lighter]
        if not len(probed):
            return None
        # The model saw the photos' own colours, whichever source of tone made the groups.
        seen, rows = cohort.study.as_photographed.colours, cohort.rows[cohort.audited]
        skin, wanted = seen[rows[probed]], float(seen.lightness[rows[codes == darker]].mean())
        after = {
            name: _lightness(skin, each) for name, each in LIGHTS.items() if each.exposure_ev < 0
        }
        name = min(after, key=lambda name: abs(after[name] - wanted))
        change = self.readings[name].by_group(method)[present[0]]["all"]["accuracy_change"]
        if change.ci is None or change.value is None:
            return None
        accuracies = [float(method.by_group[present[end]].accuracy) for end in (0, -1)]
        found = Dimming(
            present[0],
            present[-1],
            -LIGHTS[name].exposure_ev,
            (float(skin.lightness.mean()), after[name], wanted),
            Mean(0 - change.value, (0 - change.ci[1], 0 - change.ci[0]), change.n),
            accuracies[0] - accuracies[1],
        )
        return replace(found, sentence=_dimming_sentence(found))


def edit_effects(cohort: Cohort, faces: np.ndarray, stored: pd.DataFrame, edit: str) -> np.ndarray:
    """For each face: whether this edit flips its prediction, and the change in its being right."""
    before, after, true = (
        stored["unedited"],
        stored[edit],
        np.array(cohort.classes)[cohort.true[faces]],
    )
    flips, right, was_right = np.array(
        [after != before, after == true, before == true], dtype=float
    )
    return np.column_stack([flips, right - was_right])


def _dimming_sentence(found: Dimming) -> str:
    cost, gap = found.cost, found.observed_gap
    assert cost.ci and cost.value is not None
    low, high = cost.ci
    before, after, wanted = found.lightness
    verb, sign = ("gains", -1) if cost.value < 0 else ("costs", 1)
    least, most = sorted([sign * low, sign * high])
    said = (
        f"Dimming {counted(cost.n, f'{found.lighter} photo')} by {found.stops:g} EV takes "
        f"their skin from L* {before:.0f} to {after:.0f}, where {found.darker} is at "
        f"{wanted:.0f}, and {verb} {in_points(sign * cost.value)} of accuracy "
        f"({points_range((least, most))}). "
        f"The observed gap between them is {in_points(abs(gap))}"
    )
    if gap <= 0:
        return f"{said}, in favour of {found.darker}." if gap else f"{said}."
    if high < gap and found.costly:
        return f"{said}. Dimming the photos produces a smaller gap."
    if high < gap:
        return f"{said}. Dimming the photos does not produce a gap this large."
    if found.costly:
        return f"{said}. Light alone could produce a gap this large."
    return f"{said}. These photos are too few to say whether light alone could produce it."


def _lightness(skin: Colours, light: Light) -> float:
    relit = linear_to_srgb(srgb_to_linear(skin.rgb) * light.gains())
    return float(Colours.from_rgb(relit).lightness.mean())


def light_items(found: LightEffects) -> Iterator[Item]:
    if found.dimming:
        title = f"What light alone costs, by {found.grouping}"
        yield Verdict("light-verdict", [found.dimming.sentence], title=title, asides=[_LIMITS])
    yield Table(
        "probe-light",
        "The whole photo under another light",
        ["Light", "Share that flip", "Change in accuracy"],
        [
            [light.name, share_cell(each["flips"]), change_cell(each["accuracy_change"])]
            for light, each in zip(LIGHTS.values(), found.lights, strict=True)
        ],
        f"1 EV doubles the light. 4000 K is warm and 10000 K cool. {found.intervals_note}",
    )
