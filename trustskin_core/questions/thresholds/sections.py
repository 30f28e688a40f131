"""The thresholds question's sections, and what must stand beside a verdict under tuned rules."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.evidence import Evidence
from trustskin_core.output.sections import Item, Missing, Note, Plot, Verdict, View
from trustskin_core.output.table import PValue, Table, p_text
from trustskin_core.questions.gaps.tables import tested_cells
from trustskin_core.questions.thresholds.plots import SMOOTH_NOTE, smooth_curve
from trustskin_core.questions.thresholds.sensitivity import Thresholds, thresholds_of, was_tuned
from trustskin_core.questions.thresholds.smooth import REACH, smooth_curves
from trustskin_core.questions.thresholds.suggested import followed, suggested_section
from trustskin_core.questions.thresholds.surface import THRESHOLD_UNITS
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.gaps import GAP_TITLES

_ANY_CLASS = "Equal opportunity has its widest emotion's value, and p-values for any emotion."

_MOST_CURVES = 16
_SEARCHING = "Shuffling, to see what a search over the thresholds finds in a fair model…"
_ALL_ASIDE = Missing("Every colour is set aside as implausible. Loosen that filter in the sidebar.")
_MANY_AUDITS = Note(
    "Each point is an audit at those thresholds. Among so many, even a fair model passes its 95% "
    "band somewhere; the searched p-value allows for that."
)


def _swept(result: CohortAudit, view: View) -> Iterator[tuple[Thresholds, str]]:
    names, gap = result.shown(view, result.swept), view.one("gap", "Gap", GAP_TITLES, "f1")
    return ((thresholds_of(result, name), gap) for name in names)


def each_threshold(result: CohortAudit, view: View) -> Iterator[Item]:
    for found, gap in _swept(result, view):
        name = found.method
        if not len(found.faces.values):
            yield _ALL_ASIDE
            continue
        done = view.ready(found, "tests", partial(searched_table, result, name))
        yield Verdict("searched", [found.searched[gap].sentence if done else _SEARCHING])
        yield from found.curve_plots(gap, view)
        yield _MANY_AUDITS
        if done:
            yield searched_table(result, name)
        beside = partial(exploratory_table, result, name)
        if was_tuned(result, name) and view.ready(found, "paper", beside):
            yield beside()


def _both(result: CohortAudit, view: View) -> Iterator[Item]:
    swept = list(_swept(result, view))
    for found, gap in swept:
        yield (
            found.map_plot(gap, view, wide=len(swept) == 1)
            if len(found.faces.values)
            else _ALL_ASIDE
        )


def _smooth(result: CohortAudit, view: View) -> Iterator[Item]:
    support, classes = result.overall.support, result.cohort.classes
    options = {None: "Accuracy over all emotions"} | {each: f"Recall of {each}" for each in classes}
    labels = view.each("recall_of", "Show", options, None)
    if len(labels) > 1:
        commonest = np.argsort(-support, kind="stable")[:_MOST_CURVES]
        labels = [None, *(classes[at] for at in sorted(commonest) if support[at])]
    curves = cache(partial(smooth_curves, result))
    for place, label in enumerate(labels):
        for measure in ["lightness"] if place else REACH:
            what = "accuracy" if label is None else f"recall-of-{label}"
            yield Plot(
                f"{what}-over-{measure}",
                partial(lambda at, of: smooth_curve(result, curves(at), of), measure, label),
            )
    yield Note(SMOOTH_NOTE)
    if len(labels) > _MOST_CURVES:
        yield Note(
            f"These are the {_MOST_CURVES} commonest classes. The dashboard draws any other."
        )


SECTIONS = {
    "Each threshold": each_threshold,
    "Both at once": _both,
    "Without thresholds": _smooth,
    "Suggested thresholds": suggested_section,
}


def beside_tuned(result: CohortAudit, method: str, gap: str, view: View) -> list[str]:
    """The same gap under the paper's rules, and what a search over the thresholds leaves of it."""
    if not was_tuned(result, method):
        return []
    found = thresholds_of(result, method)
    done = (found.search.done and not result.cohort.slow) or view.ready(
        found, "searched", lambda: found.searched
    )
    paper = result.under_paper_rules.methods[method].uncertainty_for(view).gaps[gap]
    said = [paper_rules_sentence(paper), found.searched[gap].sentence if done else _SEARCHING]
    if view.ready(found, "followed", partial(followed, result, method)) and (
        suggestion := followed(result, method)
    ):
        said.append(
            f"These thresholds {suggestion.aim}, and no prediction had a say in that: if it was "
            "decided in advance, they need no allowance for searching."
        )
    return [" ".join(said)]


def paper_rules_sentence(evidence: Evidence) -> str:
    """For the same gap under the paper's rules, to stand beside an exploratory verdict."""
    if evidence.ci is None or evidence.p_value is None:
        return "Under the paper's rules this gap is undefined."
    pair = evidence.headline
    if pair is None:
        return "Under the paper's rules there are too few faces to judge this gap."
    low, high = pair.ci
    where = f" on {pair.class_name}" if pair.class_name else ""
    return (
        f"Under the paper's rules this gap is {abs(pair.value):.3f}{where}, and "
        f"{evidence.ranking(pair)} (95% interval {low:.3f} to {high:.3f}, {p_text(pair.p_value)}"
        f"{', provisional' if evidence.provisional else ''})."
    )


def exploratory_table(result: CohortAudit, method: str) -> Table:
    """`ita` or `hl` under the current rules, beside the same under the paper's."""
    audited, searched = result.method(method), thresholds_of(result, method).searched
    paper = result.under_paper_rules.methods[method].uncertainty.gaps
    return Table(
        f"exploratory-{method}",
        f"Gaps by {audited.grouping.title}: these exploratory rules beside the paper's",
        ["Gap", "These rules", "p", "p, searched", "The paper's rules", "p, the paper's"],
        [
            [
                GAP_TITLES[name],
                *tested_cells(each),
                PValue(searched[name].p_value),
                *tested_cells(paper[name]),
            ]
            for name, each in audited.uncertainty.gaps.items()
        ],
        "The searched p allows for having tried every pair of thresholds, but not for tuned "
        f"overrides. {_ANY_CLASS}",
    )


def searched_table(result: CohortAudit, method: str) -> Table:
    audited, thresholds = result.method(method), thresholds_of(result, method)
    rows = []
    for name, each in audited.uncertainty.gaps.items():
        found = thresholds.searched[name]
        # Where chance explains the best that a search finds, its place means nothing.
        real = found.p_anywhere is not None and found.p_anywhere < ALPHA
        where = f"{found.dark:g} and {found.light:g}" if real else None
        searched = [PValue(found.p_value), PValue(found.p_anywhere)]
        rows.append([GAP_TITLES[name], *tested_cells(each), *searched, where])
    return Table(
        f"searched-{method}",
        f"Gaps by {audited.title}, allowing for a search over its thresholds",
        ["Gap", "Value", "p", "p, searched", "p, anywhere", "Clearest at"],
        rows,
        f"The thresholds of {THRESHOLD_UNITS[method]} stand at {thresholds.dark:g} and "
        f"{thresholds.light:g}. Quote p if they were fixed in advance, and the searched p if they "
        "were moved after seeing results. The last p asks whether any thresholds show a gap. "
        f"{_ANY_CLASS}",
    )
