"""Where a person has several photos: how often a method changes that person's group."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from trustskin_core.output.table import Table, percent
from trustskin_core.study.study import Study
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import METHOD_TITLES, assign_groups
from trustskin_core.tone.rules import Rules


@dataclass(frozen=True)
class Repeats:
    """Of `people` with two or more measured photos, `changed` are not always in one group.

    That share grows with the photos per person. `pairs_differing` does not: it is the chance that
    two photos of one person disagree, averaged over people.
    """

    people: int
    photos: int
    changed: int
    pairs_differing: float


@dataclass(frozen=True, eq=False)
class RepeatedPhotos:
    """The measured photos of those who have several, with each photo's person and their count."""

    colours: Colours
    people: np.ndarray
    photos: np.ndarray

    @classmethod
    def of(cls, study: Study, chosen: np.ndarray) -> Self:
        subjects = study.labels["subject"].where(chosen & study.measured)
        rows = np.flatnonzero(subjects.notna() & subjects.duplicated(keep=False))
        people = pd.factorize(subjects.iloc[rows])[0]
        return cls(study.colours_at(rows), people, np.bincount(people))

    def repeats(self, rules: Rules) -> dict[str, Repeats]:
        """For each method. Empty if nobody has two measured photos."""
        if not len(self.people):
            return {}
        found, photos = {}, self.photos
        for method, grouping in assign_groups(self.colours, rules).methods.items():
            cells = grouping.codes.astype(np.int64) * len(photos) + self.people
            counts = np.bincount(cells, minlength=len(grouping.names) * len(photos))
            counts = counts.reshape(-1, len(photos))
            agreeing = (counts * (counts - 1)).sum(axis=0) / (photos * (photos - 1))
            changed = int((counts.max(axis=0) < photos).sum())
            found[method] = Repeats(len(photos), len(cells), changed, float(1 - agreeing.mean()))
        return found


def repeats_table(found: Mapping[str, Repeats]) -> Table:
    return Table(
        "repeats",
        "One person, several photos",
        ["Method", "People with several photos", "Not always in one group", "Pairs that differ"],
        [
            [
                METHOD_TITLES.get(name, name),
                each.people,
                each.changed,
                percent(each.pairs_differing),
            ]
            for name, each in found.items()
        ],
    )
