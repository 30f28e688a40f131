"""Faces under their maps, by group, with correct predictions above mistakes."""

import numpy as np
import streamlit as st

from pages.widgets.faces import prediction_tiles
from pages.widgets.gallery import gallery, group_heading, sample
from trustskin_core.fairness.audit import Audit
from trustskin_core.study.maps import Maps
from trustskin_core.tone.groups import Grouping

COLUMNS, ROWS, GROUPS_ACROSS = 3, 2, 3


def draw(
    result: Audit, grouping: Grouping, maps: Maps, label: str | None, seed: int, show_maps: bool
) -> None:
    cohort = result.cohort
    audited, correct = cohort.rows[cohort.audited], cohort.true == cohort.predicted
    wanted = np.ones(len(audited), dtype=bool)
    if label is not None:
        wanted = cohort.true == cohort.classes.index(label)
    mapped, codes = maps.available[audited], grouping.codes[cohort.audited]
    for outcome, faces in (("Correct", correct), ("Misclassified", ~correct)):
        st.header(outcome, anchor=False)
        for at, group in enumerate(grouping.compared):
            if at % GROUPS_ACROSS == 0:
                columns = st.columns(GROUPS_ACROSS, gap="medium")
            in_group = (codes == grouping.names.index(group)) & wanted
            members = in_group & faces
            rows = audited[sample(members & mapped, COLUMNS * ROWS, seed)]
            with columns[at % GROUPS_ACROSS].container(gap="xsmall", key=f"{outcome}-{group}"):
                share = f"{members.sum():,} of {in_group.sum():,} faces"
                if (with_maps := (members & mapped).sum()) < members.sum():
                    share += f", {with_maps:,} with maps"
                group_heading(group, share, grouping.names)
                gallery(
                    prediction_tiles(result, rows, maps if show_maps else None),
                    COLUMNS,
                    "None with a map" if members.any() else "None",
                )
