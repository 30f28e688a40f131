"""What an audit of valence or arousal shows, and its JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.counting import with_model, with_values
from trustskin_core.output.json_values import plain_values
from trustskin_core.output.sections import Item, Plot, Verdict, View
from trustskin_core.output.table import Cell, Estimate, PValue, Table, p_text
from trustskin_core.questions.answer.finding import WITHHELD
from trustskin_core.questions.continuous.figures import (
    NOUNS,
    TITLES,
    ErrorLead,
    MethodErrors,
    contrast_errors,
    method_errors,
    overall_errors,
)
from trustskin_core.questions.continuous.finding import (
    ErrorFinding,
    compute_error_finding,
    outcome_of,
)
from trustskin_core.questions.continuous.plots import (
    Curves,
    error_curves,
    errors_against_truth,
    errors_by_group,
)
from trustskin_core.questions.continuous.wording import gap_verdict, number, sentences, span
from trustskin_core.questions.gaps.pairs import has_pair
from trustskin_core.questions.question import Question, Topic
from trustskin_core.stats.continuous import RMSE, VALUE_METRICS
from trustskin_core.tone.rules import RATED

_GROUP_NOTE = (
    "Ranges are 95% intervals. Mean error is the prediction less the truth. Groups with other true "
    "values have other figures even under a fair model, so the test allows for that."
)
_GAP_NOTE = (
    "A gap is the highest group's value less the lowest group's, with its 95% interval. Like "
    "values is the gap among faces with like true values, or for CCC at a common spread of them. "
    "p is for the two groups that differ most clearly among such faces, and allows for testing "
    "RMSE and mean error together. n is the size of the smaller group."
)


@dataclass(frozen=True)
class Grouped:
    """One grouping's figures. `contrast` is None unless it has both of the groups in `pair`."""

    name: str
    target: str
    errors: MethodErrors
    withheld: bool
    of_photos: bool
    pair: tuple[str, str] | None
    contrast: list[ErrorLead] | None

    @property
    def verdicts(self) -> dict[str, str]:
        return {
            metric: gap_verdict(
                self.errors, metric, withheld=self.withheld, of_photos=self.of_photos
            )
            for metric in VALUE_METRICS
        }


def grouped(audit: CohortAudit, name: str) -> Grouped:
    method, pair = with_values(audit).method(name), audit.contrast
    contrast = contrast_errors(method, pair) if pair and has_pair(method, pair) else None
    withheld = outcome_of(audit, name).verdict == WITHHELD
    errors, target = method_errors(audit, name), str(audit.cohort.study.target)
    return Grouped(name, target, errors, withheld, method.of_photos, pair, contrast)


def error_table(method: MethodErrors, name: str, target: str, *, whole: bool = True) -> Table:
    """Unless it is `whole`, it has only the three metrics, of the compared groups with faces."""
    rows: list[list[Cell]] = [
        [group, each.n, *map(each.estimate, VALUE_METRICS), each.true_mean, each.true_sd]
        for group, each in method.groups.items()
        if whole or (each.n and group in method.compared)
    ]
    note = f"{_GROUP_NOTE} {method.coverage.note}" if method.coverage else _GROUP_NOTE
    outside = [group for group in method.groups if group not in method.compared]
    if sizes := [f"{group} ({n:,})" for group in outside if (n := method.groups[group].n)]:
        note += f" Outside the gaps: {', '.join(sizes)}."
    columns = ["Group", "n", *TITLES.values(), "True mean", "True SD"]
    if not whole:
        columns, rows = columns[:-2], [row[:-2] for row in rows]
    return Table(name, f"Errors in {target}, by {method.title}", columns, rows, note)


def errors_in_groups(audit: CohortAudit, name: str) -> Table:
    return error_table(method_errors(audit, name), f"groups-{name}", str(audit.cohort.study.target))


def _gap_table(found: Grouped) -> Table:
    rows: list[list[Cell]] = [
        [
            TITLES[metric],
            Estimate(gap.value, gap.ci),
            gap.common_mix,
            PValue(None if found.withheld else gap.p_value),
            gap.best,
            gap.worst,
            gap.n,
        ]
        for metric, gap in found.errors.gaps.items()
        if gap.value is not None
    ]
    columns = ["Metric", "Gap", "Like values", "p", "Best", "Worst", "n"]
    return Table(f"gaps-{found.name}", f"Gaps by {found.errors.title}", columns, rows, _GAP_NOTE)


def _contrast(found: Grouped) -> Iterator[Verdict]:
    if found.pair is None or found.contrast is None or found.withheld:
        return
    (first, second), said = found.pair, []
    for lead in found.contrast:
        value, ci = lead.less(first)
        said.append(
            f"At like true values, the {NOUNS[lead.metric]} of {first} less that of {second} is "
            f"{number(value)} ({span(ci)}, {p_text(lead.p_value)})."
        )
    said = said or [f"{first} and {second} have too few faces with like true values to compare."]
    if found.errors.exploratory:
        said.append("These rules are exploratory, so confirm the result on other faces.")
    title = f"The contrast chosen in advance, by {found.errors.title}"
    yield Verdict(f"contrast-{found.name}", said, title=title)


