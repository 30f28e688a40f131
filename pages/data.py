"""Open a study, or make one from photos and tables."""

import streamlit as st

from pages.widgets import access, new_study, session
from pages.widgets.text import plain
from trustskin_core.errors import InputError, counted, examples
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.home import home

study = session.study()

st.title("Data", anchor=False)
models = f"predictions by {examples(study.models)}" if study.models else "no predictions"
st.caption(
    plain(
        f"The study {study.name!r} is open: {int(study.measured.sum()):,} of "
        f"{counted(len(study), 'image')} measured, and {models}."
    )
)
if study.unfinished:
    st.warning(f"Measuring is unfinished, with {counted(study.unfinished, 'image')} to go.")
if not access.is_private():
    st.info(plain(access.why_not_private()))
    st.stop()

making, opening = st.columns((2, 1), gap="large")
with making:
    st.header("Make a study", anchor=False)
    new_study.draw()
with opening:
    st.header("Open a study", anchor=False)
    with st.form("open-study", border=False):
        typed = st.text_input("Study folder", placeholder="/path/to/study")
        wanted = new_study.typed_path(typed) if st.form_submit_button("Open") else ""
    refusal = st.container()
    made = [path for path in sorted(home().glob("studies/*")) if StudyFolder(path).is_study]
    with st.container(gap="xsmall", key="known-studies"):
        st.caption("Or one of these:")
        for path in ("demo", *made):
            if st.button(plain(getattr(path, "name", "The bundled demo")), key=f"open-{path}"):
                wanted = str(path)
    if wanted:
        try:
            session.switch_study(wanted)
        except (InputError, OSError) as error:
            refusal.error(plain(str(error)))
        else:
            st.rerun()
