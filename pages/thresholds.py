"""How much a gap depends on where the thresholds stand, and accuracy with no thresholds at all."""

import streamlit as st

from pages.widgets.page_view import PageView
from pages.widgets.results import audit_or_stop, tabs
from pages.widgets.text import plain
from trustskin_core.questions.gaps.figures import model_sentence
from trustskin_core.questions.thresholds.sections import SECTIONS

st.title("Threshold sensitivity", anchor=False)
result, view = audit_or_stop(), PageView()
st.caption(plain(f"{model_sentence(result)} Choosing thresholds by eye can create a gap."))
tabs(SECTIONS, result, view, "thresholds-tab")
view.finish()
