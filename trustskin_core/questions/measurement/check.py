"""All that a study can say about its own measuring, apart from the lighting experiment."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.compute import cached, lazy
from trustskin_core.errors import InputError, counted
from trustskin_core.output.json_values import header, plain_values
from trustskin_core.output.sections import Caveat, Item, Missing, Note, View
from trustskin_core.output.shown import Shown
from trustskin_core.questions.measurement.reference import Reference
from trustskin_core.questions.measurement.repeats import RepeatedPhotos, Repeats, repeats_table
from trustskin_core.questions.ratings.against_colours import Ratings, find_ratings
from trustskin_core.questions.ratings.raters import Raters, raters_of
from trustskin_core.runtime.files import StrPath
from trustskin_core.study.conditions import Condition, conditions, matching
from trustskin_core.study.ratings import ratings_of
from trustskin_core.study.study import Study, as_study
from trustskin_core.study.tone_sources import under_tone
from trustskin_core.tables.names import split_name
from trustskin_core.tone.rules import RATED, Rules

_MOST_VALUES = 6
_TESTED = {
    "backdrop": " Groups follow the corrected colours, and each mask's errors the photos' own.",
    "person": " Groups follow each person's colour. Each mask's errors, and the comparison of one "
    "person's photos, are of the photos' own.",
    "reference": " What is tested against references and repeats is each photo's own colour.",
}


@dataclass(frozen=True, eq=False, repr=False)
class MeasurementCheck(Shown):
    """`chosen` are the images of `split` that pass the `filters`."""

    study: Study
    split: str
    filters: tuple[str, ...]
    chosen: np.ndarray

    @property
    def where(self) -> dict[str, str]:
        """The filters that ask for a value."""
        parsed = map(Condition.parse, self.filters)
        return {each.column: each.tests[0][1] for each in parsed if each.tests[0][0] == "="}

    def under(self, rules: Rules) -> "MeasurementCheck":
        """The check of the colours that these rules see."""
        study = under_tone(self.study, rules.tone)
        return self if study.tone is self.study.tone else self._of(study)

    @cached(3)
    def _of(self, study: Study) -> "MeasurementCheck":
        return replace(self, study=study)

    def _tested(self, *circular: str) -> Study:
        """A tone that is made from what it is tested against would pass by construction."""
        tone = self.study.tone
        return self.study.as_photographed if tone and tone.name in circular else self.study

    @lazy
    def reference(self) -> Reference | None:
        return Reference.of(self._tested("reference"), self.chosen)

    @lazy
    def ratings(self) -> list[Ratings]:
        return find_ratings(self.study, self.chosen)

    @lazy
    def raters(self) -> Raters | None:
        return raters_of(ratings_of(self.study), self.chosen)

    def repeats(self, rules: Rules) -> dict[str, Repeats]:
        return self.under(rules)._repeated.repeats(rules)

    @lazy
    def _repeated(self) -> RepeatedPhotos:
        return RepeatedPhotos.of(self._tested("person", "reference"), self.chosen)

    def items(self, rules: Rules) -> Iterator[Item]:
        if (toned := self.under(rules)) is not self:
            yield from toned.items(rules)
            return
        images = counted(int(self.chosen.sum()), "image")
        yield Note(f"{images} of the split {self.split!r}.{_TESTED.get(rules.tone, '')}")
        if self.reference:
            yield from self.reference.items(rules)
        if self.raters:
            yield self.raters.sentence.text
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
        yield from (each.sentence for each in self.ratings if each.column != RATED)

    def to_dict(self, rules: Rules | None = None) -> dict[str, Any]:
        """What `trustskin check --json` prints."""
        rules = rules or Rules()
        if (toned := self.under(rules)) is not self:
            return toned.to_dict(rules)
        return header(rules, split=self.split, unfinished=self.study.unfinished) | {
            "where": self.where,
            "filters": list(self.filters),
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
            "raters": self.raters and plain_values(self.raters),
            "repeats": {name: asdict(each) for name, each in self.repeats(rules).items()},
        }


def check_measurement(
    study: Study | StrPath,
    *,
    split: str | None = None,
    where: Mapping[str, str] | Sequence[str] | None = None,
) -> MeasurementCheck:
    """Compare with reference colours and ratings, and one person's photos with each other.

    Args:
        study: A study, or its folder.
        split: A split, or `all`. By default the one that is audited.
        where: Keeps the images whose attributes have these values, or that pass these filters.
    """
    study = as_study(study)
    split = study.audit_split() if split is None else split_name(split)
    if isinstance(where, Mapping):
        where = [f"{attribute}={value}" for attribute, value in where.items()]
    filters = conditions(study, where or ())
    chosen = matching(study, filters)
    if not chosen.any():
        raise InputError(f"No image has {' and '.join(filters)}.")
    return MeasurementCheck(study, split, filters, study.in_split(split) & chosen)


@cached(4)
def check_of(study: Study, split: str, filters: tuple[str, ...] = ()) -> MeasurementCheck:
    return MeasurementCheck(study, split, filters, study.in_split(split) & matching(study, filters))


def check_section(result: CohortAudit, view: View) -> Iterator[Item]:
    study = result.cohort.study
    condition = view.one("photos", "Photos", _conditions(study), None)
    filters = (*result.cohort.where, *(["=".join(condition)] if condition else []))
    return check_of(study, result.split, filters).items(result.rules)


@cached()
def _conditions(study: Study) -> dict[tuple[str, str] | None, str]:
    found: dict[tuple[str, str] | None, str] = {None: "all of the split"}
    for name, column in study.labels.drop(columns=["label", "split", "subject"]).items():
        if 1 < len(values := column.dropna().unique()) <= _MOST_VALUES:
            found |= {(str(name), value): f"{name} = {value}" for value in sorted(values)}
    return found
