"""The finding and its picture, for the opening page and the tour."""

from html import escape

import numpy as np
import streamlit as st

from pages.widgets.charts import chart
from pages.widgets.faces import tone_tiles
from pages.widgets.gallery import gallery
from pages.widgets.later import Later
from pages.widgets.results import beside_verdict
from pages.widgets.text import plain
from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.caveats import nothing_to_audit
from trustskin_core.figures.headline import accuracy_by_group
from trustskin_core.report.headline import finding


def headline(result: Audit, height: int, later: Later) -> None:
    if reason := nothing_to_audit(result.cohort):
        st.info(plain(reason))
        return
    method = result.methods["hl"]
    left, right = st.columns((3, 2), gap="large", vertical_alignment="center")
    uncertainty = later.uncertainty(method)
    with left.container(key="finding"):
        for sentence in finding(result, uncertainty):
            st.html(f'<p style="font-size:1.25rem;line-height:1.4;margin:0">{escape(sentence)}</p>')
    with left:
        # A slide has little room, and a finding of a real gap hides nothing.
        beside_verdict(method, uncertainty, others=not uncertainty.gaps["accuracy"].significant)
    with right:
        chart(accuracy_by_group(method, uncertainty, height), "accuracy")


def face_strip(result: Audit, faces: int) -> None:
    """Faces evenly spread over the study, from its darkest to its lightest."""
    lightness = result.cohort.colours.lightness
    if len(lightness):
        ranks = np.unique(np.linspace(0.01, 0.99, faces) * len(lightness) // 1).astype(int)
        shown = np.argpartition(lightness, ranks)[ranks]
        gallery(tone_tiles(result, shown, ring_overrides=False), faces)
