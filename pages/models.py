"""Whether another model, or another way of training, has a smaller gap."""

from collections.abc import Iterable

import streamlit as st

from pages.widgets import session
from pages.widgets.page_view import PageView
from pages.widgets.results import Maker, stop_under_a_target, tabs
from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.output.sections import Item, View
from trustskin_core.questions.comparison.sections import comparison_section
from trustskin_core.questions.mitigation.mitigation import mitigation_section


def mitigation(result: CohortAudit, _: View) -> Iterable[Item]:
    stop_under_a_target("Training runs are")
    items = mitigation_section(result, view)
    view.bar.caption("The sidebar's model and split play no part here.", width="content")
    return items


st.title("Does another model do better?", anchor=False)
result, view = session.audit(), PageView()
parts: dict[str, Maker] = {"Models": comparison_section}
if result.cohort.study.has_colours:
    parts["Mitigation"] = mitigation
tabs(parts, result, view, "models-tab")
view.finish()
