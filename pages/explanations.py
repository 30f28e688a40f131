"""Where the model looked: Grad-CAM by group, with correct predictions above mistakes."""

import numpy as np
import streamlit as st

from pages.widgets.choices import choose_method, shuffle_button
from pages.widgets.faces import prediction_tiles
from pages.widgets.gallery import Tile, gallery, group_heading, sample
from pages.widgets.results import audit_or_stop
from pages.widgets.text import plain
from trustskin_core.figures.overlay import OPACITY

COLUMNS, ROWS, GROUPS_ACROSS = 3, 2, 3
EVERY_CLASS = "every emotion"

st.title("Explanations", anchor=False)
result = audit_or_stop()
cohort, study = result.cohort, result.cohort.study
assert cohort.model is not None
maps = study.maps(result.model)
audited = cohort.rows[cohort.audited]
if maps is None or not maps.available[audited].any():
    st.info(
        "These faces have no maps yet. Make them with `trustskin explain`."
        if cohort.model.info.input
        else "These predictions came from a table. Maps need the model itself: run "
        "`trustskin predict --model FILE`, then `trustskin explain`."
    )
    st.stop()
st.caption(
    plain(
        f"Grad-CAM for the class that {result.model!r} predicted. Red marks the strongest evidence "
        "in each face, and blue the weakest that is drawn."
    )
)

with st.container(horizontal=True, vertical_alignment="bottom"):
    grouping = choose_method(result).grouping
    label = st.selectbox("Labelled", [EVERY_CLASS, *cohort.classes], width=200)
    seed = shuffle_button()
    show_maps = st.toggle("Show maps", value=True)


def tiles(members: np.ndarray) -> list[Tile]:
    assert maps is not None
    shown = sample(members & maps.available[audited], COLUMNS * ROWS, seed)
    return prediction_tiles(result, audited[shown], OPACITY * show_maps)


wanted = np.ones(len(audited), dtype=bool)
if label in cohort.classes:
    wanted = cohort.true == cohort.classes.index(label)
correct = cohort.true == cohort.predicted
for outcome, faces in (("Correct", correct), ("Misclassified", ~correct)):
    st.header(outcome, anchor=False)
    for at, group in enumerate(grouping.compared):
        if at % GROUPS_ACROSS == 0:
            columns = st.columns(GROUPS_ACROSS, gap="medium")
        in_group = grouping.members(group)[cohort.audited] & wanted
        with columns[at % GROUPS_ACROSS].container(gap="xsmall", key=f"{outcome}-{group}"):
            share = f"{(in_group & faces).sum():,} of {in_group.sum():,} faces"
            group_heading(group, share, grouping.names)
            gallery(
                tiles(in_group & faces),
                COLUMNS,
                "None with a map" if (in_group & faces).any() else "None",
            )
