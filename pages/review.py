"""Go through the model's mistakes, and mark what lies behind each."""

from dataclasses import replace

import numpy as np
import streamlit as st

from pages.widgets import address, notices, url_widgets
from pages.widgets.faces import prediction_tiles
from pages.widgets.gallery import picker
from pages.widgets.marker import marker
from pages.widgets.marking import marks_and_audit
from pages.widgets.results import audit_or_stop, headline
from pages.widgets.review_filters import choose_filters
from pages.widgets.text import plain
from pages.widgets.url_widgets import mirroring
from trustskin_core.errors import counted
from trustskin_core.questions.explanations.stored_maps import map_kinds
from trustskin_core.questions.review.marks import (
    KINDS,
    current_marks,
    filed_as,
    holding_for,
    read_marks,
    shown_under,
)
from trustskin_core.questions.review.queue import Filters, MarkFilters, review_queue
from trustskin_core.study import journal
from trustskin_core.study.maps import map_title
from trustskin_core.study.ties import rows_named

ACROSS, PER_PAGE, OPACITY = 4, 12, 0.5

result = audit_or_stop("model")
study = result.cohort.study
if damage := journal.damage(study):
    st.warning(plain(damage))
marks = shown_under(current_marks(read_marks(study)), result.model, study.target)
held = holding_for(marks, filed_as(result.model, study.target))
opening = st.container(key="review-opening")
filters, by_marks = choose_filters(result, marks)
queue = by_marks.faces(review_queue(result, filters), held)


def open_row(row: int) -> None:
    address.put("image", study.images[row])


def open_face() -> int | None:
    """The one that the address names stays open, wherever sliders and marks move it."""
    if named := address.value("image"):
        if (row := int(rows_named(study, [named])[0])) >= 0:
            return row
        notices.say(f"The study has no image {named!r}.")
        address.put("image")
    return int(queue[0]) if len(queue) else None


def choose_maps() -> tuple[str | None, float]:
    if not (kinds := {kind: map_title(kind) for kind in map_kinds(result.cohort)}):
        return None, OPACITY
    bare = {"label_visibility": "collapsed", "width": 130}
    kind = url_widgets.select(
        "map", "Maps", kinds, placeholder="no maps", on_change=lambda: address.put("view"), **bare
    )
    return kind, url_widgets.slider(
        "opacity", "Opacity", 0.1, 1.0, OPACITY, step=0.05, format="opacity %.2f", **bare
    )


def in_a_sentence() -> str:
    model, faces = f"model {result.model!r}", counted(len(queue), "face")
    if len(queue) and (filters, by_marks) == (Filters(order=filters.order), MarkFilters()):
        return f"The {model} gets {faces} wrong: is it the label, the photo or the model?"
    did = {"Mistakes": "gets wrong", "Correct": "gets right", "All": "was shown"}[filters.outcome]
    return f"This list has {faces} that the {model} {did}."


def show_page(row: int | None, kind: str | None, opacity: float) -> None:
    page = int(np.argmax(queue == row)) // PER_PAGE
    rows = queue[page * PER_PAGE :][:PER_PAGE]
    tiles = prediction_tiles(
        result, rows, study.maps(result.model, kind) if kind else None, opacity
    )
    kinds = held.dropna(subset="kind").set_index("row")["kind"].to_dict()
    tiles = [
        replace(tile, caption=[*tile.caption, f"✓ {KINDS[kinds[each]].lower()}"])
        if each in kinds
        else tile
        for each, tile in zip(rows, tiles, strict=True)
    ]
    picker(tiles, rows.tolist(), row, ACROSS, open_row)
    shown = mirroring("review-page", page + 1, lambda new: open_row(queue[(new - 1) * PER_PAGE]))
    st.pagination(-(-len(queue) // PER_PAGE), default=page + 1, **shown)


row = open_face()
with opening:
    headline(in_a_sentence())
left, right = st.columns((9, 11), gap="small")
with left:
    with st.container(horizontal=True, vertical_alignment="center", key="review-bar"):
        kind, opacity = choose_maps()
    if len(queue):
        show_page(row, kind, opacity)
if row is not None:
    with right:
        marker(
            result, row, queue, marks, opacity, open_row, repr((result.model, filters, by_marks))
        )
        if study.has_colours:
            address.link("face", "How its colour was measured", image=study.images[row])

marks_and_audit(result, marks, by_marks.marks(marks), open_row)
