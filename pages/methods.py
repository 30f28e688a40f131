"""ITA against H*-L*: who moves between groups, and whose group hangs on a small error."""

import streamlit as st

from pages.widgets.page_view import PageView
from pages.widgets.results import audit_or_stop, section
from pages.widgets.text import plain
from trustskin_core.measurement.methods import methods_section

st.title(plain("ITA against H*-L*"), anchor=False)
result = audit_or_stop(predictions=False)
st.caption(plain(f"Every measured face of the split {result.split!r}, whatever its label."))
section(methods_section, result, PageView())
