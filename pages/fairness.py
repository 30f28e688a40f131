"""How well the model does for each group, and the gaps between groups."""

import streamlit as st

from pages.widgets import session
from pages.widgets.charts import chart
from pages.widgets.text import plain
from trustskin_core.errors import counted
from trustskin_core.fairness.caveats import caveats, nothing_to_audit
from trustskin_core.figures.fairness import METRIC_TITLES, THIN_CELL, gap_bars, metric_heatmap

result = session.audit()

st.title("Fairness", anchor=False)
if reason := nothing_to_audit(result.cohort):
    st.info(plain(reason))
    st.stop()
st.caption(
    plain(
        f"The model {result.model!r} has an accuracy of {result.overall.accuracy:.3f} on "
        f"{counted(int(result.overall.n), 'face')} of the split {result.split!r}."
    )
)

chart(gap_bars(result), "gaps")
if notes := caveats(result):
    st.info("\n".join(f"- {plain(note)}" for note in notes))

st.header("By emotion and group", anchor=False)
st.caption(
    f"n is the number of faces behind a cell. Cells with fewer than {THIN_CELL} are faded, and "
    "undefined ones are empty."
)
for metric in METRIC_TITLES:
    for column, name in zip(st.columns(2, gap="medium"), ("ita", "hl"), strict=True):
        with column:
            chart(metric_heatmap(result.methods[name], metric), f"{metric}-{name}")
