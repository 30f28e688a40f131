"""The thresholds question's sections, and what a verdict must add if the rules were tuned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.evidence import THIN_GROUP, Evidence
from trustskin_core.compute import cached
from trustskin_core.output.sections import Item, Missing, Note, Plot, Verdict, View
from trustskin_core.output.table import PValue, Table, p_text, points
from trustskin_core.output.units import in_percent, in_points, points_range
from trustskin_core.questions.answer.finding import is_withheld
from trustskin_core.questions.gaps.figures import method_gaps
from trustskin_core.questions.gaps.tables import tested_cells
from trustskin_core.questions.openings import caution
from trustskin_core.questions.question import Question
from trustskin_core.questions.thresholds.dark_group import dark_group_table
from trustskin_core.questions.thresholds.plots import smooth_curve, threshold_curve, threshold_map
from trustskin_core.questions.thresholds.search import NO_TWO_GROUPS, Searched
from trustskin_core.questions.thresholds.sensitivity import (
    SweptGaps,
    Thresholds,
    thresholds_of,
    was_tuned,
)
from trustskin_core.questions.thresholds.smooth import (
    FEWEST_FACES,
    REACH,
    SmoothCurves,
    smooth_curves,
)
from trustskin_core.questions.thresholds.suggested import followed, suggested_section
from trustskin_core.questions.thresholds.sweep import THRESHOLD_UNITS
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.gaps import GAP_TITLES, GAPS
from trustskin_core.tables.names import real_classes

_CURVE_ROWS = 10
_MOST_CURVES = 16
_MEASURES = {"lightness": "L*", "hue": "hue", "ita": "ITA"}
_ANY_CLASS = "Equal opportunity has its widest class's value, and p-values for any class."
_SEARCHING = "Shuffling, to see what a search over the thresholds finds in a fair model…"
_ALL_ASIDE = Missing("Every colour is set aside as implausible. Loosen that filter in the sidebar.")


@dataclass(frozen=True)
class GapTests:
    """A method's gaps, tested with and without allowing for a search over its thresholds.

    `published` has the same gaps under the published thresholds, if the rules were tuned.
    """

    method: str
    title: str
    short_title: str
    gaps: dict[str, Evidence]
    searched: dict[str, Searched]
    published: dict[str, Evidence]


@dataclass(frozen=True)
class Tuned:
    """What a tuned method's verdicts must add. `searched` is empty while the search is deferred.

    `aim` is that of the suggestion that the thresholds follow, if they follow one.
    """

    published: dict[str, Evidence]
    searched: dict[str, Searched]
    aim: str | None


# A page gets the tests after the curves.
Curves = tuple[SweptGaps, GapTests | None]


@dataclass(frozen=True, eq=False)
class SmoothRates:
    """The curves by measure. `levels` has the value over all faces, and how many faces those are.

    Its keys are the classes whose recall is drawn, and None for accuracy.
    """

    curves: dict[str, SmoothCurves]
    levels: dict[str | None, tuple[float, int]]


def _choose_methods(audit: CohortAudit, view: View) -> dict[str, list[str]]:
    return {"methods": audit.leading_first(view, audit.swept)}


def _compute_curves(audit: CohortAudit, methods: Sequence[str]) -> list[Curves | Missing]:
    return [
        (
            each.result(curves=each.curves(), dark_group=each.dark_group),
            _deferred_tests(audit, each.method),
        )
        if each.faces.n
        else _ALL_ASIDE
        for each in (thresholds_of(audit, method) for method in methods)
    ]


def _tests(audit: CohortAudit, method: str) -> GapTests:
    audited, published = audit.method(method), {}
    if was_tuned(audit, method):
        published = method_gaps(audit.untuned, method).gaps
    gaps, searched = method_gaps(audit, method).gaps, thresholds_of(audit, method).searched
    return GapTests(method, audited.title, audited.grouping.title, gaps, searched, published)


@cached(len(THRESHOLD_UNITS), slow=True, meanwhile=lambda audit, method: None)
def _deferred_tests(audit: CohortAudit, method: str) -> GapTests | None:
    return _tests(audit, method)


def _compute_tuned(audit: CohortAudit) -> list[GapTests]:
    return [_tests(audit, method) for method in audit.methods if was_tuned(audit, method)]


def _compute_maps(audit: CohortAudit, methods: Sequence[str]) -> list[SweptGaps | Missing]:
    return [
        each.result(map=each.map()) if each.faces.n else _ALL_ASIDE
        for each in (thresholds_of(audit, method) for method in methods)
    ]


def _choose_labels(audit: CohortAudit, view: View) -> dict[str, list[str | None]]:
    recalls = {each: f"Recall of {each}" for each in real_classes(audit.cohort.classes)}
    options = {None: "Accuracy over all classes"} | recalls
    return {"labels": view.each("recall_of", "Show", options, None)}


def _compute_smooth(audit: CohortAudit, labels: Sequence[str | None]) -> SmoothRates:
    overall, classes = audit.overall, audit.cohort.classes
    if len(labels) > 1:
        commonest = np.argsort(-overall.support, kind="stable")[:_MOST_CURVES]
        labels = [None, *(classes[at] for at in sorted(commonest) if overall.support[at])]
    levels: dict[str | None, tuple[float, int]] = {None: (float(overall.accuracy), int(overall.n))}
    for label, recall, faces in zip(classes, overall.recall, overall.support, strict=True):
        levels[label] = float(recall), int(faces)
    curves = {measure: smooth_curves(audit, measure) for measure in REACH}
    return SmoothRates(curves, {label: levels[label] for label in labels})


def _describe_curves(results: Sequence[Curves | Missing], view: View) -> Iterator[Item]:
    gap = view.one("gap", "Gap", GAP_TITLES, "accuracy")
    for each in results:
        if isinstance(each, Missing):
            yield each
            continue
        found, tests = each
        if tests and not (evidence := tests.gaps[gap]).withheld:
            subject = f"{GAPS[gap].noun} gap by {tests.title}"
            said = dependence(subject, evidence, tests.searched[gap], found.now)
            said += caution(of_photos=evidence.of_photos, estimated=evidence.effective)
            yield Verdict("dependence", [said])
        yield _verdict(tests, gap) if tests else Verdict("searched", [_SEARCHING])
        for moved, curve in found.curves.items():
            if np.isnan(curve.gaps[gap][curve.valid]).all():
                continue
            yield Plot(
                f"{gap}-over-{found.method}-{moved}",
                partial(threshold_curve, found, moved, gap),
                table=partial(_curve_table, found, moved, gap) if curve.chance else None,
            )
        yield Note(
            "Each point is an audit at those thresholds. Among so many, even a fair model passes "
            "its 95% band somewhere; the searched p-value allows for that."
        )
        if tests:
            yield _searched_table(tests, found.now)
        if tests and tests.published:
            yield _exploratory_table(tests)
        if found.dark_group:
            yield dark_group_table(found.dark_group, found.method)


def dependence(gap: str, here: Evidence, search: Searched, now: dict[str, float]) -> str:
    """Whether the verdict on the gap depends on where the thresholds stand."""
    if search.p_anywhere is None:
        return NO_TWO_GROUPS
    if search.p_value is not None and search.p_value < ALPHA:
        return (
            f"The choice of thresholds does not explain the {gap}, which is more than chance even "
            f"after a search over them ({p_text(search.p_value)})."
        )
    if search.p_anywhere < ALPHA and (search.dark, search.light) != (now["dark"], now["light"]):
        there = "less so" if here.significant else "not"
        return (
            f"The thresholds matter: the {gap} is clear with them at {search.dark:g} and "
            f"{search.light:g} ({p_text(search.p_anywhere)}), but {there} where they stand now."
        )
    if here.significant and search.p_value is not None:
        return (
            f"The {gap} is more than chance only if the thresholds were fixed in advance, since a "
            f"search over them could find it in a fair model ({p_text(search.p_value)})."
        )
    p_value = search.p_anywhere if search.p_anywhere >= ALPHA else search.p_value or 1
    few = ", but the faces are too few to tell" if here.too_few_faces else ""
    return (
        f"Wherever the thresholds stand, the {gap} could be due to chance ({p_text(p_value)} after "
        f"a search over them){few}."
    )


def _verdict(tests: GapTests, gap: str) -> Verdict:
    """The gap's one verdict. What a search would find stands below it."""
    evidence, search = tests.gaps[gap], tests.searched[gap].sentence
    if not tests.published:
        search += " A search matters only if the thresholds are chosen after seeing results."
    return Verdict("searched", [evidence.verdict], asides=[] if evidence.withheld else [search])


