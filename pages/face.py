"""One face up close: from the study, or from a photo that is measured and not stored."""

import numpy as np
import streamlit as st

from pages.widgets import access, close_up, session
from pages.widgets.gallery import sample
from pages.widgets.text import plain
from trustskin_core.faces.measurement import Measurement
from trustskin_core.faces.one_photo import measure_image, measure_with
from trustskin_core.study.schema import MASKS
from trustskin_core.study.study import Study

STUDY, UPLOAD, CAMERA = "From the study", "Upload a photo", "Use the camera"
MOST_CHOICES = 200


def choose_face(study: Study) -> int | None:
    """A link can name the image, as in /face?image=a.jpg."""
    images, turn = study.faces["image"], st.session_state.get("face_turn", 0)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        part = st.text_input("Search by name", st.query_params.get("image", ""), width=260).strip()
        if part:
            rows = np.flatnonzero(images.str.contains(part, case=False, regex=False))
            rows = rows[np.argsort(images.iloc[rows] != part, kind="stable")][:MOST_CHOICES]
        else:
            rows = sample(session.cohort().chosen & study.measured, MOST_CHOICES, turn)
        row_of = dict(zip(images.iloc[rows], rows.tolist(), strict=True))
        image = st.selectbox("Image", list(row_of), width=420)
        st.button(
            "Another face",
            on_click=st.session_state.update,
            kwargs={"face_turn": turn + 1},
            disabled=bool(part),
        )
    if image is None:
        st.info("No image has that in its name." if part else "This split has no measured face.")
    return row_of.get(image)


def describe(study: Study, row: int, model: str | None) -> str:
    known = study.labels.iloc[row].dropna().to_dict()
    if model is not None and isinstance(said := study.predictions(model).predicted.iloc[row], str):
        known = {f"prediction of {model!r}": said} | known
    return " · ".join(f"{name}: {value}" for name, value in known.items())


def measured(photo: bytes, key: str, study: Study) -> Measurement:
    """Kept in this viewer's memory only, so that a slider does not measure it again."""
    settings = study.manifest.settings
    if st.session_state.get("own_photo", (None,))[0] != (key, settings):
        with st.spinner("Measuring. The first photo takes a few seconds."):
            result = measure_with(photo, settings) if settings else measure_image(photo)
        st.session_state["own_photo"] = (key, settings), result
    return st.session_state["own_photo"][1]


study = session.study()

st.title("One face", anchor=False)
source = STUDY
if access.is_private():
    choices = (STUDY, UPLOAD, CAMERA)
    source = st.segmented_control(
        "Face", choices, default=STUDY, required=True, label_visibility="collapsed"
    )

photo = None
if source == STUDY:
    row = choose_face(study)
    if row is not None:
        st.caption(plain(describe(study, row, st.session_state["model"])))
        close_up.of_study(study, row)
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
