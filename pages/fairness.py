"""How well the model does for each group, the gaps between groups, and whether they are real."""

import streamlit as st

from pages.widgets import fairness_tabs, verdicts
from pages.widgets.later import Later
from pages.widgets.results import audit_or_stop, bullets
from pages.widgets.text import plain
from trustskin_core.fairness.caveats import caveats
from trustskin_core.report.findings import model_sentence

st.title("Fairness", anchor=False)
result, later = audit_or_stop(), Later()
st.caption(plain(model_sentence(result)))

verdicts.draw(result, later)
notes = st.empty()
if found := caveats(result):
    notes.info(bullets(found))
fairness_tabs.draw(result)
later.finish()
