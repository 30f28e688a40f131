"""What the report holds, in order. Figures and tables carry the numbers they have in the paper."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import plotly.graph_objects as go

from trustskin_core.explanations.attention import Attention
from trustskin_core.explanations.faithfulness import Faithfulness
from trustskin_core.explanations.probe import Probe
from trustskin_core.explanations.stored_maps import methods_with_maps
from trustskin_core.fairness import plots as fairness
from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.calibration import calibration
from trustskin_core.fairness.compare import Comparison
from trustskin_core.fairness.power import faces_needed
from trustskin_core.figures import attention, two_models
from trustskin_core.figures.face_grids import explanation_grid, group_faces
from trustskin_core.figures.flow import flow_diagram
from trustskin_core.figures.pipeline import pipeline_diagram
from trustskin_core.measurement.tone_plots import hue_lightness_scatter, ita_histogram
from trustskin_core.output.table import Table
from trustskin_core.report import explanation_tables, gap_tables, metric_tables, study_tables
from trustskin_core.report.findings import (
    agreement_sentence,
    all_gaps_sentences,
    worst_group_sentence,
)
from trustskin_core.stats.metrics import METRIC_TITLES
from trustskin_core.thresholds import plots as sensitivity
from trustskin_core.thresholds.smooth import REACH, smooth_curves
from trustskin_core.tone.agreement import agreement
from trustskin_core.tone.groups import SWEPT_MEASURES

_MOST_CURVES = 16


@dataclass(frozen=True)
class Plot:
    """A figure that is drawn only when it is wanted. `number` is the paper's, if it has one."""

    name: str
    draw: Callable[[], go.Figure]
    number: int | None = None
    wide: bool = False


Item = str | Table | Plot


@dataclass(frozen=True)
class Section:
    title: str
    items: list[Item]


def sections(result: Audit, gap: str, faces: bool, both: Comparison | None) -> list[Section]:
    measured, audited = len(result.cohort.rows) > 0, result.overall.n > 0
    parts = {
        "Gaps": _gaps(result) if audited else (),
        "Skin tone": _tones(result, faces) if measured else (),
        "Performance": _performance(result) if audited else (),
        "Confusion matrices": _confusions(result) if audited else (),
        "Beyond the paper's gaps": _further(result) if audited else (),
        "Threshold sensitivity": _thresholds(result, gap) if audited else (),
        "Without thresholds": _smooth(result) if audited else (),
        "Two models": _two_models(both) if both else (),
        "Explanations": _explanations(result, faces) if audited else (),
        "Attention and faithfulness": _attention(result) if audited else (),
        "Skin-colour probe": _probe(result) if audited else (),
        "Faces audited": _exclusions(result),
        "Departures and versions": (
            study_tables.departure_table(result),
            study_tables.version_table(result),
        ),
    }
    filled = {
        title: [item for item in items if not isinstance(item, Table) or item.rows]
        for title, items in parts.items()
    }
    return [Section(title, items) for title, items in filled.items() if items]


def _numbered(table: Table, numeral: str) -> Table:
    return replace(
        table, name=f"table-{numeral}-{table.name}", title=f"Table {numeral}. {table.title}"
    )


def _gaps(result: Audit) -> Iterator[Item]:
    yield Plot("gaps", partial(fairness.gap_bars, result), 6)
    yield Plot("equal-opportunity", partial(fairness.class_gap_bars, result))
    for name, method in result.methods.items():
        yield gap_tables.gap_table(result, name)
        if method.exploratory and name in SWEPT_MEASURES:
            yield gap_tables.exploratory_table(result, name)
    for name in result.methods:
        yield gap_tables.class_gap_table(result, name)
    for name in result.methods:
        yield gap_tables.needed_table(result, name)


def _tones(result: Audit, faces: bool) -> Iterator[Item]:
    colours, groups = result.cohort.colours, result.groups
    yield Plot("ita", partial(ita_histogram, colours, groups), 1)
    yield Plot("hue-lightness", partial(hue_lightness_scatter, colours, groups), 2)
    if faces:
        for number, method in enumerate(SWEPT_MEASURES, 3):
            yield Plot(f"faces-{method}", partial(group_faces, result, method), number, wide=True)
    else:
        yield "Figures 3 and 4, which show faces of each group, are left out."
    if not result.overall.n:
        yield from (metric_tables.group_table(result, name) for name in result.methods)
    yield study_tables.override_table(result)
    yield agreement_sentence(result)
    yield Plot(
        "flow", partial(flow_diagram, agreement(groups.methods["ita"], groups.methods["hl"]))
    )
    yield study_tables.agreement_table(result)
    yield study_tables.boundary_table(result)


def _performance(result: Audit) -> Iterator[Item]:
    yield _numbered(metric_tables.overall_table(result), "I")
    for name, method in result.methods.items():
        yield metric_tables.group_table(result, name)
        needed = faces_needed(result, name)
        yield f"{worst_group_sentence(method.uncertainty)} {needed.sentence if needed else ''}"
    for number, name, draw in (
        (5, "emotions", fairness.class_counts),
        (7, "recall", partial(fairness.metric_heatmap, metric="recall")),
    ):
        for key, method in result.methods.items():
            yield Plot(
                f"{name}-{key}", partial(draw, method), number, fairness.has_many_groups(method)
            )
    for numeral, metric in zip(("II", "III", "IV"), METRIC_TITLES, strict=True):
        yield _numbered(metric_tables.class_table(result, metric), numeral)
    for name in [name for name in result.methods if name not in SWEPT_MEASURES]:
        for metric in METRIC_TITLES:
            yield metric_tables.class_table(result, metric, [name]).transposed("Group")


