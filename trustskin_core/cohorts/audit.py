"""The faces of a cohort, grouped by the rules and counted. Every question starts from this."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import numpy as np

from trustskin_core.cohorts.attributes import CROSS, CUTS, crossed
from trustskin_core.cohorts.cohort import FACES_AT_ONCE, Cohort
from trustskin_core.cohorts.faults import faults_of
from trustskin_core.cohorts.rated import NO_RATINGS, Coverage, RatedFaces, rated_faces
from trustskin_core.cohorts.signals import filter_title
from trustskin_core.cohorts.subjects import Headcount
from trustskin_core.cohorts.uncertainty import Uncertainty
from trustskin_core.cohorts.usual_attributes import MOST_TESTED, usual_attributes
from trustskin_core.compute import cached, lazy, remember
from trustskin_core.errors import InputError
from trustskin_core.output.json_values import header
from trustskin_core.output.sections import View
from trustskin_core.runtime.files import digest
from trustskin_core.stats.cube import count_cube
from trustskin_core.stats.draws import DRAWS, Draws
from trustskin_core.stats.gaps import OTHER_GAPS, Gap, find_gaps
from trustskin_core.stats.intervals import MetricIntervals, metric_intervals
from trustskin_core.stats.metrics import Metrics
from trustskin_core.stats.over_seeds import PooledRuns, churn_of
from trustskin_core.stats.people import People
from trustskin_core.stats.resampling import Resamples, right_answers
from trustskin_core.stats.weighted import WeightedResamples, Weights, without_negatives
from trustskin_core.study.disk_cache import DiskCache
from trustskin_core.study.numbers import column_name
from trustskin_core.study.ratings.store import ratings_of
from trustskin_core.study.ratings.walk import Sample
from trustskin_core.study.schema import REASONS, SIGNALS
from trustskin_core.study.study import NO_COLOURS
from trustskin_core.study.tone_choice import shows_skin
from trustskin_core.tables.names import real_classes
from trustskin_core.tables.targets import EXPRESSION
from trustskin_core.tone import values
from trustskin_core.tone.groups import SWEPT_MEASURES, UNRATED, Grouping, Groups, assign_groups
from trustskin_core.tone.rules import PHOTO, RATED, TONE_TITLES, ItaRule, Rules

PROVISIONAL_DRAWS = 200
# The one grouping of a study that has no colours, no ratings and no attributes.
UNGROUPED = "(all)"


@dataclass(frozen=True, eq=False, repr=False)
class MethodAudit:
    """The model's results under one way of grouping faces.

    Ratings also group faces that have no colour. The `widened` audit then includes those faces and
    supplies the figures, while `grouping.codes` and `audited_codes` cover only those of `cohort`.

    After guided rating, the faces of `counted.cohort` count by their `weights`, and the cube holds
    estimates that are not whole numbers. The grouping's codes are then of the rated faces alone.

    Its tests and its gaps' intervals allow for being one `among` so many groupings.
    """

    grouping: Grouping
    classes: tuple[str, ...]
    cube: np.ndarray
    cohort: Cohort
    draws: Draws
    exploratory: bool = False
    widened: "MethodAudit | None" = None
    weights: Weights | None = None
    sample: Sample | None = None
    among: int = 1

    @property
    def counted(self) -> "MethodAudit":
        """The same audit, with a `cohort` of exactly the faces in the `cube`."""
        return self.widened or self

    def __repr__(self) -> str:
        return f"<MethodAudit: {self.title}, {self.grouping.sizes}>"

    @property
    def title(self) -> str:
        """The grouping's title. It says so if the results are exploratory or not final."""
        marks = {"exploratory": self.exploratory, "not final": self.cohort.unfinished}
        said = ", ".join(mark for mark, applies in marks.items() if applies)
        return f"{self.grouping.title} ({said})" if said else self.grouping.title

    @property
    def storage(self) -> DiskCache | None:
        """Where results are kept on disk. Tuned rules have none, since they come in thousands."""
        if self.exploratory or (storage := self.counted.cohort.storage) is None:
            return None
        grouping = self.counted.grouping
        weights = self.weights and digest(self.weights.values.tobytes())
        groups = grouping.names, grouping.left_out, digest(grouping.codes.tobytes()), weights
        return storage.within("method", self.draws, self.among, *groups)

    @property
    def of_photos(self) -> bool:
        """Whether its groups are colours that are not known to follow the person."""
        return self.grouping.by_colour and not shows_skin(self.cohort.study)

    @property
    def metrics(self) -> Metrics:
        """Every group at once: the first axis follows `grouping.names`."""
        return Metrics(self.cube)

    @lazy
    def everyone(self) -> Metrics:
        """All audited faces together, whether or not they are in a group."""
        if self.weights is None:
            return Metrics(self.cube.sum(axis=0))
        outcomes = self.counted.cohort.outcomes
        return Metrics(count_cube(np.zeros_like(outcomes), outcomes, 1, len(self.classes))[0])

    @property
    def by_group(self) -> dict[str, Metrics]:
        return dict(zip(self.grouping.names, map(Metrics, self.cube), strict=True))

    @property
    def compared_cube(self) -> np.ndarray:
        """The cube of the groups that take part in gaps."""
        return self.cube[[self.grouping.names.index(name) for name in self.grouping.compared]]

    @property
    def gaps(self) -> dict[str, Gap]:
        return find_gaps(self.compared_cube, self.grouping.compared, self.classes)

    @property
    def other_gaps(self) -> dict[str, Gap]:
        """False-positive rate, equalised odds and demographic parity, which the paper lacks."""
        return find_gaps(self.compared_cube, self.grouping.compared, self.classes, OTHER_GAPS)

    @property
    def audited_codes(self) -> np.ndarray:
        return self.grouping.codes[self.cohort.audited]

    @lazy
    def audited_weights(self) -> Weights:
        """What each audited face of `counted.cohort` adds to the cube, with or without weights."""
        if self.weights is None:
            return Weights.plain(self.counted.audited_codes)
        return _of_audited(self.weights, self.counted.cohort, self.grouping)

    @lazy
    def stands_for(self) -> np.ndarray | None:
        """How many faces each audited face of `counted.cohort` stands for. None if each is one."""
        cohort = self.counted.cohort
        return self.sample.stands_for[cohort.rows[cohort.audited]] if self.sample else None

    @lazy
    def coverage(self) -> Coverage | None:
        """Among the audited faces, if there are any. It is None if the counts are exact."""
        if self.sample is None:
            return None
        cohort = self.counted.cohort
        rows = cohort.rows[cohort.audited] if cohort.audited.any() else cohort.rows
        counts = (
            np.count_nonzero(at[rows]) for at in (self.sample.stands_for, self.sample.covered)
        )
        return Coverage(*map(int, counts))

    @lazy
    def worth(self) -> dict[str, int]:
        """Each group's audited faces or, after guided rating, its effective number of them."""
        sizes = self.quick_uncertainty.resamples.worth(right_answers)[:, 0]
        return dict(zip(self.grouping.names, sizes.tolist(), strict=True))

    @property
    def slow(self) -> bool:
        """Whether its intervals and tests would hold up a redraw."""
        if self.weights is None:
            return self.counted.cohort.slow
        return self.counted.cohort.slow or self.compared_cube.sum() > FACES_AT_ONCE

    @lazy
    def uncertainty(self) -> Uncertainty:
        """Intervals and tests. Where people have several photos, these can take seconds."""
        if self.widened:
            return self.widened.uncertainty
        cohort = self.cohort
        if self.weights is not None and self.cube.any():
            given = self.audited_weights, cohort.outcomes, cohort.people, self.cube, self.draws
            return self._from(WeightedResamples.of(*given), provisional=False)
        if cohort.people is None:
            return self.quick_uncertainty
        resamples = _resampled(cohort, self.audited_codes, self.cube, self.draws, cohort.people)
        return self._from(resamples, provisional=False)

    @lazy
    def quick_uncertainty(self) -> Uncertainty:
        """The same without people. It is `provisional` if it could differ from the final one."""
        if self.widened:
            return self.widened.quick_uncertainty
        if self.weights is None or not self.cube.any():
            resamples = _resampled(self.cohort, self.audited_codes, self.cube, self.draws, None)
            return self._from(resamples, self.cohort.people is not None)
        draws = replace(self.draws, count=PROVISIONAL_DRAWS)
        given = self.audited_weights, self.cohort.outcomes, None, self.cube, draws
        return self._from(WeightedResamples.of(*given), provisional=True)

    def _from(self, resamples: Resamples, provisional: bool) -> Uncertainty:
        marks = self.exploratory, provisional, self.of_photos, bool(faults_of(self.cohort))
        return Uncertainty(self.grouping, self.classes, resamples, *marks, self.among)

    @lazy
    def headcounts(self) -> dict[str, Headcount]:
        """The people among each group's audited faces. A person may be in several groups."""
        subjects, names = self.counted.cohort.subjects, self.grouping.names
        if self.weights is None:
            codes = self.counted.audited_codes
            return {name: Headcount.of(subjects[codes == at]) for at, name in enumerate(names)}
        weights, named = self.audited_weights, subjects >= 0
        photos = np.bincount(subjects + 1)[subjects + 1]
        people = weights._replace(values=weights.values / photos[weights.faces]).among(named)
        counts = (each.sizes(len(names)).tolist() for each in (people, weights.among(~named)))
        return dict(zip(names, map(Headcount, *counts), strict=True))

    @property
    def sizes(self) -> dict[str, int]:
        """Each group's faces, audited or not. After guided rating, these are estimates."""
        if self.weights is None:
            return self.grouping.sizes
        return self._tally(np.arange(len(self.counted.cohort.rows)))

    @property
    def unpredicted(self) -> dict[str, int]:
        """Each group's labelled faces that have no prediction."""
        return self._tally(self.counted.cohort.unpredicted)

    def _tally(self, faces: np.ndarray) -> dict[str, int]:
        grouping = self.counted.grouping
        if self.weights is None:
            return grouping.tally(faces)
        chosen = np.bincount(faces, minlength=len(grouping.codes)) > 0
        sizes = self.weights.among(chosen).sizes(len(grouping.names))
        return dict(zip(grouping.names, sizes.tolist(), strict=True))

    @property
    def no_answers(self) -> dict[str, int]:
        """Each group's audited faces that the model failed on. They count as errors."""
        failures = self.cube[..., len(real_classes(self.classes)) :].sum(axis=(1, 2))
        return dict(zip(self.grouping.names, failures.round().astype(int).tolist(), strict=True))

    @property
    def empty_groups(self) -> list[str]:
        """The groups that would take part in the gaps if they had audited faces."""
        return [name for name in self.grouping.compared if not self.by_group[name].n]

    @property
    def absent_classes(self) -> dict[str, list[str]]:
        """For each group that lacks some, the classes that other groups have true examples of."""
        support = self.compared_cube.sum(axis=-1)
        absent = (support == 0) & support.any(axis=0) & support.any(axis=1, keepdims=True)
        return {
            group: [self.classes[at] for at in np.flatnonzero(lacks)]
            for group, lacks in zip(self.grouping.compared, absent, strict=True)
            if lacks.any()
        }


