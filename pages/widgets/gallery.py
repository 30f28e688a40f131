"""Rows of faces. Each is one HTML element, since an element for each face redraws slowly."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from html import escape
from urllib.parse import urlencode

import numpy as np
import streamlit as st

from pages.widgets import session
from trustskin_core.output.style import GUIDE_COLOUR, group_colour

_PICTURE = "display:block;width:100%;aspect-ratio:1;border-radius:6px"

_picker = st.components.v2.component(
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


@dataclass(frozen=True)
class Tile:
    """A JPEG, or else a swatch of `colour`. `marked` draws a ring.

    In a `gallery`, a click opens the image on the `page`, if there is one.
    """

    image: str
    jpeg: bytes | None
    colour: str
    caption: Sequence[str] = ()
    marked: bool = False
    page: str | None = "face"


def sample(members: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Random members in a fixed order, so that a slider changes only the faces that it regroups."""
    order = _order(len(members), seed)
    return order[np.flatnonzero(members[order])[:most]]


@lru_cache(maxsize=8)
def _order(size: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(size)


def group_heading(group: str, detail: str, groups: Sequence[str] = ()) -> None:
    st.html(
        f'<div style="border-left:5px solid {group_colour(group, groups)};padding-left:.55rem">'
        f'<b>{escape(group)}</b> <span style="opacity:.8">{escape(detail)}</span></div>'
    )


def gallery(tiles: Sequence[Tile], columns: int, empty: str = "No faces") -> None:
    if not tiles:
        st.html(f'<div style="opacity:.8;padding:.5rem 0">{escape(empty)}</div>')
        return
    st.html(gallery_html(tiles, columns, linked=True))


def picker(
    tiles: Sequence[Tile],
    rows: list[int],
    chosen: int | None,
    columns: int,
    on_choice: Callable[[int], None],
) -> None:
    """A gallery in which one of the study's `rows` can be chosen, by mouse or keyboard."""

    def report() -> None:
        if choice := st.session_state["review-faces"].get("chosen"):
            on_choice(choice["id"])

    data = {"html": gallery_html(tiles, columns), "ids": rows, "chosen": chosen}
    _picker(key="review-faces", data=data, on_chosen_change=report)


def gallery_html(tiles: Sequence[Tile], columns: int, *, linked: bool = False) -> str:
    """The tiles as HTML.

    Every page draws faces through this, so “Hide all faces” is applied here.
    """
    if session.faces_hidden():
        tiles = [replace(tile, jpeg=None, colour=tile.colour or GUIDE_COLOUR) for tile in tiles]
    return (
        f'<div style="display:grid;grid-template-columns:repeat({columns},minmax(0,1fr));gap:8px">'
        + "".join(_figure(tile, linked) for tile in tiles)
        + "</div>"
    )


def _figure(tile: Tile, linked: bool) -> str:
    ring = ";outline:3px solid #cc79a7;outline-offset:-3px" if tile.marked else ""
    name = escape(tile.image)
    if tile.jpeg is None:
        picture = f'<div title="{name}" style="{_PICTURE}{ring};background:{tile.colour}"></div>'
    else:
        source = f"data:image/jpeg;base64,{base64.b64encode(tile.jpeg).decode()}"
        picture = f'<img src="{source}" alt="{name}" title="{name}" style="{_PICTURE}{ring}">'
    if linked and tile.page:
        target = f"{tile.page}?{urlencode({'image': tile.image})}"
        picture = f'<a class="face" href="{target}" aria-label="{name}">{picture}</a>'
    return (
        f'<figure style="margin:0">{picture}<figcaption style="font-size:.8rem;line-height:1.25;'
        f'opacity:.85;padding-top:3px;overflow-wrap:anywhere">'
        f"{'<br>'.join(map(escape, tile.caption))}</figcaption></figure>"
    )
