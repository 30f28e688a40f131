"""The one owner of the view's state: whatever a viewer has chosen is text in the address.

Pages read it with `value` and change it with `put`, or draw a control from `url_widgets`, which
does both. Nothing else touches `st.query_params`. The names in `EVERYWHERE` carry over from page to
page. Any other name belongs to the page that put it, and is restored when the viewer returns.
"""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qs

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pages.widgets import notices
from trustskin_core.errors import unknown

_OF_THE_AUDIT = ("study", "target", "model", "split", "set", "by", "where")
EVERYWHERE = (*_OF_THE_AUDIT, "pin", "faces", "method", "gap")
# Marks a link that carries choices. Any other query that comes with a click may be out of date.
_LINK = "link"
_UNDONE, _UNDO_STEPS = ("set", "by", "where"), 100
_PAGES = Path(__file__).parents[1]

Query = dict[str, list[str]]
Option = TypeVar("Option")


@dataclass
class Place:
    page: str
    shared: Query = field(default_factory=dict)
    own: dict[str, Query] = field(default_factory=dict)
    unread: set[str] = field(default_factory=set)
    shown: Query | None = None
    steps: list[Query] = field(default_factory=list)
    # A server that has started again must not make the moves that were sent to the one before it.
    visit: str = field(default_factory=lambda: secrets.token_hex(8))
    answered: int = 0

    def holder(self, name: str) -> Query:
        return self.shared if name in EVERYWHERE else self.own.setdefault(self.page, {})

    def put(self, name: str, given: list[str]) -> None:
        if given:
            self.holder(name)[name] = given
        else:
            self.holder(name).pop(name, None)

    def arrive(self, page: str, search: str, *, whole: bool = True) -> None:
        """Go to an address. Unless it is `whole`, it changes only what it names."""
        asked = {
            name: given
            for name, given in parse_qs(search).items()
            if name != _LINK and not name.lower().startswith("embed")
        }
        own = {name: given for name, given in asked.items() if name not in EVERYWHERE}
        shared = {name: given for name, given in asked.items() if name in EVERYWHERE}
        self.shared = shared if whole else self.shared | shared
        if whole or own:
            self.own[page] = own
        self.unread = set(asked)

    def remember(self) -> None:
        """Record one step of Undo, if the rules, groupings or filters have changed."""
        now = {name: self.shared.get(name, []) for name in _UNDONE}
        if self.steps[-1:] != [now]:
            self.steps = [*self.steps[-_UNDO_STEPS:], now]

    def undo(self) -> None:
        if len(self.steps) > 1:
            # Both go, since only as much of the earlier step as fits the study is remembered again.
            *self.steps, earlier, _ = self.steps
            for name, given in earlier.items():
                self.put(name, given)

    @property
    def query(self) -> Query:
        shared = {name: self.shared[name] for name in EVERYWHERE if name in self.shared}
        return shared | self.own.get(self.page, {})


def follow(page: str) -> None:
    """Begin a run. The browser's address counts on arrival and from a link.

    At other times it may lag behind quick clicks, so the server's copy is used. Back and Forward
    come as `moves`.
    """
    context = get_script_run_ctx()
    search = context.query_string if context else ""
    if "place" not in st.session_state:
        first = Place(page)
        first.arrive(page, search)
        st.session_state["place"] = first
    here = place()
    if page != here.page or here.query != here.shown:
        notices.expire()
    here.page, here.shown = page, None
    if _LINK in parse_qs(search):
        here.arrive(page, search, whole=False)


def page() -> str:
    return place().page


def show() -> None:
    """Send the address to the browser, unless this run has already done so."""
    here = place()
    if here.shown != (query := here.query):
        st.query_params.from_dict(query)
        here.shown = query


def finish() -> None:
    """End a run. Report any unread name in the address that looks like a mistyped known one."""
    for name in sorted(place().unread - set(EVERYWHERE)):
        meant = get_close_matches(name.lower(), EVERYWHERE, 1, 0.75)
        if meant or "." in name:
            right = f"{meant[0]}=" if meant else f"set={name}="
            notices.say(f"The link's {name}= was ignored. Did you mean {right}{value(name)}?")
            put(name)
    show()
    notices.draw()


def values(name: str) -> list[str]:
    place().unread.discard(name)
    return list(place().holder(name).get(name, ()))


def value(name: str) -> str:
    return next(reversed(values(name)), "")


def put(name: str, *given: object) -> None:
    """Keep these values under the name. With none, the name leaves the address."""
    place().put(name, [spelt(each) for each in given])


def remove(name: str, unwanted: str) -> None:
    put(name, *(each for each in values(name) if each != unwanted))


def one(name: str, options: Iterable[Option], default: Option) -> Option:
    """The option that the address names. If a link named none of them, a notice says so."""
    from_link, known = name in place().unread, {spelt(each): each for each in options}
    given = value(name)
    if not given or given in known:
        return known.get(given, default)
    if from_link:
        notices.say(f"Part of the link was ignored. {unknown(name, given, known)}")
    if name not in EVERYWHERE:
        put(name)
    return default


def spelt(option: object) -> str:
    if isinstance(option, tuple):
        return ":".join(map(spelt, option))
    if isinstance(option, bool):
        return str(int(option))
    return f"{option:.12g}" if isinstance(option, float) else str(option)


def forget_pages() -> None:
    """Drop every page's own choices, which mean nothing in another study."""
    place().own.clear()


def link(page: str, label: str, /, *, icon: str | None = None, **choices: Any) -> None:
    """A link to a page. Any `choices` replace all of that page's own, and the rest goes along."""
    query = _query(choices) | ({_LINK: ["1"]} if choices else {})
    st.page_link(_PAGES / f"{page}.py", label=label, icon=icon, query_params=query)


def go(page: str, /, **choices: Any) -> None:
    """Open a page now, as its `link` would."""
    st.switch_page(_PAGES / f"{page}.py", query_params=_query(choices) | {_LINK: ["1"]})


def _query(choices: dict[str, Any]) -> Query:
    """The choices as a query. A list repeats its name once for each value."""
    return {
        name: [spelt(each) for each in (given if isinstance(given, list) else [given])]
        for name, given in choices.items()
        if given is not None
    }


def place() -> Place:
    return st.session_state["place"]