@dataclass(frozen=True, eq=False, repr=False)
class CohortAudit:
    """The counts that every question starts from. The public `Audit` adds all their answers.

    `contrast` names two groups to subtract, and `adjust` what the compared faces must be alike in.
    In a study with no colours, `methods` has no `ita` or `hl`. If it has no ratings either, and the
    user named no grouping, the groupings are `unasked` attributes.
    """

    cohort: Cohort
    groups: Groups
    methods: dict[str, MethodAudit]
    seed: int = 0
    n_draws: int = DRAWS
    rated: RatedFaces | None = None
    contrast: tuple[str, str] | None = None
    adjust: tuple[str, ...] = ()
    unasked: bool = False

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        rules: Rules,
        seed: int = 0,
        *,
        by: str | Sequence[str] = (),
        draws: int = DRAWS,
    ) -> Self:
        """Group and count the faces. This is the part of an audit that a slider changes."""
        cohort = cohort.under(rules.tone)
        groups, bare = assign_groups(cohort.colours, rules), not cohort.study.has_colours
        if bare:
            groups = replace(groups, methods={})
        # A scale from before there were ratings may have their name.
        rated = (
            None
            if RATED in groups.methods
            else rated_faces(cohort, ratings_of(cohort.study).for_groups)
        )
        tones = groups.methods | (rated.of_measured(rules) if rated else {})
        own = dict.fromkeys([*_swept(cohort, rated), *groups.methods])
        if unasked := not own and not by:
            by = usual_attributes(cohort)[:MOST_TESTED]
        asked = [_parts(each, cohort, tones) for each in ([by] if isinstance(by, str) else by)]
        exploratory, methods = set(rules.exploratory_methods()), {}
        if not own and not asked:
            codes = np.zeros(len(cohort.rows), dtype=np.int16)
            tones, own = {UNGROUPED: Grouping("all faces", ("All",), codes)}, {UNGROUPED: None}
        for parts in [*([name] for name in own), *asked]:
            name = CROSS.join(parts)
            how = Draws(seed, draws).of(name), not exploratory.isdisjoint(parts)
            by_tone = tones.keys() & parts
            if rated and by_tone and by_tone.isdisjoint(groups.methods):
                methods[name] = _rated_audit(rated, rated.parts(parts, rules), rules, *how)
            else:
                each = {part: tones.get(part) or cohort.grouped_by(part) for part in parts}
                weights = rated.weights(cohort, each, rules) if rated else None
                among = len({*map(tuple, asked)}) if bare and name not in own else 1
                methods[name] = _method_audit(cohort, each, weights, rated, *how, among)
        groups = replace(groups, methods={name: methods[name].grouping for name in groups.methods})
        return cls(cohort, groups, methods, seed, draws, rated, unasked=unasked)

    @property
    def draws(self) -> Draws:
        return Draws(self.seed, self.n_draws)

    @property
    def rules(self) -> Rules:
        return self.groups.rules

    @property
    def model(self) -> str | None:
        return self.cohort.model.info.name if self.cohort.model else None

    @property
    def by(self) -> tuple[str, ...]:
        """The groupings that were added to those of the rules."""
        return tuple(name for name in self.methods if name not in (*self.tones, UNGROUPED))

    @property
    def tones(self) -> tuple[str, ...]:
        """The groupings that the rules give: `swept`, and the scales."""
        return tuple(dict.fromkeys([*self.swept, *self.groups.methods]))

    @property
    def swept(self) -> tuple[str, ...]:
        """The methods that have two thresholds: `ita`, `hl` and, given ratings, `rated`."""
        return _swept(self.cohort, self.rated)

    @property
    def split(self) -> str:
        return self.cohort.split

    @property
    def overall(self) -> Metrics:
        return Metrics(self.methods[self._plainest].cube.sum(axis=0))

    @property
    def _plainest(self) -> str:
        """A grouping that holds every face: `hl`, if there are colours."""
        return "hl" if self.groups.methods else next(iter(self.methods))

    @property
    def overall_intervals(self) -> MetricIntervals:
        return _whole_intervals(self.cohort, self.draws)

    @property
    def exploratory(self) -> bool:
        """Whether any of the rules is not a published one."""
        return bool(self.rules.exploratory_methods())

    @property
    def untuned(self) -> Self:
        """The same faces and tone under the published thresholds, to show beside tuned ones."""
        ita = ItaRule(plausible=self.rules.ita.plausible)
        return self._under(Rules(ita=ita, tone=self.rules.tone))

    @property
    def under_paper_rules(self) -> Self:
        """The same choice of faces by the paper's method exactly."""
        return self._under(Rules.paper())

    @property
    def follows_paper(self) -> bool:
        """Whether its groups by `ita` and `hl` are those of the paper's method."""
        if not self.groups.methods:
            return True
        paper = self.under_paper_rules
        return not self.exploratory and all(
            paper.cohort is self.cohort
            and np.array_equal(
                self.methods[name].grouping.codes, paper.methods[name].grouping.codes
            )
            for name in SWEPT_MEASURES
        )

    def _under(self, rules: Rules) -> Self:
        return remember(
            self.cohort,
            "under other rules",
            (type(self), self.draws, self.rated, rules),
            lambda: self.of(self.cohort, rules, self.seed, draws=self.n_draws),
            keep=2,
        )

    def method(self, name: str) -> MethodAudit:
        if name == RATED and name not in self.methods:
            raise InputError(NO_RATINGS)
        if name in SWEPT_MEASURES and name not in self.methods:
            raise InputError(NO_COLOURS)
        return self.methods[_spelt(name, self.methods, "method")]

    def implausible(self, method: str) -> dict[str, int]:
        """How many of each group's faces have a colour that the plausibility filter rejects."""
        found, implausible = self.method(method), self.groups.implausible
        if found.weights is None:
            return found.grouping.tally(implausible)
        among = np.isin(found.counted.cohort.rows, self.cohort.rows[implausible])
        return found._tally(np.flatnonzero(among))

    def over(self, cohort: Cohort) -> Self:
        """The same audit of other faces."""
        found = self.of(cohort, self.rules, self.seed, by=self.by, draws=self.n_draws)
        return replace(found, contrast=self.contrast, adjust=self.adjust, unasked=self.unasked)

    def shown(self, view: View, among: Collection[str] = ()) -> list[str]:
        """The groupings that a reader wants."""
        titles = {name: self.methods[name].grouping.title for name in among or self.methods}
        if RATED in titles:
            titles[RATED] = titles[RATED].capitalize()
        first = self.leading if self.leading in titles else self._plainest
        return view.each("method", "Group by", titles, first)

    def leading_first(self, view: View, among: Collection[str] = ()) -> list[str]:
        """As `shown`, for results that are read in turn. Joint tables keep the paper's order."""
        leading = self.leading
        return sorted(self.shown(view, among), key=lambda name: name != leading)

    @property
    def leading(self) -> str:
        """The grouping that a reader sees first. In the public `Audit`, it is the answer's."""
        return self._plainest

    @property
    def about(self) -> dict[str, str]:
        """The study, model, split and rules, which every output names before its figures."""
        study, excluded = self.cohort.study, self.cohort.study_exclusions
        reasons = ", ".join(f"{REASONS[why].lower()}: {n:,}" for why, n in excluded.items())
        measured = study.size_in_words
        if reasons:
            measured += f" ({reasons})"
        rules = " ".join(self.rules.changes()) or "the defaults"
        if self.rules == Rules.paper():
            rules = "the paper's"
        if self.exploratory:
            rules += " (exploratory)"
        model = self.model or "none"
        if self.model and self.cohort.unfinished:
            model += " (not final: the run is unfinished)"
        about = {
            "Study": f"{study.name}: {measured}",
            "Note": " ".join((study.manifest.note or "").split()),
            "Model": model,
            "Runs": ", ".join(self.cohort.runs),
            "Target": study.target or "",
            "Split": self.split,
            "Where": filter_title(self.cohort.where),
            "Rules": rules if self.tones else "",
            "Tone": "" if self.cohort.tone == PHOTO else TONE_TITLES[self.cohort.tone].lower(),
        }
        return {name: text for name, text in about.items() if text}

    @property
    def header(self) -> dict[str, Any]:
        unfinished = self.cohort.images_to_go
        target = self.cohort.study.target or EXPRESSION
        return header(
            self.rules, model=self.model, split=self.split, seed=self.seed, unfinished=unfinished
        ) | {"where": list(self.cohort.where), "tone": self.cohort.tone, "target": target}


