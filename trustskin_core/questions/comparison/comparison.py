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
from trustskin_core.errors import InputError, counted, examples
from trustskin_core.output.sections import Item, Missing, Note, Plot, Verdict, View
from trustskin_core.output.shown import Shown
from trustskin_core.output.table import Cell, Estimate, Table
from trustskin_core.questions.comparison.change import Change
from trustskin_core.questions.comparison.plots import accuracy_bars, change_plot
from trustskin_core.questions.comparison.standings import Standing, standing_items
from trustskin_core.questions.gaps.caveats import errors, independence
from trustskin_core.questions.thresholds.sensitivity import was_tuned
from trustskin_core.stats.gaps import GAP_TITLES, GAPS
from trustskin_core.stats.paired import Paired
from trustskin_core.stats.people import People
from trustskin_core.study.study import Study

PROVISIONAL_DRAWS = 200
ONE_MODEL = "A comparison needs two models. Add another with `trustskin predict`."


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Shown):
    """Audits of the same faces under the same rules. Changes are from `first` to `second`.

    `pairs` has the same for each model after the first. `gap` is what more than two are shown by.
    A `provisional` one takes each photo to be of another person and has few draws, to be quick.
    """

    first: CohortAudit
    second: CohortAudit
    further: tuple[CohortAudit, ...] = ()
    provisional: bool = field(default=False, kw_only=True)
    gap: str = field(default="f1", kw_only=True)

    @property
    def audits(self) -> dict[str, CohortAudit]:
        """Each model's, by name."""
        return {str(each.model): each for each in (self.first, self.second, *self.further)}

    @lazy
    def pairs(self) -> dict[str, "Comparison"]:
        """From the first model to each of the others, on the faces that all share."""
        return {name: Comparison(self.first, each) for name, each in [*self.audits.items()][1:]}

    @cached(16)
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

    @lazy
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

    @lazy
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

    def to_dict(self) -> dict[str, Any]:
        return self.first.header | {
            "model": None,
            "models": list(self.audits),
            **({"by_model": self._by_model()} if self.further else {}),
            "n": int(self.first.overall.n),
            "subjects": asdict(self.first.cohort.headcount),
            "accuracy": self.accuracy.to_dict(),
            "methods": {
                method: {
                    key: {name: change.to_dict() for name, change in changes(method).items()}
                    for key, changes in (("gaps", self.gaps), ("other_gaps", self.other_gaps))
                }
                | {
                    "groups": {
                        name: {"n": int(each.n), **asdict(audited.headcounts[name])}
                        for name, each in audited.by_group.items()
                    }
                }
                for method, audited in self.first.methods.items()
            },
            "under_paper_rules": (
                {"methods": self.under_paper_rules.to_dict()["methods"]}
                if self.first.exploratory
                else None
            ),
        }

    def _by_model(self) -> dict[str, Any]:
        found: dict[str, Any] = {name: {"methods": {}} for name in self.audits}
        for method, gap in product(self.first.methods, GAP_TITLES):
            for row in self.standings(method, gap):
                accuracy, own = row.to_dicts()
                found[row.model]["accuracy"] = accuracy
                found[row.model]["methods"].setdefault(method, {})[gap] = own
        return found

    @cached(32)
    def _changes(self, method: str, *names: str) -> dict[str, Change]:
        first, second = self.first.methods[method], self.second.methods[method]
        paired = self._paired(method)
        compared = np.isin(first.grouping.names, first.grouping.compared)
        changes = {}
        for name in names:
            subject = f"{GAPS[name].noun} gap"
            old, new = ((each.gaps | each.other_gaps)[name].value for each in (first, second))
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
        """With no method, everyone is one group."""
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

    def items(self, view: View) -> Iterator[Item]:
        for method in self.first.shown(view):
            if self.further:
                yield from self._all_by(method, view)
                continue
            work = partial(self._prepare, method)
            waiting = self.first.cohort.slow and not view.ready(self, method, work)
            yield from (self._quick if waiting else self)._by(method, view)

    def _all_by(self, method: str, view: View) -> Iterator[Item]:
        gap = view.one("gap", "Gap", GAP_TITLES, self.gap)
        work = partial(self.standings, method, gap)
        if not self.first.cohort.slow or view.ready(self, f"{method} {gap}", work):
            yield from standing_items(self.first, method, work())

    @lazy
    def _quick(self) -> "Comparison":
        return replace(self, provisional=True)

    def _prepare(self, method: str) -> object:
        return change_table(self, method), accuracy_bars((self.first, self.second), method, False)

    def _items(self) -> Iterable[Item]:
        return [*errors(self.first), *self.items(View())]

    def _by(self, method: str, view: View) -> Iterator[Item]:
        both, audited, gaps = (
            (self.first, self.second),
            self.first.methods[method],
            self.gaps(method),
        )
        yield Verdict(
            f"changes-{method}",
            [each.verdict for each in (self.accuracy, *gaps.values())],
            badges={"Provisional: as if each photo were of another person": "gray"}
            if self.provisional
            else {},
            asides=[
                f"By {audited.title}: {self.sizes(method)}",
                *filter(None, [independence(audited.cohort)]),
            ],
        )
        yield Plot(f"two-models-{method}", partial(accuracy_bars, both, method, self.provisional))
        yield Plot(f"change-{method}", partial(change_plot, both, gaps))
        others = view.one(
            "others", "Table of", {False: "The paper's gaps", True: "Other gaps"}, False
        )
        yield change_table(self, method, others=others)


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


def change_table(both: Comparison, method: str, *, others: bool = False) -> Table:
    """The four gaps and overall accuracy, or with `others` the three further gaps."""
    gaps = both.other_gaps(method) if others else both.gaps(method)
    changes: dict[str, Change] = {} if others else {"Overall accuracy": both.accuracy}
    changes |= {f"{GAPS[name].title} gap": each for name, each in gaps.items()}
    audited = both.first.method(method)
    columns = ["Figure", str(both.first.model), str(both.second.model), "Change"]
    rows: list[list[Cell]] = [
        [title, each.first, each.second, Estimate(each.change, each.ci, signed=True)]
        for title, each in changes.items()
    ]
    if was_tuned(both.first, method):
        paper = both.under_paper_rules
        beside = paper.other_gaps(method) if others else {"": paper.accuracy} | paper.gaps(method)
        columns.append("Change under the paper's rules")
        for row, each in zip(rows, beside.values(), strict=True):
            row.append(Estimate(each.change, each.ci, signed=True))
    return Table(
        f"two-models-{'other-' if others else ''}{method}",
        f"Two models, by {audited.title}",
        columns,
        rows,
        f"On the {int(both.first.overall.n):,} faces that both may be audited on. The change is "
        "the second minus the first, with a paired 95% interval.",
    )


def comparison_section(result: CohortAudit, view: View) -> Iterator[Item]:
    others = {name: name for name in result.cohort.study.models if name != result.model}
    if not others:
        yield Missing(ONE_MODEL)
        return
    against = view.several("against", f"Beside {result.model}", others)
    if not against:
        yield Note("Choose at least one other model.")
        return
    yield Note(f"From {result.model!r} to {examples(against, len(against))}, on the same faces.")
    yield from compare_with(result, *against).items(view)
