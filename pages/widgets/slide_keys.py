"""The keys of a presenter's remote. A Streamlit button takes only one shortcut."""

import streamlit as st

_SCRIPT = """
export default function ({ data }) {
  const turn = (event) => {
    const button = document.querySelector(`.st-key-${data[event.key]} button`);
    const busy = event.key === " " ? "input, textarea, button" : "input, textarea";
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (!button || modified || event.composedPath()[0].matches?.(`${busy}, [role=slider]`)) return;
    event.preventDefault();
    button.click();
  };
  // After a click on Present, Space should turn the slide and not press the button again.
  window.onclick = (event) => {
    if (!event.detail || !document.querySelector(".st-key-slide-keys")) return;
    event.composedPath().find((at) => at.type === "button")?.blur();
  };
  removeEventListener("keydown", window.turnSlide);
  addEventListener("keydown", (window.turnSlide = turn));
}
"""

_component = st.components.v2.component("trustskin_slide_keys", js=_SCRIPT)


def slide_keys(back: str, forward: str) -> None:
    """Page Up presses the button whose key is `back`, and Space and Page Down that of `forward`."""
    keys = {"PageUp": back, "PageDown": forward, " ": forward}
    _component(key="slide-keys", data=keys, width="content")
