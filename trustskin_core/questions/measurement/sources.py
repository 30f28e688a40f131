"""The sources of tone side by side, and the best that the study supports.

The choice never looks at the model's answers, so following it is no search for a gap.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.cohort import Cohort
from trustskin_core.cohorts.reliability import Reliability, reliability_of
from trustskin_core.compute import cached
from trustskin_core.errors import InputError
from trustskin_core.output.sections import Item, Note, Verdict, View
from trustskin_core.output.table import Cell, Estimate, PValue, Table
from trustskin_core.study.tone_sources import refusal
from trustskin_core.tone.rules import PHOTO, TONE_SOURCES

TITLE = "Sources of tone"
# A source must give a tone to this share of the faces, and raise the ICC by this much.
LEAST_COVER, LEAST_GAIN = 0.9, 0.03


@dataclass(frozen=True, eq=False)
class Source:
    """`cover` is the share of the photos that it gives a tone to."""

    audit: CohortAudit
    reliability: Reliability
    cover: float

    @property
    def least_icc(self) -> float:
        return self.reliability.icc.ci[0] if self.reliability.icc else -np.inf


@cached()
def sources_of(result: CohortAudit) -> dict[str, Source | str]:
    """Each under the audit's other rules, or else why the study cannot use it."""
    photographed = len(result.cohort.under(PHOTO).rows)

    def source(name: str) -> Source | str:
        if isinstance(cohort := _under(result.cohort, name), str):
            return cohort
        rules = replace(result.rules, tone=name)
        audit = CohortAudit.of(cohort, rules, result.seed, draws=result.n_draws)
        return Source(audit, reliability_of(cohort), len(cohort.rows) / max(photographed, 1))

    return {name: source(name) for name in TONE_SOURCES}


def _under(cohort: Cohort, name: str) -> Cohort | str:
    try:
        return refusal(cohort.study, name) or cohort.under(name)
    except InputError:  # a filter keeps only faces that this source has no tone for
        return "it has no tone for any of these faces."


def _usable(result: CohortAudit) -> dict[str, Source]:
    return {name: each for name, each in sources_of(result).items() if isinstance(each, Source)}


def recommended(result: CohortAudit) -> tuple[str, str]:
    """A source, and the reason as the end of a sentence."""
    usable = _usable(result)
    photo = usable[PHOTO]
    wide = {name: each for name, each in usable.items() if each.cover >= LEAST_COVER}
    if "reference" in wide:
        return "reference", "if it came from an instrument, the light of these photos plays no part"
    # Neither repeats under one light nor single photos show how the light differs between people.
    if "backdrop" in wide and (photo.reliability.icc is None or photo.reliability.steady):
        return "backdrop", "it evens out the light between people, though no repeats can test that"
    best = max(wide, key=lambda name: wide[name].least_icc, default=PHOTO)
    if "backdrop" in wide and wide["backdrop"].least_icc + LEAST_GAIN > wide[best].least_icc:
        best = "backdrop"  # a median keeps whatever light a person's photos share
    before, after = photo.reliability.icc, usable[best].reliability.icc
    if before and after and after.value - before.value >= LEAST_GAIN:
        still = ", which is still too low to speak of skin" * usable[best].reliability.low
        return (
            best,
            f"it raises the reliability from {before.value:.2f} to {after.value:.2f}{still}",
        )
    if len(wide) > 1:
        return PHOTO, "no other source is shown to be more reliable"
    most = f" for {LEAST_COVER:.0%} of the faces" * (len(usable) > 1)
    return PHOTO, f"this study supports no other{most}"


def _sentence(result: CohortAudit) -> str:
    name, why = recommended(result)
    return f'{"Keep" if name == result.rules.tone else "Use"} tone = "{name}": {why}.'


def sources_dict(result: CohortAudit) -> dict[str, Any]:
    def plain(each: Source | str) -> dict[str, Any]:
        if isinstance(each, str):
            return {"refused": each}
        known, methods = each.reliability.icc, {}
        for name, method in each.audit.methods.items():
            gap = method.uncertainty.gaps["accuracy"]
            accuracy = {"value": gap.gap.value, "ci": gap.ci, "p_value": gap.p_value}
            methods[name] = {"faces": method.grouping.sizes, "accuracy_gap": accuracy}
        found = {"icc": known and known.value, "ci": known and known.ci, "cover": each.cover}
        return {"refused": None, **found, "methods": methods}

    return {
        "recommended": recommended(result)[0],
        "sentence": _sentence(result),
        "sources": {name: plain(each) for name, each in sources_of(result).items()},
    }


def sources_section(result: CohortAudit, view: View) -> Iterator[Item]:
    names = result.shown(view, result.groups.methods)
    if result.cohort.large and not view.ready(result, "sources", lambda: sources_dict(result)):
        return
    how = "Choose it under Tone in the sidebar, or with `--set tone=NAME`."
    yield Verdict("sources", [_sentence(result)], asides=[how])
    if len(usable := _usable(result)) > 1:
        yield from (_side_by_side(result, usable, name) for name in names)
    for name, each in sources_of(result).items():
        if isinstance(each, str):
            yield Note(f"Not {name}: {each}")


def _side_by_side(result: CohortAudit, usable: dict[str, Source], name: str) -> Table:
    groups, rows = result.methods[name].grouping.compared, []
    for tone, each in usable.items():
        known, method = each.reliability.icc, each.audit.methods[name]
        row: list[Cell] = [tone, Estimate(known.value, known.ci, form=".2f") if known else None]
        row += [len(each.audit.cohort.rows), *(method.grouping.sizes[group] for group in groups)]
        if result.overall.n:
            gap = method.uncertainty.gaps["accuracy"]
            row += [Estimate(gap.gap.value, gap.ci), PValue(gap.p_value)]
        rows.append(row)
    return Table(
        f"sources-{name}",
        f"The groups under each tone, by {result.methods[name].title}",
        ["Tone", "ICC of L*", "Faces", *groups, *["Accuracy gap", "p"] * bool(result.overall.n)],
        rows,
        "Ranges are 95% intervals. Choose by reliability, never by the gap.",
    )
