"""Where a person has several photos: how often a method changes that person's group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trustskin_core.study.study import Study
from trustskin_core.tone.groups import assign_groups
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


def find_repeats(study: Study, chosen: np.ndarray, rules: Rules) -> dict[str, Repeats]:
    """For each method. Empty if nobody has two measured photos."""
    subjects = study.labels["subject"].where(chosen & study.measured)
    rows = np.flatnonzero(subjects.notna() & subjects.duplicated(keep=False))
    if not len(rows):
        return {}
    people, names = pd.factorize(subjects.iloc[rows])
    found = {}
    for method, grouping in assign_groups(study.colours[rows], rules).methods.items():
        groups = len(grouping.names)
        counts = np.bincount(people * groups + grouping.codes, minlength=len(names) * groups)
        counts = counts.reshape(-1, groups)
        photos = counts.sum(axis=1)
        agreeing = (counts * (counts - 1)).sum(axis=1) / (photos * (photos - 1))
        changed = int((counts.max(axis=1) < photos).sum())
        found[method] = Repeats(len(names), len(rows), changed, float(1 - agreeing.mean()))
    return found
