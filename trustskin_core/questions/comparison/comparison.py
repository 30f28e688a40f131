"""Models side by side, on the faces that all may be audited on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort, select_cohort
from trustskin_core.cohorts.ends import Ends
from trustskin_core.compute import cached, lazy, remember
from trustskin_core.errors import InputError, Message, Remedy, counted, examples
from trustskin_core.output.json_values import plain_values
from trustskin_core.output.sections import Item, Missing, Note, Plot, Verdict, View
from trustskin_core.output.shown import Shown
from trustskin_core.output.table import Cell, Estimate, Table
from trustskin_core.questions.comparison.change import Change
from trustskin_core.questions.comparison.plots import GroupAccuracies, accuracy_bars, change_plot
from trustskin_core.questions.comparison.standings import Standing, Standings, standing_items
from trustskin_core.questions.gaps.caveats import errors, independence
from trustskin_core.questions.question import Question
from trustskin_core.questions.thresholds.sensitivity import was_tuned
from trustskin_core.stats.gaps import GAP_TITLES, GAPS
from trustskin_core.stats.metrics import defined
from trustskin_core.stats.paired import Paired
from trustskin_core.stats.people import People
from trustskin_core.study.study import Study

PROVISIONAL_DRAWS = 200
ONE_MODEL = Message("A comparison needs two models.", Remedy("add another", command="predict"))


@dataclass(frozen=True)
class TwoModels:
    """The changes from one model to another under one method, on `n` faces.

    `tabled` are the changes for the table, by title: accuracy and the paper's gaps, or else the
    `others`. `under_paper_rules` has the same changes, and is empty unless the rules were tuned.
    """

    method: str
    title: str
    models: tuple[str, ...]
    n: int
    sizes: str
    independence: str | None
    accuracy: Change
    gaps: dict[str, Change]
    accuracies: GroupAccuracies
    others: bool
    tabled: dict[str, Change]
    under_paper_rules: list[Change]


@dataclass(frozen=True)
class Compared:
    """The comparison of an audit's `model` with others, under each method that was asked for."""

    model: str
    against: Sequence[str]
    methods: list[TwoModels | Standings]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Shown):
    """Audits of the same faces under the same rules. Changes are from `first` to `second`.

    More than two models are shown by one `gap`. To be quick, a `provisional` comparison has few
    draws and counts each photo as a different person.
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

    @lazy
    def pairs(self) -> dict[str, "Comparison"]:
        """From the first model to each of the others, on the faces that all share."""
        return {name: Comparison(self.first, each) for name, each in [*self.audits.items()][1:]}

    def standings(self, method: str, gap: str) -> list[Standing]:
        """Each model's accuracy and one of its four gaps, with their changes from the first's."""
        rows = []
        for name, each in self.audits.items():
            accuracy = Estimate(
                float(each.overall.accuracy), each.overall_intervals.summary["accuracy"]
            )
            pair = self.pairs.get(name)
            changes = (pair.accuracy, pair.gaps(method)[gap]) if pair else ()
            rows.append(
                Standing(name, accuracy, each.method(method).uncertainty.gaps[gap], *changes)
            )
        return rows

    @property
    def accuracy(self) -> Change:
        """Overall accuracy, since a gap also closes when a model gets worse for everyone."""
        given = (self.second.cohort, self.first.draws)
        return remember(self.first.cohort, f"change {self.provisional}", given, self._accuracy)

    def _accuracy(self) -> Change:
        first, second = float(self.first.overall.accuracy), float(self.second.overall.accuracy)
        paired = self._paired("")
        ci, n = paired.accuracy_change(), int(self.first.overall.n)
        on = f" on {counted(n, 'face')}{self.first.cohort.headcount.of_people}"
        return Change("overall accuracy", first, second, second - first, ci, n, on=on)

    @property
    def under_paper_rules(self) -> "Comparison":
        """To show beside a comparison under exploratory rules."""
        first, second = self.first, self.second
        return remember(
            first.cohort,
            f"paper's comparison {self.provisional}",
            (second.cohort, first.draws),
            lambda: Comparison(
                first.under_paper_rules, second.under_paper_rules, provisional=self.provisional
            ),
        )

    def gaps(self, method: str) -> dict[str, Change]:
        """The change in each of the paper's four gaps."""
        return self._changes(method, *self.first.method(method).gaps)

    def other_gaps(self, method: str) -> dict[str, Change]:
        return self._changes(method, *self.first.method(method).other_gaps)

    def sizes(self, method: str) -> str:
        """A sentence that counts each group's faces and people."""
        audited = self.first.method(method)
        counts = [
            f"{name} has {counted(int(audited.by_group[name].n), 'face')}"
            + audited.headcounts[name].of_people
            for name in audited.grouping.compared
        ]
        return f"{'; '.join(counts)}."

    def results(
        self, methods: Iterable[str], gap: str, others: bool
    ) -> list[TwoModels | Standings]:
        if self.further:
            return [_standings(self, method, gap) for method in methods]
        return [_deferred_pair(self, method, others) for method in methods]

    def choices(self, view: View) -> dict[str, Any]:
        """The arguments of `results`."""
        chosen = {"methods": self.first.shown(view), "gap": self.gap, "others": False}
        if self.further:
            return chosen | {"gap": view.one("gap", "Gap", GAP_TITLES, self.gap)}
        tables = {False: "The paper's gaps", True: "Other gaps"}
        return chosen | {"others": view.one("others", "Table of", tables, False)}

    def items(self, view: View) -> Iterator[Item]:
        return _method_items(self.results(**self.choices(view)))

    def _items(self) -> Iterable[Item]:
        return [*errors(self.first), *self.items(View())]

    def to_dict(self) -> dict[str, Any]:
        """What `trustskin compare --json` prints."""
        paper = {"methods": self.under_paper_rules._by_method()} if self.first.exploratory else None
        return self.first.header | plain_values(
            {
                "model": None,
                "models": list(self.audits),
                **({"by_model": self._by_model()} if self.further else {}),
                "n": int(self.first.overall.n),
                "subjects": self.first.cohort.headcount,
                "accuracy": self.accuracy,
                "methods": self._by_method(),
                "under_paper_rules": paper,
            }
        )

    def _by_method(self) -> dict[str, Any]:
        return {
            method: {
                "gaps": self.gaps(method),
                "other_gaps": self.other_gaps(method),
                "groups": {
                    name: {"n": int(each.n), **asdict(audited.headcounts[name])}
                    for name, each in audited.by_group.items()
                },
            }
            for method, audited in self.first.methods.items()
        }

    def _by_model(self) -> dict[str, Any]:
        found: dict[str, Any] = {name: {"methods": {}} for name in self.audits}
        for method, gap in product(self.first.methods, GAP_TITLES):
            for row in self.standings(method, gap):
                accuracy = {"value": row.accuracy.value, "ci": row.accuracy.ci}
                own = {"value": row.gap.gap.value, "ci": row.gap.ci, "p_value": row.gap.p_value}
                model = found[row.model]
                model["accuracy"] = accuracy | {"change": row.accuracy_change}
                model["methods"].setdefault(method, {})[gap] = own | {"change": row.gap_change}
        return found

    @cached(32)
    def _changes(self, method: str, *names: str) -> dict[str, Change]:
        first, second = self.first.methods[method], self.second.methods[method]
        paired = self._paired(method)
        compared = np.isin(first.grouping.names, first.grouping.compared)
        before, after = (each.gaps | each.other_gaps for each in (first, second))
        changes = {}
        for name in names:
            subject = f"{GAPS[name].noun} gap"
            old, new = before[name].value, after[name].value
            was, now = (
                Ends.of(name, each.compared_cube, each.grouping.compared, each.classes)
                for each in (first, second)
            )
            if old is None or new is None or was is None or now is None:
                changes[name] = Change(subject)
            else:
                ci, n = paired.gap_change(name, compared), min(was.n, now.n)
                changes[name] = Change(subject, old, new, new - old, ci, n, (was, now))
        return changes

    @cached(16)
    def _paired(self, method: str) -> Paired:
        """Without a method, all faces are one group."""
        audited = self.first.methods[method].counted if method else None
        cohort = audited.cohort if audited else self.first.cohort
        other = self.second.methods[method].counted.cohort if method else self.second.cohort
        codes = audited.audited_codes if audited else np.zeros_like(cohort.true)
        shape = (len(audited.cube) if audited else 1, *[len(cohort.classes)] * 3)
        answers = (cohort.predicted, other.predicted)
        cells = np.ravel_multi_index((codes, cohort.true, *answers), shape)
        people = None if self.provisional else cohort.people
        draws = self.first.draws.of("paired").of(method)
        return Paired(
            np.bincount(cells, minlength=np.prod(shape)).reshape(shape),
            replace(draws, count=PROVISIONAL_DRAWS) if self.provisional else draws,
            None if people is None else People.count(people, cells, shape),
        )

    @lazy
    def quick(self) -> "Comparison":
        return replace(self, provisional=True)


