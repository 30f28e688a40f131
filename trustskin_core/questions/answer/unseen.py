"""What the faces that no group counts could do to a gap.

Some have no group, since their colour was not measured or is implausible. Others have a group and
no prediction.
"""

from dataclasses import dataclass

import numpy as np

from trustskin_core.cohorts.audit import MethodAudit
from trustskin_core.errors import Message, Remedy, counted
from trustskin_core.stats.intervals import Interval
from trustskin_core.stats.metrics import Metrics, ratio
from trustskin_core.tone.scales import IMPLAUSIBLE

# Lost faces matter if the model's results on them differ from the rest by this many standard
# deviations, and if they could move a group's figure by this much.
_DEVIATIONS, _LEAST_SHIFT = 2, 0.02
# If this much more of one group than of another has no prediction, the rest may not be like it.
MOST_UNANSWERED = 0.05


@dataclass(frozen=True)
class Lost:
    """`n` faces have no group, and the model is right on the share `rate` of them.

    `shifts` gives how far each group's figure would move if all of them belonged to it.
    """

    n: int
    rate: float
    shifts: dict[str, float]

    @property
    def group(self) -> str:
        """The group that they could move furthest."""
        return max(self.shifts, key=lambda name: abs(self.shifts[name]))

    @property
    def reach(self) -> float:
        return abs(self.shifts[self.group])

    def least(self, gap: float, higher: str, lower: str) -> float:
        """What would be left of the gap between two groups, if all were of one of them."""
        return gap + min(self.shifts[higher], -self.shifts[lower], 0)

    def widened(self, ci: Interval, least: float, most: float = np.inf) -> Interval:
        """The gap's interval, grown to hold whatever these faces could do."""
        return min(ci[0], least), min(ci[1] + self.reach, most)

    def accounting_for(self, better: str, worse: str) -> Message:
        return Message(
            f"The {self.n:,} faces with no usable colour could account for the whole gap between "
            f"{better} and {worse}.",
            Remedy("see why they were left out", command="export"),
        )


def lost_faces(method: MethodAudit, label: str | None = None) -> Lost | None:
    """For accuracy, or for one label's recall. None unless the loss is uneven enough to matter."""
    compared = Metrics(method.compared_cube)
    if not method.grouping.by_colour or not compared.n.any():
        return None
    faces, right = np.array([method.cohort.lost.get(name, (0, 0)) for name in method.classes]).T
    if aside := method.by_group.get(IMPLAUSIBLE):
        faces, right = faces + aside.support, right + aside.correct
    kept = compared.support.any(axis=0)
    if label is not None:
        kept &= np.array(method.classes) == label
    faces, right = faces[kept], right[kept]
    sizes, hits = compared.support[:, kept], compared.correct[:, kept]
    usual = (hits.sum(axis=0) + 0.5) / (sizes.sum(axis=0) + 1)
    if abs(right.sum() - faces @ usual) <= _DEVIATIONS * np.sqrt(faces @ (usual * (1 - usual))):
        return None
    sizes, hits = sizes.sum(axis=1), hits.sum(axis=1)
    moved = (hits + right.sum()) / (sizes + faces.sum()) - ratio(hits, sizes)
    groups = zip(method.grouping.compared, moved.tolist(), sizes, strict=True)
    shifts = {name: shift for name, shift, n in groups if n}
    found = Lost(int(faces.sum()), float(right.sum() / faces.sum()), shifts)
    return found if found.reach >= _LEAST_SHIFT else None


def unanswered_counts(method: MethodAudit) -> dict[str, tuple[int, int]]:
    """How many labelled faces have no prediction, and of how many, in each compared group."""
    missing, groups = method.unpredicted, method.by_group
    faces = {name: missing[name] + groups[name].faces for name in method.grouping.compared}
    return {name: (missing[name], n) for name, n in faces.items() if n}


def unanswered_shares(method: MethodAudit) -> dict[str, float]:
    return {name: missing / faces for name, (missing, faces) in unanswered_counts(method).items()}


def _unevenness(method: MethodAudit, group: str) -> float:
    """How many of the group's estimated faces are worth one. It is 1 where counts are exact."""
    return max(method.by_group[group].faces / max(method.worth[group], 1), 1)


def unevenly_unanswered(method: MethodAudit) -> str | None:
    """A sentence, if one group lacks predictions clearly more often than the others."""
    counts = unanswered_counts(method)
    all_missing, all_faces = (sum(each[at] for each in counts.values()) for at in (0, 1))
    if len(counts) < 2 or not all_missing:
        return None
    usual = all_missing / all_faces
    by_share = sorted(counts.items(), key=lambda each: -each[1][0] / each[1][1])
    for name, (missing, faces) in by_share:
        others = all_faces - faces
        share, rest = missing / faces, (all_missing - missing) / others
        error = np.sqrt(usual * (1 - usual) * (1 / faces + 1 / others) * _unevenness(method, name))
        if share - rest > max(MOST_UNANSWERED, 3 * error):
            return (
                f"There is no prediction for {share:.0%} of the {name} group "
                f"({counted(missing, 'face')}), against {rest:.0%} of the others."
            )
    return None
