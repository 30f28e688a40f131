"""Which faces an audit covers. No slider changes this, so it is computed only once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import pandas as pd

from trustskin_core.cohorts.attributes import CUTS, MOST_VALUES, attribute_grouping, banded
from trustskin_core.cohorts.repeats.units import Inferred, inferred_in, repeated_people
from trustskin_core.cohorts.signals import column_title
from trustskin_core.cohorts.subjects import Headcount
from trustskin_core.compute import lazy, remember
from trustskin_core.errors import InputError, Message
from trustskin_core.runtime.limits import check_classes
from trustskin_core.stats.cube import count_cube
from trustskin_core.stats.over_seeds import mean_cube
from trustskin_core.study.conditions import conditions, matching
from trustskin_core.study.copies import copies_of
from trustskin_core.study.disk_cache import DiskCache
from trustskin_core.study.model_store import Predictions
from trustskin_core.study.numbers import numbers_of, numeric_columns, table_columns
from trustskin_core.study.runs import PooledError, runs_named
from trustskin_core.study.study import Codes, Study
from trustskin_core.study.tone_choice import best_tone, under_tone
from trustskin_core.study.unfinished import still_to_predict, unfinished_work
from trustskin_core.tables.names import EMOTIONS, in_usual_order, real_classes, split_name
from trustskin_core.tables.table import parse_numbers
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.groups import Grouping
from trustskin_core.tone.rules import AUTO, PHOTO
from trustskin_core.tone.swapped import looks_swapped

# Up to this many faces, resampling people takes no longer than a redraw does.
FACES_AT_ONCE = 5000
_ANY_TONE = ("outcomes", "subjects", "headcount", "inferred", "confidence", "chosen")


@dataclass(frozen=True)
class Funnel:
    """How many images remain after each step, and how the model did on those not measured.

    `in_split` is without those of the split that were `filtered_out`, and without `copies`.
    """

    found: int
    in_split: int
    not_trained_on: int
    labelled: int
    predicted: int
    measured: int
    excluded: dict[str, int]
    excluded_accuracy: float | None
    filtered_out: int = 0
    copies: int = 0

    @property
    def unfiltered(self) -> int:
        """All images of the split."""
        return self.in_split + self.copies + self.filtered_out


@dataclass(frozen=True, eq=False)
class Cohort:
    """The measured faces of one split that pass the filters in `where`, under one tone.

    Those with a label and a prediction are `audited`. Where the model failed, its prediction is
    `NO_ANSWER`, which is then the last of `classes`.
    `rows` are their positions in the study. `true` and `predicted` index into `classes`, for the
    audited faces only. `people` numbers the person in each of those, and is None where nobody has
    two. `unpredicted` are the places in `rows` of the labelled faces that have no prediction.
    `copies` are the study's rows that are left out, since another copy of their photo counts.
    `lost` counts, for each label, the faces with a prediction and no colour, and the right ones.

    If several `runs` of one model are pooled, `answers` has a row for each, `model` is only their
    description, and asking for `predicted` raises `PooledError`.
    """

    study: Study
    split: str
    model: Predictions | None
    rows: np.ndarray
    colours: Colours
    audited: np.ndarray
    classes: tuple[str, ...]
    true: np.ndarray
    answers: np.ndarray
    funnel: Funnel
    dropped_labels: dict[str, int]
    unpredicted: np.ndarray
    lost: dict[str, tuple[int, int]]
    people: np.ndarray | None = None
    where: tuple[str, ...] = ()
    beside: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    copies: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    _attributes: dict[str, Grouping] = field(default_factory=dict, init=False, repr=False)

    @property
    def predicted(self) -> np.ndarray:
        if self.runs:
            raise PooledError(self.runs)
        return self.answers[0]

    @property
    def tone(self) -> str:
        return self.study.tone.name if self.study.tone else PHOTO

    @property
    def storage(self) -> DiskCache | None:
        """Where results are kept on disk. A cohort that was altered with `replace` has none."""
        if "_selected" not in vars(self) or (storage := self.study.storage) is None:
            return None
        model = self.model.info.name if self.model else None
        return storage.within("cohort", model, self.split, self.where, self.beside)

    def under(self, tone: str) -> "Cohort":
        """The same choice of faces, with the colours of this source."""
        first: Cohort = vars(self).get("_first", self)
        if tone == AUTO:
            tone = best_tone(first.study.as_photographed).source
        if tone in (self.tone, first.tone):
            return self if tone == self.tone else first
        return remember(first, ("tone", tone), None, lambda: first._under(tone))

    def _under(self, tone: str) -> "Cohort":
        study = under_tone(self.study, tone)
        if np.array_equal(study.measured, self.study.measured):
            found = replace(self, study=study, colours=study.colours_at(self.rows))
            vars(found).update({name: vars(self)[name] for name in _ANY_TONE if name in vars(self)})
            if "_selected" in vars(self):
                vars(found)["_selected"] = True
        else:
            found = self.chosen_from(study)
        vars(found)["_first"] = self
        return found

    def chosen_from(self, study: Study) -> "Cohort":
        """The same choice of faces, from an altered copy of the study."""
        model = self.model.info.name if self.model else None
        return select_cohort(study, model, self.split, beside=self.beside, where=self.where)

    @lazy
    def chosen(self) -> np.ndarray:
        """Which of the study's images are in the split and pass the filters, measured or not.

        Of a photo's copies, only one is.
        """
        chosen = self.study.in_split(self.split) & matching(self.study, self.where)
        chosen[self.copies] = False
        return chosen

    @property
    def scope(self) -> str:
        """Such as "the split 'test' where yaw<20"."""
        split = f"the split {self.split!r}"
        return f"{split} where {' and '.join(self.where)}" if self.where else split

    @property
    def models(self) -> list[str]:
        names = [self.model.info.name, *self.beside] if self.model else []
        return _runs_of(self.study, names)

    @lazy
    def unfinished(self) -> list[str]:
        """Why these faces' figures are not final. It is empty if they are."""
        return unfinished_work(self.study, self.models, self.split)

    @property
    def images_to_go(self) -> int:
        """How many images are still to be measured, or to be shown to a model."""
        left = (still_to_predict(self.study, name, self.split) for name in self.models)
        return self.study.unfinished + max(left, default=0)

    @lazy
    def class_map_needed(self) -> Message | None:
        """Which class map would let the model predict these faces' labels, if one clearly would."""
        if self.model is None:
            return None
        present = np.bincount(self.true).nonzero()[0]
        labels = {*(self.classes[at] for at in present), *self.dropped_labels}
        given = real_classes(self.study.prediction_codes(self.models[0]).values)
        return self.model.info.class_map_needed(labels, pd.Series(given), stored=True)

    @lazy
    def outcomes(self) -> np.ndarray:
        return self.true * len(self.classes) + self.predicted

    def cubes(self, codes: np.ndarray, groups: int) -> np.ndarray:
        """The counts of the audited faces in these groups, as `[run, group, true, predicted]`."""
        size = len(self.classes)
        runs = self.true * size + self.answers if self.runs else [self.outcomes]
        return np.array([count_cube(codes, outcomes, groups, size) for outcomes in runs])

    def cube(self, codes: np.ndarray, groups: int) -> np.ndarray:
        """The same with each face once. Pooled runs each have an equal share of it."""
        cubes = self.cubes(codes, groups)
        return mean_cube(cubes) if self.runs else cubes[0]

    @property
    def large(self) -> bool:
        """Whether statistics that visit every face would hold up a redraw."""
        return len(self.rows) > FACES_AT_ONCE

    @property
    def slow(self) -> bool:
        """Whether resampling its people would hold up a redraw."""
        return self.people is not None and len(self.true) > FACES_AT_ONCE

    @lazy
    def swapped(self) -> bool:
        """Whether red and blue seem to have changed places in the colours."""
        return looks_swapped(self.colours)

    @lazy
    def subjects(self) -> np.ndarray:
        """A number for each audited face's subject, and -1 where it has none."""
        codes = self.study.label_codes("subject").codes[self.rows[self.audited]]
        return self.study.shared(pd.factorize(pd.arrays.IntegerArray(codes, codes < 0))[0])

    @lazy
    def headcount(self) -> Headcount:
        return Headcount.of(self.subjects)

    @lazy
    def inferred(self) -> Inferred | None:
        """The repeats that are resampled among the audited faces that have no subject."""
        return None if self.people is None else inferred_in(self.study, self.rows[self.audited])

    @lazy
    def study_exclusions(self) -> dict[str, int]:
        """The excluded images of every split, by status."""
        return self.study.status_codes.counts(~self.study.measured)

    @lazy
    def confidence(self) -> np.ndarray:
        """Each audited face's probability of its predicted class. NaN where there is none."""
        if self.model is None:
            return np.array([])
        return self.model.confidence()[self.rows[self.audited]].astype(float)

    @property
    def attributes(self) -> tuple[str, ...]:
        """The table's columns that faces can be grouped by. So can `numeric_columns`."""
        return tuple(name for name in table_columns(self.study) if name != "label")

    def grouped_by(self, attribute: str) -> Grouping:
        """Signals and columns of many numbers are banded, at the cuts in `age:30,50` if given."""
        if attribute not in self._attributes:
            self._attributes[attribute] = self._grouped_by(attribute)
        return self._attributes[attribute]

    def _grouped_by(self, attribute: str) -> Grouping:
        study = self.study.as_photographed
        if attribute in study.labels:
            values = self.study.labels[attribute].iloc[self.rows]
            if values.nunique() <= MOST_VALUES or attribute not in numeric_columns(study):
                return attribute_grouping(column_title(attribute), values)
        elif CUTS in attribute:
            name, _, listed = attribute.rpartition(CUTS)
            cuts = parse_numbers(pd.Series(listed.split(",")).str.strip())
            if cuts.isna().any():
                raise InputError(f"Give the cuts as numbers, as in age:30,50, not {attribute!r}.")
            return banded(column_title(name), numbers_of(study, name)[self.rows], cuts.tolist())
        return banded(column_title(attribute), numbers_of(study, attribute)[self.rows])


