"""All the marks: their tally and table, the corrected labels, and what they do to the audit."""

import os
from collections.abc import Callable, Sized
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets import access, address, jobs, notices, session
from pages.widgets.face_table import face_table
from pages.widgets.results import draw
from pages.widgets.text import plain
from pages.widgets.url_widgets import mirroring
from trustskin_core.errors import InputError, counted, examples, joined
from trustskin_core.output.sections import View
from trustskin_core.questions.review.corrections import corrections, unpredictable
from trustskin_core.questions.review.leave_out import removal_section
from trustskin_core.questions.review.marks import (
    FAULTS_OF_THE_DATA,
    KINDS,
    kinds_under,
    marks_table,
    said,
    tally,
)
from trustskin_core.report.audit import Audit
from trustskin_core.study.from_tables import add_labels, undo_corrections
from trustskin_core.study.ties import applied_corrections
from trustskin_core.tables.write import to_csv


def marks_and_audit(
    result: Audit, marks: pd.DataFrame, listed: pd.DataFrame, on_choice: Callable[[int], None]
) -> None:
    """`listed` are those of the `marks` that pass the filters."""
    st.header("Marks", anchor=False)
    study, nothing = result.cohort.study, marks.empty
    st.markdown(plain(tally(marks, result.model, study.target)))
    if len(listed):
        _table(listed[::-1], on_choice, ["Label", "Prediction"] if study.target else [])
    if study.target:
        st.caption("Only the photo can be marked here. Marks on the expression are not shown.")
    else:
        _corrections(marks)
        if len(applied := applied_corrections(study)):
            _applied(applied, on_choice)
            nothing = False
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kinds = [] if study.is_continuous else _left_out(study.target)
        _download("Download marks as CSV", "marks", lambda: marks_table(study), nothing)
    if kinds:
        with st.container(key="without-marked"):
            draw(removal_section(result, View(kinds=kinds)))


def _left_out(target: str | None) -> list[str]:
    offered = [each for each in FAULTS_OF_THE_DATA if each in kinds_under(target)]
    kinds = [each for each in offered if each in address.values("leave_out")]
    st.pills(
        "Leave out of the audit",
        offered,
        selection_mode="multi",
        default=kinds,
        format_func=KINDS.__getitem__,
        **mirroring("leave-out", kinds, lambda new: address.put("leave_out", *new)),
    )
    return kinds


def _table(marks: pd.DataFrame, on_choice: Callable[[int], None], without: list[str]) -> None:
    table = marks.assign(
        mark=[said(each) for each in marks.fillna("").to_dict("records")],
        time=marks["time"].str[:16].str.replace("T", " "),
    )[["image", "mark", "note", "reviewer", "label", "model", "prediction", "time"]]
    table = table.rename(columns=str.capitalize).rename(columns={"Time": "Time (UTC)"})
    title = f"{counted(len(marks), 'mark')}, the newest first. Click one to open its face."
    face_table("marks", title, table.drop(columns=without), marks["row"], on_choice)


def _corrections(marks: pd.DataFrame) -> None:
    agreed, disputed = corrections(marks)
    if disputed:
        st.warning(plain(f"Reviewers gave different labels to {examples(disputed)}."))
    if agreed.empty:
        return
    beyond, fixed = unpredictable(session.stored_study(), agreed["label"]), _why_fixed()
    usable = agreed[~agreed["label"].isin(beyond)]
    with st.container(horizontal=True, vertical_alignment="center", key="corrections"):
        st.markdown(f"**{counted(len(agreed), 'corrected label')}**", width="content")
        _download("Download corrections as CSV", "corrections", lambda: agreed, False)
        with st.popover("Apply to the study", disabled=bool(fixed) or usable.empty):
            st.write(
                "Every page and command will then use the new labels, and each audit will say so. "
                "You can undo it here."
            )
            st.button(
                "Change the labels", type="primary", on_click=_relabel, args=(add_labels, usable)
            )
    if fixed:
        st.caption(fixed)
    elif beyond:
        st.caption(
            plain(
                f"Corrections to {examples(beyond)} are kept, but cannot be applied, because "
                f"{examples(dict.fromkeys(beyond.values()))} cannot predict such a label."
            )
        )


def _why_fixed() -> str:
    """Why this viewer cannot change the study's labels. It is empty if they can."""
    if not access.is_private():
        return "Only the study's owner can change its labels, on a dashboard that is not shared."
    if (folder := jobs.own_folder()) is None:
        return "The bundled demo is read-only, so its labels cannot be changed."
    if not os.access(folder, os.W_OK):
        return "The study's folder is read-only, so its labels cannot be changed."
    return "The labels can be changed once the work in progress has ended." if jobs.busy() else ""


def _applied(applied: pd.DataFrame, on_choice: Callable[[int], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="applied"):
        st.markdown(f"**{counted(len(applied), 'applied correction')}**", width="content")
        with st.popover("Undo corrections", disabled=bool(_why_fixed())):
            chosen = st.multiselect("Faces", applied["image"].tolist(), width=320, key="put-back")
            st.button(
                f"Put back {counted(len(chosen), 'earlier label')}",
                type="primary",
                disabled=not chosen,
                on_click=lambda: _relabel(undo_corrections, st.session_state["put-back"]),
            )
    titles = {"image": "Image", "label": "Label", "was": "Earlier label"}
    table = applied[list(titles)].rename(columns=titles)
    face_table("applied", "Click one to open its face.", table, applied["row"], on_choice)


def _relabel(change: Callable[[str, Any], object], faces: Sized) -> None:
    try:
        if fixed := _why_fixed():
            raise InputError(fixed)
        change(session.study_path(), faces)
    except (InputError, OSError) as error:
        notices.say(joined("No label was changed.", error))
    else:
        session.catch_up()
        st.toast(f"Changed {counted(len(faces), 'label')}.")


def _download(label: str, name: str, table: Callable[[], pd.DataFrame], disabled: bool) -> None:
    st.download_button(
        label,
        lambda: to_csv(table()),
        f"{name}.csv",
        "text/csv",
        disabled=disabled,
        on_click="ignore",
    )
