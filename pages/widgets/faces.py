"""Tiles for faces of the study: by their colour, or by what the model made of them."""

from collections.abc import Sequence
from html import escape

import numpy as np
import streamlit as st

from pages.widgets import session
from pages.widgets.gallery import Tile, gallery, gallery_html
from pages.widgets.text import plain
from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.output.sections import Faces
from trustskin_core.output.style import group_colour
from trustskin_core.questions.answer.members import ACROSS, swatches
from trustskin_core.questions.explanations.overlay import OPACITY, overlay
from trustskin_core.questions.review.values import face_values
from trustskin_core.study.maps import Maps
from trustskin_core.tone.groups import NO_OVERRIDE


def _tiles(faces: Faces) -> list[Tile]:
    study, rows = session.study(), np.array(faces.rows)
    parts = (study.images[rows], study.thumbnails(rows), swatches(study, rows), faces.captions)
    return [Tile(*each) for each in zip(*parts, strict=True)]


def show_faces(faces: Faces, across: int = 8) -> None:
    st.markdown(f"**{plain(faces.title)}**")
    gallery(_tiles(faces), across)


def face_rows(groups: Sequence[Faces]) -> None:
    """Each group's name, and its faces in a row beside it."""
    rows = [
        f'<div style="border-color:{group_colour(faces.title.split()[-1])}">'
        f"<b>{escape(faces.title)}</b><br>{escape(faces.detail)}</div>"
        + gallery_html(_tiles(faces), ACROSS, linked=True)
        for faces in groups
    ]
    if rows:
        st.html(f'<div class="face-rows">{"".join(rows)}</div>')


def tone_tiles(
    result: CohortAudit, shown: np.ndarray, *, ring_overrides: bool = True, places: int = 1
) -> list[Tile]:
    """Tiles that show faces with their tones. `shown` are positions in the cohort."""
    cohort, study = result.cohort, result.cohort.study
    rows, colours = cohort.rows[shown], cohort.colours[shown]
    caught = (result.groups.override[shown] != NO_OVERRIDE) & ring_overrides
    return [
        Tile(
            image,
            jpeg,
            colour,
            [f"L* {level:.{places}f}", "override" if ring else f"ITA {ita:.{places}f}°"],
            ring,
        )
        for image, jpeg, colour, level, ita, ring in zip(
            study.images[rows],
            study.thumbnails(rows),
            colours.hex(),
            colours.lightness,
            colours.ita(result.rules.ita.formula),
            caught,
            strict=True,
        )
    ]


def prediction_tiles(
    result: CohortAudit, rows: np.ndarray, maps: Maps | None = None, opacity: float = OPACITY
) -> list[Tile]:
    """Tiles for these `rows` of the study, with predictions. Any `maps` are laid over the faces."""
    study, model = result.cohort.study, result.cohort.model
    assert model is not None
    tiles = []
    for row, jpeg, colour, box, heat in zip(
        rows,
        study.thumbnails(rows),
        swatches(study, rows),
        study.boxes(rows),
        maps.fetch(rows) if maps else [None] * len(rows),
        strict=True,
    ):
        true, predicted = study.labels["label"][row], model.answers[row]
        caption = [true] if true == predicted else [f"{true},", f"read as {predicted}"]
        if study.is_continuous:
            caption = face_values(study, result.model).said(row)
        if heat and heat.empty:
            caption.append("(empty map)")
        elif heat and jpeg and box:
            jpeg = overlay(jpeg, box.portrait(), heat, opacity)
        tiles.append(Tile(study.images[row], jpeg, colour, caption, page="review"))
    return tiles