@cached(
    slow=lambda method: method.slow,
    meanwhile=lambda method: method.quick_uncertainty,
)
def uncertainty_of(method: MethodAudit) -> Uncertainty:
    """The method's intervals and tests. A page shows provisional ones until these are done."""
    if method.slow:
        _ = method.uncertainty.gaps
    return method.uncertainty


@cached()
def resampled_whole(cohort: Cohort, draws: Draws) -> Resamples:
    """The resamples of all audited faces as one group."""
    codes = np.zeros_like(cohort.true)
    return _resampled(cohort, codes, cohort.cube(codes, 1), draws.of(""), cohort.people)


@cached()
def _whole_intervals(cohort: Cohort, draws: Draws) -> MetricIntervals:
    return metric_intervals(resampled_whole(cohort, draws), cohort.classes)[0]


def _swept(cohort: Cohort, rated: RatedFaces | None) -> tuple[str, ...]:
    by_colour = tuple(SWEPT_MEASURES) if cohort.study.has_colours else ()
    return (*by_colour, RATED) if rated else by_colour


def _method_audit(
    cohort: Cohort,
    parts: dict[str, Grouping],
    weights: Weights | None,
    rated: RatedFaces | None,
    draws: Draws,
    exploratory: bool,
    among: int = 1,
) -> MethodAudit:
    """A slider changes only one grouping, so the others keep their audit and its resamples."""
    grouping = reduce(crossed, parts.values())
    # The cache's key and the grouping share these bytes.
    codes = grouping.codes.tobytes()
    grouping = replace(grouping, codes=np.frombuffer(codes, grouping.codes.dtype))

    def make() -> MethodAudit:
        groups, classes = len(grouping.names), len(cohort.classes)
        if weights is None:
            cube = cohort.cube(grouping.codes[cohort.audited], groups)
        else:
            audited = _of_audited(weights, cohort, grouping)
            cube = without_negatives(audited.cube(cohort.outcomes, (groups, classes, classes)))
        sample = rated.ratings.sample if rated and weights else None
        return MethodAudit(
            grouping, cohort.classes, cube, cohort, draws, exploratory, None, weights, sample, among
        )

    given = (grouping.title, grouping.names, grouping.left_out, codes)
    values = weights and weights.values.tobytes()
    return remember(cohort, (draws, exploratory), (*given, values, among), make, keep=2)


