"""The probe's result: how often a prediction flips when only the skin's colour changes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.compute import lazy
from trustskin_core.errors import counted
from trustskin_core.output.json_values import plain_values
from trustskin_core.output.sections import Item, Missing, Plot, Verdict, View
from trustskin_core.output.shown import Shown
from trustskin_core.output.style import CHANCE_COLOUR, WITH_LEGEND, figure, named_axis
from trustskin_core.output.table import Cell, Table
from trustskin_core.questions.explanations.light_probe import LightProbe
from trustskin_core.questions.explanations.readings import Means, Readings, mean_bars, mean_cell
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.means import IntervalRule, of_rate, of_rate_difference
from trustskin_core.study.experiments import (
    DIRECTIONS,
    EDITS,
    HUE_STEP,
    LIGHTNESS_STEP,
    PROBE,
    probe_shards,
)
from trustskin_core.study.shards import current_rows
from trustskin_core.tables.names import in_usual_order
from trustskin_core.tone.rules import Rules

# The verdict looks at every direction, so these intervals hold for all of them together.
_COLUMNS: dict[str, IntervalRule] = {
    "skin": of_rate,
    "control": of_rate,
    "excess": partial(of_rate_difference, alpha=ALPHA / len(DIRECTIONS)),
    "accuracy_change": of_rate_difference,
}
_UNSTEADY = 0.05
_WEAK_CONTROL = 0.8

ByDirection = dict[str, Means]


@dataclass(frozen=True, eq=False, repr=False)
class Probe(Shown):
    """For each direction: the flips under the `skin` edit and its `control`, and their `excess`.

    `stored` has a row for each probed face, in the order of the readings.
    """

    cohort: Cohort
    stored: pd.DataFrame
    readings: dict[str, Readings]

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        """From the stored results. There may be none."""
        study = cohort.study
        rows = PROBE.empty_table().to_pandas()
        if cohort.model is not None and study.folder is not None:
            rows = probe_shards(study.model_store(cohort.model.info.name)).read(PROBE.names)
        stored = current_rows(
            rows, study.columns("image", "digest").iloc[cohort.rows[cohort.audited]]
        )
        faces = np.flatnonzero(stored["unedited"].notna())
        stored = stored.iloc[faces]
        before, true = stored["unedited"], np.array(cohort.classes)[cohort.true[faces]]
        readings = {}
        for direction in DIRECTIONS:
            after = stored[f"{direction}_skin"]
            skin, control, right, was_right = np.array(
                [after != before, stored[f"{direction}_control"] != before]
                + [each == true for each in (after, before)],
                dtype=float,
            )
            values = np.column_stack([skin, control, skin - control, right - was_right])
            readings[direction] = Readings(cohort, faces, values, _COLUMNS)
        return cls(cohort, stored, readings)

    @property
    def sample(self) -> Readings:
        """Every direction has the same faces."""
        return self.readings["darker"]

    @property
    def faces(self) -> np.ndarray:
        return self.sample.faces

    @lazy
    def light(self) -> LightProbe:
        return LightProbe.of(self.cohort, self.faces, self.stored)

    @lazy
    def overall(self) -> ByDirection:
        return self._by(np.zeros(len(self.faces), dtype=int), ["all"])["all"]

    @lazy
    def by_emotion(self) -> dict[str, ByDirection]:
        """By the class that was predicted before the edit."""
        before = self.stored["unedited"]
        classes = list(in_usual_order(before.unique()))
        return self._by(pd.Index(classes).get_indexer(pd.Index(before)), classes)

    def by_group(self, method: MethodAudit) -> dict[str, ByDirection]:
        found = self._by(method.audited_codes[self.faces], list(method.grouping.names))
        return {group: found[group] for group in method.grouping.compared}

    def _by(self, cells: np.ndarray, names: list[str]) -> dict[str, ByDirection]:
        found = {way: each.by(cells, len(names)) for way, each in self.readings.items()}
        return {name: {way: found[way][at] for way in found} for at, name in enumerate(names)}

    @lazy
    def flips(self) -> dict[str, list[tuple[str, str, int]]]:
        """Each direction's flips as (from, to, faces), the commonest first."""
        found = {}
        for direction in DIRECTIONS:
            pairs = self.stored[["unedited", f"{direction}_skin"]].set_axis(["was", "is"], axis=1)
            tally = pairs[pairs["was"] != pairs["is"]].value_counts().reset_index().to_numpy()
            found[direction] = sorted(map(tuple, tally.tolist()), key=lambda at: (-at[2], at))
        return found

    @lazy
    def sizes(self) -> dict[str, float]:
        """Each edit's mean size, in ΔE over the skin's area."""
        return {edit: float(self.stored[f"{edit}_size"].astype(float).mean()) for edit in EDITS}

    @property
    def flagged(self) -> list[str]:
        """The directions in which the skin's edit flips more predictions than its control."""
        excess = {way: means["excess"].ci for way, means in self.overall.items()}
        return [way for way, bounds in excess.items() if bounds and bounds[0] > 0]

    @property
    def verdict(self) -> str:
        overall, faces = self.overall, self.sample.size
        bounds = [means["excess"].ci for means in overall.values() if means["excess"].ci]
        if not bounds:
            return "Too few people were probed to say whether skin colour moves the predictions."
        way = max(self.flagged or overall, key=lambda way: overall[way]["skin"].value or 0)
        skin, control, excess = (overall[way][name] for name in ("skin", "control", "excess"))
        rates = (
            f"making the skin {way} flips {skin.value:.1%} of predictions, against "
            f"{control.value:.1%} for the control"
        )
        assert skin.ci and excess.ci
        if self.flagged:
            others = " or ".join(each for each in self.flagged if each != way)
            return (
                f"Skin colour moves this model's predictions. On {faces}, {rates} (an excess of "
                f"{excess.ci[0]:.1%} to {excess.ci[1]:.1%})."
                + (f" Making it {others} also flips more than its control." if others else "")
            )
        if skin.ci[0] > _UNSTEADY:
            return (
                f"This model is unsteady under changes of colour, on the skin or off it. On "
                f"{faces}, {rates}, and no direction clearly exceeds its control."
            )
        few = "faces" if len(self.faces) < THIN_GROUP else "people"
        thin = f", which is too few {few} to tell" if self._few_people else ""
        return (
            f"No sign that skin colour moves this model's predictions on {faces}{thin}. No "
            f"direction flips more than {skin.value:.1%} of them or clearly exceeds its control, "
            f"though the excess may be as large as {max(high for _, high in bounds):.1%}."
        )

    @property
    def caveats(self) -> list[str]:
        sizes = self.sizes
        weak = [
            f"{way} ({sizes[f'{way}_control'] / sizes[f'{way}_skin']:.0%})"
            for way in DIRECTIONS
            if sizes[f"{way}_control"] < _WEAK_CONTROL * sizes[f"{way}_skin"]
        ]
        said = {
            "The crop leaves too little room outside the skin for a control of full size, which "
            f"can overstate the excess: {', '.join(weak)}.": weak,
            "With so few people, the intervals do not rule out a rare person whose predictions "
            "flip often.": self._few_people and len(self.faces) >= THIN_GROUP,
        }
        found = [sentence for sentence, applies in said.items() if applies]
        return [*found, *filter(None, [self.sample.independence])]

    @property
    def _few_people(self) -> bool:
        """Even if each face with no subject shows another."""
        count = self.sample.headcount
        return count.people + count.without_subject < THIN_GROUP

    def items(self, result: CohortAudit, view: View) -> Iterator[Item]:
        yield Verdict(
            "probe-verdict",
            [" ".join([self.verdict, *self.caveats])],
            asides=[
                "Each face is shown to the model again with only its skin recoloured. A flip shows "
                "that the model is sensitive to skin colour, not that this costs one group more."
            ],
        )
        yield Plot("probe", partial(flip_bars, self), owner=self)
        yield probe_table(self)
        if len(self.light.sample):
            yield from self.light.items(result.methods["hl"])
        else:
            yield Missing("Probe again to see what light alone costs the model.").made_by("probe")
        yield from (flips_by_group(self, result.methods[name]) for name in result.shown(view))
        yield flips_by_emotion(self)

    def _items(self) -> Iterable[Item]:
        return self.items(CohortAudit.of(self.cohort, Rules()), View())

    def to_dict(self, result: CohortAudit | None = None) -> dict[str, Any]:
        """By the groups of `result`, or else under the paper's rules."""
        result = result or CohortAudit.of(self.cohort, Rules())
        if result.cohort is not self.cohort:
            return self.of(result.cohort).to_dict(result)
        return result.header | {
            "faces": len(self.faces),
            "subjects": asdict(self.sample.headcount),
            "flagged": self.flagged,
            "verdict": self.verdict,
            "caveats": self.caveats,
            "sizes": self.sizes,
            "light": self.light.to_dict(result.methods["hl"]) if len(self.light.sample) else None,
            "overall": plain_values(self.overall),
            "by_emotion": plain_values(self.by_emotion),
            "methods": plain_values(
                {name: self.by_group(each) for name, each in result.methods.items()}
            ),
            "flips": {
                way: [dict(zip(("from", "to", "n"), each, strict=True)) for each in flips]
                for way, flips in self.flips.items()
            },
        }


