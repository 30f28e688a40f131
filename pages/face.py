"""One face up close: from the study, or from a photo that is measured and not stored."""

from functools import partial

import numpy as np
import streamlit as st

from pages.widgets import access, address, close_up, session, url_widgets
from pages.widgets.gallery import sample
from pages.widgets.url_widgets import mirroring
from trustskin_core.cohorts.signals import column_title
from trustskin_core.faces.measurement import Measurement
from trustskin_core.faces.one_photo import measure_image, measure_with
from trustskin_core.output.sections import Item
from trustskin_core.output.table import Table
from trustskin_core.questions.review.values import face_values
from trustskin_core.study.ratings.cards import card_numbers
from trustskin_core.study.ratings.store import AUDITED, FITZPATRICK, people_of, ratings_of
from trustskin_core.study.schema import MASKS
from trustskin_core.study.study import Study
from trustskin_core.tone.rules import CANNOT_TELL

STUDY, UPLOAD, CAMERA = "study", "upload", "camera"
MOST_CHOICES = 200


def choose_face(study: Study) -> int | None:
    """The address names the image, as in /face?image=a.jpg, or a part of its name."""
    images, named = study.column("image"), address.value("image")
    exact = np.flatnonzero(images == named) if named else np.array([], dtype=int)
    if named and not len(exact):
        address.put("search", named)
        address.put("image")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        part = url_widgets.text(
            "search", "Search by name", width=260, on_change=lambda: address.put("image")
        )
        if part:
            rows = np.flatnonzero(images.str.contains(part, case=False, regex=False))
            rows = rows[np.argsort(images.iloc[rows] != part, kind="stable")][:MOST_CHOICES]
        else:
            rows = sample(session.cohort().chosen & study.measured, MOST_CHOICES, 0)
        rows = np.concatenate([np.setdiff1d(exact, rows), rows])
        row_of = dict(zip(images.iloc[rows], rows.tolist(), strict=True))
        names = list(row_of)
        image = named if len(exact) else next(iter(names), None)
        shown = mirroring("image", image, partial(address.put, "image"))
        at = names.index(image) if image else None
        st.selectbox("Image", names, at, width=420, **shown)
        following = "" if at is None else names[(at + 1) % len(names)]
        st.button(
            "Another face", on_click=address.put, args=("image", following), disabled=len(names) < 2
        )
    if image is None:
        st.info("No image has that in its name." if part else "This split has no measured face.")
    return row_of.get(image)


def outcome(study: Study, row: int, model: str | None) -> str:
    """The face's label, and the model's answer."""
    if study.is_continuous:
        values = face_values(study, model).said(row)[: 1 + bool(model)]
        return f"For {study.target}, it has: {', '.join(values)}."
    label = study.labels["label"].iloc[row]
    said = f"is labelled “{label}”" if isinstance(label, str) else "has no label"
    if model is not None and isinstance(answer := study.predictions(model).answers.iloc[row], str):
        said += f", and the model {model!r} answers “{answer}”"
    return f"For {study.target}, it {said}." if study.target else f"It {said}."


def table_row(study: Study, row: int) -> Table:
    cells = study.labels.iloc[row].drop("label").dropna()
    rows = [[column_title(str(name)), str(value)] for name, value in cells.items()]
    return Table("known", "What the study knows of this photo", ["Column", "Value"], rows)


def ratings(study: Study, row: int) -> Item:
    """What people said of this photo, its copies or its person."""
    given, cards = ratings_of(study).on_both_scales, card_numbers(study.as_photographed)
    person = people_of(study.as_photographed)[0][row]
    if person < 0:
        given = given[(given["row"] >= 0) & (cards[given["row"]] == cards[row])]
    else:
        given = given[(given["row"] == row) | (given["person"] == person)]
    said = []
    for each in given.to_dict("records"):
        is_type = each["queue"] == FITZPATRICK
        step = f"{'Fitzpatrick' if is_type else 'Monk'} {each['monk']:g}"
        notes = ["of the person"] if each["subject"] else []
        if not is_type and each["queue"] not in AUDITED:
            notes.append("in a sample")
        step = "cannot tell" if each["monk"] == CANNOT_TELL else step
        said.append([each["rater"], step + (f" ({', '.join(notes)})" if notes else "")])
    if not said:
        return "Nobody has rated this face."
    return Table("ratings", "Ratings of its skin tone", ["Rater", "Rating"], said)


def measured(photo: bytes, key: str, study: Study) -> Measurement:
    """Kept in this viewer's memory only, so that a slider does not measure it again."""
    settings = study.manifest.settings
    if st.session_state.get("own_photo", (None,))[0] != (key, settings):
        with st.spinner("Measuring. The first photo takes a few seconds."):
            result = measure_with(photo, settings) if settings else measure_image(photo)
        st.session_state["own_photo"] = (key, settings), result
    return st.session_state["own_photo"][1]


study = session.study()

source = STUDY
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("One face", anchor=False, width="stretch")
    if access.is_private():
        sources = {STUDY: "From the study", UPLOAD: "Upload a photo", CAMERA: "Use the camera"}
        source = url_widgets.buttons("source", "Face", sources, STUDY, label_visibility="collapsed")

photo = None
if source == STUDY:
    row = choose_face(study)
    if row is not None:
        known = [ratings(study, row), table_row(study, row)]
        close_up.of_study(study, row, outcome(study, row, session.model()), known)
        if session.model() is not None:
            label, icon = "Review the model's answer", ":material/arrow_forward:"
            address.link("review", label, icon=icon, image=study.images[row])
else:
    st.caption(
        "The photo is measured on this machine, with the study's settings. It is not saved, and "
        "not added to the study."
    )
    photo = st.file_uploader("Photo") if source == UPLOAD else st.camera_input("Photo", width=420)
if photo is None:
    st.session_state.pop("own_photo", None)
else:
    mask = study.manifest.settings.mask if study.manifest.settings else MASKS[0]
    close_up.of_photo(measured(photo.getvalue(), photo.file_id, study), mask)
