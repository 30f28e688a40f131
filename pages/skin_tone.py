"""What the groups hold, and whether they can be trusted."""

import streamlit as st

from pages.widgets.advice import advice
from pages.widgets.charts import chart
from pages.widgets.faces import face_rows
from pages.widgets.next_step import towards_skin
from pages.widgets.page_view import PageView
from pages.widgets.results import audit_or_stop, headline, say, show_then_tell, shuffle_button, tabs
from pages.widgets.text import plain
from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.cohorts.counting import counting
from trustskin_core.output.sections import Item, View
from trustskin_core.questions.answer.members import random_faces
from trustskin_core.questions.measurement import sources
from trustskin_core.questions.measurement.reliability import reliability_section
from trustskin_core.questions.measurement.sections import comparisons
from trustskin_core.questions.measurement.tones import (
    groups_sentence,
    hue_lightness_scatter,
    implausible_kept,
    implausible_note,
    ita_histogram,
)
from trustskin_core.questions.question import Maker
from trustskin_core.report.primer import primer_html

FIGURES = {"ita": ita_histogram, "hl": hue_lightness_scatter}


def groups(result: CohortAudit, _: View) -> list[Item]:
    faces = st.container(gap="small")
    view.controls_here()
    method = result.methods[result.shown(view)[0]]
    with view.bar:
        seed = shuffle_button()
    with faces:
        headline(groups_sentence(method))
        names = {name: name for name in method.grouping.names}
        face_rows(random_faces(method, names, seed, audited=False))
        if result.cohort.study.manifest.settings is None:
            st.caption("This study has no photos, so each face is shown as its colour.")
        if method.coverage:
            st.caption(f"{method.coverage.note} Only faces that people rated are shown.")
    for column, name in zip(st.columns(2, gap="medium"), FIGURES, strict=True):
        with column:
            colours(result, name)
    return []


def colours(result: CohortAudit, name: str) -> None:
    """Where the faces' colours lie under one method, and its groups' sizes."""
    grouping = result.methods[name].grouping
    chart(FIGURES[name](result.cohort.colours, result.groups), f"tone-{name}")
    with st.container(border=True, horizontal=True, key=f"counts-{name}"):
        for group, size in grouping.sizes.items():
            if size or group in grouping.compared:
                n = counting(result).methods[name].by_group[group].n if result.model else size
                audited = None if n == size else f"{n:,} audited"
                by = f" by {grouping.title}" if group in grouping.compared else ""
                st.metric(plain(group + by), f"{size:,}", delta_description=audited)
    if kept := implausible_kept(result).get(name):
        st.caption(advice(implausible_note(kept).text))


def primer(result: CohortAudit, view: View) -> list[Item]:
    say(
        "The colour of the cheeks and forehead is averaged, and thresholds on it make the groups "
        "Light, Medium and Dark. It is a colour in a photo: it changes with the light, and it "
        "says nothing about anyone's race."
    )
    st.html(primer_html())
    return []


def trust(result: CohortAudit, view: View) -> list[Item]:
    show_then_tell(reliability_section(result, view))
    towards_skin(result)
    return []


st.title("Skin tone", anchor=False)
result, view = audit_or_stop("colours"), PageView()
parts: dict[str, dict[str, Maker]] = {
    "What do the groups hold?": {"Groups": groups, "How a photo gets a skin tone": primer},
    "Can they be trusted?": {"Reliability": trust, sources.TITLE: sources.sources_section},
    "Compared with others": comparisons(result),
}
tabs(parts, result, view, "tone-tab")
view.finish()
