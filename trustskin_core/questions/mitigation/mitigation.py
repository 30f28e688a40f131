"""Does any way of balancing the training narrow the gap, and at what cost in accuracy?"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.cohorts.faults import faults_of
from trustskin_core.cohorts.signals import filter_title
from trustskin_core.cohorts.subjects import Headcount
from trustskin_core.compute import cached, lazy
from trustskin_core.errors import InputError, counted, joined
from trustskin_core.output.json_values import header, not_in_json, plain_values
from trustskin_core.output.sections import Caveat, Item, Level, Missing, Note, Plot, Verdict, View
from trustskin_core.output.shown import Shown
from trustskin_core.output.table import Estimate, Table, percent, points
from trustskin_core.output.units import in_points, points_range
from trustskin_core.questions.mitigation.plots import change_plot
from trustskin_core.questions.mitigation.stored_runs import ALL_CHANGED, NONE_LEFT, StoredRuns
from trustskin_core.questions.mitigation.strategies import Outcome, Result, Strategy, strategies_by
from trustskin_core.questions.openings import caution
from trustskin_core.questions.question import Question
from trustskin_core.stats.draws import DRAWS, Draws
from trustskin_core.stats.gaps import GAP_TITLES, GAPS
from trustskin_core.study.mitigation import BASELINE, STRATEGIES, MitigationStore, recipe_rules
from trustskin_core.study.study import Study
from trustskin_core.study.tone_choice import shows_skin
from trustskin_core.tone.groups import METHOD_TITLES, Grouping, assign_groups
from trustskin_core.tone.rules import PHOTO, TONE_TITLES, Rules

SMALL = {"backbone": "mobilenet-0.25"}
_EVERYONE = "Everyone"
_HOW = "Making one trains a small model in each way several times, which takes some minutes."


@dataclass(frozen=True)
class GroupedOutcomes:
    """Every strategy's outcome under one grouping. There are no `verdicts` until the intervals."""

    exploratory: bool
    sizes: dict[str, int]
    subjects: dict[str, Headcount]
    strategies: dict[str, Outcome]
    verdicts: dict[str, list[str]]
    caveats: list[str]
    title: str = not_in_json()


@dataclass(frozen=True)
class Outcomes:
    """How the models were trained, the `n` faces that tested them, and the results by method."""

    recipe: dict[str, Any]
    trained_on: dict[str, int]
    seeds: tuple[int, ...]
    n: int
    subjects: Headcount
    methods: dict[str, GroupedOutcomes]
    tone: str
    where: tuple[str, ...]
    of_photos: bool = not_in_json()