def _confusions(result: Audit) -> Iterator[Item]:
    yield "Each cell counts faces, and is shaded by its share of the row. Thin rows are faded."
    for name in result.methods:
        yield from metric_tables.confusion_tables(result, name)


def _further(result: Audit) -> Iterator[Item]:
    for name, method in result.methods.items():
        yield gap_tables.gap_table(result, name, others=True)
        yield from (each.verdict for each in method.uncertainty.other_gaps.values())
        yield from all_gaps_sentences(method.uncertainty)
    for name, method in result.methods.items():
        if groups := calibration(result, name):
            draw = partial(fairness.reliability_diagram, method, groups)
            yield Plot(f"calibration-{name}", draw, wide=fairness.has_many_groups(method))
    yield from (metric_tables.calibration_table(result, name) for name in result.methods)


def _thresholds(result: Audit, gap: str) -> Iterator[Item]:
    for name in SWEPT_MEASURES:
        if not len(result.thresholds(name).faces.values):
            continue
        yield gap_tables.searched_table(result, name)
        for threshold in ("dark", "light"):
            draw = partial(sensitivity.threshold_curve, result, name, threshold, gap)
            yield Plot(f"{gap}-over-{name}-{threshold}", draw)
    for name in SWEPT_MEASURES:
        if len(result.thresholds(name).faces.values):
            yield Plot(f"{gap}-map-{name}", partial(sensitivity.threshold_map, result, name, gap))


def _smooth(result: Audit) -> Iterator[Item]:
    yield sensitivity.SMOOTH_NOTE
    curves = {measure: smooth_curves(result, measure) for measure in REACH}
    for measure, each in curves.items():
        yield Plot(f"accuracy-over-{measure}", partial(sensitivity.smooth_curve, result, each))
    support = result.overall.support
    drawn = np.argsort(-support, kind="stable")[: min(_MOST_CURVES, np.count_nonzero(support))]
    for label in (result.cohort.classes[at] for at in sorted(drawn)):
        draw = partial(sensitivity.smooth_curve, result, curves["lightness"], label)
        yield Plot(f"recall-of-{label}-over-lightness", draw)
    if np.count_nonzero(support) > _MOST_CURVES:
        yield f"These are the {_MOST_CURVES} commonest classes. The dashboard draws any other."


def _two_models(both: Comparison) -> Iterator[Item]:
    yield both.accuracy.verdict
    for name in both.first.methods:
        yield gap_tables.change_table(both, name)
        yield from (each.verdict for each in both.gaps(name).values())
        yield both.sizes(name)
        yield Plot(f"two-models-{name}", partial(two_models.accuracy_bars, both, name))
        yield Plot(f"change-{name}", partial(two_models.change_plot, both, name))


def _explanations(result: Audit, faces: bool) -> Iterator[Item]:
    cohort = result.cohort
    if not faces:
        yield "Figure 8, the grid of maps, shows faces and is left out."
        return
    maps = cohort.study.maps(result.model)
    if maps is None or not maps.available[cohort.rows[cohort.audited]].any():
        yield "These faces have no maps, so there is no Figure 8."
    else:
        yield Plot("gradcam", partial(explanation_grid, result, maps), 8, wide=True)


def _attention(result: Audit) -> Iterator[Item]:
    """In full for the first method of explanation, and as tables by H*-L* for the others."""
    by_lightness = result.methods["hl"]
    for place, name in enumerate(methods_with_maps(result.cohort)):
        found, tested = Attention.of(result.cohort, name), Faithfulness.of(result.cohort, name)
        if not found.counts.mapped:
            continue
        methods = [by_lightness] if place else list(result.methods.values())
        if found.has_regions and not place:
            groups = found.readings.by_group(by_lightness)
            yield Plot(f"mean-maps-{name}", partial(attention.mean_maps, found, by_lightness))
            draw = partial(attention.share_bars, found, by_lightness, groups)
            yield Plot(f"attention-{name}", draw)
        yield from (explanation_tables.attention_table(found, method) for method in methods)
        yield from found.caveats
        if len(tested.readings):
            yield tested.verdict
            yield from (explanation_tables.faithfulness_table(tested, each) for each in methods)


def _probe(result: Audit) -> Iterator[Item]:
    found = Probe.of(result.cohort)
    if len(found.faces):
        yield " ".join([found.verdict, *found.caveats])
        yield Plot("probe", partial(attention.flip_bars, found))
        yield explanation_tables.probe_table(found)
        yield explanation_tables.flips_by_emotion(found)
        yield from (
            explanation_tables.flips_by_group(found, each) for each in result.methods.values()
        )


def _exclusions(result: Audit) -> Iterator[Item]:
    yield Plot("pipeline", partial(pipeline_diagram, result), 9, wide=True)
    yield study_tables.funnel_table(result)
    yield study_tables.exclusion_table(result)
    if not result.cohort.study_exclusions:
        yield "Every image was measured."
