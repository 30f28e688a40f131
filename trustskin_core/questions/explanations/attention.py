"""Where the maps put their weight: the share on each part of the face, and the spread."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.subjects import Headcount
from trustskin_core.compute import cached, lazy
from trustskin_core.errors import counted, unknown
from trustskin_core.output.dots import dots
from trustskin_core.output.json_values import not_in_json, plain_values
from trustskin_core.output.sections import Caveat, Item, Level, Missing, Plot, Verdict, View
from trustskin_core.output.style import METHOD_COLOURS, Figure
from trustskin_core.output.table import Cell, Estimate, Table, percent
from trustskin_core.output.units import in_percent
from trustskin_core.questions.explanations.mean_maps import MapSample, MeanMaps, mean_maps_plot
from trustskin_core.questions.explanations.readings import (
    EVERYONE,
    OUTCOMES,
    Means,
    Readings,
    Titles,
    grouped,
    main_method,
    row_name,
    share_cell,
    titles_of,
)
from trustskin_core.questions.explanations.stored_maps import (
    chosen_kinds,
    chosen_label,
    chosen_maps,
    lacking_shares,
    no_maps,
)
from trustskin_core.questions.gaps.plots import GROUPS_ACROSS
from trustskin_core.questions.question import Question
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.means import of_difference, of_share, summed
from trustskin_core.study.maps import Maps, map_title
from trustskin_core.study.schema import AREAS, REGIONS, SHARES

REGION_TITLES = dict(
    zip(REGIONS, ("Eyes and brows", "Nose", "Mouth", "Other skin", "Background"), strict=True)
)
_ROWS = ("all", *OUTCOMES)
# To matter, a region's share must exceed its area by 3 points, and by a quarter of that area.
_LEAST_EXCESS, _LEAST_EXCESS_FOR_SIZE = 0.03, 0.25


@dataclass(frozen=True)
class Counts:
    """`mapped` of the audited `faces` have a map. The other counts are parts of `mapped`."""

    faces: int
    mapped: int
    empty: int
    five_points: int
    no_landmarks: int

    @property
    def has_regions(self) -> bool:
        return self.mapped > self.empty + self.no_landmarks


@dataclass(frozen=True)
class Shares:
    """The mean share of each region, by outcome. `even` is what an even map would give."""

    all: Means
    correct: Means
    wrong: Means
    even: dict[str, float | None]


@dataclass(frozen=True)
class GroupShares(Shares):
    """`empty` counts the group's empty maps, by outcome."""

    empty: dict[str, int]


@dataclass(frozen=True)
class AttentionShares:
    """Where one kind of map points. `empty` counts all the empty maps, by outcome."""

    maps: str
    label: str | None
    counts: Counts
    subjects: Headcount
    overall: Shares
    methods: dict[str, dict[str, GroupShares]]
    empty: dict[str, int] = not_in_json()
    titles: dict[str, Titles] = not_in_json()
    excess: Means = not_in_json()
    headline: str | None = not_in_json()
    caveats: list[str] = not_in_json()
    intervals_note: str = not_in_json()

    @property
    def title(self) -> str:
        return map_title(self.maps) + (f", labelled {self.label}" if self.label else "")


