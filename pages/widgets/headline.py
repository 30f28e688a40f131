"""What the opening page and the tour share: the finding, and L*, hue and ITA explained."""

from html import escape

import numpy as np
import streamlit as st

from pages.widgets.faces import tone_tiles
from pages.widgets.gallery import gallery
from pages.widgets.page_view import PageView
from pages.widgets.results import draw
from pages.widgets.text import plain
from trustskin_core.fairness.caveats import nothing_to_audit
from trustskin_core.output.sections import Note, Verdict
from trustskin_core.report.audit import Audit
from trustskin_core.report.summary import finding_items
from trustskin_core.tone.colour import Colours


def headline(result: Audit, height: int, view: PageView) -> None:
    if reason := nothing_to_audit(result.cohort):
        st.info(plain(reason))
        return
    found, picture, *more = finding_items(result, view, height)
    assert isinstance(found, Verdict)
    left, right = st.columns((3, 2), gap="large", vertical_alignment="center")
    with left.container(key="finding"):
        for sentence in found.sentences:
            st.html(f'<p style="font-size:1.25rem;line-height:1.4;margin:0">{escape(sentence)}</p>')
    with left:
        draw(map(Note, found.asides))
    with right:
        draw([picture])
    draw(more)


def face_strip(result: Audit, faces: int) -> None:
    """Faces evenly spread over the study, from its darkest to its lightest."""
    lightness = result.cohort.colours.lightness
    if len(lightness):
        ranks = np.unique(np.linspace(0.01, 0.99, faces) * len(lightness) // 1).astype(int)
        shown = np.argpartition(lightness, ranks)[ranks]
        gallery(tone_tiles(result, shown, ring_overrides=False), faces)


_STEPS = np.linspace(0, 1, 12)


def _strip(lightness: np.ndarray, hue: np.ndarray, chroma: float = 22) -> str:
    angle = np.radians(hue)
    lab = np.column_stack(
        np.broadcast_arrays(lightness, chroma * np.cos(angle), chroma * np.sin(angle))
    )
    return ",".join(Colours.from_lab(lab).hex())


_ITA_RISE = 18 * np.tan(np.radians(-55 + 120 * _STEPS))
_IDEAS = (
    (
        "Lightness, L*",
        _strip(20 + 65 * _STEPS, np.array(55)),
        ("20", "85"),
        "How light a colour looks, from 0 for black to 100 for white. A darker photo of the same "
        "person has a lower L*.",
    ),
    (
        "Hue, H*",
        _strip(np.array(60), 20 + 65 * _STEPS),
        ("20°, redder", "yellower, 85°"),
        "The undertone, as an angle. The method H*-L* groups faces by lightness, and uses hue to "
        "catch some browns and to set aside colours that are not skin.",
    ),
    (
        "Individual typology angle, ITA",
        _strip(50 + _ITA_RISE, np.array(55)),
        ("−55°", "65°"),
        "Dermatology's one number for skin tone: lightness set against yellowness. Yellow light "
        "moves it too, even where the skin looks no darker.",
    ),
)


def primer() -> None:
    for column, (title, colours, ends, text) in zip(
        st.columns(3, gap="medium"), _IDEAS, strict=True
    ):
        column.html(
            f"<b>{escape(title)}</b>"
            f'<div style="height:2.4rem;margin-top:.4rem;border-radius:6px;'
            f'background:linear-gradient(90deg,{colours})"></div>'
            '<div style="display:flex;justify-content:space-between;font-size:.8rem;opacity:.75">'
            f"<span>{ends[0]}</span><span>{ends[1]}</span></div>"
            f'<p style="margin:.4rem 0 0">{escape(text)}</p>'
        )
