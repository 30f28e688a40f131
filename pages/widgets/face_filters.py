"""The sidebar's filters on the faces."""

import math

import numpy as np
import streamlit as st

from pages.widgets import address, session
from pages.widgets.text import plain
from trustskin_core.cohorts.attributes import MOST_VALUES
from trustskin_core.cohorts.signals import column_title, filter_title
from trustskin_core.compute import cached
from trustskin_core.errors import counted
from trustskin_core.study.numbers import numbers_of, numeric_columns, table_columns
from trustskin_core.study.study import Study


def filter_faces() -> None:
    study, where = session.study(), session.filters()
    if not where and not _columns(study):
        return
    with st.container(gap="xsmall", key="filters"):
        with st.popover("Filter the faces", icon=":material/filter_alt:", width="stretch"):
            _new_filter(study)
        for each in where:
            st.button(
                plain(filter_title([each])),
                key=f"filter-{each}",
                icon=":material/close:",
                type="tertiary",
                on_click=address.remove,
                args=("where", each),
            )
        if where:
            funnel = session.cohort().funnel
            images = counted(funnel.unfiltered, "image")
            st.caption(f"Keeps {funnel.in_split + funnel.copies:,} of {images}")


@st.fragment
def _new_filter(study: Study) -> None:
    columns = _columns(study)
    name = st.selectbox(
        "Signal or column", list(columns), None, column_title, key="filter_column", width=280
    )
    if name is None:
        return
    if values := columns[name]:
        kept = st.multiselect("Keep", values, key=f"filter_values_{name}")
        wanted = f"{name}={','.join(kept)}" if kept else None
    else:
        wanted = _range(name, numbers_of(study, name))
    if st.button("Add filter", disabled=wanted is None, type="primary") and wanted:
        address.put("where", *session.filters(), wanted)
        st.rerun()


def _range(name: str, values: np.ndarray) -> str | None:
    least, most = float(np.nanmin(values)), float(np.nanmax(values))
    digits = 2 - math.floor(math.log10(most - least))
    step = 10.0**-digits
    first, last = math.floor(least / step), math.ceil(most / step)
    ends = round(first * step, digits), round(last * step, digits)
    chosen = st.slider("Keep", *ends, ends, step, "%g", key=f"filter_range_{name}")
    low, high = (round(each, digits) for each in chosen)
    if high == ends[1]:
        return None if low == ends[0] else f"{name}>={low:.12g}"
    return f"{name}<={high:.12g}" if low == ends[0] else f"{low:.12g}<={name}<={high:.12g}"


@cached()
def _columns(study: Study) -> dict[str, list[str]]:
    """The columns whose values vary, with those values unless they are numbers."""
    found: dict[str, list[str]] = {}
    for name in numeric_columns(study):
        if np.nanmin(values := numbers_of(study, name)) < np.nanmax(values):
            found[name] = []
    for name, column in (
        study.labels[table_columns(study)].drop(columns=["split", "subject"]).items()
    ):
        if name not in numeric_columns(study) and 1 < column.nunique() <= MOST_VALUES:
            found[str(name)] = sorted(column.dropna().unique())
    return found