def flip_bars(found: Probe) -> go.Figure:
    traces = []
    for place, (name, key, colour) in enumerate(
        (
            ("Skin edited", "skin", CHANCE_COLOUR),
            ("Control, outside the skin", "control", "#a9b3b7"),
        )
    ):
        traces += mean_bars(name, [found.overall[way][key] for way in DIRECTIONS], place, 2, colour)
    return figure(
        traces,
        "Predictions that flip",
        f"{counted(len(found.faces), 'face')}, with 95% intervals",
        360,
        barmode="overlay",
        xaxis=named_axis([way.capitalize() for way in DIRECTIONS], range=[-0.5, 3.5]),
        yaxis={"title": "Share of faces", "rangemode": "tozero"},
        **WITH_LEGEND,
    )


def probe_table(found: Probe) -> Table:
    rows: list[list[Cell]] = []
    for way, means in found.overall.items():
        flips = found.flips[way]
        rows.append(
            [
                way.capitalize(),
                mean_cell(means["skin"]),
                mean_cell(means["control"]),
                mean_cell(means["excess"], signed=True),
                mean_cell(means["accuracy_change"], signed=True),
                "{} to {} ({:,})".format(*flips[0]) if flips else None,
                "{:.1f}, {:.1f}".format(
                    *(found.sizes[f"{way}_{at}"] for at in ("skin", "control"))
                ),
            ]
        )
    return Table(
        "probe",
        f"Share of {len(found.faces):,} predictions that flip",
        [
            *("Direction", "Skin edit", "Control", "Excess", "Change in accuracy"),
            *("Commonest flip", "ΔE: skin, control"),
        ],
        rows,
        f"The skin is moved by {LIGHTNESS_STEP} L* or {HUE_STEP}° of hue, and the control is a "
        f"change of that size outside the skin. {found.sample.intervals_note} Those of the excess "
        "hold for all directions together.",
    )


def flips_by_emotion(found: Probe) -> Table:
    return _flips("probe-emotions", "the emotion first predicted", "Emotion", found.by_emotion)


def flips_by_group(found: Probe, method: MethodAudit) -> Table:
    name = f"probe-{method.grouping.title}"
    return _flips(name, f"{method.title} group", "Group", found.by_group(method))


def _flips(name: str, by: str, corner: str, found: Mapping[str, ByDirection]) -> Table:
    return Table(
        name,
        f"Share that flip, by {by}",
        [corner, "Edit", "Faces", *(way.capitalize() for way in DIRECTIONS)],
        [
            [key, edit, ways["darker"][edit].n, *(mean_cell(each[edit]) for each in ways.values())]
            for key, ways in found.items()
            for edit in ("skin", "control")
        ],
    )
