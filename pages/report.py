"""The audit to take away: a report, and its tables and figures."""

import streamlit as st

from pages.widgets import session, url_widgets
from pages.widgets.advice import advice
from pages.widgets.page_view import PageView
from pages.widgets.results import bullets, draw, headline, say
from trustskin_core.errors import joined
from trustskin_core.output.sections import Plot, Verdict, View, Working
from trustskin_core.questions.answer.warnings import limits
from trustskin_core.questions.comparison.sections import other_models
from trustskin_core.questions.gaps.departures import departures_section
from trustskin_core.report.prose import methods_paragraph
from trustskin_core.report.report import Report, has_faces, zipped
from trustskin_core.report.topics import no_answer, topic_of
from trustskin_core.stats.gaps import GAP_TITLES

result, view = session.audit(), PageView()
study, reason = result.cohort.study, no_answer(result)
has_talk = study.has_colours and not result.cohort.runs


def include_faces() -> bool:
    """Not in the address, so that no link can put faces into a file. It holds for one study."""
    state, pictured = st.session_state, has_faces(result)
    on = pictured and state.get("report-faces-of") == session.study_path()

    def keep(wanted: bool) -> None:
        state["report-faces-of"] = session.study_path() if wanted else None

    st.toggle(
        "Include faces",
        on,
        disabled=not pictured,
        help="Only if these people agreed to be shown. A reload turns this off."
        if pictured
        else "The study has none.",
        **url_widgets.mirroring("report-faces", on, keep),
    )
    return on


def chosen_report() -> Report:
    gap, against = "f1", None
    with st.container(horizontal=True):
        if (others := other_models(result)) and not reason:
            against = url_widgets.select("against", "Compare with", others, placeholder="no model")
        if result.overall.n and has_talk:
            gap = url_widgets.select("gap", "Gap to plot", GAP_TITLES, "f1")
    faces = include_faces()
    compact = url_widgets.toggle(
        "compact", "Compact LaTeX tables", help="Values alone, one column wide."
    )
    return Report(result, faces=faces, against=against, gap=gap, compact=compact)


def downloads(report: Report) -> None:
    files = {
        "Report (HTML)": ("report.html", lambda: report.html().encode()),
        "Talk (HTML)": ("talk.html", lambda: report.talk().encode()),
        "Tables (CSV and LaTeX)": ("tables.zip", lambda: zipped(report.table_files())),
        "Figures (SVG, PNG and PDF)": ("figures.zip", lambda: zipped(report.figure_files())),
    }
    if not has_talk:
        del files["Talk (HTML)"]
    for at, (label, (name, make)) in enumerate(files.items()):
        st.download_button(
            label,
            make,
            name,
            on_click="ignore",
            type="secondary" if at else "primary",
            icon=":material/download:",
            width="stretch",
        )
    st.caption("Each can take half a minute to make.")


def glimpse() -> None:
    st.caption("The report begins:")
    for item in topic_of(result).answer(result, view):
        if isinstance(item, Verdict) and item.name == "finding":
            say(item.sentences[0])
        elif isinstance(item, Plot | Working):
            draw([item])


subject = f"the model {result.model!r}" if result.model else f"the study {study.name!r}"
headline(f"Take the audit of {subject} away, as files that work offline.")
if result.exploratory and not reason:
    st.warning("These rules are exploratory. The report says so, and adds the published ones.")

left, right = st.columns((2, 3), gap="large")
with left:
    buttons = st.container(gap="xsmall")
    report = chosen_report()
    with buttons:
        downloads(report)
with right:
    if reason:
        st.info(advice(joined("The report will have no answer about a model.", reason)))
    else:
        with st.container(border=True, gap="xsmall", key="glimpse"):
            glimpse()

if box := url_widgets.expander("methods", "Methods, to paste into a paper"):
    box.code(methods_paragraph(result), language=None, wrap_lines=True)
if study.has_colours and (box := url_widgets.expander("departures", "Departures from the paper")):
    with box:
        draw(departures_section(result, View()))
if box := url_widgets.expander("limits", "Limits"):
    box.markdown(bullets(limits(result)))
view.finish()
