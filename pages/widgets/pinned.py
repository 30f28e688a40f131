"""Pinned rules beside the current ones."""

import pandas as pd
import streamlit as st

from pages.widgets import session
from pages.widgets.text import plain
from trustskin_core.fairness.audit import Audit
from trustskin_core.stats.gaps import GAP_TITLES
from trustskin_core.tone.rules import Rules


def compare_with_pinned(result: Audit) -> None:
    """With nothing pinned, exploratory rules stand beside the paper's."""
    rules = session.pinned()
    if rules is None and not result.exploratory:
        return
    both = {
        "Pinned" if rules else "The paper's": session.audit(rules or Rules()),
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
