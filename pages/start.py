"""The opening page: the answer, and the three ideas needed to read the other pages."""

from dataclasses import replace

import streamlit as st

from pages.widgets import access, address, session
from pages.widgets.advice import advice
from pages.widgets.faces import face_strip
from pages.widgets.page_view import PageView
from pages.widgets.results import draw, show_then_tell
from trustskin_core.output.sections import Note, Verdict
from trustskin_core.questions.answer.basis import ON_RATE_PAGE
from trustskin_core.questions.answer.warnings import main_warnings
from trustskin_core.questions.dataset.sections import DATA_SET
from trustskin_core.questions.gaps.caveats import nothing_to_audit
from trustskin_core.report.audit import Audit
from trustskin_core.report.primer import primer_html
from trustskin_core.report.sections import causes
from trustskin_core.report.topics import no_answer, topic_of
from trustskin_core.study.ratings.store import GUIDED

_ABOUT_TONE = [("tour", "Take the tour"), ("tune", "Tune the thresholds")]


def headline(result: Audit, view: PageView) -> bool:
    """Draw the answer. It returns whether the next step is a button."""
    if not (items := list(topic_of(result).answer(result, view))):
        st.info(advice(nothing_to_audit(result.cohort)))
        return False
    found, *picture = items
    step = ""
    if isinstance(found, Verdict) and access.may_mark():
        step = next((each for each in found.asides if each.endswith(ON_RATE_PAGE)), "")
        found = replace(found, asides=[each for each in found.asides if each != step])
    left, right = st.columns((3, 2), gap="large", vertical_alignment="center")
    with left:
        show_then_tell([found])
        if step and st.button(step.removesuffix(ON_RATE_PAGE), "rate-next", type="primary"):
            address.go("rate", queue=GUIDED)
    with right:
        draw(picture)
    return bool(step)


result, view = session.audit(), PageView()

of_tone, question = result.cohort.study.has_colours, topic_of(result).question
st.title(question if result.tones else question.replace("skin tone", "group"), anchor=False)
offers_rating = headline(result, view)
with st.container(horizontal=True):
    for page, label in (
        *(_ABOUT_TONE if of_tone else [("fairness", "See every gap")]),
        ("review", "Review the mistakes"),
        ("data", "Audit your own photos"),
    ):
        leads = page == "tour" and not offers_rating
        if st.button(label, type="primary" if leads else "secondary"):
            address.go(page)

if topic_of(result) is DATA_SET:
    draw(DATA_SET.table(result, view))
draw(causes(result, view))
with st.container(key="warnings"):
    if not no_answer(result):
        draw(main := main_warnings(result, view))
        if any(isinstance(each, Note) for each in main):
            address.link("fairness", "See every warning", notes=True)

if of_tone:
    st.header("How a photo gets a skin tone", anchor=False)
    st.write(
        "The colour of the cheeks and forehead is averaged, and thresholds on it make the "
        "groups Light, Medium and Dark. It is a colour in a photo: it changes with the light, and "
        "it says nothing about anyone's race."
    )
    face_strip(result, 12)
    st.html(primer_html())
view.finish()
