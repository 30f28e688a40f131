"""Rows of faces. Each is one HTML element, since an element for each face redraws slowly."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from html import escape
from urllib.parse import urlencode

import numpy as np
import streamlit as st

from pages.widgets import session
from trustskin_core.output.style import GUIDE_COLOUR, group_colour

_PICTURE = "display:block;width:100%;aspect-ratio:1;border-radius:6px"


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
        f'<b>{escape(group)}</b> <span style="opacity:.7">{escape(detail)}</span></div>'
    )


def gallery(tiles: Sequence[Tile], columns: int, empty: str = "No faces") -> None:
    if not tiles:
        st.html(f'<div style="opacity:.6;padding:.5rem 0">{escape(empty)}</div>')
        return
    st.html(gallery_html(tiles, columns, linked=True))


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
        f'opacity:.8;padding-top:3px;overflow-wrap:anywhere">'
        f"{'<br>'.join(map(escape, tile.caption))}</figcaption></figure>"
    )
