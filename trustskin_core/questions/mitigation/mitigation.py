"""A comparison of strategies under some rules, and what may be concluded from it."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.compute import lazy, remember
from trustskin_core.errors import counted, unknown
from trustskin_core.output.json_values import header
from trustskin_core.output.sections import Caveat, Item, Level, Plot, Verdict, View
from trustskin_core.output.shown import Shown
from trustskin_core.output.table import Estimate, Table
from trustskin_core.questions.mitigation.plots import change_plot, trade_off_plot
from trustskin_core.questions.mitigation.stored_runs import StoredRuns
from trustskin_core.questions.mitigation.strategies import Outcome, Result, Strategy, strategies_by
from trustskin_core.stats.draws import DRAWS, Draws
from trustskin_core.stats.gaps import GAP_TITLES, GAPS
from trustskin_core.study.mitigation import BASELINE, STRATEGIES
from trustskin_core.tone.groups import METHOD_TITLES, Grouping, assign_groups
from trustskin_core.tone.rules import Rules

_EVERYONE = "Everyone"


@dataclass(frozen=True, eq=False, repr=False)
class Mitigation(Shown):
    runs: StoredRuns
    rules: Rules
    seed: int = 0
    draws: int = DRAWS

    @lazy
    def groupings(self) -> dict[str, Grouping]:
        return assign_groups(self.runs.colours, self.rules).methods

    def title(self, method: str) -> str:
        exploratory = method in self.rules.exploratory_methods()
        return self.groupings[method].title + (" (exploratory)" if exploratory else "")

    def outcomes(self, method: str, *, intervals: bool = True) -> dict[str, Outcome]:
        """By strategy. The intervals can take seconds."""
        return {
            name: self.outcome(method, name, intervals=intervals) for name in self.runs.predicted
        }

    def outcome(self, method: str, strategy: str, *, intervals: bool = True) -> Outcome:
        if method not in self.groupings:
            raise unknown("method", method, self.groupings)
        overall, grouped = (
            each[strategy].results if intervals else each[strategy].quick
            for each in (self._overall, self._strategies[method])
        )
        groups = {name: grouped.accuracy[name] for name in self.groupings[method].compared}
        ends = self._strategies[method][strategy].ends
        return Outcome(
            STRATEGIES[strategy], overall.accuracy[_EVERYONE], groups, grouped.gaps, ends
        )

    def verdicts(self, method: str, gap: str) -> list[str]:
        """The first answers the question. The others say what else is shown to have changed."""
        outcomes, noun = self.outcomes(method), f"{GAPS[gap].noun} gap"
        baseline = outcomes.pop(BASELINE)
        start, ends = baseline.gaps[gap], baseline.ends[gap]
        if start.value is None or start.ci is None or ends is None:
            return [f"The {noun} is undefined, because no two groups have faces to compare."]
        narrowing = [
            each.title + (" (at a cost in accuracy)" if each.accuracy.direction < 0 else "")
            for each in outcomes.values()
            if each.gaps[gap].direction < 0
        ]
        verb = "narrow" if narrowing[1:] else "narrows"
        answer = f"{_listed(narrowing)} {verb}" if narrowing else "No strategy is shown to narrow"
        doubt = ", but there may be no gap to close" if start.ci[0] == 0 else ""
        answer += f" the {noun} between {self.title(method)} groups"
        sizes = self.groupings[method].sizes
        thin = [
            f"{name} {sizes[name]}"
            for name in self.groupings[method].compared
            if 0 < sizes[name] < THIN_GROUP
        ]
        # Where a whole group is too thin for anything to be shown, no group is called the better.
        ranking = "" if thin and not narrowing else f", where {ends.ranking}"
        answer += f"{ranking}."
        if ends.n < THIN_GROUP and narrowing:
            answer += f" But {ends.thinnest}, which is too few faces to rely on."
        elif ends.n < THIN_GROUP:
            answer = f"Too few test faces to tell ({', '.join(thin) or ends.thinnest}). {answer}"
            doubt = ""
        sentences = [
            answer,
            f"Without balancing the gap is {start.value:.3f} (95% interval {start.ci[0]:.3f} to "
            f"{start.ci[1]:.3f}){ranking}{doubt}.",
        ]
        unchanged = []
        for each in outcomes.values():
            subjects = {f"the {noun}": each.gaps[gap], "overall accuracy": each.accuracy}
            subjects |= {f"{name} faces' accuracy": one for name, one in each.groups.items()}
            if shown := _shown_changes(subjects):
                after = each.ends[gap] if each.gaps[gap].direction else None
                then = f" With it, {after.ranking}." if after else ""
                sentences.append(f"{each.title} {shown}.{then}")
            else:
                unchanged.append(each.title)
        if unchanged:
            sentences.append(
                f"No change in this gap or in any accuracy is shown for {_listed(unchanged)}."
            )
        return sentences

    @property
    def description(self) -> str:
        runs, recipe = self.runs, self.runs.experiment.recipe
        how = f"fine-tuned for {counted(recipe['epochs'], 'epoch')}"
        how = how if recipe["epochs"] else "frozen, and a head was trained"
        sizes = runs.experiment.trained_on
        groups = ", ".join(f"{name} {n:,}" for name, n in sizes.items() if n)
        method = METHOD_TITLES.get(recipe["groups"], recipe["groups"])
        rules = " ".join(recipe["rules"]) or "the paper's rules"
        return (
            f"The backbone {recipe['backbone']} was {how} "
            f"on {counted(sum(sizes.values()), 'face')} ({groups}), balanced by class and "
            f"{method} group under {rules}. Each strategy ran with "
            f"{counted(len(runs.seeds), 'seed')} and was tested on the same "
            f"{counted(len(runs.true), 'face')}{runs.headcount().of_people}, which no run had seen."
        )

    def caveats(self, method: str) -> list[str]:
        runs, grouping, notes = self.runs, self.groupings[method], []
        if len(runs.seeds) < len(runs.experiment.seeds):
            notes.append(
                f"Only {len(runs.seeds)} of {len(runs.experiment.seeds)} seeds are finished. If "
                "the command was stopped, run it again."
            )
        if len(runs.seeds) == 1:
            notes.append("With one seed, the intervals leave out the luck of training.")
        if unnamed := runs.headcount().without_subject:
            notes.append(f"{counted(unnamed, 'test face')} with no subject counted as independent.")
        if runs.stale:
            notes.append(
                f"Left out: {counted(runs.stale, 'test face')} that could not be read, or changed "
                "after the runs."
            )
        if self.rules.changes() != runs.experiment.recipe["rules"]:
            notes.append(
                "These rules regroup the test faces only. Training was balanced by others."
            )
        sizes = {name: grouping.sizes[name] for name in grouping.compared}
        if thin := [f"{name} ({n})" for name, n in sizes.items() if n < THIN_GROUP]:
            notes.append(f"{grouping.title}: too few test faces to judge {', '.join(thin)}.")
        return notes

    @property
    def trained_groups(self) -> str:
        """The grouping that training was balanced by, if these rules have it."""
        trained = self.runs.experiment.recipe["groups"]
        return trained if trained in self.groupings else "hl"

    def items(self, view: View) -> Iterator[Item]:
        titles = {name: each.title for name, each in self.groupings.items()}
        method = view.one("method", "Group by", titles, self.trained_groups)
        gap = view.one("gap", "Gap", GAP_TITLES, "f1")
        # One job for each strategy, so that the next move of a slider need not wait for them all.
        jobs = {
            f"{method} {name}": partial(self.outcome, method, name) for name in self.runs.predicted
        }
        ready = all([view.ready(self, name, work) for name, work in jobs.items()])
        answer, *reasons = self.verdicts(method, gap) if ready else ["Working out the intervals…"]
        outcomes = self.outcomes(method, intervals=ready)
        yield Verdict("verdict", [answer], asides=[self.description])
        yield from (Caveat(Level.NOTE, text) for text in self.caveats(method))
        yield Plot(
            "mitigation-trade-off", partial(trade_off_plot, outcomes, gap, self.title(method))
        )
        yield Plot("mitigation-change", partial(change_plot, outcomes, gap))
        yield _gap_table(self, method, gap, intervals=ready)
        yield _group_table(self, method, intervals=ready)
        if reasons:
            yield Verdict("reasons", reasons)

    def _items(self) -> Iterable[Item]:
        return self.items(View())

    def to_dict(self) -> dict[str, Any]:
        """What `trustskin mitigate --json` prints."""
        experiment = self.runs.experiment
        return header(self.rules, seed=self.seed) | {
            "recipe": experiment.recipe,
            "trained_on": experiment.trained_on,
            "seeds": list(self.runs.seeds),
            "n": len(self.runs.true),
            "subjects": asdict(self.runs.headcount()),
            "methods": {
                method: {
                    "exploratory": method in self.rules.exploratory_methods(),
                    "sizes": grouping.sizes,
                    "subjects": {
                        name: asdict(self.runs.headcount(grouping.members(name)))
                        for name in grouping.names
                    },
                    "strategies": {
                        name: asdict(each) for name, each in self.outcomes(method).items()
                    },
                    "verdicts": {
                        gap: self.verdicts(method, gap)
                        for gap in self.outcome(method, BASELINE).gaps
                    },
                    "caveats": self.caveats(method),
                }
                for method, grouping in self.groupings.items()
            },
        }

    @lazy
    def _strategies(self) -> dict[str, dict[str, Strategy]]:
        return {
            method: strategies_by(self.runs, grouping, Draws(self.seed, self.draws).of(method))
            for method, grouping in self.groupings.items()
        }

    @lazy
    def _overall(self) -> dict[str, Strategy]:
        everyone = Grouping(_EVERYONE, (_EVERYONE,), np.zeros(len(self.runs.true), dtype=np.int16))
        draws = Draws(self.seed, self.draws)
        # No rule changes these, so they outlast a slider's move.
        return remember(
            self.runs, "overall", draws, lambda: strategies_by(self.runs, everyone, draws)
        )


def _shown_changes(subjects: dict[str, Result]) -> str:
    clauses = []
    for verb, direction in (("lowers", -1), ("raises", 1)):
        moved = [
            f"{subject} by {abs(each.change or 0):.3f}"
            for subject, each in subjects.items()
            if each.direction == direction
        ]
        clauses += [f"{verb} {_listed(moved)}"] if moved else []
    return ", and ".join(clauses)


def _listed(items: Iterable[str]) -> str:
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last


def _gap_table(result: Mitigation, method: str, gap: str, *, intervals: bool = True) -> Table:
    return Table(
        f"mitigation-{method}-{gap}",
        f"Accuracy and the {GAP_TITLES[gap]} gap between {result.title(method)} groups",
        ["Strategy", "Accuracy", "Change", "Gap", "Change in gap"],
        [
            [each.title, *_cells(each.accuracy), *_cells(each.gaps[gap])]
            for each in result.outcomes(method, intervals=intervals).values()
        ],
        "Figures are taken over all seeds. Changes are from None, paired by face and seed. The 95% "
        "intervals allow for the test people and the seeds. Each holds on its own, so among this "
        "many a lone change may be chance.",
    )


def _group_table(result: Mitigation, method: str, *, intervals: bool = True) -> Table:
    grouping = result.groupings[method]
    named = [f"{name} ({grouping.sizes[name]:,})" for name in grouping.compared]
    sizes = "; ".join(
        f"{name} has {counted(grouping.sizes[name], 'face')}"
        + result.runs.headcount(grouping.members(name)).of_people
        for name in grouping.compared
    )
    return Table(
        f"mitigation-{method}-groups",
        f"Accuracy by {result.title(method)} group",
        ["Strategy", *(heading for name in named for heading in (name, "Change"))],
        [
            [each.title, *(cell for one in each.groups.values() for cell in _cells(one))]
            for each in result.outcomes(method, intervals=intervals).values()
        ],
        f"A gap also closes when the best group gets worse, so look at who gains. {sizes}.",
    )


def _cells(result: Result) -> tuple[Estimate, Estimate]:
    return Estimate(result.value, result.ci), Estimate(result.change, result.change_ci, signed=True)
