"""Can the groups be trusted? Only as far as one person's photos get the same tone."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.reliability import RELIABLE, Reliability, reliability_of
from trustskin_core.errors import counted
from trustskin_core.output.json_values import plain_values
from trustskin_core.output.sections import Colour, Item, Note, Verdict, View
from trustskin_core.output.table import Cell, Estimate, Table
from trustskin_core.stats.icc import FEWEST_PEOPLE, Icc
from trustskin_core.tone.rules import Rules

QUESTION = "Can the groups be trusted?"
_ON_NEWS_PHOTOS = "On news photos, we measured about 70% of the variance in L* as light and camera."


def reliability_dict(result: CohortAudit) -> dict[str, Any]:
    found = reliability_of(result.cohort)
    recurring, known = found.recurrence(result.rules), found.icc

    def of_method(name: str) -> dict[str, Any]:
        if name not in recurring:
            return {"kappa": None, "again": dict.fromkeys(result.methods[name].grouping.names)}
        grouping, each = recurring[name]
        return {"kappa": each.kappa, "again": dict(zip(grouping.names, each.again, strict=True))}

    return plain_values(
        {
            "icc": known and known.value,
            "ci": known and known.ci,
            "people": int(found.people.max(initial=-1)) + 1,
            "within_sd": known and known.within_sd,
            "between_sd": known and known.between_sd,
            "level": "unknown" if known is None else "low" if found.low else "high",
            "sentence": " ".join(trust_verdict(result, View()).sentences),
            "methods": {name: of_method(name) for name in result.groups.methods},
        }
    )


def trust_verdict(result: CohortAudit, view: View) -> Verdict:
    cohort = result.cohort
    found = reliability_of(cohort)
    badges: dict[str, Colour] = {}
    asides = []
    if found.icc is None:
        badges["Unknown"] = "orange" if found.doubtful else "gray"
        sentences = [_unknown(found, cohort)]
    else:
        if found.low:
            badges["Low reliability" if found.icc.value < RELIABLE else "Not shown"] = "orange"
        sentences = [_known(found, found.icc)]
        if not cohort.slow or view.ready(result, "again", lambda: found.recurrence(result.rules)):
            sentences[0] += _again(found, result.rules)
        if found.steady and found.source in ("photo", "person"):
            asides.append(
                "Each person's photos were lit alike, so this holds only if all people were too."
            )
        if found.low and found.source == "photo":
            asides.append("`--set tone=person` gives each person one tone, from all their photos.")
    return Verdict("trust", sentences, title=QUESTION, badges=badges, asides=asides)


def _unknown(found: Reliability, cohort: Cohort) -> str:
    if found.source == "reference":
        return "As far as the reference colours can: nobody has two that could be compared."
    why = "nobody is known to have two photos"
    if len(found.people):
        few = found.people.max() + 1 < FEWEST_PEOPLE
        why = "too few people have two photos" if few else "each person has just one colour"
    elif cohort.people is not None:
        why = "each person's photos all have one colour"
    return (
        f"The tone's reliability is unknown, since {why}. {_ON_NEWS_PHOTOS} To find out, measure "
        "several photos of some people, and name them in a column subject with `trustskin labels`."
    )


def _known(found: Reliability, known: Icc) -> str:
    low, high = known.ci
    people = counted(known.people, "person", "people")
    figure = f"{known.value:.2f} (ICC of L*, {low:.2f} to {high:.2f}; {people})"
    if not found.low:
        return f"The tone follows the person: its reliability is {figure}."
    if known.value >= RELIABLE:
        return f"The tone's reliability is {figure}, which is too uncertain to rely on."
    return (
        f"Not as skin tones: the reliability is {figure}, so {1 - max(known.value, 0):.0%} of the "
        "variance comes from the photos and not the people."
    )


def _again(found: Reliability, rules: Rules) -> str:
    grouping, each = found.recurrence(rules)["hl"]
    shares = [
        f"{share:.0%} for {name}"
        for name, share in zip(grouping.names, each.again, strict=True)
        if name in grouping.compared and not np.isnan(share)
    ]
    other = "Another photo of the person is"
    if found.source == "person":
        other = "Two halves of a person's photos are"
    return f" {other} in the same {grouping.title} group: {', '.join(shares)}." * bool(shares)


def reliability_section(result: CohortAudit, view: View) -> Iterator[Item]:
    yield replace(trust_verdict(result, view), name="reliability", title="", badges={})
    found = reliability_of(result.cohort)
    if found.icc is None:
        return
    known, halves = found.icc, found.source == "person"
    yield Table(
        "reliability",
        "Reliability of the tone",
        ["Measure", "ICC", "SD within a person", "SD between people", "People", "Photos"],
        [
            [
                "L*",
                Estimate(known.value, known.ci, form=".2f"),
                Estimate(known.within_sd, form=".1f"),
                Estimate(known.between_sd, form=".1f"),
                known.people,
                known.readings,
            ]
        ],
        "The ICC is the share of the variance that lies between people, with its 95% interval. "
        f"Unless all of that is above {RELIABLE:g}, verdicts speak of photos and not of people. "
        + "It is that of a median of as many photos as these people have. " * halves
        + (
            "One photo of each session is used."
            if found.by_session
            else "Light that a person's photos share raises it: a column session allows for that."
        ),
    )
    rows: list[list[Cell]] = []
    for grouping, each in found.recurrence(result.rules).values():
        for at in np.flatnonzero(each.readings):
            n = int(each.readings[at])
            again = Estimate(float(each.again[at]), n=n, form=".0%")
            chance = Estimate(n / len(found.people), form=".0%")
            kappa = Estimate(each.kappa, form=".2f")
            rows.append([grouping.title, grouping.names[at], again, chance, kappa])
    columns = ["Method", "Group", "In it again", "By chance", "The method's kappa"]
    yield Table("recurrence", "How often each group recurs", columns, rows)
    yield Note(
        "Two halves of each person's photos are compared. All of them together agree better."
        if halves
        else "Of the other photos of a face's owner, the share that is in the same group."
    )
