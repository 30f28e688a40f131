"""Faithfulness: does deleting what a map marks cost the prediction more than deleting at random?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.subjects import Headcount
from trustskin_core.compute import cached
from trustskin_core.errors import counted
from trustskin_core.output.json_values import not_in_json, plain_values
from trustskin_core.output.sections import Item, Missing, Plot, Verdict, View
from trustskin_core.output.shown import Shown
from trustskin_core.output.style import (
    CHANCE_COLOUR,
    GUIDE_COLOUR,
    WITH_LEGEND,
    Figure,
    band,
    figure,
    scatter,
)
from trustskin_core.output.table import Table
from trustskin_core.output.units import in_points, points_range
from trustskin_core.questions.explanations.readings import (
    EVERYONE,
    ByOutcome,
    Means,
    Readings,
    Titles,
    change_cell,
    row_name,
    titles_of,
)
from trustskin_core.questions.explanations.stored_maps import (
    chosen_kinds,
    chosen_maps,
    no_maps,
    not_run_yet,
)
from trustskin_core.questions.question import Question
from trustskin_core.stats.means import of_difference, of_share
from trustskin_core.study.experiments import AT_RANDOM, BY_MAP, DELETED, DELETION, deletion_shards
from trustskin_core.study.maps import map_title
from trustskin_core.study.shards import current_rows
from trustskin_core.tone.rules import Rules

_STEPS = ("unedited", *BY_MAP, *AT_RANDOM)


@dataclass(frozen=True)
class Deletion:
    """The deletion test of one kind of map. `deleted` is the share of the crop at each step."""

    maps: str
    subjects: Headcount
    verdict: str
    deleted: list[float]
    curves: Means
    overall: ByOutcome
    methods: dict[str, dict[str, ByOutcome]]
    sentences: list[str] = not_in_json()
    titles: dict[str, Titles] = not_in_json()
    intervals_note: str = not_in_json()


@dataclass(frozen=True, eq=False, repr=False)
class Faithfulness(Shown):
    """`readings` are the falls in the predicted class's probability, averaged over the steps.

    They are `by_map`, `at_random`, and the `gain` of the first over the second. `curves` has the
    mean probability at each step.
    """

    kind: str
    readings: Readings
    curves: Means

    @classmethod
    def of(cls, cohort: Cohort, kind: str | None = None) -> Self:
        """From the results stored for the maps as they are now. There may be none."""
        kind, maps = chosen_maps(cohort, kind)
        assert cohort.model is not None
        study, rows = cohort.study, cohort.rows[cohort.audited]
        shards = deletion_shards(study.model_store(cohort.model.info.name), kind)
        stored = current_rows(
            shards.read(DELETION.names), study.columns("image", "digest").iloc[rows]
        )
        checksums = maps.numbers["checksum"].to_numpy()[rows]
        faces = np.flatnonzero(stored["checksum"].to_numpy(dtype=float) == checksums)
        steps = stored.iloc[faces][list(_STEPS)].astype(float)
        by_map, at_random = (
            steps["unedited"] - steps[list(names)].mean(axis=1) for names in (BY_MAP, AT_RANDOM)
        )
        falls = np.column_stack([by_map, at_random, by_map - at_random])
        columns = dict.fromkeys(("by_map", "at_random", "gain"), of_difference)
        by_step = Readings(cohort, faces, steps.to_numpy(), dict.fromkeys(_STEPS, of_share))
        (curves,) = by_step.by(np.zeros(len(faces), dtype=int), 1)
        return cls(kind, Readings(cohort, faces, falls, columns), curves)

    @property
    def verdict(self) -> str:
        return " ".join(self._sentences)

    @property
    def _sentences(self) -> list[str]:
        means, title = self.readings.overall["all"], map_title(self.kind)
        gain = means["gain"]
        if gain.ci is None:
            return [f"Too few people were tested to say whether the {title} maps are faithful."]
        low, high = gain.ci
        standing = "cannot be told from random ones"
        if low > 0:
            standing = "are more faithful than random ones"
        elif high < 0:
            standing = "are less faithful than random ones, so do not rely on them"
        by_map, at_random, gained = (in_points(each.value or 0) for each in means.values())
        return [
            f"The {title} maps {standing}.",
            f"On {self.readings.size}, blurring what they mark lowers the predicted class's "
            f"probability by {by_map}, against {at_random} at random (a gain of {gained}, 95% "
            f"interval {points_range(gain.ci)}).",
            *filter(None, [self.readings.independence]),
        ]

    def result(self, audit: CohortAudit, methods: Iterable[str]) -> Deletion:
        """By the groups of these methods of an audit of the same cohort."""
        audited, readings = {name: audit.methods[name] for name in methods}, self.readings
        return Deletion(
            maps=self.kind,
            subjects=readings.headcount,
            verdict=self.verdict,
            sentences=self._sentences,
            deleted=[share / 100 for share in DELETED],
            curves=self.curves,
            overall=readings.overall,
            methods={name: readings.by_group(each) for name, each in audited.items()},
            titles={name: titles_of(each) for name, each in audited.items()},
            intervals_note=readings.intervals_note,
        )

    def items(self, audit: CohortAudit, view: View) -> Iterator[Item]:
        return _describe([self._among(audit).result(audit, audit.shown(view))], view)

    def _among(self, audit: CohortAudit) -> Self:
        """An audit's tone or filter may leave out some of these faces."""
        return self if audit.cohort is self.readings.cohort else self.of(audit.cohort, self.kind)

    def _items(self) -> Iterable[Item]:
        return self.items(CohortAudit.of(self.readings.cohort, Rules()), View())

    def to_dict(self, result: CohortAudit | None = None) -> dict[str, Any]:
        """By the groups of `result`, or else under the default rules."""
        result = result or CohortAudit.of(self.readings.cohort, Rules())
        return result.header | plain_values(self._among(result).result(result, result.methods))