def _of_audited(weights: Weights, cohort: Cohort, grouping: Grouping) -> Weights:
    return weights.among(cohort.audited).without_traces(cohort.true, grouping.names.index(UNRATED))


def _rated_audit(
    rated: RatedFaces, parts: dict[str, Grouping], rules: Rules, draws: Draws, exploratory: bool
) -> MethodAudit:
    weights = rated.weights(rated.widened, parts, rules)
    whole = _method_audit(rated.widened, parts, weights, rated, draws, exploratory)
    grouping = whole.grouping
    if rated.widened is rated.cohort:
        return whole
    codes, measured = grouping.codes, rated.measured
    narrow = replace(grouping, codes=codes[measured], unmeasured=codes[~measured])
    return remember(
        rated,
        draws,
        whole,
        lambda: replace(whole, grouping=narrow, cohort=rated.cohort, widened=whole),
    )


def _parts(wanted: str, cohort: Cohort, tones: Mapping[str, Grouping]) -> list[str]:
    known = list(dict.fromkeys([*tones, *cohort.attributes, *SIGNALS]))

    def spelt(part: str) -> str:
        if part == RATED and part not in known:
            raise InputError(NO_RATINGS)
        if part in SWEPT_MEASURES and part not in known:
            raise InputError(NO_COLOURS)
        if part.casefold() not in map(str.casefold, known):
            name, colon, cuts = part.rpartition(CUTS) if CUTS in part else (part, "", "")
            if colon or name.endswith(("|", ")")):
                return column_name(cohort.study, name.strip()) + colon + cuts.replace(" ", "")
        return _spelt(part, known, "attribute or method to group by")

    whole = wanted.casefold() in map(str.casefold, known)
    parts = [spelt(part.strip()) for part in ([wanted] if whole else wanted.split(CROSS))]
    if len(set(parts)) < len(parts):
        raise InputError(f"{wanted!r} crosses a grouping with itself. Name two different ones.")
    return parts


def _spelt(name: str, known: Collection[str], kind: str) -> str:
    """The known name, whatever the letter case."""
    return name if name in known else values.choice(kind, name, tuple(known))


def _resampled(
    cohort: Cohort, codes: np.ndarray, cube: np.ndarray, draws: Draws, people: np.ndarray | None
) -> Resamples:
    counted = None
    if people is not None:
        cells = np.ravel_multi_index((codes, cohort.true, cohort.answers), cube.shape)
        whose = np.broadcast_to(people, cells.shape).ravel()  # not a copy, if there is one run
        counted = People.count(whose, cells.ravel(), cube.shape)
    if cohort.runs and cube.any():
        runs, right = Metrics(cohort.cubes(codes, len(cube))), cohort.true == cohort.answers
        return PooledRuns(cube, draws, counted, runs=runs, churn=churn_of(right))
    return Resamples(cube, draws, counted)
