"""Drag the thresholds, and watch the groups and gaps follow."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets import session, tuner
from pages.widgets.faces import prediction_tiles, tone_tiles
from pages.widgets.gallery import gallery, group_heading
from pages.widgets.page_view import PageView
from pages.widgets.results import audit_or_stop, choose_method
from pages.widgets.text import plain
from trustskin_core.errors import counted
from trustskin_core.fairness.caveats import nothing_to_audit
from trustskin_core.report.audit import Audit
from trustskin_core.stats.gaps import GAP_TITLES
from trustskin_core.stats.metrics import METRIC_TITLES, METRICS
from trustskin_core.tone.groups import SWEPT_MEASURES, measure_of
from trustskin_core.tone.regions import inside
from trustskin_core.tone.rules import Rules

ACROSS, PER_PAGE, BESIDE = 10, 20, 5


def picked_faces(result: Audit, metric: str) -> None:
    choice = tuner.picked()
    if choice is None:
        st.caption("Lasso points, or click a point, a bar or a cell, to list those faces here.")
        return
    members, what = _members(result, choice, metric)
    shown = np.flatnonzero(members)
    with st.container(border=True, key="picked-faces"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(plain(f"{counted(len(shown), 'face')} {what}"), anchor=False)
            pages = -(-len(shown) // PER_PAGE)
            page = (
                st.pagination(pages, key=f"picked-{hash((repr(choice), pages))}")
                if pages > 1
                else 1
            )
            st.button("Clear", on_click=tuner.forget_picked)
        shown = shown[(page - 1) * PER_PAGE : page * PER_PAGE]
        by_cell = choice["kind"] == "cell" and len(shown)
        rows = result.cohort.rows[shown]
        gallery(prediction_tiles(result, rows) if by_cell else tone_tiles(result, shown), ACROSS)


def _members(result: Audit, choice: dict[str, Any], metric: str) -> tuple[np.ndarray, str]:
    """Every face that the choice covers, whether or not the scatter drew it."""
    cohort = result.cohort
    if choice["kind"] == "lasso":
        return inside(choice["polygon"], cohort.colours), "in the lasso"
    if choice["kind"] == "face":
        return cohort.rows == choice["row"], "at that point"
    if choice["kind"] == "bar":
        ita, low, high = cohort.colours.ita(result.rules.ita.formula), choice["low"], choice["high"]
        members = (low <= ita) & (ita < high) & ~result.groups.held("ita")
        return members, f"with ITA from {low:g}° to {high:g}°"
    grouping, label = result.method(choice["method"]).grouping, choice["label"]
    members = grouping.members(choice["group"]) & cohort.audited
    what = f"in {choice['group']} by {grouping.title}"
    if label is not None:
        read = METRICS[metric].by_prediction
        codes = cohort.predicted if read else cohort.true
        members[cohort.audited] &= np.array(cohort.classes)[codes] == label
        what += f", {'read as' if read else 'labelled'} {label}"
    return members, what


def boundary_faces(result: Audit, method: str) -> None:
    grouping, rule = result.methods[method].grouping, getattr(result.rules, method)
    values = measure_of(result.cohort.colours, SWEPT_MEASURES[method], result.rules)
    free = ~result.groups.held(method)
    unit = "ITA {:g}°" if method == "ita" else "L* {:g}"
    for threshold, sides in ((rule.dark, ("Dark", "Medium")), (rule.light, ("Medium", "Light"))):
        for column, group, side in zip(
            st.columns(2, gap="medium"), sides, ("under", "over"), strict=True
        ):
            members = np.flatnonzero(grouping.members(group) & free)
            if len(members) > BESIDE:
                members = members[
                    np.argpartition(np.abs(values[members] - threshold), BESIDE)[:BESIDE]
                ]
            with column.container(gap="xsmall", key=f"{group}-{side}"):
                group_heading(group, f"just {side} {unit.format(threshold)}")
                nearest = members[np.argsort(values[members])]
                gallery(tone_tiles(result, nearest, ring_overrides=False, places=2), BESIDE)


def compare_with_pinned(result: Audit) -> None:
    """With nothing pinned, exploratory rules stand beside the paper's."""
    rules = session.pinned()
    if rules is None and not result.exploratory:
        return
    both = {
        "Pinned" if rules else "The paper's": session.audit(
            rules or Rules(tone=session.rules().tone)
        ),
        "Current": result,
    }
    with st.container(border=True, key="pinned-rules"):
        if rules:
            _heading(rules)
        rows = [
            {"Method": audit.methods[name].grouping.title, "Rules": which}
            | {
                group: f"{audit.methods[name].grouping.sizes[group]:,}"
                for group in ("Light", "Medium", "Dark")
            }
            | {
                f"{title} gap": _number(audit.methods[name].gaps[gap].value)
                for gap, title in GAP_TITLES.items()
            }
            for name in ("ita", "hl")
            for which, audit in both.items()
        ]
        st.table(pd.DataFrame(rows).map(plain), hide_index=True, border="horizontal")


def _heading(rules: Rules) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Pinned against current", anchor=False)
        st.button("Go back to the pinned rules", on_click=session.set_rules, args=(rules,))
        st.button("Unpin", on_click=session.pin, args=(None,))
    described = " ".join(rules.changes()) or "the paper's rules"
    st.caption(plain(f"Pinned (dotted lines): {described}"))


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


result = session.audit()

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Tune", anchor=False)
    metric = st.segmented_control(
        "Cells show",
        list(METRIC_TITLES),
        default="recall",
        required=True,
        format_func=METRIC_TITLES.__getitem__,
        label_visibility="collapsed",
        size="medium",
    )
    st.button("Pin these rules", on_click=session.pin, args=(result.rules,))
audit_or_stop(predictions=False)
st.caption(
    "Drag a threshold, or tab to it and use the arrow keys. Under each cell's value is its n."
)

tuner.tuner(metric or "recall")
if reason := nothing_to_audit(result.cohort):
    st.info(plain(reason))
if result.exploratory:
    st.warning(
        "These rules are exploratory. Moving thresholds can tune a gap into being: test it under "
        "Fairness, Threshold sensitivity."
    )
picked_faces(result, metric or "recall")
compare_with_pinned(result)

st.header("Either side of each boundary", anchor=False)
boundary_faces(result, choose_method(result, PageView(), tuner.METHODS))
