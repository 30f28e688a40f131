"""Drag the thresholds, and watch the groups and gaps follow."""

import streamlit as st

from pages.widgets import session
from pages.widgets.choices import choose_method_name
from pages.widgets.pinned import compare_with_pinned
from pages.widgets.selection import boundary_faces, picked_faces
from pages.widgets.text import plain
from pages.widgets.tuner import METHODS, tuner
from trustskin_core.fairness.caveats import nothing_to_audit
from trustskin_core.stats.metrics import METRIC_TITLES

result = session.audit()

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Tune", anchor=False)
    metric = st.segmented_control(
        "Cells show",
        list(METRIC_TITLES),
        default="recall",
        required=True,
        format_func=METRIC_TITLES.__getitem__,
        label_visibility="collapsed",
        size="medium",
    )
    st.button("Pin these rules", on_click=session.pin, args=(result.rules,))
if not len(result.cohort.rows):
    st.info("No face of this split was measured. `trustskin export` gives each image's reason.")
    st.stop()
st.caption(
    "Drag a threshold, or tab to it and use the arrow keys. Under each cell's value is its n."
)

tuner(metric or "recall")
if reason := nothing_to_audit(result.cohort):
    st.info(plain(reason))
if result.exploratory:
    st.warning(
        "These rules are exploratory. Moving thresholds can tune a gap into being: test it under "
        "Check, Threshold sensitivity."
    )
picked_faces(result, metric or "recall")
compare_with_pinned(result)

st.header("Either side of each boundary", anchor=False)
boundary_faces(result, choose_method_name(result, METHODS))
