"""Where a method's maps put their weight: the share on each part of the face, and the spread."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from trustskin_core.errors import counted, unknown
from trustskin_core.explanations.mean_maps import MapSample
from trustskin_core.explanations.readings import Readings, as_dict
from trustskin_core.explanations.stored_maps import chosen_maps, lacking_shares
from trustskin_core.fairness.audit import Audit, MethodAudit
from trustskin_core.fairness.cohort import Cohort
from trustskin_core.memo import lazy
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


@dataclass(frozen=True, eq=False)
class Attention:
    """The maps of the predicted class, less the empty ones. No rule changes what this holds.

    `areas` are the regions' shares of each map's box: what an even map would give.
    """

    method: str
    label: str | None
    maps: Maps
    readings: Readings
    areas: np.ndarray
    empty: np.ndarray
    counts: Counts

    @classmethod
    def of(cls, cohort: Cohort, method: str | None = None, label: str | None = None) -> Self:
        """`label` keeps only the faces of one true class."""
        method, maps = chosen_maps(cohort, method)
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
        return cls(method, label, maps, readings, areas, np.flatnonzero(blank), counts)

    @property
    def title(self) -> str:
        return map_title(self.method) + (f", labelled {self.label}" if self.label else "")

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
        if not counts.mapped and (fix := lacking_shares(self.method, self.maps)):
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

    def to_dict(self, result: Audit) -> dict[str, Any]:
        methods = {}
        for name, method in result.methods.items():
            even, empty = self.even_by_group(method), self.empty_by_group(method)
            methods[name] = {
                group: means | {"even": even[group], "empty": empty[group]}
                for group, means in self.readings.by_group(method).items()
            }
        return {
            "maps": self.method,
            "label": self.label,
            "counts": asdict(self.counts),
            "subjects": asdict(self.readings.headcount),
            "overall": as_dict(self.readings.overall | {"even": self.even}),
            "methods": as_dict(methods),
        }


def _by_region(sums: np.ndarray, n: int) -> dict[str, float | None]:
    known = n and not np.isnan(sums).any()
    return {region: float(sums[at] / n) if known else None for at, region in enumerate(REGIONS)}
