"""How often does a prediction flip when only the skin's colour changes?"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.cohorts.subjects import Headcount
from trustskin_core.compute import cached, lazy
from trustskin_core.errors import counted
from trustskin_core.output.dots import dots
from trustskin_core.output.json_values import not_in_json, plain_values
from trustskin_core.output.sections import Item, Missing, Plot, Verdict, View, warning_if
from trustskin_core.output.shown import Shown
from trustskin_core.output.style import CHANCE_COLOUR, GUIDE_COLOUR, Figure
from trustskin_core.output.table import Cell, Table
from trustskin_core.output.units import in_points, points_range
from trustskin_core.questions.explanations.light_probe import (
    Dimming,
    LightEffects,
    LightProbe,
    edit_effects,
    light_items,
)
from trustskin_core.questions.explanations.readings import (
    Means,
    Readings,
    Titles,
    change_cell,
    grouped,
    share_cell,
    titles_of,
)
from trustskin_core.questions.explanations.stored_maps import not_run_yet
from trustskin_core.questions.question import Question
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
_WEAK = "The crop leaves too little room outside the skin for a control of full size"

ByDirection = dict[str, Means]


@dataclass(frozen=True)
class Flips:
    """The probe's figures, as the attributes of `Probe` give them, and by group."""

    faces: int
    subjects: Headcount
    flagged: list[str]
    verdict: str
    caveats: list[str]
    sizes: dict[str, float]
    light: LightEffects | None
    overall: ByDirection
    by_emotion: dict[str, ByDirection]
    methods: dict[str, dict[str, ByDirection]]
    flips: dict[str, list[dict[str, Any]]]
    titles: dict[str, Titles] = not_in_json()
    intervals_note: str = not_in_json()


@dataclass(frozen=True)
class ProbeNote:
    """What the probe adds to the statement on skin or light. It is empty if no face was probed."""

    verdict: str = ""
    flagged: bool = False
    dimming: Dimming | None = None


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
        if cohort.model is not None and study.has_experiments:
            rows = probe_shards(study.model_store(cohort.model.info.name)).read(PROBE.names)
        stored = current_rows(
            rows, study.columns("image", "digest").iloc[cohort.rows[cohort.audited]]
        )
        faces = np.flatnonzero(stored["unedited"].notna())
        stored = stored.iloc[faces]
        readings = {}
        for direction in DIRECTIONS:
            skin, gained = edit_effects(cohort, faces, stored, f"{direction}_skin").T
            control, _ = edit_effects(cohort, faces, stored, f"{direction}_control").T
            values = np.column_stack([skin, control, skin - control, gained])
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
        codes, weights = grouped(method, self.cohort, self.faces)
        found = self._by(codes, list(method.grouping.names), weights)
        return {group: found[group] for group in method.grouping.compared}

    def _by(
        self, cells: np.ndarray, names: list[str], weights: np.ndarray | None = None
    ) -> dict[str, ByDirection]:
        found = {way: each.by(cells, len(names), weights) for way, each in self.readings.items()}
        return {name: {way: found[way][at] for way in found} for at, name in enumerate(names)}

    @lazy
    def flips(self) -> dict[str, list[dict[str, Any]]]:
        """Each direction's flips `from` one class `to` another, the commonest first."""
        found = {}
        for direction in DIRECTIONS:
            pairs = self.stored[["unedited", f"{direction}_skin"]].set_axis(["from", "to"], axis=1)
            tally = pairs[pairs["from"] != pairs["to"]].value_counts().sort_index()
            tally = tally.sort_values(ascending=False, kind="stable").reset_index(name="n")
            found[direction] = tally.to_dict("records")
        return found

    @property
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
                f"{points_range(excess.ci)} points)."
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
            f"though the excess may be as large as {in_points(max(high for _, high in bounds))}."
        )

    @property
    def caveats(self) -> list[str]:
        sizes = self.sizes
        weak = [
            f"{way} ({sizes[f'{way}_control'] / sizes[f'{way}_skin']:.0%})"
            for way in DIRECTIONS
            if sizes[f"{way}_control"] < _WEAK_CONTROL * sizes[f"{way}_skin"]
        ]
        found = []
        if weak:
            found.append(f"{_WEAK}, which can overstate the excess: {', '.join(weak)}.")
        if self._few_people and len(self.faces) >= THIN_GROUP:
            found.append(
                "With so few people, the intervals do not rule out a rare person whose "
                "predictions flip often."
            )
        return [*found, *filter(None, [self.sample.independence])]

    @property
    def _few_people(self) -> bool:
        """Whether they are few even if each face with no subject shows a different person."""
        count = self.sample.headcount
        return count.people + count.without_subject < THIN_GROUP

    def result(self, audit: CohortAudit, methods: Iterable[str]) -> Flips:
        """By the groups of these methods of an audit of the same cohort."""
        audited = {name: audit.methods[name] for name in methods}
        return Flips(
            faces=len(self.faces),
            subjects=self.sample.headcount,
            flagged=self.flagged,
            verdict=self.verdict,
            caveats=self.caveats,
            sizes=self.sizes,
            light=self.light.effects(audit.methods["hl"]) if len(self.light.sample) else None,
            overall=self.overall,
            by_emotion=self.by_emotion,
            methods={name: self.by_group(each) for name, each in audited.items()},
            flips=self.flips,
            titles={name: titles_of(each) for name, each in audited.items()},
            intervals_note=self.sample.intervals_note,
        )

    def items(self, audit: CohortAudit, view: View) -> Iterator[Item]:
        return _describe(self._among(audit).result(audit, audit.shown(view)), view)

    def _among(self, audit: CohortAudit) -> Self:
        """An audit's tone or filter may leave out some of these faces."""
        return self if audit.cohort is self.cohort else self.of(audit.cohort)

    def _items(self) -> Iterable[Item]:
        return self.items(CohortAudit.of(self.cohort, Rules()), View())

    def to_dict(self, result: CohortAudit | None = None) -> dict[str, Any]:
        """By the groups of `result`, or else under the default rules."""
        result = result or CohortAudit.of(self.cohort, Rules())
        return result.header | plain_values(self._among(result).result(result, result.methods))


