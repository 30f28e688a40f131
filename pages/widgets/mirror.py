"""Widgets that show a value kept elsewhere, and only report changes to it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.widgets import address

_REMEMBERED = 4


def mirroring(
    key: str, value: object, on_change: Callable[[Any], None] | None = None
) -> dict[str, Any]:
    """The `key`, `value` and `on_change` of such a widget. `on_change` is given the new value.

    The value must be the widget's default too: when a run is cut short by a quick click, the
    browser can fall back to the default and report it as if the user had chosen it.
    """
    state = st.session_state
    replaced = state.setdefault("replaced", {})
    # Writing it on every run would undo a drag in progress.
    if key not in state or state[key] != value:
        if key in state:
            replaced[key] = [*replaced.get(key, ()), state[key]][-_REMEMBERED:]
        state[key] = value
    if on_change is None:
        return {"key": key, "value": value}

    def report() -> None:
        # A browser that lags still holds a value that was replaced here, which is no new choice.
        if not (state[key] in replaced.get(key, ()) and address.lagging()):
            replaced.pop(key, None)
            on_change(state[key])

    return {"key": key, "value": value, "on_change": report}
