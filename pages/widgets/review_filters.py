"""The Review page's filters. They keep their values while the reviewer visits other pages."""

from typing import Any

import numpy as np
import streamlit as st

from pages.widgets import address, notices
from pages.widgets.text import plain
from trustskin_core.errors import InputError, counted
from trustskin_core.fairness.slices import in_slice
from trustskin_core.measurement.signals import SIGNALS
from trustskin_core.report.audit import Audit
from trustskin_core.review.queue import ORDERS, OUTCOMES, Bounds, Filters

_MOST_VALUES = 500


def choose_filters(result: Audit) -> tuple[Filters, bool]:
    """The filters, and whether to skip the faces that already have a mark."""
    cohort = result.cohort
    groups = {
        (name, group): f"{group} by {method.grouping.title}"
        for name, method in result.methods.items()
        for group in method.grouping.names
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        outcome = _select("Show", OUTCOMES, 120, optional=False)
        group = _select("Group", list(groups), 185, format_func=groups.__getitem__)
        true = _select("Labelled", cohort.classes, 145)
        predicted = _select("Read as", cohort.classes, 145)
        order = _select("Order", ORDERS, 215, optional=False)
        with st.popover("More filters"):
            confidence = None
            if not np.isnan(cohort.confidence).all():
                confidence = _range("Confidence", "confidence", (0.0, 1.0))
            attribute = _attribute(result)
            quality = _quality(result)
            disagree = _check("ITA and H*-L* disagree", "disagree")
            unmarked = _check("Not yet marked", "unmarked")
    chosen = (outcome, group, true, predicted, confidence, attribute, quality, disagree, order)
    return Filters(*chosen, parts=_slice(result)), unmarked


def _slice(result: Audit) -> tuple[str, ...]:
    """The one that a link from Fairness brought, until it is closed."""
    if not (parts := tuple(address.values("slice"))):
        return ()
    try:
        faces = counted(int(in_slice(result, parts).sum()), "face")
    except InputError as error:
        notices.say(f"The slice was taken out. {error}")
        address.put("slice")
        return ()
    label = plain(f"Only the slice {', '.join(parts)} ({faces})")
    st.button(label, icon=":material/close:", on_click=address.put, args=("slice",))
    return parts


def _select(label: str, options: Any, width: int, *, optional: bool = True, **more: Any) -> Any:
    more.setdefault("key", f"review-{label}")
    return st.selectbox(
        label,
        options,
        index=None if optional else 0,
        placeholder="any",
        width=width,
        persist_state="session",
        **more,
    )


def _check(label: str, name: str) -> bool:
    return st.checkbox(plain(label), key=f"review-{name}", persist_state="session")


def _range(label: str, name: str, limits: Bounds) -> Bounds | None:
    """None while it is wide open, so that faces with no value are not dropped unasked."""
    chosen = st.slider(label, *limits, limits, key=f"review-{name}", persist_state="session")
    return None if chosen == limits else chosen


def _attribute(result: Audit) -> tuple[str, str] | None:
    labels = result.cohort.study.labels
    name = _select("Attribute", [each for each in result.cohort.attributes if each != "split"], 280)
    if name is None:
        return None
    values = sorted(labels[name].iloc[result.cohort.rows].value_counts().index[:_MOST_VALUES])
    value = _select("Is", values, 280, key=f"review-is-{name}", accept_new_options=True)
    return None if value is None else (name, value)


def _quality(result: Audit) -> tuple[str, Bounds] | None:
    faces = result.cohort.study.faces
    signals = [name for name in SIGNALS if faces[name].notna().any()]
    if not signals:
        return None
    signal = _select("Quality signal", signals, 280, format_func=lambda name: SIGNALS[name].title)
    if signal is None:
        return None
    bounds = _range("Between", signal, (0.0, float(max(1, np.ceil(faces[signal].max())))))
    return bounds and (signal, bounds)