def shared_cohorts(
    study: Study, models: Sequence[str], split: str | None, where: str | Sequence[str] = ()
) -> list[Cohort]:
    """The faces that all these models may be audited on, as each of them answers."""
    if twice := [name for name in models if models.count(name) > 1]:
        raise InputError(f"{twice[0]!r} is named twice. Name two different models, or more.")
    cohorts = [
        select_cohort(study, model, split, beside=tuple(models), where=where) for model in models
    ]
    if not cohorts[0].audited.any():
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
    models = (study.predictions(result.model).info.name, *others)
    cohorts = remember(
        result.cohort,
        "beside",
        others,
        lambda: shared_cohorts(study, models, result.split, result.cohort.where),
        keep=2,
    )
    first, second, *further = map(result.over, cohorts)
    return Comparison(first, second, tuple(further))


def _pair(both: Comparison, method: str, others: bool) -> TwoModels:
    def tabled(comparison: Comparison) -> dict[str, Change]:
        gaps = comparison.other_gaps(method) if others else comparison.gaps(method)
        titled = {f"{GAPS[name].title} gap": each for name, each in gaps.items()}
        return titled if others else {"Overall accuracy": comparison.accuracy} | titled

    audited = both.first.method(method)
    paper = tabled(both.under_paper_rules) if was_tuned(both.first, method) else {}
    return TwoModels(
        method=method,
        title=audited.title,
        models=tuple(both.audits),
        n=int(both.first.overall.n),
        sizes=both.sizes(method),
        independence=independence(audited.cohort),
        accuracy=both.accuracy,
        gaps=both.gaps(method),
        accuracies=_accuracies(both, method),
        others=others,
        tabled=tabled(both),
        under_paper_rules=list(paper.values()),
    )


