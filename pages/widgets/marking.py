"""Marking the open face, and what the marks do to the audit."""

import getpass
from collections.abc import Callable

import pandas as pd
import streamlit as st

from pages.widgets import access
from pages.widgets.results import draw
from pages.widgets.text import plain
from trustskin_core.errors import counted
from trustskin_core.report.audit import Audit
from trustskin_core.review.leave_out import without_marked
from trustskin_core.review.marks import (
    FAULTS_OF_THE_DATA,
    KINDS,
    add_mark,
    holding_for,
    marks_table,
    own_marks,
    read_marks,
    withdraw_fault,
)
from trustskin_core.tables.write import to_csv


def reviewer() -> str:
    """Others on the network are not the user who started the server."""
    default = getpass.getuser() if access.is_private() else "reviewer"
    return st.session_state.get("reviewer", "").strip() or default


def mark_face(result: Audit, row: int, marks: pd.DataFrame, then: Callable[[], None]) -> None:
    """Widget keys hold the row and model, so a key pressed during a redraw marks nothing unseen."""
    study, model, name = result.cohort.study, result.model, reviewer()
    kind, note, fault = own_marks(marks, row, name, model)
    note_key, locked = f"note-{row}-{name!r}-{model}", not access.may_mark()

    def save(pressed: str | None) -> None:
        """With None, only the note. It starts from what is stored and not from what was drawn,
        because Streamlit can call a note's callback again after its face has been left."""
        if not access.may_mark():
            return
        stored = own_marks(read_marks(study), row, name, model)[:2]
        typed = st.session_state.get(note_key, note)
        new_kind = {None: stored[0], fault: stored[0], kind: ""}.get(pressed, pressed)
        wanted = new_kind, stored[1] if typed == note else typed.strip()
        try:
            if pressed == fault:
                withdraw_fault(study, row, reviewer=name, besides=model)
            if wanted != stored:
                add_mark(study, row, wanted[0] or None, reviewer=name, note=wanted[1], model=model)
        except OSError as error:
            st.session_state["mark_refused"] = f"The mark was not saved: {error.strerror}."
        else:
            if pressed not in (None, kind, fault):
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
            key=f"mark-{each}-{row}-{model}",
            type="primary" if each in (kind, fault) else "secondary",
            shortcut=str(number),
            disabled=locked,
            on_click=save,
            args=(each,),
            width="stretch",
        )
    if locked:
        st.caption("Marking needs the link with the token and, over a network, `--writable`.")
    elif kind or fault:
        st.caption("Saved. Choose it again to withdraw it.")
    elsewhere = (marks["reviewer"] != name) | (marks["model"] != model)
    for other in marks[(marks["row"] == row) & elsewhere].fillna("").itertuples():
        who = "You" if other.reviewer == name else other.reviewer
        under = f" under {other.model!r}" if other.model not in ("", model) else ""
        said = ": ".join(filter(None, (KINDS.get(str(other.kind)), str(other.note))))
        st.caption(plain(f"{who} marked this{under}. {said}"))


def marks_and_audit(result: Audit, marks: pd.DataFrame) -> None:
    st.header("Marks", anchor=False)
    held = holding_for(marks, result.model)["kind"]
    tally = [f"{(held == kind).sum():,} {title.lower()}" for kind, title in KINDS.items()]
    others = len(marks) - len(held)
    st.caption(
        f"{counted(len(held), 'mark')}: {', '.join(tally)}."
        + (f" Other models have {others:,} of their own." if others else "")
    )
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
    with st.container(key="without-marked"):
        draw(without_marked(result, kinds).items())
