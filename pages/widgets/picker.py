"""A gallery whose faces can be chosen, by mouse or keyboard."""

from collections.abc import Callable, Sequence

import streamlit as st

from pages.widgets.gallery import Tile, gallery_html

_component = st.components.v2.component(
    "trustskin_picker",
    html="<section></section>",
    css="""
    figure { cursor: pointer; border-radius: 6px; }
    figure[aria-pressed="true"] { outline: 3px solid var(--st-primary-color); outline-offset: 1px; }
    """,
    js="""
    export default function ({ parentElement, data, setTriggerValue }) {
      const root = parentElement.querySelector("section");
      if (root.drawn !== data.html) root.innerHTML = root.drawn = data.html;
      root.querySelectorAll("figure").forEach((figure, at) => {
        const choose = () => setTriggerValue("chosen", { id: data.ids[at] });
        Object.assign(figure, { role: "button", tabIndex: 0, onclick: choose });
        figure.setAttribute("aria-pressed", data.ids[at] === data.chosen);
        figure.onkeydown = (event) => void (event.key === "Enter" && choose());
      });
    }
    """,
)


def picker(
    tiles: Sequence[Tile],
    ids: Sequence[int],
    chosen: int | None,
    columns: int,
    on_choice: Callable[[int], None],
    key: str,
) -> None:
    def report() -> None:
        if choice := st.session_state[key].get("chosen"):
            on_choice(choice["id"])

    data = {"html": gallery_html(tiles, columns), "ids": list(ids), "chosen": chosen}
    _component(key=key, data=data, on_chosen_change=report)
