"""Where the maps put their weight: the share on each part of the face, and the spread."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import plotly.graph_objects as go

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.compute import lazy
from trustskin_core.errors import counted, unknown
from trustskin_core.output.json_values import plain_values
from trustskin_core.output.sections import Caveat, Item, Level, Plot, Verdict, View
from trustskin_core.output.style import (
    CHANCE_COLOUR,
    WITH_LEGEND,
    figure,
    group_colour,
    named_axis,
    side_by_side,
)
from trustskin_core.output.table import Cell, Table
from trustskin_core.questions.explanations.mean_maps import MapSample, mean_maps
from trustskin_core.questions.explanations.readings import (
    EVERYONE,
    OUTCOMES,
    Readings,
    mean_bars,
    mean_cell,
    outcome_rows,
)
from trustskin_core.questions.explanations.stored_maps import chosen_maps, lacking_shares
from trustskin_core.questions.gaps.plots import has_many_groups
from trustskin_core.stats.means import of_share, summed
from trustskin_core.study.maps import Maps, map_title
from trustskin_core.study.schema import AREAS, REGIONS, SHARES

REGION_TITLES = dict(
    zip(REGIONS, ("Eyes and brows", "Nose", "Mouth", "Other skin", "Background"), strict=True)
)


@dataclass(frozen=True)
class Counts:
    """Of the audited `faces`, those `mapped`. The rest count among the mapped."""

    faces: int
    mapped: int
    empty: int
    five_points: int
    no_landmarks: int


@dataclass(frozen=True, eq=False, repr=False)
class Attention:
    """The maps of the predicted class, less the empty ones. No rule changes what this holds.

    `areas` are the regions' shares of each map's box: what an even map would give.
    """

    kind: str
    label: str | None
    maps: Maps
    readings: Readings
    areas: np.ndarray
    empty: np.ndarray
    counts: Counts

    @classmethod
    def of(cls, cohort: Cohort, kind: str | None = None, label: str | None = None) -> Self:
        """`label` keeps only the faces of one true class."""
        kind, maps = chosen_maps(cohort, kind)
        if label is not None and label not in cohort.classes:
            raise unknown("label", label, cohort.classes)
        wanted = np.ones(len(cohort.true), dtype=bool)
        if label is not None:
            wanted = cohort.true == cohort.classes.index(label)
        numbers = maps.numbers.iloc[cohort.rows[cohort.audited]]
        empty, outlined = numbers["empty"].to_numpy(), numbers["outlined"].to_numpy()
        filled = wanted & (empty == 0)
        placed = filled & ~np.isnan(outlined)
        # One set of faces stands behind a row. Without any landmarks there is still the spread.
        faces = np.flatnonzero(placed if placed.any() else filled)
        values, areas = (
            np.ascontiguousarray(numbers[list(names)].to_numpy()[faces])
            for names in ((*SHARES, "spread"), AREAS)
        )
        readings = Readings(cohort, faces, values, dict.fromkeys((*REGIONS, "spread"), of_share))
        blank = wanted & (empty == 1)
        tallied = (wanted, filled | blank, blank, filled & (outlined == 0), filled & ~placed)
        counts = Counts(*(int(each.sum()) for each in tallied))
        return cls(kind, label, maps, readings, areas, np.flatnonzero(blank), counts)

    @property
    def title(self) -> str:
        return map_title(self.kind) + (f", labelled {self.label}" if self.label else "")

    @property
    def has_regions(self) -> bool:
        return self.counts.mapped > self.counts.empty + self.counts.no_landmarks

    @lazy
    def sample(self) -> MapSample:
        return MapSample.of(self.readings, self.maps)

    @lazy
    def even(self) -> dict[str, float | None]:
        return _by_region(self.areas.sum(axis=0), len(self.areas))

    def even_by_group(self, method: MethodAudit) -> dict[str, dict[str, float | None]]:
        codes, names = self.readings.codes(method), method.grouping.names
        sums, n = summed(self.areas, codes, len(names)), np.bincount(codes, minlength=len(names))
        found = dict(zip(names, map(_by_region, sums, n), strict=True))
        return {group: found[group] for group in method.grouping.compared}

    def empty_by_group(self, method: MethodAudit) -> dict[str, dict[str, int]]:
        cohort, names = method.cohort, method.grouping.names
        wrong = cohort.true[self.empty] != cohort.predicted[self.empty]
        cells = 2 * method.audited_codes[self.empty].astype(int) + wrong
        tally = np.bincount(cells, minlength=2 * len(names)).reshape(-1, 2).tolist()
        return {
            group: {"all": right + missed, "correct": right, "wrong": missed}
            for group, (right, missed) in zip(names, tally, strict=True)
        }

    @property
    def headline(self) -> str | None:
        """The region that draws the most attention for its size."""
        means = self.readings.overall["all"]
        shares = {name: (means[name].value, self.even[name]) for name in REGION_TITLES}
        ratios = {name: share / area for name, (share, area) in shares.items() if share and area}
        if not ratios:
            return None
        most = max(ratios, key=ratios.__getitem__)
        return (
            f"For its size, the maps favour one region most: {REGION_TITLES[most].lower()}, with "
            f"{shares[most][0]:.1%} of the attention on {shares[most][1]:.1%} of the crop."
        )

    @property
    def caveats(self) -> list[str]:
        counts = self.counts
        if not counts.mapped and (fix := lacking_shares(self.kind, self.maps)):
            return [fix]
        said = {
            f"Only {counts.mapped:,} of the {counted(counts.faces, 'face')} have a map by this "
            "method.": counts.mapped < counts.faces,
            f"Left out as empty: {counted(counts.empty, 'map')}, in which no region spoke for the "
            "prediction.": counts.empty,
            f"For {counted(counts.five_points, 'face')} the regions are those of an average face, "
            "laid on five points, so they do not follow an open mouth or a raised brow.": (
                counts.five_points
            ),
            f"{counted(counts.no_landmarks, 'map')} came without landmarks, so without regions.": (
                counts.no_landmarks
            ),
        }
        return [sentence for sentence, applies in said.items() if applies]

    def items(self, result: CohortAudit, view: View) -> Iterator[Item]:
        methods = {name: result.methods[name] for name in result.shown(view)}
        outcomes = {each: each.capitalize() for each in ("all", *OUTCOMES)}
        outcome = view.one("outcome", "Bars for predictions", outcomes, "all")
        if self.headline:
            yield Verdict("attention-verdict", [self.headline])
        yield from (Caveat(Level.NOTE, text) for text in self.caveats)
        if self.has_regions:
            method = methods.get("hl") or next(iter(methods.values()))
            wide = has_many_groups(method)
            yield Plot(
                f"mean-maps-{self.kind}",
                lambda: mean_maps(self.sample, len(self.readings), method),
                wide=wide,
            )
            yield Plot(
                f"attention-{self.kind}", partial(share_bars, self, method, outcome), wide=wide
            )
        yield from (attention_table(self, each) for each in methods.values())

    def to_dict(self, result: CohortAudit) -> dict[str, Any]:
        methods = {}
        for name, method in result.methods.items():
            even, empty = self.even_by_group(method), self.empty_by_group(method)
            methods[name] = {
                group: means | {"even": even[group], "empty": empty[group]}
                for group, means in self.readings.by_group(method).items()
            }
        return {
            "maps": self.kind,
            "label": self.label,
            "counts": asdict(self.counts),
            "subjects": asdict(self.readings.headcount),
            "overall": plain_values(self.readings.overall | {"even": self.even}),
            "methods": plain_values(methods),
        }


def _by_region(sums: np.ndarray, n: int) -> dict[str, float | None]:
    known = n and not np.isnan(sums).any()
    return {region: float(sums[at] / n) if known else None for at, region in enumerate(REGIONS)}


def share_bars(found: Attention, method: MethodAudit, outcome: str = "all") -> go.Figure:
    groups = found.readings.by_group(method)
    traces: list[Any] = []
    even, marks = found.even_by_group(method), []
    for place, (group, by_outcome) in enumerate(groups.items()):
        means = [by_outcome[outcome][region] for region in REGION_TITLES]
        colour = group_colour(group, method.grouping.names)
        traces += mean_bars(group, means, place, len(groups), colour)
        at, _ = side_by_side(len(means), place, len(groups))
        marks += list(zip(at.tolist(), even[group].values(), strict=True))
    traces.append(
        go.Scatter(
            name="An even map",
            x=[x for x, _ in marks],
            y=[y for _, y in marks],
            mode="markers",
            marker={"symbol": "diamond", "size": 8, "color": CHANCE_COLOUR}
            | {"line": {"color": "#ffffff", "width": 1}},
            hovertemplate="Area: %{y:.3f}<extra></extra>",
        )
    )
    n = sum(each[outcome]["spread"].n for each in groups.values())
    which = "" if outcome == "all" else f" of {outcome} predictions"
    return figure(
        traces,
        f"Where the maps point, by {method.title} group",
        f"{found.title}: {counted(n, 'map')}{which}, with 95% intervals",
        440,
        barmode="overlay",
        xaxis=named_axis(list(REGION_TITLES.values()), range=[-0.5, len(REGION_TITLES) - 0.5]),
        yaxis={"title": "Share of the map", "rangemode": "tozero"},
        **WITH_LEGEND,
    )


def attention_table(found: Attention, method: MethodAudit) -> Table:
    groups = found.readings.by_group(method)
    even, empty = found.even_by_group(method), found.empty_by_group(method)
    everyone = {key: sum(each[key] for each in empty.values()) for key in found.readings.overall}
    blocks = [(group, means, even[group], empty[group]) for group, means in groups.items()]
    rows: list[list[Cell]] = []
    for group, by_outcome, areas, blank in (
        *blocks,
        (EVERYONE, found.readings.overall, found.even, everyone),
    ):
        for outcome, name, means in outcome_rows(group, by_outcome):
            rows.append([name, means["spread"].n, blank[outcome], *map(mean_cell, means.values())])
        if None not in areas.values():
            rows.append([f"{group}, an even map", None, None, *areas.values(), 1.0])
    return Table(
        f"attention-{found.kind}-{method.grouping.title}",
        f"Attention by {method.title} group ({found.title})",
        ["Faces", "Maps", "Empty", *REGION_TITLES.values(), "Spread"],
        rows,
        "Mean share of each map on each region. An even map's shares are the regions' areas. "
        "Spread is the share of the crop that a map effectively covers. Empty maps are in no mean. "
        f"{found.readings.intervals_note} Attention differs by emotion, so groups can "
        "differ by class "
        "mix alone.",
    )
