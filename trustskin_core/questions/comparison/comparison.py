"""Models side by side, on the faces that all may be audited on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort, select_cohort
from trustskin_core.cohorts.counting import valued
from trustskin_core.cohorts.faults import faults_of
from trustskin_core.cohorts.subjects import Headcount
from trustskin_core.compute import cached, remember
from trustskin_core.errors import InputError, counted, examples, joined
from trustskin_core.output.json_values import plain_values
from trustskin_core.output.sections import Caveat, Item, Level, View
from trustskin_core.output.shown import Shown
from trustskin_core.output.table import percent
from trustskin_core.questions.answer.finding import is_withheld
from trustskin_core.questions.comparison.change import Change, accuracy_change, gap_changes
from trustskin_core.questions.comparison.plots import GroupScores
from trustskin_core.questions.comparison.standings import (
    ModelGap,
    ModelScore,
    Standing,
    Standings,
    standing_items,
)
from trustskin_core.questions.comparison.two_models import TwoModels, pair_items
from trustskin_core.questions.comparison.values import (
    ErrorGaps,
    OverallErrors,
    compare_gaps,
    compare_overall,
    error_items,
    error_values,
)
from trustskin_core.questions.continuous.faults import value_faults
from trustskin_core.questions.gaps.caveats import independence
from trustskin_core.questions.openings import caution
from trustskin_core.questions.thresholds.sensitivity import was_tuned
from trustskin_core.stats.gaps import GAP_TITLES, GAPS, OTHER_GAPS, PARITY
from trustskin_core.stats.metrics import defined
from trustskin_core.study.study import Study


@dataclass(frozen=True)
class GroupSize(Headcount):
    n: int


@dataclass(frozen=True)
class MethodChanges:
    gaps: dict[str, Change]
    other_gaps: dict[str, Change]
    groups: dict[str, GroupSize]


@dataclass(frozen=True)
class Changes:
    """From the first model to the second, under every method. The JSON is made from this."""

    models: list[str]
    n: int
    subjects: Headcount
    accuracy: Change
    methods: dict[str, MethodChanges]
    under_paper_rules: dict[str, dict[str, MethodChanges]] | None


Result = TwoModels | Standings | OverallErrors | ErrorGaps


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Shown):
    """Audits of the same faces under the same rules. Changes are from `first` to `second`.

    More than two models are shown by one `gap`. A `provisional` comparison is quick, and a page
    shows it until the final one is ready.
    """

    first: CohortAudit
    second: CohortAudit
    further: tuple[CohortAudit, ...] = ()
    provisional: bool = field(default=False, kw_only=True)
    gap: str = field(default="f1", kw_only=True)

    @property
    def audits(self) -> dict[str, CohortAudit]:
        """Each model's audit, by the model's name."""
        return {str(each.model): each for each in (self.first, self.second, *self.further)}

    @property
    def of_values(self) -> bool:
        """Whether the target is valence or arousal, which has no accuracy and other gaps."""
        return self.first.cohort.study.is_continuous

    @property
    def untuned(self) -> "Comparison":
        return Comparison(self.first.untuned, self.second.untuned, provisional=self.provisional)

    @property
    def under_paper_rules(self) -> "Comparison":
        return Comparison(self.first.under_paper_rules, self.second.under_paper_rules)

    @property
    def errors(self) -> list[Caveat]:
        """Why verdicts are withheld. A fault that not every model has names its model."""
        faults = {
            name: value_faults(each) if self.of_values else faults_of(each.cohort)
            for name, each in self.audits.items()
        }
        found = (
            text if all(text in each for each in faults.values()) else joined(f"{name}:", text)
            for name, own in faults.items()
            for text in own
        )
        return [Caveat(Level.ERROR, text) for text in dict.fromkeys(found)]

    @property
    def accuracy(self) -> Change:
        draws = self.first.draws.of("paired")
        return accuracy_change(self.first.cohort, self.second.cohort, draws, self.provisional)

    def gaps(self, method: str, *, others: bool = False) -> dict[str, Change]:
        """The change in each of the paper's four gaps, or else in the `others`."""
        return self._changes(method, *(OTHER_GAPS if others else GAP_TITLES))

    def _changes(self, method: str, *gaps: str) -> dict[str, Change]:
        first, second = self.first.method(method), self.second.method(method)
        draws = self.first.draws.of("paired").of(method)
        return gap_changes(first, second, gaps, draws, self.provisional)

    def sizes(self, method: str) -> str:
        """A sentence that counts each group's faces and people."""
        groups, compared = self._groups(method), self.first.method(method).grouping.compared
        counts = [
            f"{name} has {counted(groups[name].n, 'face')}{groups[name].of_people}"
            for name in compared
        ]
        return f"{'; '.join(counts)}."

    def standings(self, method: str, gap: str) -> list[Standing]:
        """Each model's accuracy and one of its four gaps, with their changes from the first's."""
        return [
            Standing(name, self._accuracy_of(each), self._gap_of(each, method, gap))
            for name, each in self.audits.items()
        ]

    def side_by_side(self, method: str, gap: str) -> Standings | ErrorGaps:
        """All the models under one method, however many they are."""
        return _error_gaps(self, method) if self.of_values else _standings(self, method, gap)

    def results(self, methods: Iterable[str], gap: str) -> list[Result]:
        if self.of_values:
            return [_overall(self), *(_error_gaps(self, method) for method in methods)]
        if self.further:
            return [_standings(self, method, gap) for method in methods]
        return [_deferred_pair(self, method) for method in methods]

    def choices(self, view: View) -> dict[str, Any]:
        """The arguments of `results`."""
        methods, asks = self.first.leading_first(view), self.further and not self.of_values
        gap = view.one("gap", "Gap", GAP_TITLES, self.gap) if asks else self.gap
        return {"methods": methods, "gap": gap}

    def _items(self) -> Iterable[Item]:
        results = self.results(**self.choices(View()))
        return [*self.errors, *(item for each in results for item in result_items(each))]

    def to_dict(self) -> dict[str, Any]:
        """What `trustskin compare --json` prints."""
        first, models = self.first, list(self.audits)
        if self.of_values:
            return (
                first.header | {"model": None, "models": models} | plain_values(self._of_values())
            )
        paper = None if first.follows_paper else {"methods": self.under_paper_rules._by_method()}
        n, subjects = int(first.overall.n), first.cohort.headcount
        found = Changes(models, n, subjects, self.accuracy, self._by_method(), paper)
        by_model = {"by_model": self._by_model()} if self.further else {}
        return first.header | {"model": None} | plain_values(found) | plain_values(by_model)

    def _of_values(self) -> dict[str, Any]:
        def figures(each: Comparison) -> dict[str, Any]:
            gaps = [_error_gaps(each, name) for name in each.first.methods]
            return error_values(_overall(each), gaps)

        cohort, paper = valued(self.first.cohort), None
        if not self.first.follows_paper:
            paper = {"methods": figures(self.under_paper_rules)["methods"]}
        shared = {"n": len(cohort.true), "subjects": cohort.headcount}
        return shared | figures(self) | {"under_paper_rules": paper}

    def _by_method(self) -> dict[str, MethodChanges]:
        return {
            name: MethodChanges(self.gaps(name), self.gaps(name, others=True), self._groups(name))
            for name in self.first.methods
        }

    def _by_model(self) -> dict[str, Any]:
        return {
            name: {
                "accuracy": self._accuracy_of(audit),
                "methods": {
                    method: {gap: self._gap_of(audit, method, gap) for gap in GAP_TITLES}
                    for method in audit.methods
                },
            }
            for name, audit in self.audits.items()
        }

    def _groups(self, method: str) -> dict[str, GroupSize]:
        audited = self.first.method(method)
        return {
            name: GroupSize(each.people, each.without_subject, audited.by_group[name].faces)
            for name, each in audited.headcounts.items()
        }

    def _accuracy_of(self, audit: CohortAudit) -> ModelScore:
        change = None if audit is self.first else Comparison(self.first, audit).accuracy
        ci = audit.overall_intervals.summary["accuracy"]
        return ModelScore(float(audit.overall.accuracy), ci, change)

    def _gap_of(self, audit: CohortAudit, method: str, gap: str) -> ModelGap:
        pair = Comparison(self.first, audit)
        change = None if audit is self.first else pair._changes(method, gap)[gap]
        own = audit.method(method).uncertainty.gap(gap)
        return ModelGap(own.gap.value, own.ci, change, own.p_value, own.chance, own.gap.worst)


