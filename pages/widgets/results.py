"""What the pages that show an audit's results have in common."""

from collections.abc import Iterable, Iterator

import streamlit as st

from pages.widgets import session
from pages.widgets.text import plain
from trustskin_core.fairness.audit import Audit, MethodAudit
from trustskin_core.fairness.caveats import independence, nothing_to_audit
from trustskin_core.fairness.plots import has_many_groups
from trustskin_core.fairness.uncertainty import Uncertainty
from trustskin_core.output.markup import table_html
from trustskin_core.output.table import Table
from trustskin_core.report.findings import all_gaps_sentences
from trustskin_core.stats.gaps import GAP_TITLES


def audit_or_stop() -> Audit:
    """The audit, or else the end of the page, with the command that would supply one."""
    result = session.audit()
    if reason := nothing_to_audit(result.cohort):
        st.info(plain(reason))
        st.stop()
    return result


def show(table: Table, *, note: bool = True) -> None:
    """The same table that the report has."""
    st.html(table_html(table, note=note))


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {plain(sentence)}" for sentence in sentences)


def beside_verdict(method: MethodAudit, uncertainty: Uncertainty, *, others: bool = True) -> None:
    """The other gaps that stand out, and whether photos had to be taken as independent."""
    gaps = all_gaps_sentences(uncertainty) if others and not uncertainty.provisional else []
    for sentence in filter(None, (*gaps, independence(method.cohort))):
        st.caption(plain(sentence))


def choose_gap(label: str = "Gap") -> str:
    name = st.segmented_control(
        label,
        GAP_TITLES,
        default="f1",
        format_func=GAP_TITLES.__getitem__,
        required=True,
        size="medium",
        key="gap",
        persist_state="session",
    )
    return name or "f1"


def each_method(result: Audit, *, wide: bool = True) -> Iterator[str]:
    """Each grouping's name, while its column is the one being drawn in.

    They go two to a row. With `wide`, one with many groups has a row to itself.
    """
    free: list = []
    for name, method in result.methods.items():
        if wide and has_many_groups(method):
            free = [st.container()]
        free = free or list(st.columns(2, gap="medium"))
        with free.pop(0):
            yield name
