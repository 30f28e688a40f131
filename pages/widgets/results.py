"""Drawing sections on a page: one sentence and the pictures first, and the rest on request."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Literal, NoReturn

import streamlit as st

from pages.widgets import address, jobs, session, url_widgets
from pages.widgets.advice import advice, reworded
from pages.widgets.charts import show_plot
from pages.widgets.faces import show_faces
from pages.widgets.glossary import linked
from pages.widgets.page_view import PageView
from pages.widgets.text import plain
from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.errors import Message, Remedy
from trustskin_core.output.markup import table_html
from trustskin_core.output.sections import (
    Caveat,
    Faces,
    Item,
    Level,
    Links,
    Missing,
    Note,
    Plot,
    Verdict,
    View,
    Working,
)
from trustskin_core.output.table import Table
from trustskin_core.questions.gaps.caveats import nothing_to_audit
from trustskin_core.report.audit import Audit
from trustskin_core.report.topics import no_answer
from trustskin_core.tables.targets import EXPRESSION

DETAILS = "Details and method"
_BOXES = {Level.ERROR: st.error, Level.WARNING: st.warning, Level.NOTE: st.info}

Maker = Callable[[CohortAudit, View], Iterable[Item]]


def audit_or_stop(needs: Literal["colours", "answer", "model", "classes"] = "classes") -> Audit:
    """Return the audit. If it lacks what the page needs, say so and end the page."""
    result = session.audit()
    reason = nothing_to_audit(result.cohort)
    if needs == "answer" or (needs == "model" and result.model):
        reason = no_answer(result)
    if needs == "colours":
        unmeasured = Message(
            "No face of this split was measured.", Remedy("see why", command="export")
        )
        reason = None if len(result.cohort.rows) else unmeasured
    if reason:
        _stop(reason)
    return result


def stop_under_a_target(subject: str) -> None:
    """End a page that is only about the expression, if another target is chosen."""
    if target := session.study().target:
        _stop(f"{subject} about the expression only, and the chosen target is {target}.", back=True)


def _stop(reason: str, *, back: bool = False) -> NoReturn:
    st.info(advice(reason))
    if back:
        st.button("Audit the expression", on_click=session.choose_target, args=(EXPRESSION,))
    address.finish()
    st.stop()


def section(make: Maker, result: CohortAudit, view: PageView, name: str = "details") -> None:
    view.controls_here()
    show_then_tell(make(result, view), name)


def show_then_tell(items: Iterable[Item], name: str = "details") -> None:
    """Draw the first sentence and the pictures. The address has `name` while the rest is open."""
    first, shown, told = _parted(list(items))
    if first:
        headline(first)
    draw(shown)
    if told and (box := url_widgets.expander(name, DETAILS)):
        with box:
            draw(told)


def _parted(items: list[Item]) -> tuple[str, list[Item], list[Item]]:
    """The opening sentence, what is shown, and what is told on request.

    The first table stands in where there is no picture. Warnings are never folded away.
    """
    first, shown, told = "", list[Item](), list[Item]()
    pictured = any(isinstance(item, Plot | Faces) or _kind(item) == "half" for item in items)
    for item in items:
        if isinstance(item, Verdict) and (item.title or not first):
            if item.title:
                shown.append(replace(item, sentences=item.sentences[:1], asides=()))
            else:
                first = item.sentences[0]
            told += [*item.sentences[1:], *map(Note, item.asides)]
        elif isinstance(item, Table) and item.rows and (item.is_matrix or not pictured):
            pictured = True
            shown.append(replace(item, note=""))
            told += [Note(item.note)] if item.note else []
        elif isinstance(item, Plot | Faces | Links | Missing | Working) or (
            isinstance(item, Caveat) and item.level < Level.NOTE
        ):
            shown.append(item)
        elif not isinstance(item, Table) or item.rows:
            told.append(item)
    if not (first or shown):
        return "", told, []
    return first, sorted(shown, key=lambda item: isinstance(item, Caveat)), told


def headline(sentence: str) -> None:
    """The one sentence with which a page or a tab opens."""
    st.html(f'<p class="headline">{linked(reworded(sentence))}</p>')


def say(sentence: str) -> None:
    st.html(f'<p class="said">{linked(reworded(sentence))}</p>')


def on_request(parts: Mapping[str, Maker], result: CohortAudit, view: PageView) -> None:
    """Draw a closed box for each part. Only an open one computes anything."""
    for title, make in parts.items():
        if box := url_widgets.expander(url_widgets.slug(title), title):
            with box:
                view.controls_here()
                draw(make(result, view))


def tabs(
    parts: Mapping[str, Maker | Mapping[str, Maker]], result: CohortAudit, view: PageView, key: str
) -> None:
    """Draw a tab for each part. Only the open tab computes anything.

    A tab of several sections shows the first, and the others on request.
    """
    title, tab = url_widgets.tabs("tab", list(parts), key=key)
    part = parts[title]
    (_, first), *others = part.items() if isinstance(part, Mapping) else [(title, part)]
    with tab:
        section(first, result, view)
        on_request(dict(others), result, view)


def draw(items: Iterable[Item]) -> None:
    """Draw the items. Neighbours that need only half the width go side by side."""
    for kind, run in groupby(list(items), _kind):
        alike = list(run)
        if isinstance(kind, Level):
            texts = [each.text for each in alike if isinstance(each, Caveat)]
            _BOXES[kind](bullets(texts) if texts[1:] else advice(texts[0]))
            continue
        across = 1 if kind == "wide" or len(alike) == 1 else 3 if len(alike) == 3 else 2
        for at, item in enumerate(alike):
            if across == 1:
                _draw(item)
                continue
            if at % across == 0:
                columns = st.columns(across, gap="medium")
            with columns[at % across]:
                _draw(item)


def _kind(item: Item) -> Level | str:
    if isinstance(item, Caveat):
        return item.level
    if isinstance(item, Verdict) and item.title:
        return "card"
    half = (isinstance(item, Plot) and not item.wide) or (
        isinstance(item, Table) and item.is_matrix
    )
    return "half" if half else "wide"


def _draw(item: Item) -> None:
    if isinstance(item, Plot):
        show_plot(item)
    elif isinstance(item, Table):
        if item.rows:
            st.html(table_html(item))
    elif isinstance(item, Verdict):
        _verdict(item)
    elif isinstance(item, Faces):
        show_faces(item)
    elif isinstance(item, Links):
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            st.caption(plain(item.title), width="content")
            for title, query in item.queries.items():
                address.link(item.page, plain(title), icon=":material/arrow_forward:", **query)
    elif isinstance(item, Missing):
        jobs.offer(item)
    elif isinstance(item, Note):
        st.caption(advice(item))
    else:
        say(item.text if isinstance(item, Caveat) else item)


def _verdict(item: Verdict) -> None:
    height: Literal["stretch", "content"] = "stretch" if item.title else "content"
    with st.container(border=True, gap="xsmall", height=height, key=item.name):
        if item.title or item.badges:
            with st.container(horizontal=True, vertical_alignment="center", gap="small"):
                if item.title:
                    st.subheader(plain(item.title), anchor=False, width="content")
                for badge, colour in item.badges.items():
                    st.badge(plain(badge), color=colour)
        for sentence in item.sentences:
            say(sentence)
        for aside in item.asides:
            st.caption(advice(aside))


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {advice(sentence)}" for sentence in sentences)


def shuffle_button() -> int:
    """The seed of the random faces, which the button changes."""
    given = address.value("shuffle")
    seed = int(given) if given.isdecimal() and len(given) < 9 else 0
    st.button("Other faces", on_click=address.put, args=("shuffle", seed + 1))
    return seed
