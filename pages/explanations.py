"""Where the model looked, and whether those maps can be trusted."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import streamlit as st

from pages.widgets import url_widgets
from pages.widgets.faces import prediction_tiles
from pages.widgets.gallery import gallery, group_heading, sample
from pages.widgets.page_view import PageView
from pages.widgets.results import (
    Maker,
    audit_or_stop,
    headline,
    shuffle_button,
    stop_under_a_target,
    tabs,
)
from pages.widgets.text import plain
from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.output.sections import Item, Plot, Verdict, View
from trustskin_core.questions.explanations.attention import attention_of, attention_section
from trustskin_core.questions.explanations.faithfulness import faithfulness_section
from trustskin_core.questions.explanations.stored_maps import (
    chosen_kinds,
    chosen_label,
    chosen_maps,
    mapped_kinds,
    no_maps,
)
from trustskin_core.study.maps import map_title

COLUMNS, ROWS, GROUPS_ACROSS = 3, 2, 3
CARDS = {"attention-verdict": "Attention", "faithfulness-verdict": "Faithfulness"}


def faces(result: CohortAudit, _: View) -> Iterable[Item]:
    """Faces under their maps, by group, with correct predictions above mistakes."""
    cohort = result.cohort
    if not mapped_kinds(cohort):
        return [no_maps(cohort)]
    method = result.methods[result.shown(view)[0]].counted
    grouping = method.grouping
    kind, maps = chosen_maps(cohort, chosen_kinds(cohort, view)[0])
    label = chosen_label(cohort, view)
    if said := attention_of(cohort, kind, label).headline:
        headline(said)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            plain(f"Red is the strongest evidence for the prediction, by {map_title(kind)}.")
        )
        show_maps, seed = url_widgets.toggle("overlay", "Show maps", True), shuffle_button()
    cohort, noun = method.cohort, "rated faces" if method.coverage else "faces"
    if method.coverage:
        st.caption("These are the faces that people rated. Those in doubt were rated more often.")
    audited, correct = cohort.rows[cohort.audited], cohort.true == cohort.predicted
    wanted = np.ones(len(audited), dtype=bool)
    if label is not None:
        wanted = cohort.true == cohort.classes.index(label)
    mapped, codes = maps.available[audited], grouping.codes[cohort.audited]
    for outcome, faces in (("Correct", correct), ("Misclassified", ~correct)):
        st.subheader(outcome, anchor=False)
        for at, group in enumerate(grouping.compared):
            if at % GROUPS_ACROSS == 0:
                columns = st.columns(GROUPS_ACROSS, gap="medium")
            in_group = (codes == grouping.names.index(group)) & wanted
            members = in_group & faces
            rows = audited[sample(members & mapped, COLUMNS * ROWS, seed)]
            with columns[at % GROUPS_ACROSS].container(gap="xsmall", key=f"{outcome}-{group}"):
                share = f"{members.sum():,} of {in_group.sum():,} {noun}"
                if (with_maps := (members & mapped).sum()) < members.sum():
                    share += f", {with_maps:,} with maps"
                group_heading(group, share, grouping.compared)
                gallery(
                    prediction_tiles(result, rows, maps if show_maps else None),
                    COLUMNS,
                    "None with a map" if members.any() else "None",
                )
    return []


def in_numbers(result: CohortAudit, view: View) -> Iterable[Item]:
    """Attention beside faithfulness, each with its sentence above its picture."""
    items = attention_section(result, view)
    if not mapped_kinds(result.cohort):
        return items
    items += faithfulness_section(result, view)
    cards = [replace(it, title=CARDS[it.name]) for it in items if isinstance(it, Verdict)]
    plots = [it for it in items if isinstance(it, Plot)]
    # With a plot of faithfulness, the mean maps go on a row of their own.
    if plots[2:]:
        plots = [plots[0], plots[2], replace(plots[1], wide=True)]
    return [*cards, *plots, *(it for it in items if not isinstance(it, Verdict | Plot))]


st.title("Where does the model look?", anchor=False)
stop_under_a_target("Maps are")
view = PageView()
parts: dict[str, Maker] = {"Faces": faces, "Attention and faithfulness": in_numbers}
tabs(parts, audit_or_stop(), view, "explanations-tab")
view.finish()
