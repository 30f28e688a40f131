"""The details under the verdicts. Only the open tab computes anything."""

import streamlit as st

from pages.widgets.charts import chart, kept_chart
from pages.widgets.choices import choose_method_name
from pages.widgets.results import bullets, each_method, show
from pages.widgets.text import plain
from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.calibration import NO_PROBABILITIES, calibration
from trustskin_core.fairness.plots import class_counts, metric_heatmap, reliability_diagram
from trustskin_core.fairness.power import faces_needed
from trustskin_core.output.table import THIN_CELL
from trustskin_core.report import gap_tables, metric_tables, study_tables
from trustskin_core.report.findings import worst_group_sentence
from trustskin_core.stats.gaps import GAP_TITLES
from trustskin_core.stats.metrics import METRIC_TITLES
from trustskin_core.tone.groups import SWEPT_MEASURES


def draw(result: Audit) -> None:
    views = {
        "By emotion and group": _heatmaps,
        "Groups": _groups,
        "Overall": _overall,
        "Confusion": _confusion,
        "Every gap": _gaps,
        "Calibration": _calibration,
        "Faces needed": _needed,
    }
    tabs = st.tabs(list(views), key="fairness-tab", on_change="rerun")
    for tab, view in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                view(result)


def _heatmaps(result: Audit) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            f"n is the number of faces behind a cell. Cells with fewer than {THIN_CELL} are faded, "
            "and undefined ones are empty."
        )
        intervals = st.toggle("Tables with intervals", key="class-tables")
    for metric in METRIC_TITLES:
        if not intervals:
            for name in each_method(result):
                kept_chart(result.methods[name], metric_heatmap, f"{metric}-{name}", metric)
            continue
        show(metric_tables.class_table(result, metric))
        for name in [name for name in result.methods if name not in SWEPT_MEASURES]:
            show(metric_tables.class_table(result, metric, [name]).transposed("Group"), note=False)


def _groups(result: Audit) -> None:
    for name, method in result.methods.items():
        show(metric_tables.group_table(result, name))
        st.markdown(plain(worst_group_sentence(method.uncertainty)))
    for name in each_method(result):
        chart(class_counts(result.methods[name]), f"emotions-{name}")


def _overall(result: Audit) -> None:
    left, right = st.columns([2, 1], gap="large")
    with left:
        show(metric_tables.overall_table(result))
    with right:
        show(study_tables.funnel_table(result))


def _confusion(result: Audit) -> None:
    tables = metric_tables.confusion_tables(result, choose_method_name(result))
    st.caption(
        "Each cell counts faces, and is shaded by its share of the row. Thin rows are faded."
    )
    for at, table in enumerate(tables):
        if at % 2 == 0:
            columns = st.columns(2, gap="large")
        with columns[at % 2]:
            show(table)


def _gaps(result: Audit) -> None:
    name = choose_method_name(result)
    method = result.methods[name]
    show(gap_tables.gap_table(result, name))
    if method.exploratory and name in SWEPT_MEASURES:
        show(gap_tables.exploratory_table(result, name))
    show(gap_tables.class_gap_table(result, name))
    show(gap_tables.gap_table(result, name, others=True), note=False)
    st.markdown(bullets(each.verdict for each in method.uncertainty.other_gaps.values()))


def _calibration(result: Audit) -> None:
    found = {name: calibration(result, name) for name in result.methods}
    if not any(found.values()):
        st.info(plain(NO_PROBABILITIES))
        return
    for name in each_method(result):
        chart(reliability_diagram(result.methods[name], found[name]), f"calibration-{name}")
        show(metric_tables.calibration_table(result, name))


def _needed(result: Audit) -> None:
    with st.container(horizontal=True, gap="medium"):
        size = st.number_input("Gap to detect", 0.01, 0.5, 0.1, 0.01, width=160, key="needed-size")
        gap = st.selectbox("In", GAP_TITLES, 1, GAP_TITLES.__getitem__, width=220, key="needed-gap")
        power = st.select_slider(
            "Chance of finding it", (0.5, 0.8, 0.9, 0.95), 0.8, "{:.0%}".format, width=220
        )
    for name in each_method(result, wide=False):
        needed = faces_needed(result, name, size, gap=gap, power=power)
        title = result.methods[name].grouping.title
        if needed is None:
            st.markdown(plain(f"By {title}, no two groups have faces to compare."))
        else:
            show(gap_tables.needed_table(result, name, gap, power))
            st.markdown(f"**{plain(needed.sentence)}**")
