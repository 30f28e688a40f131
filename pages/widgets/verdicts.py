"""The verdict on one gap under each grouping, and the charts of all four."""

import streamlit as st

from pages.widgets.charts import chart
from pages.widgets.later import Later, is_slow
from pages.widgets.results import choose_gap, each_method
from pages.widgets.text import plain
from trustskin_core.fairness.audit import Audit, MethodAudit
from trustskin_core.fairness.evidence import Evidence
from trustskin_core.fairness.gaps import GAP_TITLES
from trustskin_core.fairness.sweep import SWEPT_MEASURES
from trustskin_core.figures.fairness import class_gap_bars, gap_bars
from trustskin_core.report.findings import paper_rules_sentence, standing


def draw(result: Audit, later: Later) -> None:
    gap = choose_gap()
    gaps = {name: later.uncertainty(method).gaps for name, method in result.methods.items()}
    for name in each_method(result, wide=False):
        with st.container(border=True, gap="xsmall", height="stretch", key=f"verdict-{name}"):
            _card(result.methods[name], gaps[name], gap)
            if result.methods[name].exploratory and name in SWEPT_MEASURES:
                _beside(result, name, gap, later)
    left, right = st.columns(2, gap="medium")
    with left:
        chart(gap_bars(result, gaps), "gaps")
    with right:
        chart(class_gap_bars(result, gaps), "class-gaps")


def _card(method: MethodAudit, gaps: dict[str, Evidence], gap: str) -> None:
    evidence = gaps[gap]
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        value = "" if evidence.gap.value is None else f": {evidence.gap.value:.3f}"
        st.subheader(plain(f"By {method.grouping.title}{value}"), anchor=False, width="content")
        if evidence.provisional:
            st.badge("Provisional", color="gray")
        else:
            st.badge(standing(evidence), color="red" if evidence.significant else "gray")
        if method.exploratory:
            st.badge("Exploratory", color="orange")
    st.markdown(plain(evidence.verdict))
    others = [GAP_TITLES[name] for name, each in gaps.items() if each.significant]
    if others and not evidence.significant and not evidence.provisional:
        st.caption(plain(f"Other gaps are more than chance: {', '.join(others)}."))


def _beside(result: Audit, name: str, gap: str, later: Later) -> None:
    searched = "Allowing for a search over the thresholds…"
    thresholds = result.thresholds(name)
    quick = thresholds.search.done and not is_slow(result.cohort)
    if quick or later.ready(thresholds, "searched", lambda: thresholds.searched):
        searched = thresholds.searched[gap].sentence
    paper = later.uncertainty(result.under_paper_rules.methods[name]).gaps[gap]
    st.caption(plain(f"{paper_rules_sentence(paper)} {searched}"))
