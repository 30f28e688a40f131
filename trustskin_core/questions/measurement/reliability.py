"""Can the groups be trusted? Only as far as one person's photos get the same tone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.compute import cached
from trustskin_core.errors import Message, Remedy, counted
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import Colour, Item, Note, Verdict, View
from trustskin_core.output.table import Cell, Estimate, Table
from trustskin_core.questions.question import Question
from trustskin_core.stats.icc import FEWEST_PEOPLE, Icc
from trustskin_core.stats.intervals import Interval
from trustskin_core.study.reliability import RELIABLE, Reliability, recurrences, reliability
from trustskin_core.study.tone_choice import shows_skin
from trustskin_core.tone.rules import Rules

QUESTION = "Can the groups be trusted?"
ADD_SESSIONS = "If some photos were taken together, add a `session` column to account for that."
_ON_NEWS_PHOTOS = "On news photos, we measured about 70% of the variance in L* as light and camera."


@dataclass(frozen=True)
class RecurringGroups:
    """Under one method, the share of a person's other readings that are in each group `again`."""

    kappa: float | None
    again: dict[str, float | None]
    title: str = not_in_json()
    compared: tuple[str, ...] = not_in_json()
    readings: dict[str, int] = not_in_json(default_factory=dict)


@dataclass(frozen=True)
class ToneReliability:
    """The ICC of L* under the tone `source`. Its `level` is `high`, `low` or `unknown`."""

    icc: float | None
    ci: Interval | None
    people: int
    within_sd: float | None
    between_sd: float | None
    level: str
    sentence: str
    methods: dict[str, RecurringGroups]
    photos: int = not_in_json()
    source: str = not_in_json()
    by_session: bool = not_in_json()


@cached()
def reliability_of(cohort: Cohort) -> Reliability:
    return reliability(cohort.study, cohort.rows)


def tone_reliability(audit: CohortAudit) -> ToneReliability:
    found = reliability_of(audit.cohort)
    known = found.icc
    methods = {
        name: RecurringGroups(None, dict.fromkeys(each.names), each.title, each.compared)
        for name, each in audit.groups.methods.items()
    }
    if known is None:
        sentence = _unknown(found, audit.cohort)
    else:
        methods |= _recurring_groups(audit.cohort, audit.rules)
        sentence = _known(found, known, shows_skin(audit.cohort.study)) + _again(
            methods["hl"], found.source
        )
    return ToneReliability(
        icc=known.value if known else None,
        ci=known.ci if known else None,
        people=int(found.people.max(initial=-1)) + 1,
        within_sd=known.within_sd if known else None,
        between_sd=known.between_sd if known else None,
        level="unknown" if known is None else "low" if found.low else "high",
        sentence=sentence,
        methods=methods,
        photos=known.readings if known else 0,
        source=found.source,
        by_session=found.by_session,
    )


@cached(2, slow=lambda cohort: cohort.slow, meanwhile=lambda cohort, rules: {})
def _recurring_groups(cohort: Cohort, rules: Rules) -> dict[str, RecurringGroups]:
    found = reliability_of(cohort)
    return {
        name: RecurringGroups(
            each.kappa,
            dict(zip(grouping.names, each.again.tolist(), strict=True)),
            grouping.title,
            grouping.compared,
            dict(zip(grouping.names, each.readings.tolist(), strict=True)),
        )
        for name, (grouping, each) in recurrences(found.readings, found.people, rules).items()
    }


def _unknown(found: Reliability, cohort: Cohort) -> str:
    if found.source == "reference":
        return "The groups are as reliable as the reference colours. Nobody has two to compare."
    why = "nobody is known to have two photos"
    if len(found.people):
        few = found.people.max() + 1 < FEWEST_PEOPLE
        why = "too few people have two photos" if few else "each person has just one colour"
    elif cohort.headcount.people + cohort.headcount.without_subject < len(cohort.true):
        why = "each person's photos all have one colour"
    return Message(
        f"The tone's reliability is unknown, since {why}. {_ON_NEWS_PHOTOS} To find out, measure "
        "several photos of some people.",
        Remedy("name those people in a column subject", command="labels"),
    )