@dataclass(frozen=True, eq=False, repr=False)
class Attention:
    """The maps of the predicted class, without the empty ones. They do not depend on the rules.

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
        empty, traced = numbers["empty"].to_numpy(), numbers["outlined"].to_numpy()
        filled = wanted & (empty == 0)
        placed = filled & ~np.isnan(traced)
        # Every figure in a row uses the same faces. Without landmarks, only the spread is known.
        faces = np.flatnonzero(placed if placed.any() else filled)
        values, areas = (
            np.ascontiguousarray(numbers[list(names)].to_numpy()[faces], dtype=float)
            for names in ((*SHARES, "spread"), AREAS)
        )
        readings = Readings(cohort, faces, values, dict.fromkeys((*REGIONS, "spread"), of_share))
        blank = wanted & (empty == 1)
        tallied = (wanted, filled | blank, blank, filled & (traced == 0), filled & ~placed)
        counts = Counts(*(int(each.sum()) for each in tallied))
        return cls(kind, label, maps, readings, areas, np.flatnonzero(blank), counts)

    @lazy
    def sample(self) -> MapSample:
        return MapSample.of(self.readings, self.maps)

    @property
    def even(self) -> dict[str, float | None]:
        return _by_region(self.areas.sum(axis=0), len(self.areas))

    def by_group(self, method: MethodAudit) -> dict[str, GroupShares]:
        if (own := self._of_all_in(method)) is not self:
            return own.by_group(method.counted)
        names, cohort = method.grouping.names, self.readings.cohort
        codes, weights = grouped(method, cohort, self.readings.faces)
        areas = self.areas if weights is None else self.areas * weights[:, None]
        areas, n = summed(areas, codes, len(names)), np.bincount(codes, weights, len(names))
        found = {}
        for group, means in self.readings.by_group(method).items():
            at = names.index(group)
            empty = self._by_outcome(self.empty[method.audited_codes[self.empty] == at])
            found[group] = GroupShares(**means, even=_by_region(areas[at], n[at]), empty=empty)
        return found

    def _of_all_in(self, method: MethodAudit) -> "Attention":
        """Ratings also group photos that have no colour."""
        return (
            attention_of(method.counted.cohort, self.kind, self.label) if method.widened else self
        )

    @cached()
    def _weighted_sample(self, method: MethodAudit) -> MapSample:
        return MapSample.of(self.readings, self.maps, stands_for=method.stands_for)

    def _by_outcome(self, faces: np.ndarray) -> dict[str, int]:
        cohort = self.readings.cohort
        wrong = int(np.sum(cohort.true[faces] != cohort.predicted[faces]))
        return {"all": len(faces), "correct": len(faces) - wrong, "wrong": wrong}

    def mean_maps(self, audit: CohortAudit, methods: Collection[str]) -> MeanMaps:
        """By the groups of the main one of these methods."""
        method = audit.methods[main_method(methods)]
        if not self.counts.has_regions:
            return MeanMaps(method.title, {}, len(self.readings))
        own, total = self._of_all_in(method), method.coverage and method.coverage.rated
        sample = own._weighted_sample(method) if method.coverage else own.sample
        total = min(total or len(own.readings), len(own.readings))
        return MeanMaps(method.title, sample.by_group(method), total)

    @lazy
    def excess(self) -> Means:
        """Each region's share less its area, with intervals that hold for all together."""
        readings = self.readings
        beyond = replace(
            readings,
            values=readings.values[:, : len(REGIONS)] - self.areas,
            columns=dict.fromkeys(REGIONS, partial(of_difference, alpha=ALPHA / len(REGIONS))),
        )
        return beyond.by(np.zeros(len(readings), dtype=int), 1)[0]

    @property
    def headline(self) -> str | None:
        return favoured_sentence(self.excess, self.even) if self.counts.has_regions else None

    @property
    def caveats(self) -> list[str]:
        counts = self.counts
        if not counts.mapped and (fix := lacking_shares(self.kind, self.maps)):
            return [fix]
        found = []
        if counts.mapped < counts.faces:
            found.append(
                f"Only {counts.mapped:,} of the {counted(counts.faces, 'face')} have a map by this "
                "method."
            )
        if counts.empty:
            found.append(
                f"Left out as empty: {counted(counts.empty, 'map')}, in which no region supported "
                "the prediction."
            )
        if counts.five_points:
            found.append(
                f"For {counted(counts.five_points, 'face')} the regions are those of an average "
                "face, laid on five points, so they do not follow an open mouth or a raised brow."
            )
        if counts.no_landmarks:
            found.append(
                f"{counted(counts.no_landmarks, 'map')} came without landmarks, so without regions."
            )
        return found

    def result(self, audit: CohortAudit, methods: Collection[str]) -> AttentionShares:
        """By the groups of these methods."""
        return AttentionShares(
            maps=self.kind,
            label=self.label,
            counts=self.counts,
            subjects=self.readings.headcount,
            overall=Shares(**self.readings.overall, even=self.even),
            methods={name: self.by_group(audit.methods[name]) for name in methods},
            empty=self._by_outcome(self.empty),
            titles={name: titles_of(audit.methods[name]) for name in methods},
            excess=self.excess,
            headline=self.headline,
            caveats=self.caveats,
            intervals_note=self.readings.intervals_note,
        )

    def items(self, audit: CohortAudit, view: View) -> Iterator[Item]:
        """The mean maps take the longest, so they wait until their figure is drawn."""
        methods = audit.shown(view)
        found = self.result(audit, methods)
        return _items(found, lambda: mean_maps_plot(self.mean_maps(audit, methods)))

    def to_dict(self, audit: CohortAudit) -> dict[str, Any]:
        return plain_values(self.result(audit, audit.methods))


attention_of = cached(4)(Attention.of)


