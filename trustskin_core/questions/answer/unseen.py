"""What the faces that no group counts could do to a gap.

Some have no group, since their colour was not measured or is implausible. Others have a group and
no prediction.
"""

from dataclasses import dataclass

import numpy as np

from trustskin_core.cohorts.audit import MethodAudit
from trustskin_core.errors import counted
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


def unanswered_shares(method: MethodAudit) -> dict[str, float]:
    """The share of each compared group's labelled faces that have no prediction."""
    missing, groups = method.unpredicted, method.by_group
    faces = {name: missing[name] + int(groups[name].n) for name in method.grouping.compared}
    return {name: missing[name] / n for name, n in faces.items() if n}


def unevenly_unanswered(method: MethodAudit) -> str | None:
    """A sentence, if one group lacks predictions clearly more often than the others."""
    shares, missing = unanswered_shares(method), method.unpredicted
    if len(shares) < 2 or not any(shares.values()):
        return None
    faces = {name: missing[name] + int(method.by_group[name].n) for name in shares}
    all_missing, all_faces = sum(missing[name] for name in shares), sum(faces.values())
    usual = all_missing / all_faces
    for name in sorted(shares, key=lambda name: -shares[name]):
        others = all_faces - faces[name]
        rest = (all_missing - missing[name]) / others
        error = np.sqrt(usual * (1 - usual) * (1 / faces[name] + 1 / others))
        if shares[name] - rest > max(MOST_UNANSWERED, 3 * error):
            return (
                f"There is no prediction for {shares[name]:.0%} of the {name} group "
                f"({counted(missing[name], 'face')}), against {rest:.0%} of the others."
            )
    return None
