"""Marking the open face, and what the marks do to the audit."""

import getpass
from collections.abc import Callable

import pandas as pd
import streamlit as st

from pages.widgets import access
from pages.widgets.text import plain
from trustskin_core.errors import counted
from trustskin_core.fairness.audit import Audit
from trustskin_core.review.marks import KINDS, add_mark, marks_table, own_mark, read_marks
from trustskin_core.review.without import CAUTION, FAULTS_OF_THE_DATA, without_marked
from trustskin_core.tables.write import to_csv


def reviewer() -> str:
    """Others on the network are not the user who started the server."""
    default = getpass.getuser() if access.is_private() else "reviewer"
    return st.session_state.get("reviewer", "").strip() or default


def mark_face(result: Audit, row: int, marks: pd.DataFrame, then: Callable[[], None]) -> None:
    """Widget keys hold the row, so a key pressed during a redraw never marks an unseen face."""
    study, name = result.cohort.study, reviewer()
    kind, note = own_mark(marks, row, name)
    note_key, locked = f"note-{row}-{name}", not access.may_mark()

    def save(new_kind: str | None) -> None:
        """With None, only the note. It starts from what is stored and not from what was drawn,
        because Streamlit can call a note's callback again after its face has been left."""
        stored = own_mark(read_marks(study), row, name)
        typed = st.session_state.get(note_key, note)
        wanted = (
            stored[0] if new_kind is None else new_kind,
            stored[1] if typed == note else typed.strip(),
        )
        try:
            if wanted != stored and access.may_mark():
                add_mark(
                    study, row, wanted[0] or None, reviewer=name, note=wanted[1], model=result.model
                )
        except OSError as error:
            st.session_state["mark_refused"] = f"The mark was not saved: {error.strerror}."
        else:
            if new_kind:
                then()

    if refused := st.session_state.pop("mark_refused", None):
        st.error(plain(refused))
    st.text_input(
        "Note",
        note,
        key=note_key,
        placeholder="Note",
        label_visibility="collapsed",
        disabled=locked,
        on_change=save,
        args=(None,),
    )
    columns = st.columns(2, gap="xsmall")
    for number, (each, title) in enumerate(KINDS.items(), 1):
        columns[1 - number % 2].button(
            title,
            key=f"mark-{each}-{row}",
            type="primary" if each == kind else "secondary",
            shortcut=str(number),
            disabled=locked,
            on_click=save,
            args=("" if each == kind else each,),
            width="stretch",
        )
    if locked:
        st.caption("Marking needs the link with the token and, over a network, `--writable`.")
    elif kind:
        st.caption("Saved. Choose it again to withdraw it.")
    for other in marks[(marks["row"] == row) & (marks["reviewer"] != name)].itertuples():
        said = ": ".join(filter(None, (KINDS.get(str(other.kind)), str(other.note))))
        st.caption(plain(f"{other.reviewer} marked this. {said}"))


def marks_and_audit(result: Audit, marks: pd.DataFrame) -> None:
    st.header("Marks", anchor=False)
    tally = [f"{(marks['kind'] == kind).sum():,} {title.lower()}" for kind, title in KINDS.items()]
    st.caption(f"{counted(len(marks), 'mark')}: {', '.join(tally)}.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            "Your name", key="reviewer", placeholder=reviewer(), width=180, persist_state="session"
        )
        kinds = st.pills(
            "Leave out of the audit",
            FAULTS_OF_THE_DATA,
            selection_mode="multi",
            format_func=KINDS.__getitem__,
            key="leave-out",
            persist_state="session",
        )
        study = result.cohort.study
        st.download_button(
            "Download marks as CSV",
            lambda: to_csv(marks_table(study)),
            "marks.csv",
            "text/csv",
            disabled=marks.empty,
            on_click="ignore",
        )
    if not kinds:
        return
    both = without_marked(result, kinds)
    with st.container(key="without-marked"):
        after = f"{both.without.overall.accuracy:.3f}" if both.without.overall.n else "undefined"
        st.warning(
            f"Without {counted(both.removed, 'marked face')}, accuracy goes from "
            f"{result.overall.accuracy:.3f} to {after}. {CAUTION}"
        )
        for column, table in zip(
            st.columns((3, 2), gap="medium"), (both.removals(), both.gaps()), strict=True
        ):
            shown = table.map(
                lambda cell: f"{cell:.3f}" if isinstance(cell, float) else str(cell),
                na_action="ignore",
            )
            column.table(shown.fillna("undefined").map(plain), hide_index=True, border="horizontal")