def _known(found: Reliability, known: Icc, of_skin: bool) -> str:
    low, high = known.ci
    people = counted(known.people, "person", "people")
    figure = f"{known.value:.2f} (ICC of L*, {low:.2f} to {high:.2f}; {people})"
    if of_skin and not found.low:
        return f"The tone follows the person: its reliability is {figure}."
    if not found.low:
        return (
            f"One person's photos agree, with a reliability of {figure}, but that does not show "
            "that all people were lit alike."
        )
    if known.value >= RELIABLE:
        return f"The tone's reliability is {figure}, which is too uncertain to rely on."
    return (
        f"Not as skin tones: the reliability is {figure}, so {1 - max(known.value, 0):.0%} of the "
        "variance comes from the photos and not the people."
    )


def _again(groups: RecurringGroups, source: str) -> str:
    shares = [
        f"{groups.again[name]:.0%} for {name}"
        for name in groups.compared
        if groups.readings.get(name)
    ]
    if not shares:
        return ""
    other = "Another photo of the person is"
    if source == "person":
        other = "Two halves of a person's photos are"
    return f" {other} in the same {groups.title} group: {', '.join(shares)}."


def trust_verdict(found: ToneReliability) -> Verdict:
    badges: dict[str, Colour] = {}
    asides: list[str] = []
    if found.icc is None:
        badges["Unknown"] = "gray" if found.source == "reference" else "orange"
    if found.icc is not None and found.level == "low":
        badges["Low reliability" if found.icc < RELIABLE else "Not shown"] = "orange"
        if found.source == "photo":
            asides.append(
                Message(
                    "Each person can have one tone, taken from all their photos.",
                    Remedy("use that tone", option="set", value="tone=person"),
                )
            )
    return Verdict("trust", [found.sentence], title=QUESTION, badges=badges, asides=asides)


def _describe(found: ToneReliability, view: View) -> Iterator[Item]:
    yield replace(trust_verdict(found), name="reliability", title="", badges={})
    if found.icc is None:
        return
    yield _icc_table(found)
    rows: list[list[Cell]] = [
        [
            method.title,
            group,
            Estimate(method.again[group], n=n, form=".0%"),
            Estimate(n / sum(method.readings.values()), form=".0%"),
            Estimate(method.kappa, form=".2f"),
        ]
        for method in found.methods.values()
        for group, n in method.readings.items()
        if n
    ]
    if rows:
        columns = ["Method", "Group", "In it again", "By chance", "The method's kappa"]
        yield Table("recurrence", "How often each group recurs", columns, rows)
        yield Note(
            "Two halves of each person's photos are compared. All of them together agree better."
            if found.source == "person"
            else "“In it again” is the share of the same person's other photos in the same group."
        )


def _icc_table(found: ToneReliability) -> Table:
    notes = [
        "The ICC is the share of the variance that lies between people, with its 95% interval.",
        f"The groups count as skin tones only if the whole study's interval is above {RELIABLE:g}.",
    ]
    if found.source == "person":
        notes.append("This ICC is for the median of each person's photos.")
    if found.by_session:
        notes.append("One photo of each session is used.")
    else:
        notes.append(f"Light that a person's photos share raises the ICC. {ADD_SESSIONS}")
    row: list[Cell] = [
        "L*",
        Estimate(found.icc, found.ci, form=".2f"),
        Estimate(found.within_sd, form=".1f"),
        Estimate(found.between_sd, form=".1f"),
        found.people,
        found.photos,
    ]
    columns = ["Measure", "ICC", "SD within a person", "SD between people", "People", "Photos"]
    return Table("reliability", "Reliability of the tone", columns, [row], " ".join(notes))


trust_summary = Question(tone_reliability, lambda found, view: [trust_verdict(found)])
reliability_section = Question(tone_reliability, _describe)