@cached()
def _probe_of(cohort: Cohort) -> Probe:
    return Probe.of(cohort)


def _choose(audit: CohortAudit, view: View) -> dict[str, list[str]]:
    return {"methods": audit.shown(view) if len(_probe_of(audit.cohort).faces) else []}


def _compute(audit: CohortAudit, methods: Sequence[str]) -> Flips | Missing:
    probe = _probe_of(audit.cohort)
    if len(probe.faces):
        return probe.result(audit, methods)
    question = "what a change of skin colour alone, or of light alone, does to predictions"
    return not_run_yet(audit.cohort, question, "probe")


def probe_note(audit: CohortAudit) -> ProbeNote:
    if not audit.overall.n:
        return ProbeNote()
    note = _note(audit.cohort)
    rules = audit.rules
    # The dimming is between two groups of H*-L*, so only the rules for those can change it.
    as_published = (
        Rules(hl=rules.hl, plausible=rules.plausible, overrides=rules.overrides) == Rules()
    )
    if not note.verdict or as_published:
        return note
    return replace(note, dimming=_probe_of(audit.cohort).light.dimming(audit.methods["hl"]))


@cached(slow=True, meanwhile=lambda cohort: ProbeNote(), stored=True)
def _note(cohort: Cohort) -> ProbeNote:
    """The note under the published thresholds."""
    probe = _probe_of(cohort)
    if not len(probe.faces):
        return ProbeNote()
    method = CohortAudit.of(cohort, Rules(tone=cohort.tone)).methods["hl"]
    return ProbeNote(probe.verdict, bool(probe.flagged), probe.light.dimming(method))


def _describe(found: Flips | Missing, view: View) -> Iterator[Item]:
    if isinstance(found, Missing):
        yield found
        return
    first, stop, rest = found.verdict.partition(". ")
    yield Verdict(
        "probe-verdict",
        [f"{first}.", rest] if stop else [first],
        asides=[
            "Each face is shown to the model again with only its skin recoloured. A flip shows "
            "that the model is sensitive to skin colour, not that this costs one group more."
        ],
    )
    yield from (warning_if(found.flagged and _WEAK in each, each) for each in found.caveats)
    yield Plot("probe", partial(_flip_dots, found))
    yield _overall_table(found)
    if found.light:
        yield from light_items(found.light)
    else:
        yield Missing("Probe again to see what light alone costs the model.").made_by("probe")
    for name, titles in found.titles.items():
        by = f"{titles.marked} group"
        yield _flips(f"probe-{titles.plain}", by, "Group", found.methods[name], titles.note.strip())
    yield _flips("probe-emotions", "the emotion first predicted", "Emotion", found.by_emotion)


def _flip_dots(found: Flips) -> Figure:
    edits = {"skin": "skin", "control": "surroundings"}
    return dots(
        {
            f"{way.capitalize()} {edited}": share_cell(means[key])
            for way, means in found.overall.items()
            for key, edited in edits.items()
        },
        (CHANCE_COLOUR, GUIDE_COLOUR) * len(found.overall),
        "Predictions that change when only a colour changes",
        f"{counted(found.faces, 'face')}, with 95% intervals. The surroundings are the control",
        "",
        height=420,
    )


def _overall_table(found: Flips) -> Table:
    rows: list[list[Cell]] = []
    for way, means in found.overall.items():
        flips = found.flips[way]
        rows.append(
            [
                way.capitalize(),
                share_cell(means["skin"]),
                share_cell(means["control"]),
                change_cell(means["excess"]),
                change_cell(means["accuracy_change"]),
                "{from} to {to} ({n:,})".format(**flips[0]) if flips else None,
                "{:.1f}, {:.1f}".format(
                    *(found.sizes[f"{way}_{at}"] for at in ("skin", "control"))
                ),
            ]
        )
    return Table(
        "probe",
        f"Share of {found.faces:,} predictions that flip",
        [
            *("Direction", "Skin edit", "Control", "Excess", "Change in accuracy"),
            *("Commonest flip", "ΔE: skin, control"),
        ],
        rows,
        f"The skin is moved by {LIGHTNESS_STEP} L* or {HUE_STEP}° of hue, and the control is a "
        f"change of that size outside the skin. {found.intervals_note} Those of the excess "
        "hold for all directions together.",
    )


def _flips(
    name: str, by: str, corner: str, found: Mapping[str, ByDirection], note: str = ""
) -> Table:
    return Table(
        name,
        f"Share that flip, by {by}",
        [corner, "Edit", "Faces", *(way.capitalize() for way in DIRECTIONS)],
        [
            [key, edit, ways["darker"][edit].n, *(share_cell(it[edit]) for it in ways.values())]
            for key, ways in found.items()
            for edit in ("skin", "control")
        ],
        note,
    )


probe_section = Question(_compute, _describe, _choose)