def _describe_tuned(results: Sequence[GapTests], view: View) -> Iterator[Item]:
    return map(_exploratory_table, results)


def _describe_maps(results: Sequence[SweptGaps | Missing], view: View) -> Iterator[Item]:
    gap = view.one("gap", "Gap", GAP_TITLES, "accuracy")
    for found in results:
        if isinstance(found, Missing):
            yield found
        elif found.map is None or np.isnan(found.map.gaps[gap]).all():
            yield Note(NO_TWO_GROUPS)
        else:
            draw = partial(threshold_map, found, gap)
            yield Plot(f"{gap}-map-{found.method}", draw, wide=len(results) == 1)


def _describe_smooth(found: SmoothRates, view: View) -> Iterator[Item]:
    too_few = []
    first, (overall, _) = next(iter(found.levels.items()))
    yield Verdict("smooth", [_darkest(found.curves["lightness"], first, overall)])
    for place, (label, (level, faces)) in enumerate(found.levels.items()):
        what = "accuracy" if label is None else f"recall-of-{label}"
        for measure in ["lightness"] if place else found.curves:
            curves = found.curves[measure]
            curve = curves.accuracy if label is None else curves.recall[label]
            if np.isfinite(curve.value).any():
                draw = partial(smooth_curve, curves, label, level, faces)
                yield Plot(f"{what}-over-{measure}", draw)
            else:
                subject = "accuracy" if label is None else f"the recall of {label}"
                too_few.append(f"{subject} over {_MEASURES[measure]}")
    if too_few:
        yield Note(f"The faces are too few for a curve of {', '.join(too_few)}.")
    yield Note(
        "Each point averages the faces near it, and the dashed line is the value over all faces. "
        "The bands hold point by point, and accuracy does not allow for class mix. A curve stops "
        f"where fewer than {FEWEST_FACES} faces are near."
    )
    if len(found.levels) > _MOST_CURVES:
        yield Note(
            f"These are the {_MOST_CURVES} commonest classes. The dashboard draws any other."
        )


