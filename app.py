"""The dashboard: its pages, and the sidebar that they share.

`trustskin view STUDY` runs this. `streamlit run app.py` shows the study that TRUSTSKIN_STUDY
names, or else the demo.
"""

import os
from itertools import chain
from pathlib import Path

import streamlit as st

from pages.widgets import access, server, session, sidebar, text
from pages.widgets.memory import handed_back
from pages.widgets.navigation import NAVIGATION
from trustskin_core.errors import InputError
from trustskin_core.serving import STUDY_VARIABLE

PAGES = Path(__file__).parent / "pages"


@handed_back()
def main() -> None:
    session.follow_link()
    st.set_page_config(page_title="TrustSkin", layout="wide")
    sections = {
        section: [
            st.Page(PAGES / f"{name}.py", title=title, url_path=name)
            for name, title in pages.items()
        ]
        for section, pages in NAVIGATION.items()
    }
    page = st.navigation(sections, position="top")
    try:
        sidebar.draw()
        if STUDY_VARIABLE in os.environ and not access.has_token():
            st.sidebar.info(access.NO_TOKEN_NOTE)
        if note := session.study().manifest.note:
            st.caption(text.plain(note))
        page.run()
    except InputError as error:
        st.error(text.plain(str(error)))


def apologise(error: Exception) -> bool:
    st.error("TrustSkin could not draw this page. The terminal that started it shows why.")
    return True


# With a function, unlike a script, a link straight to a page still goes through `main`.
app = st.App(main, routes=server.routes(chain(*NAVIGATION.values())), on_script_error=apologise)
