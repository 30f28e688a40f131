"""Two models on the same faces, and whether a gap really changed between them."""

from dataclasses import replace

import streamlit as st

from pages.widgets import session
from pages.widgets.charts import chart
from pages.widgets.choices import choose_method_name
from pages.widgets.later import Later, is_slow
from pages.widgets.results import bullets, show
from pages.widgets.text import plain
from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.caveats import independence
from trustskin_core.fairness.compare import ONE_MODEL, Comparison, compare_with
from trustskin_core.figures.two_models import accuracy_bars, change_plot
from trustskin_core.report.gap_tables import change_table


def compared(result: Audit, other: str) -> tuple[Comparison, Comparison]:
    """In full, and provisionally. The viewer keeps them, since the work on them takes seconds."""
    if st.session_state.get("compared", (None,))[0] != (result, other):
        full = compare_with(result, other)
        st.session_state["compared"] = (result, other), full, replace(full, provisional=True)
    return st.session_state["compared"][1:]


result, later = session.audit(), Later()

st.title("Two models", anchor=False)
others = [name for name in result.cohort.study.models if name != result.model]
if not others:
    st.info(plain(ONE_MODEL))
    st.stop()
st.caption(plain(f"From {result.model!r}, the sidebar's model, to another on the same faces."))

with st.container(horizontal=True, gap="medium"):
    other = st.selectbox("Second model", others, width=240)
    method = choose_method_name(result)
full, quick = compared(result, other)
waiting = is_slow(full.first.cohort) and not later.ready(
    full, method, lambda: (change_table(full, method), accuracy_bars(full, method))
)
both = quick if waiting else full

with st.container(border=True, key="changes"):
    st.markdown(bullets(each.verdict for each in (both.accuracy, *both.gaps(method).values())))
    st.caption(plain(" ".join(filter(None, (both.sizes(method), independence(both.first.cohort))))))
    with st.container(horizontal=True):
        if both.provisional:
            st.badge("Provisional: as if each photo were of another person", color="gray")
        if result.methods[method].exploratory:
            st.badge("Exploratory rules", color="orange")
left, right = st.columns(2, gap="medium")
with left:
    chart(accuracy_bars(both, method), "models-accuracy")
with right:
    chart(change_plot(both, method), "models-change")
show(change_table(both, method))

more = st.expander("Other gaps", on_change="rerun")
if more.open:
    with more:
        show(change_table(both, method, others=True), note=False)
later.finish()
