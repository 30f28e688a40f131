"""Two models side by side, on the faces that both may be audited on."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from trustskin_core.errors import InputError, counted
from trustskin_core.fairness.audit import Audit, audit_cohort
from trustskin_core.fairness.cohort import Cohort, select_cohort
from trustskin_core.fairness.ends import Ends
from trustskin_core.fairness.evidence import THIN_GROUP
from trustskin_core.files import StrPath
from trustskin_core.memo import lazy, memo_of
from trustskin_core.stats.draws import DRAWS
from trustskin_core.stats.gaps import GAPS
from trustskin_core.stats.intervals import Interval
from trustskin_core.stats.paired import Paired
from trustskin_core.stats.people import People
from trustskin_core.study.study import Study, as_study
from trustskin_core.tone.rules import Rules, as_rules

PROVISIONAL_DRAWS = 200
ONE_MODEL = "A comparison needs two models. Add another with `trustskin predict`."


@dataclass(frozen=True)
class Change:
    """`change` is `second` minus `first`, with its paired 95% interval. None where undefined.

    A gap has its `ends` under each model. `n` counts the fewest faces that either figure rests on,
    and `on` says in words which faces the overall accuracy covers.
    """

    subject: str
    first: float | None = None
    second: float | None = None
    change: float | None = None
    ci: Interval | None = None
    n: int | None = None
    ends: tuple[Ends, Ends] | None = None
    on: str = ""

    @property
    def too_few_faces(self) -> bool:
        return self.n is not None and self.n < THIN_GROUP

    @property
    def verdict(self) -> str:
        if self.ci is None:
            return f"The {self.subject} is undefined, so its change is too."
        low, high = self.ci
        shown = low > 0 or high < 0
        sentence = (
            f"The {self.subject} {'rises' if low > 0 else 'falls' if shown else 'goes'} "
            f"from {self.first:.3f} to {self.second:.3f}{self.on} "
            f"(95% interval of the change {low:+.3f} to {high:+.3f})"
        )
        if self.too_few_faces:
            sentence += f", but there are too few faces to {'rely on that' if shown else 'tell'}"
            if self.ends:
                sentence += f": {min(self.ends, key=lambda each: each.n).thinnest}"
        elif not shown:
            sentence += ", which does not show a real change"
        if not self.ends:
            return f"{sentence}."
        old, new = (each.ranking for each in self.ends)
        if old == new:
            return f"{sentence}. Under both models {old}."
        return f"{sentence}. Under the first model {old}, and under the second {new}."


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two audits of the same faces under the same rules.

    A `provisional` one takes each photo to be of another person and has few draws, to be quick.
    """

    first: Audit
    second: Audit
    provisional: bool = field(default=False, kw_only=True)

    @lazy
    def accuracy(self) -> Change:
        """Overall accuracy, since a gap also closes when a model gets worse for everyone."""
        given = (self.second.cohort, self.first.draws)
        return memo_of(self.first.cohort).get(f"change {self.provisional}", given, self._accuracy)

    def _accuracy(self) -> Change:
        first, second = float(self.first.overall.accuracy), float(self.second.overall.accuracy)
        paired = self._paired("", np.zeros(len(self.first.cohort.true), dtype=int), 1)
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
        return self._changes(method, self.first.method(method).gaps)

    def other_gaps(self, method: str) -> dict[str, Change]:
        return self._changes(method, self.first.method(method).other_gaps)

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
            fields = asdict(change)
            del fields["subject"], fields["on"]
            return fields | {
                "ci": change.ci and list(change.ci),
                "ends": fields["ends"] and list(fields["ends"]),
                "too_few_faces": change.too_few_faces,
                "verdict": change.verdict,
            }

        return {
            "models": [self.first.model, self.second.model],
            "split": self.first.split,
            "seed": int(self.first.seed),
            "rules": self.first.rules.to_dict(),
            "exploratory": self.first.exploratory,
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

    @lazy
    def _resamples(self) -> dict[str, Paired]:
        return {}

    @lazy
    def _found(self) -> dict[tuple[str, ...], dict[str, Change]]:
        return {}

    def _changes(self, method: str, names: Iterable[str]) -> dict[str, Change]:
        key = (method, *names)
        if key not in self._found:
            self._found[key] = self._find_changes(method, names)
        return self._found[key]

    def _find_changes(self, method: str, names: Iterable[str]) -> dict[str, Change]:
        first, second = self.first.methods[method], self.second.methods[method]
        paired = self._paired(method, first.audited_codes, len(first.grouping.names))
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

    def _paired(self, method: str, codes: np.ndarray, n_groups: int) -> Paired:
        if method not in self._resamples:
            cohort = self.first.cohort
            shape = (n_groups, *[len(cohort.classes)] * 3)
            answers = (cohort.predicted, self.second.cohort.predicted)
            cells = np.ravel_multi_index((codes, cohort.true, *answers), shape)
            people = None if self.provisional else cohort.people
            draws = self.first.draws.of("paired").of(method)
            self._resamples[method] = Paired(
                np.bincount(cells, minlength=np.prod(shape)).reshape(shape),
                replace(draws, count=PROVISIONAL_DRAWS) if self.provisional else draws,
                None if people is None else People.count(people, cells, shape),
            )
        return self._resamples[method]


def compare(
    study: Study | StrPath,
    first: str,
    second: str,
    *,
    rules: Rules | StrPath | None = None,
    split: str | None = None,
    by: str | Sequence[str] = (),
    seed: int = 0,
    draws: int = DRAWS,
) -> Comparison:
    """Compare two of a study's models. Faces that either was trained on are left out of both."""
    cohorts, rules = shared_cohorts(as_study(study), first, second, split), as_rules(rules)
    old, new = (audit_cohort(cohort, rules, seed, by=by, draws=draws) for cohort in cohorts)
    return Comparison(old, new)


def shared_cohorts(study: Study, first: str, second: str, split: str | None) -> list[Cohort]:
    """The faces that both models may be audited on, as each of them answers."""
    if first == second:
        raise InputError(f"Both models are {first!r}. Name two different ones.")
    cohorts = [
        select_cohort(study, model, split, beside=other)
        for model, other in ((first, second), (second, first))
    ]
    if not cohorts[0].audited.any():
        raise InputError(
            f"No measured, labelled face of the split {cohorts[0].split!r} has predictions from "
            f"both {first!r} and {second!r} and was new to both. Run `trustskin predict` on it, "
            "or choose another split."
        )
    return cohorts


def compare_with(result: Audit, other: str) -> Comparison:
    """From an audit's model to another, under the same rules, split, groupings and seed."""
    study = result.cohort.study
    model = study.predictions(result.model).info.name
    cohorts = memo_of(result.cohort).get(
        "beside", other, lambda: shared_cohorts(study, model, other, result.split)
    )
    old, new = (
        audit_cohort(cohort, result.rules, result.seed, by=result.by, draws=result.n_draws)
        for cohort in cohorts
    )
    return Comparison(old, new)
