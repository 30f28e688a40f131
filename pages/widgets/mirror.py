"""Widgets that show a value kept elsewhere, and only report changes to it."""

from typing import Any

import streamlit as st


def mirroring(key: str, value: object) -> dict[str, Any]:
    """The `key` and `value` of such a widget.

    The value must be the widget's default too: when a run is cut short by a quick click, the
    browser can fall back to the default and report it as if the user had chosen it.
    """
    # Writing it on every run would undo a drag in progress.
    if st.session_state.get(key) != value:
        st.session_state[key] = value
    return {"key": key, "value": value}
