"""Faithfulness: does deleting what a map marks cost the prediction more than deleting at random?"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import plotly.graph_objects as go

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.compute import lazy
from trustskin_core.errors import counted
from trustskin_core.output.json_values import plain_values
from trustskin_core.output.sections import Item, Plot, Verdict, View
from trustskin_core.output.shown import Shown
from trustskin_core.output.style import (
    CHANCE_COLOUR,
    GUIDE_COLOUR,
    WITH_LEGEND,
    band,
    figure,
    named_axis,
)
from trustskin_core.output.table import Table
from trustskin_core.questions.explanations.readings import (
    EVERYONE,
    OUTCOMES,
    Means,
    Readings,
    mean_bars,
    mean_cell,
    outcome_rows,
)
from trustskin_core.questions.explanations.stored_maps import chosen_maps
from trustskin_core.stats.means import of_difference, of_share
from trustskin_core.study.experiments import AT_RANDOM, BY_MAP, DELETED, DELETION, deletion_shards
from trustskin_core.study.maps import map_title
from trustskin_core.study.shards import current_rows
from trustskin_core.tone.rules import Rules

_STEPS = ("unedited", *BY_MAP, *AT_RANDOM)


@dataclass(frozen=True, eq=False, repr=False)
class Faithfulness(Shown):
    """`readings` are the falls in the predicted class's probability, averaged over the steps.

    They are `by_map`, `at_random`, and the `gain` of the first over the second.
    """

    kind: str
    readings: Readings
    probabilities: Readings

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
        return cls(
            kind,
            Readings(cohort, faces, falls, columns),
            Readings(cohort, faces, steps.to_numpy(), dict.fromkeys(_STEPS, of_share)),
        )

    @lazy
    def curves(self) -> Means:
        """The mean probability at each step."""
        return self.probabilities.by(np.zeros(len(self.readings), dtype=int), 1)[0]

    @property
    def verdict(self) -> str:
        means, title = self.readings.overall["all"], map_title(self.kind)
        gain = means["gain"]
        if gain.ci is None:
            return f"Too few people were tested to say whether the {title} maps are faithful."
        low, high = gain.ci
        standing = "cannot be told from random ones"
        if low > 0:
            standing = "are more faithful than random ones"
        elif high < 0:
            standing = "are less faithful than random ones, so do not rely on them"
        verdict = (
            f"The {title} maps {standing}. On {self.readings.size}, blurring what they mark "
            f"lowers the predicted class's probability by {means['by_map'].value:.3f}, against "
            f"{means['at_random'].value:.3f} at random (a gain of {gain.value:+.3f}, 95% interval "
            f"{low:+.3f} to {high:+.3f})."
        )
        return " ".join(filter(None, (verdict, self.readings.independence)))

    @property
    def method(self) -> str:
        """The released name of `kind`."""
        return self.kind

    def items(self, result: CohortAudit, view: View) -> Iterator[Item]:
        methods = {name: result.methods[name] for name in result.shown(view)}
        drawn = methods.get("hl") or next(iter(methods.values()))
        yield Verdict("faithfulness-verdict", [self.verdict])
        yield Plot(f"deletion-{self.kind}", partial(deletion_curves, self), owner=self)
        yield Plot(f"gain-{self.kind}", partial(gain_bars, self, drawn))
        yield from (faithfulness_table(self, each) for each in methods.values())

    def _items(self) -> Iterable[Item]:
        return self.items(CohortAudit.of(self.readings.cohort, Rules()), View())

    def to_dict(self, result: CohortAudit | None = None) -> dict[str, Any]:
        """By the groups of `result`, or else under the paper's rules."""
        result = result or CohortAudit.of(self.readings.cohort, Rules())
        if result.cohort is not self.readings.cohort:
            return self.of(result.cohort, self.kind).to_dict(result)
        by_group = {name: self.readings.by_group(each) for name, each in result.methods.items()}
        return result.header | {
            "maps": self.kind,
            "subjects": asdict(self.readings.headcount),
            "verdict": self.verdict,
            "deleted": [share / 100 for share in DELETED],
            "curves": plain_values(self.curves),
            "overall": plain_values(self.readings.overall),
            "methods": plain_values(by_group),
        }


def deletion_curves(found: Faithfulness) -> go.Figure:
    x, traces = np.array([0, *DELETED], dtype=float), []
    for name, steps, colour in (
        ("By the map", BY_MAP, CHANCE_COLOUR),
        ("At random", AT_RANDOM, GUIDE_COLOUR),
    ):
        means = [found.curves[step] for step in ("unedited", *steps)]
        low, high = np.array([each.ci or (np.nan, np.nan) for each in means]).T
        line = go.Scatter(
            name=name,
            x=x.tolist(),
            y=[each.value for each in means],
            mode="lines",
            line={"color": colour},
            hovertemplate="%{y:.3f}",
        )
        traces += [band(x, low, high, colour), line]
    return figure(
        traces,
        "Deleting what the maps mark",
        f"{map_title(found.kind)}: {counted(len(found.readings), 'face')}, with 95% intervals",
        380,
        xaxis={"title": "Percent of the crop blurred"},
        yaxis={"title": "Probability of the prediction", "range": [0, 1]},
        **WITH_LEGEND,
    )


def gain_bars(found: Faithfulness, method: MethodAudit) -> go.Figure:
    groups, traces = found.readings.by_group(method), []
    for place, (outcome, colour) in enumerate(zip(OUTCOMES, ("#0072b2", "#e69f00"), strict=True)):
        means = [each[outcome]["gain"] for each in groups.values()]
        traces += mean_bars(outcome.capitalize(), means, place, len(OUTCOMES), colour)
    return figure(
        traces,
        f"Gain over random, by {method.title} group",
        "Above 0, the map marks what the prediction rests on",
        380,
        barmode="overlay",
        xaxis=named_axis(list(groups), range=[-0.5, len(groups) - 0.5]),
        yaxis={"title": "Extra fall in probability"},
        **WITH_LEGEND,
    )


def faithfulness_table(found: Faithfulness, method: MethodAudit) -> Table:
    blocks = [*found.readings.by_group(method).items(), (EVERYONE, found.readings.overall)]
    return Table(
        f"faithfulness-{found.kind}-{method.grouping.title}",
        f"Faithfulness by {method.title} group ({map_title(found.kind)})",
        ["Faces", "Tested", "Fall by the map", "Fall at random", "Gain"],
        [
            [name, means["gain"].n, *(mean_cell(each, signed=True) for each in means.values())]
            for group, by_outcome in blocks
            for _, name, means in outcome_rows(group, by_outcome)
        ],
        f"The fall in the predicted class's probability, averaged over blurring {DELETED[0]}% to "
        f"{DELETED[-1]}% of the crop. A faithful map has a gain above 0. "
        + found.readings.intervals_note,
    )
