"""The Explanations page's tabs. Only the open one computes anything."""

import streamlit as st

from pages.widgets import map_gallery
from pages.widgets.charts import chart
from pages.widgets.choices import choose_method, shuffle_button
from pages.widgets.results import show
from pages.widgets.text import plain
from trustskin_core.explanations.attention import Attention
from trustskin_core.explanations.faithfulness import Faithfulness
from trustskin_core.explanations.probe import Probe
from trustskin_core.explanations.stored_maps import chosen_maps, methods_with_maps, no_maps
from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.cohort import Cohort
from trustskin_core.fairness.plots import has_many_groups
from trustskin_core.figures import attention as figures
from trustskin_core.memo import memoised
from trustskin_core.report import explanation_tables as tables
from trustskin_core.study.maps import map_title

EVERY_CLASS = "every emotion"
_OUTCOME_TITLES = {"all": "All", "correct": "Correct", "wrong": "Wrong"}


def faces(result: Audit) -> None:
    if not (methods := _mapped(result.cohort)):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        grouping = choose_method(result).grouping
        name, label = _choose_maps(methods), _choose_label(result.cohort)
        seed = shuffle_button()
        show_maps = st.toggle("Show maps", value=True)
    st.caption(
        plain(
            f"{map_title(name)} for the class that {result.model!r} predicted. Red marks the "
            "strongest evidence in each face, and blue the weakest that is drawn."
        )
    )
    map_gallery.draw(result, grouping, chosen_maps(result.cohort, name)[1], label, seed, show_maps)


def attention(result: Audit) -> None:
    if not (methods := _mapped(result.cohort)):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = choose_method(result)
        found = _attention(result.cohort, _choose_maps(methods), _choose_label(result.cohort))
        outcome = st.segmented_control(
            "Bars for predictions",
            _OUTCOME_TITLES,
            default="all",
            format_func=_OUTCOME_TITLES.__getitem__,
            required=True,
            size="medium",
        )
    if found.headline:
        st.markdown(plain(found.headline))
    if found.caveats:
        st.info(plain(" ".join(found.caveats)))
    groups = found.readings.by_group(method)
    if found.has_regions:
        places = [st.container(), st.container()] if has_many_groups(method) else st.columns(2)
        with places[0]:
            chart(figures.mean_maps(found, method), "mean-maps")
        with places[1]:
            chart(figures.share_bars(found, method, groups, outcome or "all"), "attention")
    show(tables.attention_table(found, method, groups))


def faithfulness(result: Audit) -> None:
    if not (methods := _mapped(result.cohort)):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = choose_method(result)
        found = _faithfulness(result.cohort, _choose_maps(methods))
    if not len(found.readings):
        command = f"faithfulness STUDY --method {found.method}"
        _invite(result, "whether these maps mark what the predictions rest on", command)
        return
    st.markdown(plain(found.verdict))
    left, right = st.columns(2, gap="medium")
    with left:
        chart(figures.deletion_curves(found), "deletion")
    with right:
        chart(figures.gain_bars(found, method), "gain")
    show(tables.faithfulness_table(found, method))


def probe(result: Audit) -> None:
    found = _probe(result.cohort)
    if not len(found.faces):
        _invite(result, "how often a change of skin colour alone flips a prediction", "probe STUDY")
        return
    left, right = st.columns((2, 3), gap="large", vertical_alignment="center")
    with left:
        verdict = plain(" ".join([found.verdict, *found.caveats]))
        (st.warning if found.flagged else st.info)(verdict)
        st.caption(
            "Each face is shown to the model again with only its skin recoloured. A flip shows "
            "that the model is sensitive to skin colour. Whether that costs one group more than "
            "another is for the Fairness page to say."
        )
    with right:
        chart(figures.flip_bars(found), "flips")
    show(tables.probe_table(found))
    show(tables.flips_by_group(found, choose_method(result)))
    show(tables.flips_by_emotion(found))


def _invite(result: Audit, question: str, command: str) -> None:
    """In place of results that only running the model can give."""
    study, model = result.cohort.study, str(result.model)
    named = "" if model == study.models[0] else f" --model-name {model}"
    how = f"To see {question}, run `trustskin {command}{named}`."
    st.info(plain(study.why_not_runnable(model) or how))


def _mapped(cohort: Cohort) -> list[str]:
    """The methods that cover some audited face. Without any, the tab says what to run."""
    audited = cohort.rows[cohort.audited]
    methods = [
        name
        for name in methods_with_maps(cohort)
        if chosen_maps(cohort, name)[1].available[audited].any()
    ]
    if not methods:
        st.info(plain(no_maps(cohort)))
    return methods


def _choose_maps(methods: list[str]) -> str:
    return st.selectbox(
        "Maps", methods, format_func=map_title, width=170, key="maps", persist_state="session"
    )


def _choose_label(cohort: Cohort) -> str | None:
    label = st.selectbox(
        "Labelled",
        [EVERY_CLASS, *cohort.classes],
        width=170,
        key="explained-label",
        persist_state="session",
    )
    return label if label in cohort.classes else None


# Each result holds its cohort, which keeps the cohort's id from being reused while it is a key.
@memoised(4)
def _attention(cohort: Cohort, method: str, label: str | None) -> Attention:
    with st.spinner("Reading the maps"):
        return Attention.of(cohort, method, label)


@memoised(4)
def _faithfulness(cohort: Cohort, method: str) -> Faithfulness:
    return Faithfulness.of(cohort, method)


@memoised(4)
def _probe(cohort: Cohort) -> Probe:
    return Probe.of(cohort)
