"""The opening page: the finding, and the three ideas needed to read the other pages."""

import streamlit as st

from pages.widgets import address, session
from pages.widgets.headline import face_strip, headline, primer
from pages.widgets.page_view import PageView
from pages.widgets.results import beside_plot, draw
from trustskin_core.output.sections import Level
from trustskin_core.questions.answer import causes, warnings

result, view = session.audit(), PageView()

st.title("Does the model read every skin tone equally well?", anchor=False)
headline(result, 310, view)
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
        draw(each for each in warnings(result, view) if each.level < Level.NOTE)

st.header("How a photo gets a skin tone", anchor=False)
st.write(
    "The colour of the cheeks and forehead is averaged, and thresholds on it make the groups "
    "Light, Medium and Dark. It is a colour in a photo: it changes with the light, and it says "
    "nothing about anyone's race."
)
face_strip(result, 12)
primer()
view.finish()
