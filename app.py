"""The dashboard: its pages, and the sidebar that they share.

`trustskin view STUDY` runs this. `streamlit run app.py` shows the study that TRUSTSKIN_STUDY
names, or else the demo.
"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st

from pages.widgets import access, address, jobs, moves, notices, server, session, sidebar, text
from pages.widgets.advice import advice
from pages.widgets.drafts import drafts
from pages.widgets.memory import handed_back
from pages.widgets.navigation import HOME, JOB_OF, NAVIGATION, OF_TONE, WHOLE_SCREEN
from pages.widgets.url_widgets import take_choices
from trustskin_core.datasets.uploads import remove_abandoned, remove_scratch
from trustskin_core.errors import InputError, NotApplicableError
from trustskin_core.runtime.serving import STUDY_VARIABLE
from trustskin_core.study.study import NO_COLOURS
from trustskin_core.study.unfinished import unfinished_work

PAGES = Path(__file__).parent / "pages"
LETTERS_BESIDE_MENU = 45


@handed_back()
def main() -> None:
    st.set_page_config(page_title="TrustSkin", layout="wide")
    page = st.navigation(_pages(), position="top")
    name = page.url_path or HOME
    take_choices()
    address.follow(name)
    notices.here()
    if name != "data":
        drafts().drop_all()
    try:
        session.refresh(or_demo=name == "data")
    except InputError as error:
        with st.sidebar:
            moves.draw()
        address.show()
        st.error(advice(error))
        address.link("data", "Open a study on the Data page", icon=":material/folder_open:")
        return
    try:
        sidebar.draw()
        address.show()
        notices.draw()
        _above_page(name)
        if name in OF_TONE and not session.study().has_colours:
            st.info(NO_COLOURS)
        else:
            page.run()
    except InputError as error:
        (st.info if isinstance(error, NotApplicableError) else st.error)(advice(error))
    address.finish()


def _pages() -> list[st.Page]:
    return [
        st.Page(
            PAGES / f"{name}.py",
            title=title if at else job,
            url_path=name,
            visibility="hidden" if at else "visible",
        )
        for job, parts in NAVIGATION.items()
        for at, (name, title) in enumerate(parts.items())
    ]


def _above_page(name: str) -> None:
    if STUDY_VARIABLE in os.environ and not access.has_token() and name != "data":
        st.info(access.NO_TOKEN_NOTE)
    parts = NAVIGATION[JOB_OF[name]]
    if len(parts) > 1 and not (name in WHOLE_SCREEN and session.study().has_colours):
        with st.container(horizontal=True, gap="xsmall", key="parts"):
            for part, title in parts.items():
                address.link(part, title)
    _study_note(whole=name in (HOME, "tour"))
    _say_if_unfinished(every_model=name in ("data", "models"))
    if name not in WHOLE_SCREEN:
        jobs.draw()


def _study_note(*, whole: bool) -> None:
    """Every page says that the demo's faces are rendered. Most say it briefly, beside the menu."""
    note = session.study().manifest.note or ""
    first = "".join(note.partition(". ")[:2])
    if note and not whole and len(first) <= LETTERS_BESIDE_MENU:
        st.container(key="study-note").caption(text.plain(first), width="content")
    elif note:
        st.caption(text.plain(note))


def _say_if_unfinished(*, every_model: bool) -> None:
    study = session.stored_study()
    said = unfinished_work(study, study.models) if every_model else session.cohort().unfinished
    jobs.say_unfinished(said)


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    remove_abandoned()
    yield
    remove_scratch()


def apologise(error: Exception) -> bool:
    st.error("TrustSkin could not draw this page. The terminal that started it shows why.")
    return True


# With a function, unlike a script, a link straight to a page still goes through `main`.
app = st.App(main, lifespan=lifespan, routes=server.routes(), on_script_error=apologise)
