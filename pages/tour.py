"""A guided tour, which is also a talk. Each step has its own link: `tour?step=3&present=1`."""

import streamlit as st

from pages.widgets import session
from pages.widgets.tour_steps import STEPS

# Streamlit's theme has no setting that can change while it runs, or that hides its own frame.
PRESENTING = """<style>
html { font-size: 20px !important; }
[data-testid=stSidebar], [data-testid=stHeader] { display: none !important; }
[data-testid=stMainBlockContainer] { padding: 0.5rem 2rem 0 !important; }
[data-testid=stMainBlockContainer] > [data-testid=stVerticalBlock] { gap: 0.35rem; }
[data-testid=stMain] h1 { padding: 0 0 1rem; }
.js-plotly-plot :is(.gtitle, .gtitle-subtitle, .annotation-text) { font-size: 0.85rem !important; }
.st-key-tour-bar { position: fixed; left: 2rem; right: 2rem; bottom: 0.5rem; width: auto; }
</style>"""


def go_to(number: int) -> None:
    st.query_params["step"] = str(number)


def present(on: bool) -> None:
    st.query_params["present"] = "1" if on else []


asked = st.query_params.get("step", "")
number = int(asked) if asked in [str(each + 1) for each in range(len(STEPS))] else 1
step, presenting, result = STEPS[number - 1], st.query_params.get("present") == "1", session.audit()
if presenting:
    st.html(PRESENTING)

st.title(step.title, anchor=False)
if step.lead:
    st.write(step.lead)
with st.container(key="tour-step"):
    if len(result.cohort.rows):
        step.draw(result)
    else:
        st.info("No face of this split was measured. `trustskin export` gives each image's reason.")

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="tour-bar"):
    st.button("Back", shortcut="Left", disabled=number == 1, on_click=go_to, args=(number - 1,))
    st.button(
        "Next",
        shortcut="Right",
        disabled=number == len(STEPS),
        on_click=go_to,
        args=(number + 1,),
        type="primary",
    )
    for at, each in enumerate(STEPS, 1):
        label = str(at) if presenting else f"{at} {each.name}"
        link = {"step": str(at)} | ({"present": "1"} if presenting else {})
        st.page_link(
            "pages/tour.py",
            label=f"**{label}**" if at == number else f":gray[{label}]",
            query_params=link,
        )
    st.space("stretch")
    if presenting:
        hidden = session.faces_hidden()
        st.button(
            "Show faces" if hidden else "Hide faces",
            shortcut="H",
            on_click=session.hide_faces,
            args=(not hidden,),
            type="tertiary",
        )
        st.button("Leave", shortcut="Esc", on_click=present, args=(False,), type="tertiary")
    else:
        st.button("Present", shortcut="P", on_click=present, args=(True,))
