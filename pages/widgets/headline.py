"""What the opening page and the tour share: the finding, and L*, hue and ITA explained."""

from html import escape

import streamlit as st

from pages.widgets.advice import advice
from pages.widgets.faces import tone_tiles
from pages.widgets.gallery import gallery
from pages.widgets.page_view import PageView
from pages.widgets.results import draw
from trustskin_core.output.sections import Note, Verdict
from trustskin_core.questions.answer import finding_items
from trustskin_core.questions.gaps.caveats import nothing_to_audit
from trustskin_core.report.audit import Audit
from trustskin_core.report.primer import darkest_to_lightest, primer_html


def headline(result: Audit, height: int, view: PageView) -> None:
    if reason := nothing_to_audit(result.cohort):
        st.info(advice(reason))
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
    if len(colours := result.cohort.colours):
        shown = darkest_to_lightest(colours, faces)
        gallery(tone_tiles(result, shown, ring_overrides=False), faces)


def primer() -> None:
    st.html(primer_html())