def shared_cohorts(
    study: Study, models: Sequence[str], split: str | None, where: str | Sequence[str] = ()
) -> list[Cohort]:
    """The faces that all these models may be audited on, as each of them answers."""
    if twice := [name for name in models if models.count(name) > 1]:
        raise InputError(f"{twice[0]!r} is named twice. Name two different models, or more.")
    cohorts = [
        select_cohort(study, model, split, beside=tuple(models), where=where) for model in models
    ]
    if len({len(each.answers) for each in cohorts}) > 1:
        counts = ", ".join(
            f"{name!r} has {len(each.answers)}" for name, each in zip(models, cohorts, strict=True)
        )
        raise InputError(f"Models are compared over as many runs each, but {counts}.")
    if not (valued(cohorts[0]) if study.is_continuous else cohorts[0]).audited.any():
        raise InputError(
            f"No measured, labelled face of the split {cohorts[0].split!r} has predictions from "
            f"each of {examples(models, len(models))}, once those that any is known to have been "
            "trained on are left out. Choose other models, or another split."
        )
    return cohorts


@cached(2)
def compare_with(result: CohortAudit, *others: str) -> Comparison:
    """From an audit's model to others, under the same rules, split, groupings and seed."""
    study = result.cohort.study
    models = (result.model or study.predictions().info.name, *others)
    cohorts = remember(
        result.cohort,
        "beside",
        others,
        lambda: shared_cohorts(study, models, result.split, result.cohort.where),
        keep=2,
    )
    first, second, *further = map(result.over, cohorts)
    return Comparison(first, second, tuple(further), gap="accuracy")