def favoured_sentence(excess: Means, even: Mapping[str, float | None]) -> str:
    """Whether any region draws clearly more of the attention than its size would give it."""
    if not any(each.ci for each in excess.values()):
        return "Too few people have maps to say whether the maps favour any region."
    favoured = {
        region: (area + more.value, area)
        for region, more in excess.items()
        if (area := even[region]) and more.value and more.ci and more.ci[0] > 0
        if more.value >= max(_LEAST_EXCESS, _LEAST_EXCESS_FOR_SIZE * area)
    }
    if not favoured:
        return "The maps are not shown to favour any region by enough to matter."
    most = max(favoured, key=lambda region: favoured[region][0] / favoured[region][1])
    share, size = map(in_percent, favoured[most])
    start, how = ("Allowing for size, the", " most") if len(favoured) > 1 else ("The", "")
    return (
        f"{start} maps favour the {REGION_TITLES[most].lower()}{how}, "
        f"with {share} of the attention on {size} of the picture."
    )


def _by_region(sums: np.ndarray, n: float) -> dict[str, float | None]:
    known = n and not np.isnan(sums).any()
    return {region: float(sums[at] / n) if known else None for at, region in enumerate(REGIONS)}


def _choose(audit: CohortAudit, view: View) -> dict[str, Any]:
    if not (kinds := chosen_kinds(audit.cohort, view)):
        return {}
    return {"kinds": kinds, "label": chosen_label(audit.cohort, view), "methods": audit.shown(view)}


def _compute(
    audit: CohortAudit,
    kinds: Sequence[str] = (),
    label: str | None = None,
    methods: Sequence[str] = (),
) -> Sequence[tuple[AttentionShares, MeanMaps]] | Missing:
    found = [attention_of(audit.cohort, kind, label) for kind in kinds]
    results = [(each.result(audit, methods), each.mean_maps(audit, methods)) for each in found]
    return results or no_maps(audit.cohort)


def _describe(
    results: Sequence[tuple[AttentionShares, MeanMaps]] | Missing, view: View
) -> Iterator[Item]:
    if isinstance(results, Missing):
        yield results
        return
    for found, means in results:
        yield from _items(found, partial(mean_maps_plot, means))


def _items(found: AttentionShares, draw_means: Callable[[], Figure]) -> Iterator[Item]:
    if found.headline:
        yield Verdict("attention-verdict", [found.headline])
    level = Level.NOTE if found.headline else Level.WARNING
    yield from (Caveat(level, text) for text in found.caveats)
    if found.counts.has_regions:
        yield Plot(f"attention-{found.maps}", partial(_excess_dots, found))
        wide = len(found.methods[main_method(found.methods)]) > GROUPS_ACROSS
        yield Plot(f"mean-maps-{found.maps}", draw_means, wide=wide)
    yield from (_table(found, method) for method in found.methods)


def _excess_dots(found: AttentionShares) -> Figure:
    rows = {}
    for region, title in REGION_TITLES.items():
        more, area = found.excess[region], found.overall.even[region]
        rows[title] = Estimate(None, form=".1f")
        if area and more.value is not None:
            ci = more.ci and (max(1 + more.ci[0] / area, 0), 1 + more.ci[1] / area)
            rows[title] = Estimate(1 + more.value / area, ci, form=".1f")
    maps = counted(found.overall.all["spread"].n, "map")
    return dots(
        rows,
        [METHOD_COLOURS["hl"]] * len(REGIONS),
        "Attention for each region's size",
        f"{found.title}: {maps}, with 95% intervals for all regions together",
        "Times the attention of an even map",
        line_at=1,
        height=350,
    )


def _table(found: AttentionShares, method: str) -> Table:
    titles, groups = found.titles[method], found.methods[method]
    blocks = [(group, shares, shares.empty) for group, shares in groups.items()]
    rows: list[list[Cell]] = []
    for group, shares, blank in (*blocks, (EVERYONE, found.overall, found.empty)):
        for outcome in _ROWS:
            means, name = getattr(shares, outcome), row_name(group, outcome)
            cells = map(share_cell, means.values())
            rows.append([name, means["spread"].n, blank[outcome], *cells])
        if None not in shares.even.values():
            even = map(percent, (*shares.even.values(), 1.0))
            rows.append([f"{group}, an even map", None, None, *even])
    return Table(
        f"attention-{found.maps}-{titles.plain}",
        f"Attention by {titles.marked} group ({found.title})",
        ["Faces", "Maps", "Empty", *REGION_TITLES.values(), "Spread"],
        rows,
        "Mean share of each map on each region. An even map's shares are the regions' areas. "
        "Spread is the share of the crop that a map effectively covers. Empty maps are in no mean. "
        f"{found.intervals_note} Attention differs by emotion, so groups can differ by class mix "
        f"alone.{titles.note}",
    )


attention_section = Question(_compute, _describe, _choose)
