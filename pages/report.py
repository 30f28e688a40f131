"""The audit to take away: a report, and its tables and figures."""

import streamlit as st

from pages.widgets import session
from pages.widgets.advice import advice
from pages.widgets.page_view import PageView
from pages.widgets.results import bullets, draw
from trustskin_core.errors import joined
from trustskin_core.output.sections import View
from trustskin_core.questions.answer.warnings import limits
from trustskin_core.questions.comparison.sections import other_models
from trustskin_core.questions.gaps.departures import departures_section
from trustskin_core.report.prose import methods_paragraph
from trustskin_core.report.report import Report, has_faces, zipped
from trustskin_core.report.topics import no_answer
from trustskin_core.stats.gaps import GAP_TITLES

result = session.audit()
others = other_models(result)

st.title("Report", anchor=False)
st.caption("For the sidebar's target, model, split and rules.")
if reason := no_answer(result):
    st.info(advice(joined("The report will cover skin tone only.", reason)))
elif result.exploratory:
    st.warning("These rules are exploratory. The report says so, and adds the published ones.")

with st.container(border=True):
    gap, against = "f1", None
    with st.container(horizontal=True, gap="medium"):
        if result.overall.n and result.cohort.study.has_colours and not result.cohort.runs:
            gap = PageView().one("gap", "Gap to draw over the thresholds", GAP_TITLES, "f1")
        if others and not reason:
            against = st.selectbox("Compare with", others, None, placeholder="no model", width=200)
    pictured = has_faces(result)
    faces = st.toggle(
        "Include faces",
        disabled=not pictured,
        help="Only if these people agreed to be shown." if pictured else "The study has none.",
    )
    compact = st.toggle("Compact LaTeX tables", help="Values alone, one column wide.")
    report = Report(result, faces=faces and pictured, against=against, gap=gap, compact=compact)
    downloads = {
        "Report (HTML)": ("report.html", lambda: report.html().encode()),
        "Talk (HTML)": ("talk.html", lambda: report.talk().encode()),
        "Tables (CSV and LaTeX)": ("tables.zip", lambda: zipped(report.table_files())),
        "Figures (SVG, PNG and PDF)": ("figures.zip", lambda: zipped(report.figure_files())),
    }
    if not result.cohort.study.has_colours or result.cohort.runs:
        del downloads["Talk (HTML)"]
    with st.container(horizontal=True, vertical_alignment="center"):
        for at, (label, (name, make)) in enumerate(downloads.items()):
            st.download_button(
                label, make, name, on_click="ignore", type="secondary" if at else "primary"
            )
        st.caption("Each is made when you ask for it, which can take half a minute.")

st.header("Methods, to paste into a paper", anchor=False)
st.code(methods_paragraph(result), language=None, wrap_lines=True)
if result.cohort.study.has_colours:
    draw(departures_section(result, View()))
st.header("Limits", anchor=False)
st.markdown(bullets(limits(result)))
