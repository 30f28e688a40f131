"""How well the model does for each group, the gaps between groups, and whether they are real."""

import streamlit as st

from pages.widgets.page_view import PageView
from pages.widgets.results import audit_or_stop, beside_plot, draw, section, tabs
from pages.widgets.text import plain
from trustskin_core.questions.answer import causes, model_sentence, verdicts, warnings
from trustskin_core.questions.gaps.sections import SECTIONS, gap_plots

st.title("Fairness", anchor=False)
result, view = audit_or_stop(), PageView()
st.caption(plain(model_sentence(result)))

section(verdicts, result, view)
beside_plot(causes(result, view))
with st.container(key="warnings"):
    draw(warnings(result, view))
draw(gap_plots(result, view))
tabs(SECTIONS, result, view, "fairness-tab")
view.finish()
