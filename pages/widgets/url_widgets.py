"""Controls whose value is kept in the address under `name`, unless it is the default.

The value therefore outlasts a reload, Back, a new tab and a visit to another page, and
`address.link` can set it.

Labels and titles are plain text. Further keywords go to Streamlit's widget.
"""

import re
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.widgets import address, moves, notices
from pages.widgets.text import plain
from trustskin_core.errors import InputError, unknown

Option = TypeVar("Option")
Amount = TypeVar("Amount", int, float, tuple[float, float])

_AS_BLANKS = str.maketrans("01", " \t")


@dataclass
class _Control:
    name: str
    value: object  # as the browser last gave it or was given it
    on_change: Callable[[Any], None]
    # A server that has started again must not take a widget of the one before it for its own.
    edition: int = field(default_factory=lambda: secrets.randbits(24))
    reported: bool = False

    @property
    def key(self) -> str:
        """Streamlit trims the key for the widget's CSS class, which is thus the same in each."""
        return self.name + f"{self.edition:b}".translate(_AS_BLANKS)

    def report(self) -> None:
        self.reported = True
        take_choices()


def mirroring(key: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """The `key` and `on_change` of a widget that shows a value kept elsewhere.

    The browser sends every widget's value with every click, however old that value is. So when
    something else changes the value, a new widget takes this one's place. Whatever that reports
    is then the viewer's choice, and `on_change` is given it.

    The caller must make `value` the widget's default. It is never written to the widget's state,
    since that would undo a click or a drag that the server has not heard of yet.
    """
    state = st.session_state
    control = state.setdefault("controls", {}).setdefault(key, _Control(key, value, on_change))
    control.on_change = on_change
    if control.value != value or state.get(control.key, value) != value:
        control.value, control.edition = value, control.edition + 1
    return {"key": control.key, "on_change": control.report}


def take_choices() -> None:
    """Put what the viewer has done into the address.

    Every run begins with this, since a quick second click can cut a callback short.
    """
    moves.take()
    for control in st.session_state.get("controls", {}).values():
        chosen = st.session_state.get(control.key, control.value)
        if control.reported and chosen != control.value:
            try:
                control.on_change(chosen)
            except InputError as error:
                notices.refuse(str(error))
            control.value = chosen
        control.reported = False


def select(
    name: str,
    label: str,
    options: Mapping[Any, str] | Iterable[Any],
    default: Any = None,
    placeholder: str = "any",
    **more: Any,
) -> Any:
    """A drop-down list. If `default` is not an option, `placeholder` is listed first for it."""
    titles = _titles(options)
    chosen = address.one(name, titles, default)
    if default not in titles:
        titles = {default: f"({placeholder})"} | titles
    listed = list(titles)
    at = listed.index(chosen)
    shown = _mirror(name, at, more, listed.__getitem__, default)
    st.selectbox(
        plain(label), range(len(listed)), at, lambda at: titles[listed[at]], **shown, **more
    )
    return chosen


def buttons(
    name: str,
    label: str,
    options: Mapping[Option, str] | Iterable[Option],
    default: Option,
    **more: Any,
) -> Option:
    """A row of buttons, of which exactly one is pressed."""
    titles = _titles(options)
    listed, chosen = list(titles), address.one(name, titles, default)
    more.setdefault("size", "medium")
    st.segmented_control(
        plain(label),
        range(len(listed)),
        default=listed.index(chosen),
        format_func=lambda at: plain(titles[listed[at]]),
        required=True,
        **_mirror(name, listed.index(chosen), more, listed.__getitem__, default),
        **more,
    )
    return chosen


def some(name: str, label: str, options: Sequence[str], **more: Any) -> tuple[str, ...]:
    """Any number of the options, and none by default."""
    given = list(dict.fromkeys(address.values(name)))
    chosen = [each for each in given if each in options]
    for each in (each for each in given if each not in chosen):
        notices.say(f"Part of the link was ignored. {unknown(name, each, options)}")
    address.put(name, *chosen)
    shown = mirroring(name, chosen, lambda new: address.put(name, *new))
    st.multiselect(plain(label), options, chosen, **shown, **more)
    return tuple(chosen)


def pills(name: str, label: str, options: Mapping[Option, str]) -> list[Option]:
    """One or more of the options, and all of them by default."""
    spelt = {address.spelt(each): each for each in options}
    chosen = [each for each in spelt if each in address.values(name)] or list(spelt)
    shown = mirroring(
        name, chosen, lambda new: address.put(name, *(new if len(new) < len(spelt) else []))
    )
    st.pills(
        plain(label),
        list(spelt),
        selection_mode="multi",
        default=chosen,
        format_func=lambda each: plain(options[spelt[each]]),
        **shown,
    )
    return [spelt[each] for each in chosen]


def toggle(name: str, label: str, default: bool = False, **more: Any) -> bool:
    on = address.one(name, (False, True), default)
    st.toggle(plain(label), on, **_mirror(name, on, more, bool, default), **more)
    return on


def expander(name: str, label: str) -> DeltaGenerator | None:
    """The place to draw in, or None while it is closed."""
    opened = address.one(name, (False, True), False)
    box = st.expander(plain(label), opened, **_mirror(name, opened, {}, bool, False))
    return box if opened else None


def text(name: str, label: str, **more: Any) -> str:
    typed = address.value(name)
    shown = _mirror(name, typed, more, str.strip, "")
    st.text_input(plain(label), typed, **shown, **more)
    return typed


def steps(name: str, label: str, options: Sequence[float], default: float, **more: Any) -> float:
    """A slider that stops only at the options."""
    chosen = address.one(name, options, default)
    shown = _mirror(name, chosen, more, float, default)
    st.select_slider(plain(label), options, chosen, "{:g}".format, **shown, **more)
    return chosen


def slider(name: str, label: str, low: Any, high: Any, default: Amount, **more: Any) -> Amount:
    """With a pair as its default, it has two handles, and the address has `name=0.2:0.8`."""
    chosen = _amount(name, low, high, default)
    shown = _mirror(name, chosen, more, lambda new: new, default)
    st.slider(plain(label), low, high, chosen, **shown, **more)
    return chosen


def tabs(name: str, titles: Sequence[str], **more: Any) -> tuple[str, DeltaGenerator]:
    """The open tab's title, and the tab to draw in."""
    slugs = {plain(each): slug(each) for each in titles}
    listed = list(slugs.values())
    at = listed.index(address.one(name, listed, listed[0]))
    shown = _mirror(name, list(slugs)[at], more, slugs.__getitem__, listed[0])
    # Tabs with another default would be another widget, and lose a quick second click.
    st.session_state.setdefault(shown["key"], list(slugs)[at])
    return titles[at], st.tabs(list(slugs), **shown, **more)[at]


def slug(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower()).strip("-")


def _titles(options: Mapping[Option, str] | Iterable[Option]) -> dict[Option, str]:
    return dict(options) if isinstance(options, Mapping) else {each: str(each) for each in options}


def _amount(name: str, low: float, high: float, default: Any) -> Any:
    if not (given := address.value(name)):
        return default
    usual = default if isinstance(default, tuple) else (default,)
    try:
        parts = [type(each)(part) for each, part in zip(usual, given.split(":"), strict=True)]
    except ValueError:
        parts = []
    if parts and parts == sorted(parts) and all(low <= each <= high for each in parts):
        return tuple(parts) if isinstance(default, tuple) else parts[0]
    notices.say(
        f"The link's {name}={given} was ignored. It looks like {name}={address.spelt(default)}, "
        f"from {low:g} to {high:g}."
    )
    address.put(name)
    return default


def _mirror(
    name: str, shown: object, more: dict[str, Any], meaning: Callable[[Any], Any], default: object
) -> dict[str, Any]:
    """The widget's `key` and `on_change`. The caller's own are taken out of `more`."""
    then = more.pop("on_change", None)

    def keep(new: object) -> None:
        chosen = meaning(new)
        address.put(name, *([] if chosen == default else [chosen]))
        if then:
            then()

    return mirroring(more.pop("key", name), shown, keep)
