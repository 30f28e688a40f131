"""How much a gap depends on where the thresholds stand, and accuracy with no thresholds at all."""

import streamlit as st

from pages.widgets.page_view import PageView
from pages.widgets.results import Maker, audit_or_stop, tabs
from trustskin_core.questions.thresholds.sections import (
    both_thresholds,
    each_threshold,
    without_thresholds,
)

st.title("Does the gap depend on the thresholds?", anchor=False)
result, view = audit_or_stop(), PageView()
moving: dict[str, Maker] = {"Each threshold": each_threshold, "Both at once": both_thresholds}
tabs(
    {"Moving the thresholds": moving, "Without thresholds": without_thresholds},
    result,
    view,
    "thresholds-tab",
)
view.finish()
