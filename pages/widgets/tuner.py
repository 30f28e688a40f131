"""The tuning view on a page. A Streamlit slider would report only on release."""

from typing import Any

import streamlit as st

from pages.widgets import moves, posting, session
from trustskin_core.output.sections import View
from trustskin_core.report.audit import Audit
from trustskin_core.report.tuner import pinned_data, script, style, tuned_faces, tuner_data

KEY = "tuner"
_HOST = """
export default function ({ parentElement, data }) {
  const tuner = (parentElement.tuner ??= new Tuner(parentElement));
  const settings = { ...data.settings, ...window.moves.unanswered(data) };
  tuner.receive({ ...data, settings }, (set) => window.moves.make({ set }));
}
"""

_component = st.components.v2.component("trustskin_tuner", css=style(), js=script() + _HOST)


def tuner(result: Audit, view: View, below: float, **choices: Any) -> None:
    """Draw the tuning view, filling the window except for `below` rems.

    `choices` go to `tuner_data`.
    """
    # Held in the session, since other viewers could evict them from the cache and end their ticket.
    faces = st.session_state["tuned"] = tuned_faces(result)
    address, pinned = f"tuner/{posting.ticket_for(faces)}", session.pinned()
    data = view.computed(lambda: tuner_data(result)) | {
        "faces": f"{address}/columns",
        "pictureAddress": f"{address}/{'outline' if session.faces_hidden() else 'portrait'}/",
        "nameAddress": f"{address}/name/",
        "pinned": pinned and pinned_data(session.audit(pinned)),
        "below": below,
        "scroller": "[data-testid=stMain]",
    }
    _component(key=KEY, data=data | moves.answer() | choices)
