"""All that a study can say about its own measuring, apart from the lighting experiment."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trustskin_core.errors import counted, unknown
from trustskin_core.fairness.audit import CohortAudit
from trustskin_core.files import StrPath
from trustskin_core.measurement.ratings import Ratings, find_ratings
from trustskin_core.measurement.reference import Reference
from trustskin_core.measurement.repeats import RepeatedPhotos, Repeats, repeats_table
from trustskin_core.memo import memoised
from trustskin_core.output.json_values import header, plain_values
from trustskin_core.output.sections import Caveat, Item, Missing, Note, View
from trustskin_core.output.shown import Shown
from trustskin_core.study.study import Study, as_study
from trustskin_core.tables.names import split_name
from trustskin_core.tone.rules import Rules

_MOST_VALUES = 6


@dataclass(frozen=True, eq=False, repr=False)
class MeasurementCheck(Shown):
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

    def items(self, rules: Rules) -> Iterator[Item]:
        yield Note(f"{counted(int(self.chosen.sum()), 'image')} of the split {self.split!r}.")
        if self.reference:
            yield from self.reference.items(rules)
        for each in self.ratings:
            yield from each.items(rules)
        if not self.reference and not self.ratings:
            yield Missing(
                "These photos have no reference tones. Add the columns ref_l, ref_a and ref_b "
                "(CIELAB, as from a spectrophotometer), or ratings in a column monk or "
                "fitzpatrick, with `trustskin labels`."
            )
        if repeats := self.repeats(rules):
            yield repeats_table(repeats)
        else:
            yield Missing(
                "Nobody has two measured photos here. Add a subject column with `trustskin labels`."
            )

    def _items(self) -> Iterable[Item]:
        return self.items(Rules())

    def caveats(self, rules: Rules) -> Iterator[Caveat]:
        if self.reference and (said := self.reference.sentence(rules)):
            yield said
        yield from (each.sentence for each in self.ratings)

    def to_dict(self, rules: Rules | None = None) -> dict[str, Any]:
        """What `trustskin check --json` prints."""
        rules = rules or Rules()
        return header(rules, split=self.split, unfinished=self.study.unfinished) | {
            "where": dict(self.where),
            "images": int(self.chosen.sum()),
            "reference": self.reference
            and {
                "errors": plain_values(self.reference.errors),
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
    """Compare with reference colours and ratings, and one person's photos with each other.

    Args:
        study: A study, or its folder.
        split: A split, or `all`. By default the one that is audited.
        where: Keeps the images whose attributes have these values.
    """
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


@memoised(4)
def check_of(
    study: Study, split: str, condition: tuple[str, str] | None = None
) -> MeasurementCheck:
    return check_measurement(study, split=split, where=dict([condition] if condition else []))


def check_section(result: CohortAudit, view: View) -> Iterator[Item]:
    study = result.cohort.study
    condition = view.one("photos", "Photos", _conditions(study), None)
    return check_of(study, result.split, condition).items(result.rules)


@memoised()
def _conditions(study: Study) -> dict[tuple[str, str] | None, str]:
    found: dict[tuple[str, str] | None, str] = {None: "all of the split"}
    for name, column in study.labels.drop(columns=["label", "split", "subject"]).items():
        if 1 < len(values := column.dropna().unique()) <= _MOST_VALUES:
            found |= {(str(name), value): f"{name} = {value}" for value in sorted(values)}
    return found
