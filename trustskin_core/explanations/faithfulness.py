"""Faithfulness: does deleting what a map marks cost the prediction more than deleting at random?"""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from trustskin_core.explanations.readings import Means, Readings, as_dict
from trustskin_core.explanations.stored_maps import chosen_maps
from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.cohort import Cohort
from trustskin_core.memo import lazy
from trustskin_core.stats.means import of_difference, of_share
from trustskin_core.study.experiments import AT_RANDOM, BY_MAP, DELETED, DELETION, deletion_shards
from trustskin_core.study.maps import map_title
from trustskin_core.study.shards import current_rows

_STEPS = ("unedited", *BY_MAP, *AT_RANDOM)


@dataclass(frozen=True, eq=False)
class Faithfulness:
    """`readings` are the falls in the predicted class's probability, averaged over the steps.

    They are `by_map`, `at_random`, and the `gain` of the first over the second.
    """

    method: str
    readings: Readings
    probabilities: Readings

    @classmethod
    def of(cls, cohort: Cohort, method: str | None = None) -> Self:
        """From the results stored for the maps as they are now. There may be none."""
        method, maps = chosen_maps(cohort, method)
        assert cohort.model is not None
        study, rows = cohort.study, cohort.rows[cohort.audited]
        shards = deletion_shards(study.model_store(cohort.model.info.name), method)
        stored = current_rows(shards.read(DELETION.names), study.faces.iloc[rows])
        checksums = maps.numbers["checksum"].to_numpy()[rows]
        faces = np.flatnonzero(stored["checksum"].to_numpy(dtype=float) == checksums)
        steps = stored.iloc[faces][list(_STEPS)].astype(float)
        by_map, at_random = (
            steps["unedited"] - steps[list(names)].mean(axis=1) for names in (BY_MAP, AT_RANDOM)
        )
        falls = np.column_stack([by_map, at_random, by_map - at_random])
        columns = dict.fromkeys(("by_map", "at_random", "gain"), of_difference)
        return cls(
            method,
            Readings(cohort, faces, falls, columns),
            Readings(cohort, faces, steps.to_numpy(), dict.fromkeys(_STEPS, of_share)),
        )

    @lazy
    def curves(self) -> Means:
        """The mean probability at each step."""
        return self.probabilities.by(np.zeros(len(self.readings), dtype=int), 1)[0]

    @property
    def verdict(self) -> str:
        means, title = self.readings.overall["all"], map_title(self.method)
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

    def to_dict(self, result: Audit) -> dict[str, Any]:
        by_group = {name: self.readings.by_group(each) for name, each in result.methods.items()}
        return {
            "maps": self.method,
            "subjects": asdict(self.readings.headcount),
            "verdict": self.verdict,
            "deleted": [share / 100 for share in DELETED],
            "curves": as_dict(self.curves),
            "overall": as_dict(self.readings.overall),
            "methods": as_dict(by_group),
        }
