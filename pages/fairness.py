"""How well the model does for each group, the gaps between groups, and whether they are real."""

import streamlit as st

from pages.widgets import url_widgets
from pages.widgets.page_view import PageView
from pages.widgets.results import audit_or_stop, draw, headline, section, tabs
from trustskin_core.output.sections import Verdict
from trustskin_core.questions.answer.verdicts import verdicts
from trustskin_core.questions.answer.warnings import main_warnings, warnings
from trustskin_core.questions.gaps.sections import gap_plots, sections_for
from trustskin_core.report.topics import topic_of

st.title("Fairness", anchor=False)
result, view = audit_or_stop("answer"), PageView()
topic, of_classes = topic_of(result), bool(result.overall.n)
answer = list(topic.answer(result, view))
for found in answer[:1]:
    headline(found.sentences[0] if isinstance(found, Verdict) else str(found))
section(verdicts if of_classes else topic.table, result, view)
with st.container(key="warnings"):
    draw(main := main_warnings(result, view))
if notes := url_widgets.expander("notes", "Other warnings and notes"):
    with notes:
        draw(each for each in warnings(result, view) if each not in main)
draw(gap_plots(result, view) if of_classes else answer[1:])
parts = dict(topic.sections)
if of_classes:
    parts.update(sections_for(result))
if parts:
    tabs(parts, result, view, "fairness-tab")
view.finish()
