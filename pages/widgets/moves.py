"""Moves: drags in the tuning view, Undo, Reset, Back and Forward. Each is made once, in order.

Streamlit may drop a click or cut its callback short when the next one comes, and forgets a page's
controls when the page is left or the server starts again. So moves are not events. `moves.js`
keeps them until they are answered, as the value of one control that is on every page.
"""

from typing import Any

import streamlit as st

from pages.widgets import address, notices
from trustskin_core.errors import InputError
from trustskin_core.tone.rules import Rules

_KEY = "moves"
_BUTTONS = """<div>
<button name="undo" disabled>Undo</button>
<button name="reset" aria-label="Reset to the defaults" title="Reset the rules to the defaults"
  disabled>Reset</button>
</div>"""
_STYLE = """
div { display: flex; gap: 0.5rem; width: 100%; }
button {
  flex: 1; height: 2.25rem; font: inherit; color: inherit; cursor: pointer;
  background: var(--st-background-color); border: 1px solid var(--st-border-color);
  border-radius: var(--st-button-radius);
}
button:enabled:hover { border-color: var(--st-primary-color); }
button:disabled { opacity: 0.45; background: none; cursor: not-allowed; }
"""
_HOST = """
export default function ({ parentElement, data, setStateValue }) {
  const buttons = parentElement.querySelectorAll("button");
  window.moves.receive(data, (sent) => setStateValue("sent", sent), buttons);
}
"""

_component = st.components.v2.component("trustskin_moves", html=_BUTTONS, css=_STYLE, js=_HOST)


def draw() -> None:
    """Undo and Reset, which also carry the other moves. Draw them on every run."""
    settings = address.values("set")
    possible = {"undo": len(address.place().steps) > 1, "reset": bool(settings)}
    state = answer() | {"settings": settings, "possible": possible}
    _component(key=_KEY, data=state, on_sent_change=lambda: None)


def answer() -> dict[str, Any]:
    """Which of the browser's moves the address has."""
    place = address.place()
    return {"visit": place.visit, "answered": place.answered}


def take() -> None:
    """Make the moves that have come. Call it before anything else changes the rules."""
    if not (sent := (st.session_state.get(_KEY) or {}).get("sent")):
        return
    place = address.place()
    for move in sent["moves"] if sent["visit"] == place.visit else ():
        if move["number"] > place.answered:
            place.answered = move["number"]
            try:
                _make(move, place)
            except InputError as error:
                notices.refuse(str(error))


def _make(move: dict[str, Any], place: address.Place) -> None:
    """It must not call Streamlit, which could stop the run with the move half made."""
    place.remember()
    if "page" in move:
        place.arrive(move["page"], move["search"])
    elif "undo" in move:
        place.undo()
    elif "reset" in move:
        place.put("set", [])
    else:
        settings = [f"{key}={_spelt(value)}" for key, value in move["set"].items()]
        place.put("set", Rules().set(*place.shared.get("set", ())).set(*settings).changes())
        place.remember()


def _spelt(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