def _darkest(curves: SmoothCurves, label: str | None, overall: float) -> str:
    """The rate at the dark end of L*, as far out as enough faces are near."""
    curve = curves.accuracy if label is None else curves.recall[label]
    what = "accuracy" if label is None else f"the recall of {label}"
    enough = np.flatnonzero(np.isfinite(curve.value) & (curve.n >= THIN_GROUP))
    if not len(enough):
        return f"There are too few faces to say how {what} changes with lightness."
    rate, low, high = (in_percent(it[enough[0]]) for it in (curve.value, curve.low, curve.high))
    return (
        f"At L* {curves.at[enough[0]]:.0f}, the darkest colour with enough faces, {what} is {rate} "
        f"(95% interval {low} to {high}), against {in_percent(overall)} on all faces."
    )


def _curve_table(found: SweptGaps, threshold: str, gap: str) -> Table:
    """Some points of a curve, the current one among them."""
    curve, now = found.curves[threshold], found.now[threshold]
    moved = getattr(curve, threshold)
    valid = np.flatnonzero(curve.valid)
    shown = np.union1d(valid[:: -(-len(valid) // _CURVE_ROWS)], np.flatnonzero(moved == now))
    return Table(
        f"curve-{found.method}-{threshold}",
        f"{GAP_TITLES[gap]} gap as the {threshold.capitalize()} threshold of "
        f"{THRESHOLD_UNITS[found.method]} moves",
        ["Threshold", *curve.sizes, "Gap", "Chance", "Chance, 95th percentile"],
        [
            [
                f"{moved[at]:g}" + (" (now)" if moved[at] == now else ""),
                *(int(sizes[at]) for sizes in curve.sizes.values()),
                *(
                    points(float(it[gap][at]))
                    for it in (curve.gaps, curve.chance, curve.chance_high)
                ),
            ]
            for at in shown
        ],
        "Somewhere along a curve even a fair model may pass the 95th percentile.",
    )


def _exploratory_table(tests: GapTests) -> Table:
    return Table(
        f"exploratory-{tests.method}",
        f"Gaps by {tests.short_title}: these exploratory rules beside the published ones",
        ["Gap", "These rules", "p", "p, searched", "Published thresholds", "p, published"],
        [
            [
                GAP_TITLES[name],
                *tested_cells(each),
                PValue(tests.searched[name].p_value),
                *tested_cells(tests.published[name]),
            ]
            for name, each in tests.gaps.items()
        ],
        "The searched p allows for having tried every pair of thresholds, but not for tuned "
        f"overrides. {_ANY_CLASS}",
    )


def _searched_table(tests: GapTests, now: dict[str, float]) -> Table:
    rows = []
    for name, each in tests.gaps.items():
        found = tests.searched[name]
        # If even the clearest gap could be chance, its thresholds mean nothing.
        real = found.p_anywhere is not None and found.p_anywhere < ALPHA and not each.withheld
        where = f"{found.dark:g} and {found.light:g}" if real else None
        searched = [PValue(found.p_value), PValue(found.p_anywhere)]
        rows.append([GAP_TITLES[name], *tested_cells(each), *searched, where])
    return Table(
        f"searched-{tests.method}",
        f"Gaps by {tests.title}, allowing for a search over its thresholds",
        ["Gap", "Value", "p", "p, searched", "p, anywhere", "Clearest at"],
        rows,
        f"The thresholds of {THRESHOLD_UNITS[tests.method]} stand at {now['dark']:g} and "
        f"{now['light']:g}. Quote p if they were fixed in advance, and the searched p if they "
        "were moved after seeing results. The last p asks whether any thresholds show a gap. "
        f"{_ANY_CLASS}",
    )


def _compute_beside(audit: CohortAudit, method: str = "hl") -> Tuned | None:
    if not was_tuned(audit, method) or is_withheld(audit.methods[method]):
        return None
    searched = _deferred_search(thresholds_of(audit, method))
    published = method_gaps(audit.untuned, method).gaps
    suggestion = followed(audit, method)
    return Tuned(published, searched, suggestion.aim if suggestion else None)


def _describe_beside(found: Tuned | None, view: View) -> Iterator[str]:
    """The same gap under the published thresholds, and its p-value after a search over them."""
    if found is None:
        return
    gap = view.one("gap", "Gap", GAP_TITLES, "f1")
    search = found.searched[gap].sentence if found.searched else _SEARCHING
    said = f"{_published_sentence(found.published[gap])} {search}"
    if found.aim:
        said += (
            f" These thresholds {found.aim}, and the predictions were not used to find them. "
            "If that was decided in advance, they need no allowance for searching."
        )
    yield said


@cached(slow=lambda found: found.audited.slow or not found.search.done, meanwhile=lambda found: {})
def _deferred_search(found: Thresholds) -> dict[str, Searched]:
    return found.searched


def _published_sentence(evidence: Evidence) -> str:
    if evidence.ci is None or evidence.p_value is None:
        return "Under the published thresholds this gap is undefined."
    pair = evidence.headline
    if pair is None:
        return "Under the published thresholds there are too few faces to judge this gap."
    where = f" on {pair.class_name}" if pair.class_name else ""
    return (
        f"Under the published thresholds this gap is {in_points(abs(pair.value))}{where}, and "
        f"{evidence.ranking(pair)} (95% interval {points_range(pair.ci)}, "
        f"{p_text(pair.p_value)}{', provisional' if evidence.provisional else ''})."
    )


each_threshold = Question(_compute_curves, _describe_curves, _choose_methods)
both_thresholds = Question(_compute_maps, _describe_maps, _choose_methods)
without_thresholds = Question(_compute_smooth, _describe_smooth, _choose_labels)
exploratory_tables = Question(_compute_tuned, _describe_tuned)
beside_tuned = Question(_compute_beside, _describe_beside)

SECTIONS: dict[str, Question[Any]] = {
    "Each threshold": each_threshold,
    "Both at once": both_thresholds,
    "Without thresholds": without_thresholds,
    "Suggested thresholds": suggested_section,
}
