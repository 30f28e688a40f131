"""The gaps, with what chance, a search, more faces or another model would make of them."""

import numpy as np

from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.compare import Change, Comparison
from trustskin_core.fairness.evidence import Evidence
from trustskin_core.fairness.power import POWER, FacesNeeded, faces_needed
from trustskin_core.output.table import Cell, Estimate, PValue, Table
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.gaps import GAP_TITLES, GAPS
from trustskin_core.thresholds.sensitivity import THRESHOLD_UNITS
from trustskin_core.tone.groups import SWEPT_MEASURES

GAP_NOTE = (
    "A gap is the best group's value against the worst's, with its 95% interval. Chance is a fair "
    "model's median gap at these group sizes. Common mix is the gap if all groups had the same "
    "shares of each emotion. p is for the two groups that differ most clearly. n counts the "
    "faces at the gap's thinner end."
)
_ANY_CLASS = "Equal opportunity has its widest emotion's value, and p-values for any emotion."
_PARITY_NOTE = (
    "For demographic parity, best means most often given that emotion, and p and chance do not "
    "allow for class mix."
)
SIZES = (0.02, 0.05, 0.1, 0.15, 0.2)
_CURVE_ROWS = 10


def gap_table(result: Audit, method: str, *, others: bool = False) -> Table:
    """The paper's four gaps, or with `others` the three that it lacks."""
    audited = result.method(method)
    gaps = audited.uncertainty.other_gaps if others else audited.uncertainty.gaps
    rows: list[list[Cell]] = []
    for name, each in gaps.items():
        gap = each.gap
        title = GAPS[name].title + _classes_of(each)
        ends = [gap.best, gap.worst] if gap.value else [None, None]
        rows.append([title, *_tested(each), each.chance, each.common_mix, *ends, each.n])
    kind = "Other gaps" if others else "Gaps"
    return Table(
        f"{kind}-{method}",
        f"{kind} by {audited.title}",
        ["Gap", "Value", "p", "Chance", "Common mix", "Best", "Worst", "n"],
        rows,
        f"{GAP_NOTE} {_PARITY_NOTE}" if others else GAP_NOTE,
    )


def _classes_of(evidence: Evidence) -> str:
    """The class with the widest gap need not be the one with the smallest p."""
    widest, clearest = evidence.gap.class_name, evidence.clearest
    if widest is None or clearest is None:
        return ""
    if evidence.per_class[widest].p_adjusted == clearest.p_value:
        return f" ({widest})"
    return f" ({widest}; p is for {clearest.class_name})"


def _tested(evidence: Evidence) -> list[Cell]:
    return [Estimate(evidence.gap.value, evidence.ci), PValue(evidence.p_value)]


def class_gap_table(result: Audit, method: str) -> Table:
    audited = result.method(method)
    eod = audited.uncertainty.gaps["eod"]
    support = audited.compared_cube.sum(axis=-1).T
    fewest = [int(faces[faces > 0].min()) if faces.any() else 0 for faces in support]
    return Table(
        f"equal-opportunity-{method}",
        f"Equal-opportunity gap of each emotion, by {audited.title}",
        ["Emotion", "Gap in recall", "p, adjusted", "Fewest faces in a group"],
        [
            [label, Estimate(eod.gap.per_class[label], each.ci), PValue(each.p_adjusted), n]
            for (label, each), n in zip(eod.per_class.items(), fewest, strict=True)
        ],
        "The 95% intervals and the p-values allow for having tested every emotion.",
    )


def exploratory_table(result: Audit, method: str) -> Table:
    """`ita` or `hl` under the current rules, beside the same under the paper's."""
    audited, searched = result.method(method), result.thresholds(method).searched
    paper = result.under_paper_rules.methods[method].uncertainty.gaps
    return Table(
        f"exploratory-{method}",
        f"Gaps by {audited.grouping.title}: these exploratory rules beside the paper's",
        ["Gap", "These rules", "p", "p, searched", "The paper's rules", "p, the paper's"],
        [
            [
                GAP_TITLES[name],
                *_tested(each),
                PValue(searched[name].p_value),
                *_tested(paper[name]),
            ]
            for name, each in audited.uncertainty.gaps.items()
        ],
        "The searched p allows for having tried every pair of thresholds, but not for tuned "
        f"overrides. {_ANY_CLASS}",
    )


