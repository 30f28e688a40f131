"""The verdict on one gap under each grouping, and the charts of all four."""

import streamlit as st

from pages.widgets.charts import chart
from pages.widgets.later import Later, is_slow
from pages.widgets.results import beside_verdict, choose_gap, each_method
from pages.widgets.text import plain
from trustskin_core.fairness.audit import Audit, MethodAudit
from trustskin_core.fairness.plots import class_gap_bars, gap_bars
from trustskin_core.fairness.uncertainty import Uncertainty
from trustskin_core.report.findings import paper_rules_sentence, standing
from trustskin_core.tone.groups import SWEPT_MEASURES


def draw(result: Audit, later: Later) -> None:
    gap = choose_gap()
    found = {name: later.uncertainty(method) for name, method in result.methods.items()}
    gaps = {name: each.gaps for name, each in found.items()}
    for name in each_method(result, wide=False):
        with st.container(border=True, gap="xsmall", height="stretch", key=f"verdict-{name}"):
            _card(result.methods[name], found[name], gap)
            if result.methods[name].exploratory and name in SWEPT_MEASURES:
                _beside(result, name, gap, later)
    left, right = st.columns(2, gap="medium")
    with left:
        chart(gap_bars(result, gaps), "gaps")
    with right:
        chart(class_gap_bars(result, gaps), "class-gaps")


def _card(method: MethodAudit, uncertainty: Uncertainty, gap: str) -> None:
    evidence = uncertainty.gaps[gap]
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        value = ""
        if (pair := evidence.headline) and pair.class_name:
            value = f": {abs(pair.value):.3f} on {pair.class_name}"
        elif pair:
            value = f": {evidence.gap.value:.3f}"
        st.subheader(plain(f"By {method.grouping.title}{value}"), anchor=False, width="content")
        if evidence.provisional:
            st.badge("Provisional", color="gray")
        else:
            st.badge(standing(evidence), color="red" if evidence.significant else "gray")
        if method.exploratory:
            st.badge("Exploratory", color="orange")
    st.markdown(plain(evidence.verdict))
    beside_verdict(method, uncertainty)


def _beside(result: Audit, name: str, gap: str, later: Later) -> None:
    searched = "Allowing for a search over the thresholds…"
    thresholds = result.thresholds(name)
    quick = thresholds.search.done and not is_slow(result.cohort)
    if quick or later.ready(thresholds, "searched", lambda: thresholds.searched):
        searched = thresholds.searched[gap].sentence
    paper = later.uncertainty(result.under_paper_rules.methods[name]).gaps[gap]
    st.caption(plain(f"{paper_rules_sentence(paper)} {searched}"))
