"""Go through the model's mistakes, and mark what lies behind each."""

from dataclasses import replace

import numpy as np
import streamlit as st

from pages.widgets.faces import prediction_tiles
from pages.widgets.marking import mark_face, marks_and_audit
from pages.widgets.mirror import mirroring
from pages.widgets.open_face import open_face
from pages.widgets.picker import picker
from pages.widgets.results import audit_or_stop
from pages.widgets.review_filters import choose_filters
from trustskin_core.errors import counted
from trustskin_core.review.marks import KINDS, holding_for, read_marks
from trustskin_core.review.queue import review_queue

ACROSS, PER_PAGE = 5, 15

st.title("Review", anchor=False)
result = audit_or_stop()

filters, unmarked = choose_filters(result)
marks = read_marks(result.cohort.study)
marks = marks[marks["current"]]
kinds = holding_for(marks, result.model).dropna(subset="kind").set_index("row")["kind"].to_dict()
queue = review_queue(result, filters)
if unmarked:
    queue = queue[~np.isin(queue, list(kinds))]


def open_at(position: int) -> None:
    position = min(max(position, 0), len(queue) - 1)
    st.session_state["review-open"] = (filters, int(queue[position]), position)


def open_row(row: int) -> None:
    open_at(int(np.argmax(queue == row)))


def open_page() -> None:
    open_at((st.session_state["review-page"] - 1) * PER_PAGE)


if len(queue):
    # The open face stays open while sliders reorder the queue. New filters start from the top.
    was, row, position = st.session_state.get("review-open", (None, -1, 0))
    open_at(0 if was != filters else int(np.argmax(queue == row)) if row in queue else position)
    _, row, position = st.session_state["review-open"]
    first = position - position % PER_PAGE
    rows = queue[first : first + PER_PAGE]

    left, right = st.columns(2, gap="medium")
    with left:
        with st.container(horizontal=True, vertical_alignment="center", key="review-bar"):
            st.markdown(f"**{counted(len(queue), 'face')}**")
            maps = result.cohort.study.maps(result.model)
            overlaid = st.toggle(
                "Maps", disabled=maps is None, key="review-maps", persist_state="session"
            )
            opacity = st.slider(
                "Opacity",
                0.1,
                1.0,
                0.5,
                0.05,
                "opacity %.2f",
                "review-opacity",
                disabled=maps is None,
                width=130,
                label_visibility="collapsed",
            )
        tiles = [
            replace(tile, caption=[*tile.caption, f"✓ {KINDS[kinds[each]].lower()}"])
            if each in kinds
            else tile
            for each, tile in zip(
                rows,
                prediction_tiles(result, rows, maps if overlaid else None, opacity),
                strict=True,
            )
        ]
        picker(tiles, rows.tolist(), row, ACROSS, open_row, "review-faces")
        page = mirroring("review-page", position // PER_PAGE + 1)
        st.pagination(
            -(-len(queue) // PER_PAGE), default=page["value"], key=page["key"], on_change=open_page
        )
    with right.container(border=True, gap="xsmall", key="open-face"):
        open_face(result, row, opacity)
        mark_face(result, row, marks, then=lambda: open_at(position + 1))
        with st.container(
            horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
        ):
            st.button(
                "Previous", shortcut="Left", on_click=open_at, args=(position - 1,), type="tertiary"
            )
            st.caption(f"{position + 1:,} of {len(queue):,}", width="content")
            st.button(
                "Next", shortcut="Right", on_click=open_at, args=(position + 1,), type="tertiary"
            )
else:
    st.info("No face passes these filters.")

marks_and_audit(result, marks)
