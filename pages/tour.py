"""A guided tour, which is also a talk. Each step has its own link: `tour?step=3&present=1`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import streamlit as st

from pages.widgets import address, session
from pages.widgets.charts import chart
from pages.widgets.faces import prediction_tiles
from pages.widgets.gallery import gallery, group_heading, sample
from pages.widgets.headline import face_strip, headline, primer
from pages.widgets.page_view import PageView
from pages.widgets.text import plain
from pages.widgets.tuner import tuner
from trustskin_core.fairness.caveats import nothing_to_audit
from trustskin_core.measurement.methods import agreement_heatmap
from trustskin_core.measurement.tones import hue_lightness_scatter, ita_histogram
from trustskin_core.report.audit import Audit
from trustskin_core.tone.agreement import agreement
from trustskin_core.tone.rules import TONES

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


HEIGHT = 470


class Step(NamedTuple):
    name: str
    title: str
    lead: str
    draw: Callable[[Audit], None]


def _colour(result: Audit) -> None:
    face_strip(result, 8)
    primer()


def _groups(result: Audit) -> None:
    figures = {"ita": ita_histogram, "hl": hue_lightness_scatter}
    for column, (name, figure) in zip(st.columns(2, gap="medium"), figures.items(), strict=True):
        with column:
            chart(
                figure(result.cohort.colours, result.groups).update_layout(height=HEIGHT),
                f"tone-{name}",
            )


def _disagreement(result: Audit) -> None:
    table = agreement(result.methods["hl"].grouping, result.methods["ita"].grouping)
    figure = agreement_heatmap(table, "The same faces under both methods", "By H*-L*", "By ITA")
    chart(figure.update_layout(height=HEIGHT).update_traces(textfont_size=22), "disagreement")


def _finding(result: Audit) -> None:
    view = PageView()
    headline(result, HEIGHT - 20, view)
    view.finish()


def _attention(result: Audit) -> None:
    cohort = result.cohort
    if reason := nothing_to_audit(cohort):
        st.info(plain(reason))
        return
    rows, maps = cohort.rows[cohort.audited], cohort.study.maps(result.model)
    if maps is None:
        st.info("These faces have no maps yet. Make them with `trustskin explain`.")
        return
    right = cohort.true == cohort.predicted
    for column, group in zip(st.columns(3, gap="medium"), TONES, strict=True):
        members = result.methods["hl"].grouping.members(group)[cohort.audited]
        with column.container(gap="xsmall"):
            group_heading(
                group, f"{np.count_nonzero(members & right):,} of {members.sum():,} correct"
            )
            for outcome in (right, ~right):
                shown = rows[sample(members & outcome & maps.available[rows], 3, 0)]
                gallery(prediction_tiles(result, shown, maps), 3, "None")


STEPS = (
    Step(
        "Colour",
        "Each face gives one colour",
        "It is the mean of the cheeks and forehead, described by three numbers.",
        _colour,
    ),
    Step(
        "Groups",
        "Thresholds turn colours into groups",
        "Dashed lines divide Light, Medium and Dark: by ITA on the left, by L\\* on the right.",
        _groups,
    ),
    Step(
        "Methods",
        "Do the two methods agree?",
        "Faces off the diagonal are in one group by one method, and in another by the other.",
        _disagreement,
    ),
    Step(
        "Finding",
        "Is the model equally accurate for all?",
        "A gap counts only if it is larger than chance would give groups of these sizes.",
        _finding,
    ),
    Step(
        "Thresholds",
        "The gap depends on the lines: drag one",
        "",
        lambda result: tuner(plot_height=255),
    ),
    Step(
        "Attention",
        "Where did the model look?",
        "Red is its strongest evidence. Correct readings are above, and mistakes below.",
        _attention,
    ),
)


def go_to(number: int) -> None:
    address.put("step", number)


def present(on: bool) -> None:
    address.put("present", *[1] * on)


number = address.one("step", range(1, len(STEPS) + 1), 1)
step, presenting, result = STEPS[number - 1], address.value("present") == "1", session.audit()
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
        label = f"**{label}**" if at == number else f":gray[{label}]"
        address.link("tour", label, step=at, present=presenting or None)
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
