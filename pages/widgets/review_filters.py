"""The Review page's filters, which are all in the address. A link can therefore open any faces.

`group=override:NAME` chooses the faces that an override catches.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets import address, notices, url_widgets
from pages.widgets.text import plain
from trustskin_core.cohorts.counting import counting
from trustskin_core.cohorts.signals import SIGNALS
from trustskin_core.errors import InputError, counted, joined
from trustskin_core.questions.gaps.slices import in_slice
from trustskin_core.questions.review.queue import (
    OUTCOMES,
    OVERRIDE,
    Bounds,
    Filters,
    MarkFilters,
    marked,
    orders,
)
from trustskin_core.report.audit import Audit
from trustskin_core.tables.names import real_classes

_MOST_VALUES = 500
_LETTER_PIXELS = 7
_IN_POPOVER = ("confidence", "is", "between", "disagree", "reviewer", "note")


def choose_filters(result: Audit, marks: pd.DataFrame) -> tuple[Filters, MarkFilters]:
    cohort = result.cohort
    groups = {
        (name, group): method.grouping.in_full(group)
        for name, method in result.methods.items()
        for group in method.grouping.names
    }
    if of_tone := cohort.study.has_colours:
        groups |= {(OVERRIDE, name): f"Caught by {name}" for name in result.groups.caught}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        outcome, true, predicted = "All", None, None
        if of_classes := not cohort.study.is_continuous:
            outcome = _select("show", "Show", OUTCOMES, default=OUTCOMES[0])
        group = _select("group", "Group", groups)
        if of_classes:
            true = _select("labelled", "Labelled", real_classes(cohort.classes))
            predicted = _select("read", "Read as", cohort.classes)
        kind = _select("marked", "Marked", marked(cohort.study.target))
        order = _select("order", "Order", orders(result), default=orders(result)[0])
        on = sum(bool(address.value(name)) for name in _IN_POPOVER)
        with st.popover(f"More ({on})" if on else "More", key="more-filters"):
            names = dict.fromkeys([*sorted(set(marks["reviewer"])), *address.values("reviewer")])
            reviewer = _select("reviewer", "Marked by", list(names), 280)
            note = url_widgets.text("note", "The note has", width=280, on_change=_from_the_top)
            confidence = None
            if not np.isnan(cohort.confidence).all():
                confidence = _range("confidence", "Confidence", (0.0, 1.0))
            attribute, quality = _attribute(result), _quality(result)
            disagree = of_tone and url_widgets.toggle(
                "disagree", "ITA and H*-L* disagree", on_change=_from_the_top
            )
    chosen = (outcome, group, true, predicted, confidence, attribute, quality, disagree, order)
    return Filters(*chosen, _slice(result)), MarkFilters(kind, reviewer, note)


def _slice(result: Audit) -> tuple[str, ...]:
    """The slice that a link from Fairness chose, until the viewer closes it."""
    if not (parts := tuple(address.values("slice"))):
        return ()
    try:
        faces = counted(int(in_slice(counting(result), parts).sum()), "face")
    except InputError as error:
        notices.say(joined("The slice was taken out.", error))
        address.put("slice")
        return ()
    label = plain(f"Only the slice {', '.join(parts)} ({faces})")
    st.button(
        label, icon=":material/close:", type="tertiary", on_click=_from_the_top, args=("slice",)
    )
    return parts


def _from_the_top(*dropped: str) -> None:
    for name in ("image", *dropped):
        address.put(name)


def _select(
    name: str,
    label: str,
    options: Any,
    width: int = 92,
    *,
    default: Any = None,
    drops: str = "image",
) -> Any:
    """It grows from `width` to show the whole of what is chosen."""
    then, chosen = partial(_from_the_top, drops), address.one(name, options, default)
    if chosen is not None:
        title = options[chosen] if isinstance(options, dict) else chosen
        width = max(width, _LETTER_PIXELS * len(title) + 52)
    return url_widgets.select(name, label, options, default, width=width, on_change=then)


def _range(name: str, label: str, limits: Bounds) -> Bounds | None:
    """A range filter. It is None at its full width, so that faces with no value are not dropped."""
    chosen = url_widgets.slider(name, label, *limits, limits, on_change=_from_the_top)
    return None if chosen == limits else chosen


def _attribute(result: Audit) -> tuple[str, str] | None:
    names = [each for each in result.cohort.attributes if each != "split"]
    if (name := _select("attribute", "Attribute", names, 280, drops="is")) is None:
        return None
    counts = result.cohort.study.labels[name].iloc[result.cohort.rows].value_counts()
    if len(counts) > _MOST_VALUES:
        value = url_widgets.text("is", "Is", width=280, on_change=_from_the_top, key="is-typed")
    else:
        value = _select("is", "Is", sorted(counts.index), 280)
    return (name, value) if value else None


def _quality(result: Audit) -> tuple[str, Bounds] | None:
    faces = result.cohort.study.columns(*SIGNALS)
    signals = {name: each.title for name, each in SIGNALS.items() if faces[name].notna().any()}
    if not signals or not (signal := _select("signal", "Quality", signals, 280, drops="between")):
        return None
    bounds = _range("between", "Between", (0.0, float(max(1, np.ceil(faces[signal].max())))))
    return bounds and (signal, bounds)