def select_cohort(
    study: Study,
    model: str | None = None,
    split: str | None = None,
    *,
    beside: tuple[str, ...] = (),
    where: str | Sequence[str] = (),
) -> Cohort:
    """By default, the first model and the audit split. A name that means several models pools them.

    `beside` names other models, and keeps only the faces that all may be audited on.
    """
    study = study.snapshot
    split = study.audit_split() if split is None else split_name(split)
    runs = list(study.models[:1]) if model is None else _runs_of(study, [model])
    models = [study.predictions(name) for name in runs]
    pooled = tuple(each.info.name for each in models) if models[1:] else ()
    if pooled and study.is_continuous:
        raise PooledError(pooled)
    predictions = _pool(str(model), models) if pooled else next(iter(models), None)
    labels = study.label_codes("label")
    models += [study.predictions(name) for name in _runs_of(study, beside) if name not in runs]
    for each in models:
        each.info.check_has_classes(study.models)
    answers = [study.prediction_codes(each.info.name) for each in models]
    own_answers = answers[: len(runs)] if predictions else [Codes.empty(len(study))]
    has_answer = np.logical_and.reduce([each.codes >= 0 for each in own_answers])

    where, unfiltered = conditions(study, where), study.in_split(split)
    in_split = unfiltered & matching(study, where)
    if where and (unfiltered & study.measured).any() and not (in_split & study.measured).any():
        raise InputError(f"No measured face of the split {split!r} has {' and '.join(where)}.")
    copies = copies_of(study).counted_as(in_split, answers, labels).index.to_numpy()
    in_split[copies] = False
    unseen = in_split
    for each in models:
        if each.trained_on is not None:
            unseen = unseen & ~each.trained_on
    labelled = unseen & (labels.codes >= 0)
    dropped = np.zeros(len(study), dtype=bool)
    answered = has_answer
    for each, own in zip(models, answers, strict=True):
        answered = answered & (own.codes >= 0)
        dropped |= _beyond(each, own, labels, labelled)
    labelled &= ~dropped
    scored = labelled & answered
    audited, excluded = scored & study.measured, scored & ~study.measured

    columns = [labels, *answers]
    classes = pd.Index(in_usual_order(name for each in columns for name in each.among(audited)))
    check_classes(len(classes))
    steps = (in_split, unseen, labelled, scored, audited)
    in_split_n, unseen_n, labelled_n, scored_n, audited_n = (int(step.sum()) for step in steps)
    rows = study.shared(np.flatnonzero(in_split & study.measured))
    people = repeated_people(study, audited)
    said = [each.positions_in(labels.values, excluded) for each in own_answers]
    right = np.mean(said == labels.codes[excluded][None], axis=0)
    totals = np.bincount(labels.codes[excluded], right, len(labels.values)).round().astype(int)
    lost_right = dict(zip(labels.values, totals.tolist(), strict=True))
    cohort = Cohort(
        study=study,
        split=split,
        model=predictions,
        rows=rows,
        colours=study.colours_at(rows),
        audited=audited[rows],
        classes=tuple(classes),
        true=study.shared(labels.positions_in(classes, audited)),
        answers=np.array([each.positions_in(classes, audited) for each in own_answers]),
        funnel=Funnel(
            found=len(study) + study.unfinished,
            in_split=in_split_n,
            not_trained_on=unseen_n,
            labelled=labelled_n,
            predicted=scored_n,
            measured=audited_n,
            excluded=study.status_codes.counts(excluded),
            excluded_accuracy=(
                float(right.mean()) if excluded.any() and not study.is_continuous else None
            ),
            filtered_out=int(unfiltered.sum()) - in_split_n - len(copies),
            copies=len(copies),
        ),
        dropped_labels=labels.counts(dropped),
        unpredicted=np.flatnonzero((labelled & ~has_answer)[rows] & bool(models)),
        lost={name: (n, lost_right[name]) for name, n in labels.counts(excluded).items()},
        people=None if people is None else study.shared(people),
        where=where,
        beside=beside,
        runs=pooled,
        copies=copies,
    )
    vars(cohort)["_selected"] = True
    return cohort