def _is_slow(comparison: Comparison) -> bool:
    return comparison.first.cohort.slow


@cached(16, slow=_is_slow, meanwhile=lambda both, *choices: _pair(both.quick, *choices))
def _deferred_pair(both: Comparison, method: str, others: bool) -> TwoModels:
    return _pair(both, method, others)


@cached(16, slow=_is_slow)
def _standings(comparison: Comparison, method: str, gap: str) -> Standings:
    first, cohort = comparison.first, comparison.first.cohort
    return Standings(
        method=method,
        title=first.method(method).title,
        faces=counted(int(first.overall.n), "face") + cohort.headcount.of_people,
        rows=comparison.standings(method, gap),
        unknown_overlap=[
            name for name in comparison.audits if cohort.study.predictions(name).trained_on is None
        ],
        independence=independence(cohort),
        accuracies=_accuracies(comparison, method),
    )


def _accuracies(comparison: Comparison, method: str) -> GroupAccuracies:
    by_model = {}
    for name, audit in comparison.audits.items():
        audited = audit.methods[method]
        uncertainty = audited.quick_uncertainty if comparison.provisional else audited.uncertainty
        by_model[name] = [
            Estimate(defined(audited.by_group[group].accuracy), uncertainty.accuracies[group])
            for group in audited.grouping.compared
        ]
    sizes = {group: int(audited.by_group[group].n) for group in audited.grouping.compared}
    return GroupAccuracies(audited.grouping.title, sizes, by_model, comparison.provisional)


