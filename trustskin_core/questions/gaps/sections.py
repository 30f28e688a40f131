"""The fairness question's sections. Each is a tab of the Fairness page."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.output.sections import Item, Note, Plot, Verdict, View
from trustskin_core.output.table import THIN_CELL
from trustskin_core.questions.gaps import plots, tables
from trustskin_core.questions.gaps.calibration import calibration_section
from trustskin_core.questions.gaps.pair_sections import pairs_section
from trustskin_core.questions.gaps.power import faces_needed, needed_section
from trustskin_core.questions.gaps.sentences import worst_group_sentence
from trustskin_core.questions.gaps.slices import slices_section
from trustskin_core.stats.metrics import METRICS


def _by_emotion(result: CohortAudit, view: View) -> Iterator[Item]:
    forms = view.each(
        "form", "Show", {"plots": "Heatmaps", "tables": "Tables with intervals"}, "plots"
    )
    for metric in METRICS if "plots" in forms else ():
        shade = view.one("shade", "Colour by", plots.SHADES, "difference")
        for name, method in result.methods.items():
            draw, wide = (
                partial(plots.metric_heatmap, method, metric, shade),
                plots.has_many_groups(method),
            )
            owner = method if shade == "difference" else None
            yield Plot(f"{metric}-{name}", draw, wide=wide, owner=owner)
    for metric in METRICS if "tables" in forms else ():
        yield tables.class_table(result, metric)
        for name in list(result.methods)[2:]:
            yield tables.class_table(result, metric, [name]).transposed("Group")
    if "tables" not in forms:
        yield Note(
            f"n is the number of faces behind a cell. Cells with fewer than {THIN_CELL} are faded, "
            "and undefined ones are empty."
        )


def _groups(result: CohortAudit, view: View) -> Iterator[Item]:
    for name, method in result.methods.items():
        yield tables.group_table(result, name)
        needed = faces_needed(result, name)
        yield f"{worst_group_sentence(method.uncertainty)} {needed.sentence if needed else ''}"
    for name, method in result.methods.items():
        draw, wide = partial(plots.class_counts, method), plots.has_many_groups(method)
        yield Plot(f"emotions-{name}", draw, wide=wide)


def _gaps(result: CohortAudit, view: View) -> Iterator[Item]:
    yield from (tables.gap_table(result, name) for name in result.methods)
    if result.cohort.people is not None:
        yield Note("People, not photos, are resampled.")


def _every_gap(result: CohortAudit, view: View) -> Iterator[Item]:
    for name in result.shown(view):
        yield tables.class_gap_table(result, name)
        yield tables.gap_table(result, name, others=True)
        others = result.methods[name].uncertainty.other_gaps.values()
        yield Verdict(f"other-gaps-{name}", [each.verdict for each in others])


def _overall(result: CohortAudit, view: View) -> Iterator[Item]:
    yield tables.overall_table(result)
    yield tables.funnel_table(result)


def _confusion(result: CohortAudit, view: View) -> Iterator[Item]:
    for name in result.shown(view):
        yield from tables.confusion_tables(result, name)
    yield Note(
        "Each cell counts faces, and is shaded by its share of the row. Thin rows are faded."
    )


SECTIONS: dict[str, Callable[[CohortAudit, View], Iterable[Item]]] = {
    "By emotion and group": _by_emotion,
    "Groups": _groups,
    "Gaps": _gaps,
    "Every gap": _every_gap,
    "Like faces": pairs_section,
    "Slices": slices_section,
    "Overall": _overall,
    "Confusion": _confusion,
    "Calibration": calibration_section,
    "Faces needed": needed_section,
}