def _runs_of(study: Study, names: Sequence[str]) -> list[str]:
    """A name that cannot be a pool stays as it is, for the study to accept or to refuse."""
    known, models = study.for_expression.all_models, study.models
    runs = (runs_named(models, name) if models and name not in known else [name] for name in names)
    return list(dict.fromkeys(chain.from_iterable(runs)))


def _pool(name: str, runs: list[Predictions]) -> Predictions:
    """What several runs have in common. It holds no answers."""
    first, seen = runs[0], [each.trained_on for each in runs if each.trained_on is not None]
    info = replace(first.info, name=name, digest=", ".join(each.info.digest for each in runs))
    none = pd.Series(index=first.predicted.index, dtype=str)
    return Predictions(info, none, trained_on=np.any(seen, axis=0) if seen else None)


def _beyond(model: Predictions, answers: Codes, labels: Codes, labelled: np.ndarray) -> np.ndarray:
    """The faces to leave out because the model cannot predict their label."""
    if model.info.classes:
        model.info.check_labels(labels.among(labelled & (answers.codes >= 0)), stored=True)
    classes = model.info.classes or real_classes(answers.values)
    beyond = labelled & ~labels.isin(classes)
    # With no class in common, an accuracy of 0 would say nothing about the model.
    unrelated = bool(classes) and np.array_equal(beyond, labelled)
    if unrelated and not model.info.classes and set(classes) <= set(EMOTIONS):
        # A few answers that are all wrong: emotions that it never gave may still be its classes.
        unrelated = not labels.among(labelled).isin(EMOTIONS).any()
    return beyond & (unrelated or model.info.unknown_labels == "drop")


def model_classes(model: Predictions) -> tuple[str, ...]:
    """A column of predictions shows only those that were given."""
    return model.info.classes or in_usual_order(model.predicted.dropna().unique())