def other_models(audit: CohortAudit) -> list[str]:
    return [name for name in audit.cohort.study.models if name != audit.model]


def _choose(audit: CohortAudit, view: View) -> dict[str, Any]:
    others = {name: name for name in other_models(audit)}
    if not others or not (against := view.several("against", f"Beside {audit.model}", others)):
        return {}
    return {"against": against} | compare_with(audit, *against).choices(view)


def _compute(audit: CohortAudit, against: Sequence[str] = (), **choices: Any) -> Compared | Message:
    if not other_models(audit):
        return Missing(ONE_MODEL)
    if not against:
        return Note("Choose at least one other model.")
    return Compared(str(audit.model), against, compare_with(audit, *against).results(**choices))


def _compute_slide(audit: CohortAudit) -> Standings | Missing:
    if not (others := other_models(audit)):
        return Missing(ONE_MODEL)
    try:
        comparison = compare_with(audit, *others)
    except InputError as reason:
        return Missing(reason.message)
    return _standings(comparison, "hl", "accuracy")


def _describe(found: Compared | Message, view: View) -> Iterator[Item]:
    if isinstance(found, Message):
        yield found
        return
    against = examples(found.against, len(found.against))
    yield Note(f"From {found.model!r} to {against}, on the same faces.")
    yield from _method_items(found.methods)


def _describe_slide(found: Standings | Missing, view: View) -> list[Item]:
    if isinstance(found, Missing):
        return [found]
    return [next(standing_items(found)), Plot("models", partial(accuracy_bars, found.accuracies))]


def _method_items(results: Iterable[TwoModels | Standings]) -> Iterator[Item]:
    for found in results:
        yield from standing_items(found) if isinstance(found, Standings) else _pair_items(found)


def _pair_items(found: TwoModels) -> Iterator[Item]:
    yield Verdict(
        f"changes-{found.method}",
        [each.verdict for each in (found.accuracy, *found.gaps.values())],
        badges={"Provisional: as if each photo were of another person": "gray"}
        if found.accuracies.provisional
        else {},
        asides=[f"By {found.title}: {found.sizes}", *filter(None, [found.independence])],
    )
    yield Plot(f"two-models-{found.method}", partial(accuracy_bars, found.accuracies))
    yield Plot(f"change-{found.method}", partial(change_plot, found.models, found.n, found.gaps))
    yield _change_table(found)


def _change_table(found: TwoModels) -> Table:
    columns = ["Figure", *found.models, "Change"]
    rows: list[list[Cell]] = [
        [title, each.first, each.second, Estimate(each.change, each.ci, signed=True)]
        for title, each in found.tabled.items()
    ]
    if found.under_paper_rules:
        columns.append("Change under the paper's rules")
        for row, each in zip(rows, found.under_paper_rules, strict=True):
            row.append(Estimate(each.change, each.ci, signed=True))
    return Table(
        f"two-models-{'other-' if found.others else ''}{found.method}",
        f"Two models, by {found.title}",
        columns,
        rows,
        f"On the {found.n:,} faces that both may be audited on. The change is the second minus "
        "the first, with a paired 95% interval.",
    )


comparison_section = Question(_compute, _describe, _choose)
comparison_slide = Question(_compute_slide, _describe_slide)
