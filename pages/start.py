"""The opening page: the answer, its picture, the faces of each group, and one next step."""

import streamlit as st

from pages.widgets import address, session, url_widgets
from pages.widgets.advice import advice
from pages.widgets.faces import face_rows
from pages.widgets.next_step import take_step
from pages.widgets.page_view import PageView
from pages.widgets.results import DETAILS, draw, headline, say
from trustskin_core.errors import counted
from trustskin_core.output.sections import Caveat, Faces, Verdict
from trustskin_core.questions.answer.members import group_members
from trustskin_core.questions.answer.warnings import serious_warnings
from trustskin_core.questions.gaps.caveats import nothing_to_audit
from trustskin_core.report.sections import causes
from trustskin_core.report.topics import topic_of
from trustskin_core.runtime.bundle import DEMO


def next_step(found: Verdict) -> None:
    """The answer's own next step, or else a page to go on to."""
    step = next(iter(found.asides), "")
    if step:
        take_step(step)
    elif session.study_path() == str(DEMO):
        if st.button("Take the tour", type="primary"):
            address.go("tour")
    elif st.button("See each group's results", type="primary"):
        address.go("fairness")


def worst_warning(warnings: list[Caveat]) -> None:
    with st.container(key="warnings", gap="xsmall"):
        draw(warnings[:1])
        if others := len(warnings[1:]):
            address.link("fairness", f"See {counted(others, 'more warning')}", notes=True)


result, view = session.audit(), PageView()
topic = topic_of(result)

st.title(
    topic.question if result.tones else topic.question.replace("skin tone", "group"), anchor=False
)
answer = list(topic.answer(result, view))
found = next(iter(answer), None)
left, right = st.columns((6, 5), gap="medium", vertical_alignment="center")
with left, st.container(key="finding", gap="xsmall"):
    if isinstance(found, Verdict):
        headline(found.sentences[0])
        say(" ".join(found.sentences[1:2]))
        next_step(found)
    elif found:
        draw([found])
    else:
        st.info(advice(nothing_to_audit(result.cohort)))
with right:
    draw(answer[1:2])
if found:
    worst_warning(serious_warnings(result, view))

if result.cohort.study.has_colours:
    members = group_members(result, view)
    with st.container(key="members", gap="xsmall"):
        face_rows([each for each in members if isinstance(each, Faces)])
        draw(each for each in members if not isinstance(each, Faces))

if isinstance(found, Verdict) and (details := url_widgets.expander("details", DETAILS)):
    with details:
        say(" ".join(found.sentences[2:]))
        draw([*topic.table(result, view), *causes(result, view)])
view.finish()
