"""Models on the same faces, and whether a gap really differs between them."""

import streamlit as st

from pages.widgets import session
from pages.widgets.page_view import PageView
from pages.widgets.results import section
from trustskin_core.questions.comparison.comparison import comparison_section

st.title("Models", anchor=False)
view = PageView()
section(comparison_section, session.audit(), view)
view.finish()
