"""The images that have no skin tone, and whether some groups lost more than others."""

import math

import numpy as np
import streamlit as st

from pages.widgets import quality, session
from pages.widgets.charts import chart
from pages.widgets.gallery import Tile, gallery
from pages.widgets.text import plain
from trustskin_core.errors import counted
from trustskin_core.measurement.exclusion import REASONS, Exclusion, count_exclusion, exclusion_bars
from trustskin_core.memo import memoised
from trustskin_core.study.study import Study
from trustskin_core.tone.groups import Grouping

COLUMNS, PER_PAGE, MOST_WARNINGS = 8, 24, 5
NO_PICTURE = "#8884"


@memoised(4)
def exclusion_of(study: Study, split: str) -> Exclusion:
    return count_exclusion(study, np.flatnonzero(study.in_split(split)))


def show_counts(exclusion: Exclusion) -> Grouping | None:
    """Returns the grouping that the viewer counts by."""
    if not exclusion.counts:
        st.info("To see whether this is uneven, add labels or attributes with `trustskin labels`.")
        return None
    if exclusion.uneven:
        lines = [f"- {plain(str(each))}" for each in exclusion.uneven[:MOST_WARNINGS]]
        st.warning("\n".join(["**Exclusion is uneven**, which can bias the audit.", *lines]))
    else:
        st.caption("No label or attribute is left out clearly more often than the others.")
    columns = list(exclusion.counts)
    first = columns.index(exclusion.uneven[0].column) if exclusion.uneven else 0
    column = st.selectbox("Count by", columns, first, width=240)
    chart(exclusion_bars(exclusion.counts[column], column, REASONS), "left-out")
    return exclusion.groups[column]


def show_images(study: Study, in_split: np.ndarray, grouping: Grouping | None) -> None:
    rows = np.flatnonzero(in_split & ~study.measured)
    wanted = np.ones(len(rows), dtype=bool)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        statuses = study.faces["status"].iloc[rows]
        present = [status for status in REASONS if (statuses == status).any()]
        reason = st.selectbox(
            "Reason", present, None, REASONS.__getitem__, placeholder="Any", width=240
        )
        if reason is not None:
            wanted &= (statuses == reason).to_numpy()
        if grouping is not None:
            codes = grouping.codes[~study.measured[in_split]]
            names = [grouping.names[code] for code in np.unique(codes[wanted])]
            group = st.selectbox(plain(grouping.title), names, None, placeholder="Any", width=240)
            if group is not None:
                wanted &= codes == grouping.names.index(group)
        rows = rows[wanted]
        pages = math.ceil(len(rows) / PER_PAGE)
        page = st.number_input(f"Page, of {pages:,}", 1, pages, width=160) if pages > 1 else 1
    shown = rows[(page - 1) * PER_PAGE : page * PER_PAGE]
    faces = study.faces.iloc[shown]
    why = faces["reason"].fillna(faces["status"].map(REASONS))
    tiles = [
        Tile(image, jpeg, NO_PICTURE, [image.rpartition("/")[2], reason])
        for image, jpeg, reason in zip(faces["image"], study.thumbnails(shown), why, strict=True)
    ]
    with st.container(key="left-out-images"):
        gallery(tiles, COLUMNS)


result = session.audit()
study, funnel = result.cohort.study, result.cohort.funnel
in_split = study.in_split(result.split)
left_out = np.flatnonzero(in_split & ~study.measured)

st.title("Who was left out", anchor=False)
where = f"the {counted(funnel.in_split, 'image')} in the split {result.split!r}"
if not len(left_out):
    st.success(plain(f"Nobody: each of {where} was measured."))
else:
    summary = (
        f"{len(left_out):,} of {where} could not be measured. Their skin tone is unknown, so only "
        "labels and attributes can show who they are."
    )
    if funnel.excluded_accuracy is not None and funnel.measured:
        summary += (
            f" The model's accuracy is {funnel.excluded_accuracy:.3f} on the "
            f"{sum(funnel.excluded.values()):,} of them that it predicted, and "
            f"{result.overall.accuracy:.3f} on the measured faces."
        )
    st.caption(plain(summary))
    sizes = study.faces["status"].iloc[left_out].value_counts()
    with st.container(border=True, horizontal=True, key="reasons"):
        for status, title in REASONS.items():
            st.metric(title, f"{sizes.get(status, 0):,}", help=f"The status `{status}` in exports.")
    counted_by = show_counts(exclusion_of(study, result.split))
    st.header("The images", anchor=False)
    show_images(study, in_split, counted_by)
if study.unfinished:
    st.warning(f"Measuring is unfinished: {counted(study.unfinished, 'image')} not counted here.")

if study.manifest.settings is not None and len(result.cohort.rows):
    st.header("Filter by photo quality", anchor=False)
    quality.draw(result)
