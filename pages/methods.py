"""ITA against H*-L*: who moves between groups, and whose group hangs on a small error."""

import streamlit as st

from pages.widgets import session
from pages.widgets.charts import chart
from pages.widgets.results import show
from pages.widgets.text import plain
from trustskin_core.figures.flow import flow_diagram
from trustskin_core.report.findings import agreement_sentence
from trustskin_core.report.study_tables import agreement_table, boundary_table
from trustskin_core.tone.agreement import MEASUREMENT_ERROR, agreement

result = session.audit()
methods = result.groups.methods

st.title(plain("ITA against H*-L*"), anchor=False)
if not len(result.cohort.rows):
    st.info("No face of this split was measured. `trustskin export` gives each image's reason.")
    st.stop()
st.caption(plain(f"Every measured face of the split {result.split!r}, whatever its label."))
with st.container(border=True):
    st.markdown(plain(agreement_sentence(result)))

left, right = st.columns([3, 2], gap="large")
with left:
    chart(flow_diagram(agreement(methods["ita"], methods["hl"])), "flow")
with right:
    show(agreement_table(result))
    st.caption(
        plain(
            "ITA depends on yellowness as well as lightness, and H*-L* mostly on lightness. "
            "Agreement does not show that either is right."
        )
    )

st.header("Near a threshold", anchor=False)
left, right = st.columns([3, 2], gap="large")
error = right.slider(
    plain("Colour error (ΔE*ab)"), 0.5, 10.0, MEASUREMENT_ERROR, 0.5, "%g", key="colour-error"
)
with left:
    show(boundary_table(result, error))