@dataclass(frozen=True, eq=False, repr=False)
class Mitigation(Shown):
    """The stored runs, with their test faces grouped by these rules.

    Any of the audit's `faults` withholds the verdicts, as the runs' own do.
    """

    runs: StoredRuns
    rules: Rules
    seed: int = 0
    draws: int = DRAWS
    faults: tuple[str, ...] = ()
    of_photos: bool = False

    @lazy
    def groupings(self) -> dict[str, Grouping]:
        return assign_groups(self.runs.colours, self.rules).methods

    def title(self, method: str) -> str:
        exploratory = method in self.rules.exploratory_methods()
        return self.groupings[method].title + (" (exploratory)" if exploratory else "")

    def outcomes(self, method: str) -> dict[str, Outcome]:
        """By strategy. The intervals can take seconds."""
        return {name: self.outcome(method, name) for name in self.runs.predicted}

    def outcome(self, method: str, strategy: str) -> Outcome:
        own = self._strategies(method)[strategy]
        overall = _ungrouped(self.runs, Draws(self.seed, self.draws))[strategy].results
        grouped = own.results
        return Outcome(
            STRATEGIES[strategy],
            overall.accuracy[_EVERYONE],
            {name: grouped.accuracy[name] for name in self.groupings[method].compared},
            grouped.gaps,
            own.ends,
            overall.provisional or grouped.provisional,
        )

    def verdicts(self, method: str, gap: str) -> list[str]:
        """The first answers the question. The others say what else is shown to have changed."""
        if faults := (*self.runs.faults, *self.faults):
            return [joined("There is no verdict on these strategies.", faults[0])]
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
        answer += f" the {noun} between {self.title(method)} groups"
        sizes = self.groupings[method].sizes
        thin = [
            f"{name} {sizes[name]}"
            for name in self.groupings[method].compared
            if 0 < sizes[name] < THIN_GROUP
        ]
        # If a group is too small for any change to be shown, no group is called the better.
        ranking = "" if thin and not narrowing else f", where {ends.ranking}"
        doubt = ", but there may be no gap to close" if start.ci[0] == 0 else ""
        if ends.n < THIN_GROUP and narrowing:
            answer += f"{ranking}. But {ends.thinnest}, which is too few faces to rely on."
        elif ends.n < THIN_GROUP:
            answer = f"Too few test faces to tell ({', '.join(thin) or ends.thinnest}). {answer}."
            doubt = ""
        else:
            answer += f"{doubt if doubt and not narrowing else ranking}."
        sentences = [
            answer,
            f"Without balancing the gap is {in_points(start.value)} (95% interval "
            f"{points_range(start.ci)}){ranking}{doubt}.",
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
            faces, how = counted(unnamed, "test face"), runs.inferred
            unless = f", unless {how.evidence} showed that they repeat" if how else ""
            notes.append(f"{faces} with no subject counted as independent{unless}.")
        if runs.stale:
            notes.append(
                f"Left out: {counted(runs.stale, 'test face')} that could not be read, or changed "
                "after the runs."
            )
        if runs.without_tone:
            faces = counted(runs.without_tone, "test face")
            notes.append(f"Left out: {faces} with no colour under this tone.")
        recipe, rules = runs.experiment.recipe, replace(self.rules, tone=runs.tone)
        if recipe_rules(rules, recipe["groups"]) != recipe["rules"]:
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

    def result(self, methods: Iterable[str]) -> Outcomes:
        runs, experiment = self.runs, self.runs.experiment
        return Outcomes(
            experiment.recipe,
            experiment.trained_on,
            runs.seeds,
            len(runs.true),
            runs.headcount(),
            {method: self._grouped(method) for method in methods},
            runs.tone,
            runs.where,
            self.of_photos,
        )

    def chosen_method(self, view: View) -> str:
        titles = {name: each.title for name, each in self.groupings.items()}
        return view.one("method", "Group by", titles, self.trained_groups)

    def items(self, view: View) -> Iterator[Item]:
        return _describe(self.result([self.chosen_method(view)]), view)

    def _items(self) -> Iterable[Item]:
        return self.items(View(gap="f1"))

    def to_dict(self) -> dict[str, Any]:
        """What `trustskin mitigate --json` prints."""
        return header(self.rules, seed=self.seed) | plain_values(self.result(self.groupings))

    def _grouped(self, method: str) -> GroupedOutcomes:
        outcomes, grouping = self.outcomes(method), self.groupings[method]
        provisional = any(each.provisional for each in outcomes.values())
        return GroupedOutcomes(
            method in self.rules.exploratory_methods(),
            grouping.sizes,
            {name: self.runs.headcount(grouping.members(name)) for name in grouping.names},
            outcomes,
            {} if provisional else {gap: self.verdicts(method, gap) for gap in GAP_TITLES},
            self.caveats(method),
            self.title(method),
        )

    @cached(16)
    def _strategies(self, method: str) -> dict[str, Strategy]:
        draws = Draws(self.seed, self.draws).of(method)
        return strategies_by(self.runs, self.groupings[method], draws)


@cached()
def _ungrouped(runs: StoredRuns, draws: Draws) -> dict[str, Strategy]:
    """No rule changes the overall accuracy, so it is not computed again when a slider moves."""
    everyone = Grouping(_EVERYONE, (_EVERYONE,), np.zeros(len(runs.true), dtype=np.int16))
    return strategies_by(runs, everyone, draws)


def _of_audit(audit: CohortAudit) -> Mitigation | Missing | Note:
    cohort = audit.cohort
    return _mitigation(cohort.study, cohort.where, audit.rules, audit.draws, *faults_of(cohort))


@cached(8)
def _mitigation(
    study: Study, where: tuple[str, ...], rules: Rules, draws: Draws, *faults: str
) -> Mitigation | Missing | Note:
    runs = _stored_runs(study, where)
    if not isinstance(runs, StoredRuns):
        return runs
    return Mitigation(runs, rules, draws.seed, draws.count, faults, not shows_skin(study))


@cached(2)
def _stored_runs(study: Study, where: tuple[str, ...]) -> StoredRuns | Missing | Note:
    try:
        return StoredRuns.read(study, where)
    except InputError as absent:
        if absent.message == NONE_LEFT:
            return Note(NONE_LEFT)
        # The page's button takes the place of the remedy.
        return Missing(f"{absent.message.cause} {_HOW}").made_by(
            "mitigate", **SMALL, overwrite=absent.message == ALL_CHANGED
        )


def _choose(audit: CohortAudit, view: View) -> dict[str, str]:
    found = _of_audit(audit)
    return {"method": found.chosen_method(view)} if isinstance(found, Mitigation) else {}


def _compute(audit: CohortAudit, method: str = "hl") -> Outcomes | Missing | Note:
    found = _of_audit(audit)
    return found.result([method]) if isinstance(found, Mitigation) else found


def has_strategies(audit: CohortAudit) -> bool:
    """Whether a comparison of ways of balancing was ever begun."""
    study = audit.cohort.study
    if study.folder is None or not study.has_experiments:
        return False
    return MitigationStore(study.folder.mitigation).experiment() is not None


def _compute_note(audit: CohortAudit) -> str:
    if not has_strategies(audit):
        return ""
    study = audit.cohort.study
    return "" if faults_of(audit.cohort) else _note(study, audit.cohort.where, audit.draws)


@cached(slow=True, meanwhile=lambda study, where, draws: "", stored=True)
def _note(study: Study, where: tuple[str, ...], draws: Draws) -> str:
    """The answer for the F1 gap. It uses the published thresholds, so no slider can tune it."""
    found = _mitigation(study, where, Rules(), draws)
    if not isinstance(found, Mitigation):
        return ""
    return found.verdicts(found.trained_groups, "f1")[0]


def _shown_changes(subjects: dict[str, Result]) -> str:
    clauses = []
    for verb, direction in (("lowers", -1), ("raises", 1)):
        moved = [
            f"{subject} by {in_points(abs(each.change or 0))}"
            for subject, each in subjects.items()
            if each.direction == direction
        ]
        clauses += [f"{verb} {_listed(moved)}"] if moved else []
    return ", and ".join(clauses)


def _listed(items: Iterable[str]) -> str:
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last


def _describe(result: Outcomes | Missing | Note, view: View) -> Iterator[Item]:
    if not isinstance(result, Outcomes):
        yield result
        return
    gap = view.one("gap", "Gap", GAP_TITLES, "accuracy")
    for method, found in result.methods.items():
        answer, *reasons = found.verdicts[gap] if found.verdicts else ["Working out the intervals…"]
        answer += caution(of_photos=result.of_photos and bool(reasons))
        yield Verdict("verdict", [answer], asides=[_training_sentences(result)])
        yield from (Caveat(Level.NOTE, text) for text in found.caveats)
        if found.strategies[BASELINE].gaps[gap].value is not None and len(found.strategies) > 1:
            yield from _plots(found, gap, len(result.seeds))
        yield _gap_table(found, method, gap)
        yield _group_table(found, method)
        if reasons:
            yield Verdict("reasons", reasons)


def _plots(found: GroupedOutcomes, gap: str, seeds: int) -> Iterator[Plot]:
    others = [each for name, each in found.strategies.items() if name != BASELINE]
    gaps = {each.title: each.gaps[gap] for each in others}
    said = f"Change in the {GAPS[gap].noun} gap", "Left is better. Grey changes could be chance"
    yield Plot("mitigation-change", partial(change_plot, gaps, *said, -1))
    accuracies = {each.title: each.accuracy for each in others}
    reading = f"Right is better. Lines are 95% intervals, from {counted(seeds, 'seed')}"
    said = "Change in overall accuracy", reading
    yield Plot("mitigation-trade-off", partial(change_plot, accuracies, *said, 1))


def _describe_note(answer: str, view: View) -> Iterator[Caveat]:
    if answer:
        start = "Among models trained to compare ways of balancing, at the published thresholds"
        yield Caveat(Level.NOTE, f"{start}: {answer}")


def _training_sentences(result: Outcomes) -> str:
    recipe, sizes = result.recipe, result.trained_on
    how = "frozen, and a head was trained"
    if recipe["epochs"]:
        how = f"fine-tuned for {counted(recipe['epochs'], 'epoch')}"
    groups = ", ".join(f"{name} {n:,}" for name, n in sizes.items() if n)
    method = METHOD_TITLES.get(recipe["groups"], recipe["groups"])
    rules = "the paper's rules" + (f" with {' '.join(recipe['rules'])}" if recipe["rules"] else "")
    chosen = f" Only test faces where {filter_title(result.where)} count." if result.where else ""
    if result.tone != PHOTO:
        chosen += f" The test faces' tone is: {TONE_TITLES[result.tone].lower()}."
    return (
        f"The backbone {recipe['backbone']} was {how} "
        f"on {counted(sum(sizes.values()), 'face')} ({groups}), balanced by class and "
        f"{method} group under {rules}. Each strategy ran with "
        f"{counted(len(result.seeds), 'seed')} and was tested on the same "
        f"{counted(result.n, 'face')}{result.subjects.of_people}, which no run had seen.{chosen}"
    )


def _gap_table(found: GroupedOutcomes, method: str, gap: str) -> Table:
    return Table(
        f"mitigation-{method}-{gap}",
        f"Accuracy and the {GAPS[gap].noun} gap by {found.title}",
        ["Strategy", "Accuracy", "Change", "Gap", "Change in gap"],
        [
            [each.title, *_cells(each.accuracy), *_cells(each.gaps[gap], points)]
            for each in found.strategies.values()
        ],
        "Figures are taken over all seeds. Changes are from None, paired by face and seed. The 95% "
        "intervals allow for the test people and the seeds. Each holds on its own, so among this "
        "many a lone change may be chance.",
    )


def _group_table(found: GroupedOutcomes, method: str) -> Table:
    compared = found.strategies[BASELINE].groups
    named = [f"{name} ({found.sizes[name]:,})" for name in compared]
    sizes = "; ".join(
        f"{name} has {counted(found.sizes[name], 'face')}{found.subjects[name].of_people}"
        for name in compared
    )
    return Table(
        f"mitigation-{method}-groups",
        f"Accuracy by {found.title} group",
        ["Strategy", *(heading for name in named for heading in (name, "Change"))],
        [
            [each.title, *(cell for one in each.groups.values() for cell in _cells(one))]
            for each in found.strategies.values()
        ],
        f"A gap also closes when the best group gets worse, so look at who gains. {sizes}.",
    )


def _cells(result: Result, unit: Callable[..., Estimate] = percent) -> tuple[Estimate, Estimate]:
    return unit(result.value, result.ci), points(result.change, result.change_ci, signed=True)


mitigation_section = Question(_compute, _describe, _choose)
mitigation_caveats = Question(_compute_note, _describe_note)
