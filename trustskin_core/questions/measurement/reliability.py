"""Can the groups be trusted? Only as far as one person's photos get the same tone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.compute import cached
from trustskin_core.errors import Message, Remedy, counted, joined
from trustskin_core.output.dots import dots
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.sections import Colour, Faces, Item, Note, Plot, Verdict, View
from trustskin_core.output.style import GUIDE_COLOUR, Figure, figure, group_colour, scatter
from trustskin_core.output.table import Cell, Estimate, Table, percent
from trustskin_core.questions.question import Question
from trustskin_core.stats.icc import FEWEST_PEOPLE, Icc
from trustskin_core.stats.intervals import Interval
from trustskin_core.study.reliability import RELIABLE, Reliability, recurrences, reliability
from trustskin_core.study.tone_choice import shows_skin
from trustskin_core.tone.colour import Colours
from trustskin_core.tone.rules import Rules

QUESTION = "Can the groups be trusted?"
ADD_SESSIONS = "If some photos were taken together, add a column named session to account for that."
_ON_NEWS_PHOTOS = "On news photos, we measured about 70% of the variance in L* as light and camera."
_MOST_PAIRS, _DARKEST = 1000, 8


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
    """The ICC of L* under the tone `source`. Its `level` is `high`, `low` or `unknown`.

    `sentence` joins all that is `said`.
    """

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
    said: tuple[str, ...] = not_in_json()


@dataclass(frozen=True, eq=False)
class Pictured:
    """The reliability, with two readings of some people, or else the `darkest` photos' rows."""

    found: ToneReliability
    first: Colours = not_in_json()
    second: Colours = not_in_json()
    darkest: dict[int, float] = not_in_json()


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
        said = _unknown(found, audit.cohort)
    else:
        methods |= _recurring_groups(audit.cohort, audit.rules)
        said = _known(found, known, shows_skin(audit.cohort.study))
        said += _again(methods["hl"], found.source)
    return ToneReliability(
        icc=known.value if known else None,
        ci=known.ci if known else None,
        people=int(found.people.max(initial=-1)) + 1,
        within_sd=known.within_sd if known else None,
        between_sd=known.between_sd if known else None,
        level="unknown" if known is None else "low" if found.low else "high",
        sentence=joined(*said),
        said=tuple(said),
        methods=methods,
        photos=known.readings if known else 0,
        source=found.source,
        by_session=found.by_session,
    )


def _pictured(audit: CohortAudit) -> Pictured:
    cohort, found = audit.cohort, reliability_of(audit.cohort)
    order = np.argsort(found.people, kind="stable")
    starts = np.unique(found.people[order], return_index=True)[1]
    starts = np.random.default_rng(0).permutation(starts)[:_MOST_PAIRS]
    lightness = cohort.colours.lightness
    in_doubt = not (found.icc or shows_skin(cohort.study))
    darkest = np.argsort(lightness)[:_DARKEST] if in_doubt else ()
    return Pictured(
        tone_reliability(audit),
        found.readings[order[starts]],
        found.readings[order[starts + 1]],
        {int(cohort.rows[at]): float(lightness[at]) for at in darkest},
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


def _unknown(found: Reliability, cohort: Cohort) -> list[str]:
    if found.source == "reference":
        return [
            "The groups are as reliable as the reference colours.",
            "Nobody has two to compare.",
        ]
    why = "nobody is known to have two photos"
    if len(found.people):
        few = found.people.max() + 1 < FEWEST_PEOPLE
        why = "too few people have two photos" if few else "each person has just one colour"
    elif cohort.headcount.people + cohort.headcount.without_subject < len(cohort.true):
        why = "each person's photos all have one colour"
    return [
        f"Whether the measured tone follows the skin is unknown, since {why}.",
        Message(
            f"{_ON_NEWS_PHOTOS} To find out, measure several photos of some people.",
            Remedy("name those people in a column subject", command="labels"),
        ),
    ]


def _known(found: Reliability, known: Icc, of_skin: bool) -> list[str]:
    value = f"a reliability of {known.value:.2f}"
    if of_skin and not found.low:
        first = f"The tone follows the person: one person's photos measure alike, with {value}."
    elif not found.low:
        first = (
            f"One person's photos agree, with {value}, but that does not show that all people "
            "were lit alike."
        )
    elif known.value >= RELIABLE:
        first = f"The tone has {value}, which is too uncertain to rely on."
    else:
        first = (
            f"The groups are not skin tones: with {value}, {1 - max(known.value, 0):.0%} of the "
            "variance comes from the photos and not the people."
        )
    people, (low, high) = counted(known.people, "person", "people"), known.ci
    return [first, f"That is the ICC of L* among {people} (95% interval {low:.2f} to {high:.2f})."]


def _again(groups: RecurringGroups, source: str) -> list[str]:
    shares = [
        f"{groups.again[name]:.1%} for {name}"
        for name in groups.compared
        if groups.readings.get(name)
    ]
    if not shares:
        return []
    other = "Another photo of the person is"
    if source == "person":
        other = "Two halves of a person's photos are"
    return [f"{other} in the same {groups.title} group: {', '.join(shares)}."]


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
    return Verdict("trust", found.said, title=QUESTION, badges=badges, asides=asides)


def _pairs_figure(first: Colours, second: Colours, reading: str) -> Figure:
    both = np.concatenate([first.lightness, second.lightness])
    ends = [float(both.min()) - 3, float(both.max()) + 3]
    marker = {"color": first.hex(), "size": 7, "line": {"color": GUIDE_COLOUR, "width": 0.5}}
    dashed = {"color": GUIDE_COLOUR, "dash": "dash", "width": 1.5}
    x, y = first.lightness.round(1), second.lightness.round(1)
    return figure(
        [
            scatter(ends, ends, "lines", line=dashed, hoverinfo="skip"),
            scatter(x, y, "markers", marker=marker, hovertemplate="L* %{x}, %{y}<extra></extra>"),
        ],
        "Each person, measured twice",
        f"{counted(len(first), 'person', 'people')}. On the line, the two agree.",
        360,
        xaxis={"title": f"L* in one {reading}", "range": ends},
        yaxis={"title": "L* in another", "range": ends},
    )


def _again_figure(groups: RecurringGroups, reading: str) -> Figure:
    names = [name for name in groups.compared if groups.readings.get(name)]
    return dots(
        {name: percent(groups.again[name]) for name in names},
        [group_colour(name) for name in names],
        "How often a person stays in their group",
        f"By {groups.title}",
        f"In the same group in another {reading}",
        line_at=1,
        height=360,
    )


def _describe(pictured: Pictured, view: View) -> Iterator[Item]:
    found, darkest = pictured.found, pictured.darkest
    yield replace(trust_verdict(found), name="reliability", title="", badges={})
    if darkest:
        title = "The photos that measure darkest. Is it the skin, or the light?"
        yield Faces(title, list(darkest), [[f"L* {each:.0f}"] for each in darkest.values()])
    if found.icc is None:
        return
    reading = "half of the photos" if found.source == "person" else "photo"
    yield Plot("two-readings", partial(_pairs_figure, pictured.first, pictured.second, reading))
    groups = found.methods["hl"]
    if any(groups.readings.get(name) for name in groups.compared):
        yield Plot("same-group", partial(_again_figure, groups, reading))
    yield _icc_table(found)
    rows: list[list[Cell]] = [
        [
            method.title,
            group,
            percent(method.again[group], n=n),
            percent(n / sum(method.readings.values())),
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
reliability_section = Question(_pictured, _describe)