_faithfulness_of = cached(4)(Faithfulness.of)


def _choose(audit: CohortAudit, view: View) -> dict[str, list[str]]:
    kinds = chosen_kinds(audit.cohort, view)
    tested = any(len(_faithfulness_of(audit.cohort, kind).readings) for kind in kinds)
    return {"kinds": kinds, "methods": audit.shown(view) if tested else []}


def _compute(
    audit: CohortAudit, kinds: Sequence[str], methods: Sequence[str]
) -> list[Deletion | Missing]:
    results: list[Deletion | Missing] = []
    for kind in kinds:
        found = _faithfulness_of(audit.cohort, kind)
        if len(found.readings):
            results.append(found.result(audit, methods))
        else:
            question = "whether these maps mark what the predictions rest on"
            results.append(not_run_yet(audit.cohort, question, "faithfulness", method=kind))
    return results or [no_maps(audit.cohort)]


def _describe(results: Sequence[Deletion | Missing], view: View) -> Iterator[Item]:
    for found in results:
        if isinstance(found, Missing):
            yield found
            continue
        yield Verdict("faithfulness-verdict", found.sentences)
        yield Plot(f"deletion-{found.maps}", partial(_deletion_curves, found))
        yield from (_table(found, method) for method in found.methods)


def _deletion_curves(found: Deletion) -> Figure:
    x, traces = np.array([0, *DELETED], dtype=float), []
    for name, steps, colour in (
        ("By the map", BY_MAP, CHANCE_COLOUR),
        ("At random", AT_RANDOM, GUIDE_COLOUR),
    ):
        means = [found.curves[step] for step in ("unedited", *steps)]
        low, high = np.array([each.ci or (np.nan, np.nan) for each in means]).T
        y = [each.value for each in means]
        line = scatter(x, y, "lines", name=name, line_color=colour, hovertemplate="%{y:.1%}")
        traces += [band(x, low, high, colour), line]
    faces = counted(found.curves["unedited"].n, "face")
    return figure(
        traces,
        "Blurring what the maps mark",
        f"{map_title(found.maps)}: {faces}, with 95% intervals. A faster fall is more faithful",
        350,
        xaxis={"title": "Percent of the picture blurred"},
        yaxis={"title": "Probability of the prediction", "range": [0, 1], "tickformat": ".0%"},
        **WITH_LEGEND,
    )


def _table(found: Deletion, method: str) -> Table:
    blocks = [*found.methods[method].items(), (EVERYONE, found.overall)]
    return Table(
        f"faithfulness-{found.maps}-{found.titles[method].plain}",
        f"Faithfulness by {found.titles[method].marked} group ({map_title(found.maps)})",
        ["Faces", "Tested", "Fall by the map", "Fall at random", "Gain"],
        [
            [
                row_name(group, outcome),
                means["gain"].n,
                *map(change_cell, means.values()),
            ]
            for group, by_outcome in blocks
            for outcome, means in by_outcome.items()
        ],
        f"The fall in the predicted class's probability, averaged over blurring {DELETED[0]}% to "
        f"{DELETED[-1]}% of the crop. A faithful map has a gain above 0. "
        + found.intervals_note
        + found.titles[method].note,
    )


faithfulness_section = Question(_compute, _describe, _choose)