def searched_table(result: Audit, method: str) -> Table:
    audited, thresholds = result.method(method), result.thresholds(method)
    rows = []
    for name, each in audited.uncertainty.gaps.items():
        found = thresholds.searched[name]
        # Where chance explains the best that a search finds, its place means nothing.
        real = found.p_anywhere is not None and found.p_anywhere < ALPHA
        where = f"{found.dark:g} and {found.light:g}" if real else None
        searched = [PValue(found.p_value), PValue(found.p_anywhere)]
        rows.append([GAP_TITLES[name], *_tested(each), *searched, where])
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


def curve_table(result: Audit, method: str, threshold: str, gap: str) -> Table:
    """Some points of a curve, the current one among them."""
    thresholds = result.thresholds(method)
    curve, now = thresholds.curves[threshold], getattr(thresholds, threshold)
    moved = getattr(curve, threshold)
    valid = np.flatnonzero(curve.dark <= curve.light)
    shown = np.union1d(valid[:: -(-len(valid) // _CURVE_ROWS)], np.flatnonzero(moved == now))
    return Table(
        f"curve-{method}-{threshold}",
        f"{GAP_TITLES[gap]} gap as the {threshold.capitalize()} threshold of "
        f"{THRESHOLD_UNITS[method]} moves",
        ["Threshold", *curve.sizes, "Gap", "Chance", "Chance, 95th percentile"],
        [
            [
                f"{moved[at]:g}" + (" (now)" if moved[at] == now else ""),
                *(int(sizes[at]) for sizes in curve.sizes.values()),
                *(float(each[gap][at]) for each in (curve.gaps, curve.chance, curve.chance_high)),
            ]
            for at in shown
        ],
        "Somewhere along a curve even a fair model may pass the 95th percentile.",
    )


def needed_table(result: Audit, method: str, gap: str = "accuracy", power: float = POWER) -> Table:
    """Without rows, where the gap is undefined."""
    found = [faces_needed(result, method, size, gap=gap, power=power) for size in SIZES]
    return Table(
        f"faces-needed-{method}",
        f"Faces needed to detect a gap ({GAP_TITLES[gap]}, by "
        f"{result.method(method).grouping.title})",
        ["Gap to detect", "Smallest group", "Has", "Needs", "More", "Who must grow"],
        [
            [each.size, each.group, each.has, each.needs or each.each_needs, each.more, _who(each)]
            for each in found
            if each
        ],
        f"To be found {power:.0%} of the time at p < 0.05. An approximation, for new faces with "
        "this study's class mix and photos per person.",
    )


def _who(needed: FacesNeeded) -> str:
    return "none" if not needed.more else "this group" if needed.needs else "all groups"


def change_table(both: Comparison, method: str, *, others: bool = False) -> Table:
    """The four gaps and overall accuracy, or with `others` the three further gaps."""
    gaps = both.other_gaps(method) if others else both.gaps(method)
    changes: dict[str, Change] = {} if others else {"Overall accuracy": both.accuracy}
    changes |= {f"{GAPS[name].title} gap": each for name, each in gaps.items()}
    audited = both.first.method(method)
    columns = ["Figure", str(both.first.model), str(both.second.model), "Change"]
    rows: list[list[Cell]] = [
        [title, each.first, each.second, Estimate(each.change, each.ci, signed=True)]
        for title, each in changes.items()
    ]
    if audited.exploratory and method in SWEPT_MEASURES:
        paper = both.under_paper_rules
        beside = paper.other_gaps(method) if others else {"": paper.accuracy} | paper.gaps(method)
        columns.append("Change under the paper's rules")
        for row, each in zip(rows, beside.values(), strict=True):
            row.append(Estimate(each.change, each.ci, signed=True))
    return Table(
        f"two-models-{'other-' if others else ''}{method}",
        f"Two models, by {audited.title}",
        columns,
        rows,
        f"On the {int(both.first.overall.n):,} faces that both may be audited on. The change is "
        "the second minus the first, with a paired 95% interval.",
    )