def _describe_answer(found: ErrorFinding | None, view: View) -> Iterator[Item]:
    if found:
        yield Verdict("finding", sentences(found), asides=[*filter(None, [found.next_step])])
        if any(found.method.groups[name].n for name in found.method.compared):
            metric = found.outcome.lead.metric if found.outcome.lead else RMSE
            yield Plot("errors", partial(errors_by_group, found.method, metric, found.target))


def _compute_beside(audit: CohortAudit) -> tuple[ErrorFinding | None, list[Grouped]]:
    """The answer, and the groupings that the user added or asked a contrast of."""
    if (found := compute_error_finding(audit)) is None:
        return None, []
    names = [name for name in audit.methods if name not in audit.swept and not audit.unasked]
    if audit.contrast and found.basis.method not in names:
        names.insert(0, found.basis.method)
    return found, [grouped(audit, name) for name in names]


def _describe_beside(
    result: tuple[ErrorFinding | None, list[Grouped]], view: View
) -> Iterator[Item]:
    found, added = result
    for each in added:
        yield from _contrast(each)
    if found:
        yield error_table(found.method, "errors-by-group", found.target, whole=False)
    for each in added if view.chosen.get("brief") else ():
        if found and each.name != found.basis.method:
            yield error_table(each.errors, f"groups-{each.name}", each.target)
            yield _gap_table(each)


def _compute_gaps(
    audit: CohortAudit, *, methods: list[str]
) -> list[tuple[Grouped, dict[str, Curves]]]:
    if with_model(audit) is audit:
        return []
    faces = with_values(audit).methods
    return [
        (grouped(audit, name), error_curves(faces[name]))
        for name in methods
        if faces[name].cube.any()
    ]


def _describe_gaps(result: list[tuple[Grouped, dict[str, Curves]]], view: View) -> Iterator[Item]:
    for found, curves in result:
        title, gaps = found.errors.title, found.errors.gaps
        for metric, each in curves.items():
            if each:
                draw = partial(errors_against_truth, each, metric, found.errors, found.target)
                yield Plot(f"{metric.replace('_', '-')}-by-truth-{found.name}", draw)
        # A page shows only the first verdict until it is asked, so the clearest leads.
        known = [name for name, gap in gaps.items() if gap.value is not None]
        known.sort(key=lambda name: lead.rank if (lead := gaps[name].headline) else (2, 0))
        if said := [found.verdicts[name] for name in known]:
            yield Verdict(f"verdict-{found.name}", said, title=f"By {title}")
        yield error_table(found.errors, f"groups-{found.name}", found.target)
        yield _gap_table(found)


def _values(audit: CohortAudit) -> dict[str, Any]:
    found, faces = compute_error_finding(audit), with_values(audit)
    cohort = (
        faces.methods[RATED].counted.cohort if found and found.basis.by == RATED else faces.cohort
    )
    return plain_values(
        {
            "answer": found and _answer(found),
            "finding": sentences(found) if found else [],
            "overall": overall_errors(cohort),
            "methods": _methods(audit),
            "under_paper_rules": None if audit.follows_paper else _methods(audit.under_paper_rules),
        }
    )


def _answer(found: ErrorFinding) -> dict[str, Any]:
    lead = found.outcome.lead
    value, ci = lead.less(lead.better) if lead else (None, None)
    return {
        "about": found.basis.about,
        "by": found.basis.by,
        "verdict": found.outcome.verdict,
        "metric": lead and lead.metric,
        "class": None,
        "better": lead and lead.better,
        "worse": lead and lead.worse,
        "value": value,
        "ci": ci,
        "p_value": lead and lead.p_value,
        "sentence": " ".join(sentences(found)),
        "next_step": found.next_step,
    }


def _methods(audit: CohortAudit) -> dict[str, Any]:
    return {name: _method(grouped(audit, name)) for name in audit.methods}


def _method(found: Grouped) -> dict[str, Any]:
    contrast = None
    if found.pair and found.contrast is not None:
        contrast = {
            lead.metric: dict(zip(("value", "ci"), lead.less(found.pair[0]), strict=True))
            | {"groups": found.pair, "p_value": lead.p_value}
            for lead in found.contrast
        }
    return {
        "groups": found.errors.groups,
        "gaps": {
            metric: plain_values(found.errors.gaps[metric]) | {"verdict": verdict}
            for metric, verdict in found.verdicts.items()
        },
        "contrast": contrast,
        "exploratory": found.errors.exploratory,
        "estimated_from": found.errors.coverage,
    }


answer = Question(compute_error_finding, _describe_answer)
beside_answer = Question(_compute_beside, _describe_beside)
gaps = Question(_compute_gaps, _describe_gaps, lambda audit, view: {"methods": audit.shown(view)})
VALUES = Topic(answer, beside_answer, {"Gaps": gaps}, _values)
