"""All that a study can say about its own measuring, apart from the lighting experiment."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trustskin_core.errors import unknown
from trustskin_core.files import StrPath
from trustskin_core.measurement.ratings import Ratings, find_ratings
from trustskin_core.measurement.reference import Reference
from trustskin_core.measurement.repeats import RepeatedPhotos, Repeats
from trustskin_core.study.study import Study, as_study
from trustskin_core.tables.names import split_name
from trustskin_core.tone.rules import Rules
from trustskin_core.version import __version__


@dataclass(frozen=True, eq=False)
class MeasurementCheck:
    """`chosen` are the images of `split` whose attributes equal those in `where`."""

    study: Study
    split: str
    where: Mapping[str, str]
    chosen: np.ndarray

    @cached_property
    def reference(self) -> Reference | None:
        return Reference.of(self.study, self.chosen)

    @cached_property
    def ratings(self) -> list[Ratings]:
        return find_ratings(self.study, self.chosen)

    def repeats(self, rules: Rules) -> dict[str, Repeats]:
        return self._repeated.repeats(rules)

    @cached_property
    def _repeated(self) -> RepeatedPhotos:
        return RepeatedPhotos.of(self.study, self.chosen)

    def to_dict(self, rules: Rules | None = None) -> dict[str, Any]:
        """What `trustskin check --json` prints."""
        rules = rules or Rules()
        return {
            "version": __version__,
            "split": self.split,
            "where": dict(self.where),
            "rules": rules.to_dict(),
            "images": int(self.chosen.sum()),
            "reference": self.reference
            and {
                "errors": [
                    asdict(error) | {"lightness_range": list(error.lightness_range)}
                    for error in self.reference.errors
                ],
                "agreement": {
                    name: each.to_dict() for name, each in self.reference.agreement(rules).items()
                },
            },
            "ratings": {
                each.column: {
                    "scale": each.scale.title,
                    "n": len(each.colours),
                    "unread": each.unread,
                    "rank_correlation": each.rank_correlation,
                    "same_step": each.steps_within(0),
                    "within_one_step": each.steps_within(1),
                    "groups": {
                        name: table.to_dict()["counts"]
                        for name, table in each.against(rules).items()
                    },
                }
                for each in self.ratings
            },
            "repeats": {name: asdict(each) for name, each in self.repeats(rules).items()},
        }


def check_measurement(
    study: Study | StrPath, *, split: str | None = None, where: Mapping[str, str] | None = None
) -> MeasurementCheck:
    """Compare with reference colours and ratings, and one person's photos with each other."""
    study = as_study(study)
    split = study.audit_split() if split is None else split_name(split)
    chosen = study.in_split(split)
    for attribute, value in (where or {}).items():
        if attribute not in study.labels:
            raise unknown("attribute", attribute, study.labels.columns)
        column = study.labels[attribute]
        if not (column == value).any():
            raise unknown(attribute, value, sorted(column.dropna().unique()))
        chosen = chosen & (column == value).to_numpy()
    return MeasurementCheck(study, split, where or {}, chosen)