def _pair(both: Comparison, method: str) -> TwoModels:
    def tabled(comparison: Comparison) -> dict[str, Change]:
        gaps = comparison.gaps(method) | comparison.gaps(method, others=True)
        titled = {f"{GAPS[name].title} gap": each for name, each in gaps.items() if name != PARITY}
        return {"Overall accuracy": comparison.accuracy} | titled

    audited = both.first.method(method)
    untuned = tabled(both.untuned) if was_tuned(both.first, method) else {}
    return TwoModels(
        method=method,
        title=audited.title,
        n=int(both.first.overall.n),
        unmeasured=audited.everyone.faces - both.first.overall.faces,
        asides=[
            f"Grouped by {audited.title}, {both.sizes(method)}",
            *([audited.coverage.note] if audited.coverage else []),
            *filter(None, [independence(audited.counted.cohort)]),
        ],
        accuracy=both.accuracy,
        gaps=both.gaps(method),
        accuracies=_accuracies(both, method),
        tabled=tabled(both),
        untuned=list(untuned.values()),
        withheld=_withheld(both, method),
        provisional=both.provisional,
        caution=caution(of_photos=audited.of_photos, estimated=bool(audited.coverage)),
    )


def _is_slow(comparison: Comparison) -> bool:
    return any(method.slow for method in comparison.first.methods.values())


def _quick_pair(both: Comparison, method: str) -> TwoModels:
    return _pair(replace(both, provisional=True), method)


@cached(16, slow=_is_slow, meanwhile=_quick_pair)
def _deferred_pair(both: Comparison, method: str) -> TwoModels:
    return _pair(both, method)


@cached(16, slow=_is_slow)
def _standings(comparison: Comparison, method: str, gap: str) -> Standings:
    first, cohort = comparison.first, comparison.first.cohort
    audited = first.method(method)
    return Standings(
        method=method,
        gap=gap,
        title=audited.title,
        faces=counted(int(first.overall.n), "face") + cohort.headcount.of_people,
        rows=comparison.standings(method, gap),
        unknown_overlap=[
            name
            for name, each in comparison.audits.items()
            if each.cohort.model and each.cohort.model.trained_on is None
        ],
        independence=independence(cohort),
        withheld=_withheld(comparison, method),
        caution=caution(of_photos=audited.of_photos, estimated=bool(audited.coverage)),
    )


@cached(slow=lambda comparison: comparison.first.cohort.large)
def _overall(comparison: Comparison) -> OverallErrors:
    return compare_overall(comparison.audits)


@cached(16, slow=lambda comparison: comparison.first.cohort.large)
def _error_gaps(comparison: Comparison, method: str) -> ErrorGaps:
    return compare_gaps(comparison.audits, method, _overall(comparison))


def _withheld(comparison: Comparison, method: str) -> list[str]:
    """The models that have no verdict of their own."""
    return [name for name, each in comparison.audits.items() if is_withheld(each.methods[method])]


def _accuracies(comparison: Comparison, method: str) -> GroupScores:
    by_model = {}
    for name, audit in comparison.audits.items():
        audited = audit.methods[method]
        uncertainty = audited.quick_uncertainty if comparison.provisional else audited.uncertainty
        groups = {group: audited.by_group[group] for group in audited.grouping.compared}
        by_model[name] = [
            percent(defined(each.accuracy), uncertainty.accuracies[group])
            for group, each in groups.items()
        ]
    sizes = {group: each.faces for group, each in groups.items()}
    reading = f"Lines are {'provisional ' if comparison.provisional else ''}95% intervals"
    return GroupScores("Accuracy", audited.title, sizes, by_model, reading)


def result_items(found: Result) -> Iterator[Item]:
    if isinstance(found, TwoModels):
        return pair_items(found)
    return standing_items(found) if isinstance(found, Standings) else error_items(found)
