"""Choices that several pages offer, and that keep their value from one page to the next."""

from collections.abc import Sequence

import streamlit as st

from pages.widgets.text import plain
from trustskin_core.fairness.audit import Audit, MethodAudit


def choose_method(result: Audit) -> MethodAudit:
    return result.methods[choose_method_name(result)]


def choose_method_name(result: Audit, among: Sequence[str] = ()) -> str:
    names = list(among or result.methods)
    if st.session_state.get("method") not in names:
        st.session_state["method"] = "hl"
    name = st.segmented_control(
        "Group by",
        names,
        format_func=lambda name: plain(result.methods[name].grouping.title),
        default=st.session_state["method"],
        required=True,
        size="medium",
        key="method",
        persist_state="session",
    )
    return name or "hl"


def shuffle_button() -> int:
    """The seed of the random faces, which the button changes."""
    if st.button("Other faces"):
        st.session_state["shuffle"] = st.session_state.get("shuffle", 0) + 1
    return st.session_state.get("shuffle", 0)
