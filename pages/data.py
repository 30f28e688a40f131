"""Make a study from photos, a table and a model; add to one; or open another."""

from pathlib import Path

import streamlit as st

from pages.widgets import access, address, jobs, new_study, notices, session
from pages.widgets.advice import AGAIN, MOVED, advice
from pages.widgets.drafts import empty_uploaders, typed_path
from pages.widgets.results import headline
from pages.widgets.text import plain
from trustskin_core.datasets.archive import close_archives
from trustskin_core.errors import InputError, examples
from trustskin_core.runtime.background import Call
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.home import delete_study, home


def open_another() -> None:
    with st.form("open-study", border=False):
        typed = st.text_input("Study folder", placeholder="/path/to/study")
        wanted = typed_path(typed) if st.form_submit_button("Open") else ""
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
            refusal.error(advice(error))
        else:
            jobs.dismiss()
            st.rerun()


def look_after(folder: Path) -> None:
    with st.container(horizontal=True):
        if study.manifest.settings is not None:
            with st.popover(AGAIN, disabled=jobs.busy() or bool(study.unfinished)):
                st.write("Reads the photos that have changed, or that an earlier release measured.")
                st.text_input(MOVED, placeholder="where they were", key=f"moved-{folder}")
                st.button("Measure", type="primary", on_click=measure_again, args=(folder,))
        with st.popover("Delete", disabled=jobs.busy()):
            st.write(
                plain(
                    f"Delete {study.name!r} for good, with its marks, its ratings and all that was "
                    "uploaded for it? Photos and models elsewhere on this machine stay."
                )
            )
            st.button("Delete this study", type="primary", on_click=delete, args=(folder,))


def measure_again(folder: Path) -> None:
    moved = typed_path(st.session_state[f"moved-{folder}"])
    jobs.start(folder, Call("faces.run:measure_again", (str(folder), moved or None)))


def delete(folder: Path) -> None:
    if folder != jobs.own_folder():
        return
    close_archives()
    try:
        left = delete_study(StudyFolder(folder))
    except (InputError, OSError) as error:
        notices.say(str(error))
        return
    jobs.dismiss()
    empty_uploaders()
    address.put("study", "demo")
    for name in ("model", "split", "by", "where"):
        address.put(name)
    stay = f" {examples(left)} in its folder stayed." if left else ""
    notices.say(f"The study {folder.name!r} was deleted.{stay}")


study = session.stored_study()

models = f"predictions by {examples(study.all_models)}" if study.all_models else "no predictions"
headline(f"The study {study.name!r} is open: {study.size_in_words}, and {models}.")
if not access.is_private():
    st.info(plain(access.why_not_private()))
    st.stop()

making, opening = st.columns((5, 2), gap="large")
with making:
    st.header("Make a study, or add to one" if jobs.own_folder() else "Make a study", anchor=False)
    new_study.draw()
with opening:
    st.header("Open a study", anchor=False)
    open_another()
    if own := jobs.own_folder():
        st.header("This study", anchor=False)
        look_after(own)
