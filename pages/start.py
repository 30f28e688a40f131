"""The opening page: the answer, and the three ideas needed to read the other pages."""

import streamlit as st

from pages.widgets import address, session
from pages.widgets.advice import advice
from pages.widgets.faces import face_strip
from pages.widgets.page_view import PageView
from pages.widgets.results import beside_plot, draw, draw_answer
from trustskin_core.output.sections import Note
from trustskin_core.questions.answer.warnings import main_warnings
from trustskin_core.questions.answer.wording import finding
from trustskin_core.questions.gaps.caveats import nothing_to_audit
from trustskin_core.report.audit import Audit
from trustskin_core.report.primer import primer_html
from trustskin_core.report.sections import causes


def headline(result: Audit, view: PageView) -> None:
    if not (items := finding(result, view)):
        st.info(advice(nothing_to_audit(result.cohort)))
        return
    found, *picture = items
    left, right = st.columns((3, 2), gap="large", vertical_alignment="center")
    with left:
        draw_answer(found, 1.35)
    with right:
        draw(picture)


result, view = session.audit(), PageView()

st.title("Does the model read every skin tone equally well?", anchor=False)
headline(result, view)
with st.container(horizontal=True):
    for page, label in (
        ("tour", "Take the tour"),
        ("tune", "Tune the thresholds"),
        ("review", "Review the mistakes"),
        ("data", "Audit your own photos"),
    ):
        if st.button(label, type="primary" if page == "tour" else "secondary"):
            address.go(page)

beside_plot(causes(result, view))
with st.container(key="warnings"):
    if result.overall.n:
        draw(main := main_warnings(result, view))
        if any(isinstance(each, Note) for each in main):
            address.link("fairness", "See every warning", notes=True)

st.header("How a photo gets a skin tone", anchor=False)
st.write(
    "The colour of the cheeks and forehead is averaged, and thresholds on it make the groups "
    "Light, Medium and Dark. It is a colour in a photo: it changes with the light, and it says "
    "nothing about anyone's race."
)
face_strip(result, 12)
st.html(primer_html())
view.finish()
