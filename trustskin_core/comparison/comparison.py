"""Two models side by side, on the faces that both may be audited on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from trustskin_core.comparison.change import Change
from trustskin_core.comparison.plots import accuracy_bars, change_plot
from trustskin_core.errors import InputError, counted
from trustskin_core.fairness.audit import CohortAudit
from trustskin_core.fairness.caveats import errors, independence
from trustskin_core.fairness.cohort import Cohort, select_cohort
from trustskin_core.fairness.ends import Ends
from trustskin_core.memo import lazy, memo_of, memoised
from trustskin_core.output.json_values import plain_values
from trustskin_core.output.sections import Item, Missing, Note, Plot, Verdict, View
from trustskin_core.output.shown import Shown
from trustskin_core.output.table import Cell, Estimate, Table
from trustskin_core.stats.gaps import GAPS
from trustskin_core.stats.paired import Paired
from trustskin_core.stats.people import People
from trustskin_core.study.study import Study
from trustskin_core.thresholds.sensitivity import was_tuned

PROVISIONAL_DRAWS = 200
ONE_MODEL = "A comparison needs two models. Add another with `trustskin predict`."


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Shown):
    """Two audits of the same faces under the same rules.

    A `provisional` one takes each photo to be of another person and has few draws, to be quick.
    """

    first: CohortAudit
    second: CohortAudit
    provisional: bool = field(default=False, kw_only=True)

    @lazy
    def accuracy(self) -> Change:
        """Overall accuracy, since a gap also closes when a model gets worse for everyone."""
        given = (self.second.cohort, self.first.draws)
        return memo_of(self.first.cohort).get(f"change {self.provisional}", given, self._accuracy)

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
        return memo_of(first.cohort).get(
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
        def plain(change: Change) -> dict[str, Any]:
            fields = plain_values(change)
            del fields["subject"], fields["on"]
            return fields | {"too_few_faces": change.too_few_faces, "verdict": change.verdict}

        return self.first.header | {
            "model": None,
            "models": [self.first.model, self.second.model],
            "n": int(self.first.overall.n),
            "subjects": asdict(self.first.cohort.headcount),
            "accuracy": plain(self.accuracy),
            "methods": {
                method: {
                    key: {name: plain(change) for name, change in changes(method).items()}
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

    @memoised(32)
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

    @memoised(16)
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
            work = partial(self._prepare, method)
            waiting = self.first.cohort.slow and not view.ready(self, method, work)
            yield from (self._quick if waiting else self)._by(method, view)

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
    study: Study, first: str, second: str, split: str | None, where: str | Sequence[str] = ()
) -> list[Cohort]:
    """The faces that both models may be audited on, as each of them answers."""
    if first == second:
        raise InputError(f"Both models are {first!r}. Name two different ones.")
    cohorts = [
        select_cohort(study, model, split, beside=other, where=where)
        for model, other in ((first, second), (second, first))
    ]
    if not cohorts[0].audited.any():
        raise InputError(
            f"No measured, labelled face of the split {cohorts[0].split!r} has predictions from "
            f"both {first!r} and {second!r} and was new to both. Run `trustskin predict` on it, "
            "or choose another split."
        )
    return cohorts


@memoised()
def compare_with(result: CohortAudit, other: str) -> Comparison:
    """From an audit's model to another, under the same rules, split, groupings and seed."""
    study = result.cohort.study
    model = study.predictions(result.model).info.name
    cohorts = memo_of(result.cohort).get(
        "beside",
        other,
        lambda: shared_cohorts(study, model, other, result.split, result.cohort.where),
    )
    return Comparison(*map(result.over, cohorts))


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
    other = view.one("against", "Second model", others, next(iter(others)))
    yield Note(f"From {result.model!r} to {other!r}, on the same faces.")
    yield from compare_with(result, other).items(view)
