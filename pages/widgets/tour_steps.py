"""The tour's steps. Each fits a slide of 1280 by 720 in presentation mode."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import streamlit as st

from pages.widgets.charts import chart
from pages.widgets.faces import prediction_tiles
from pages.widgets.gallery import gallery, group_heading, sample
from pages.widgets.headline import face_strip, headline
from pages.widgets.later import Later
from pages.widgets.primer import primer
from pages.widgets.text import plain
from pages.widgets.tuner import tuner
from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.caveats import nothing_to_audit
from trustskin_core.figures.reliability import agreement_heatmap
from trustskin_core.measurement.tone_plots import hue_lightness_scatter, ita_histogram
from trustskin_core.tone.agreement import agreement
from trustskin_core.tone.rules import TONES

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
    later = Later()
    headline(result, HEIGHT - 20, later)
    later.finish()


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
