"""Where the model looked, whether those maps can be trusted, and whether skin colour moves it."""

import streamlit as st

from pages.widgets import explanation_tabs
from pages.widgets.results import audit_or_stop

st.title("Explanations", anchor=False)
result = audit_or_stop()

views = {
    "Faces": explanation_tabs.faces,
    "Attention": explanation_tabs.attention,
    "Faithfulness": explanation_tabs.faithfulness,
    "Skin-colour probe": explanation_tabs.probe,
}
tabs = st.tabs(list(views), key="explanations-tab", on_change="rerun")
for tab, view in zip(tabs, views.values(), strict=True):
    if tab.open:
        with tab:
            view(result)
