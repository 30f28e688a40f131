"""Two models on the same faces, and whether a gap really changed between them."""

import streamlit as st

from pages.widgets import session
from pages.widgets.charts import chart
from pages.widgets.choices import choose_method_name
from pages.widgets.results import bullets, show
from pages.widgets.text import plain
from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.compare import ONE_MODEL, Comparison, compare_with
from trustskin_core.figures.two_models import accuracy_bars, change_plot
from trustskin_core.report.gap_tables import change_table


# The audit is kept with the result, so that no other can take its id.
@st.cache_resource(max_entries=4, show_spinner=False, hash_funcs={Audit: id})
def compared(result: Audit, other: str) -> tuple[Comparison, Audit]:
    return compare_with(result, other), result


result = session.audit()

st.title("Two models", anchor=False)
others = [name for name in result.cohort.study.models if name != result.model]
if not others:
    st.info(plain(ONE_MODEL))
    st.stop()
st.caption(plain(f"From {result.model!r}, the sidebar's model, to another on the same faces."))

with st.container(horizontal=True, gap="medium"):
    other = st.selectbox("Second model", others, width=240)
    method = choose_method_name(result)
both, _ = compared(result, other)

with st.container(border=True, key="changes"), st.spinner("Resampling both models"):
    st.markdown(bullets(each.verdict for each in (both.accuracy, *both.gaps(method).values())))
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
