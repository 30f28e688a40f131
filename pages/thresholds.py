"""How much a gap depends on where the thresholds stand, and accuracy with no thresholds at all."""

import streamlit as st

from pages.widgets.charts import chart
from pages.widgets.later import Later
from pages.widgets.results import audit_or_stop, choose_gap, show
from pages.widgets.text import plain
from trustskin_core.report.findings import model_sentence
from trustskin_core.report.gap_tables import exploratory_table, searched_table
from trustskin_core.thresholds import plots as sensitivity
from trustskin_core.thresholds.smooth import REACH, smooth_curves
from trustskin_core.tone.groups import SWEPT_MEASURES

st.title("Threshold sensitivity", anchor=False)
result, later = audit_or_stop(), Later()
st.caption(plain(f"{model_sentence(result)} Tuning thresholds by eye can tune a gap into being."))

curves, surface, smooth = st.tabs(
    ["Each threshold", "Both at once", "Without thresholds"],
    key="thresholds-tab",
    on_change="rerun",
)
if smooth.open:
    with smooth:
        label = st.selectbox(
            "Show",
            result.cohort.classes,
            None,
            "Recall of {}".format,
            placeholder="Accuracy over all emotions",
            width=280,
        )
        for column, measure in zip(st.columns(len(REACH), gap="medium"), REACH, strict=True):
            with column:
                found = smooth_curves(result, measure)
                chart(sensitivity.smooth_curve(result, found, label), f"smooth-{measure}")
        st.caption(sensitivity.SMOOTH_NOTE)
    st.stop()

with surface if surface.open else curves:
    with st.container(horizontal=True, gap="medium"):
        name = st.segmented_control(
            "Method",
            SWEPT_MEASURES,
            default="hl",
            format_func=lambda name: plain(result.methods[name].grouping.title),
            required=True,
            size="medium",
            key="swept-method",
            persist_state="session",
        )
        gap = choose_gap()
    method, thresholds = result.methods[name], result.thresholds(name)
    if not len(thresholds.faces.values):
        st.info("Every colour is set aside as implausible. Loosen that filter in the sidebar.")
        st.stop()

    searched = later.ready(
        thresholds, "tests", lambda: (method.uncertainty.gaps, thresholds.searched)
    )
    with st.container(border=True, key="searched"):
        st.markdown(
            plain(thresholds.searched[gap].sentence)
            if searched
            else "Shuffling, to see what a search finds in a fair model…"
        )
    if surface.open:
        chance = later.ready(thresholds, "map", lambda: thresholds.map.chance)
        chart(sensitivity.threshold_map(result, name, gap, chance=chance), "map")
    else:
        chance = later.ready(
            thresholds, "curves", lambda: [each.chance for each in thresholds.curves.values()]
        )
        for column, moved in zip(st.columns(2, gap="medium"), thresholds.curves, strict=True):
            with column:
                curve = sensitivity.threshold_curve(result, name, moved, gap, chance=chance)
                chart(curve, f"curve-{moved}")
    st.caption(
        "Each point is an audit at those thresholds. Among so many, even a fair model passes its "
        "95% band somewhere; the searched p-value allows for that."
    )
    # Left empty until they are ready, so that no figure from earlier rules lingers.
    tests, beside = st.empty(), st.empty()
    if searched:
        with tests:
            show(searched_table(result, name))
    if method.exploratory and later.ready(
        thresholds, "paper", lambda: exploratory_table(result, name)
    ):
        with beside:
            show(exploratory_table(result, name))
later.finish()
