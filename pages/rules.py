"""Rules beyond the sidebar's: further overrides, other scales, and groups by attribute."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import streamlit as st

from pages.widgets import session
from pages.widgets.advice import advice
from pages.widgets.results import headline
from pages.widgets.text import plain
from trustskin_core.cohorts.attributes import CROSS, MOST_VALUES
from trustskin_core.cohorts.signals import column_title
from trustskin_core.compute import remember
from trustskin_core.errors import InputError, counted
from trustskin_core.report.audit import Audit
from trustskin_core.study.numbers import numeric_columns
from trustskin_core.tone import values
from trustskin_core.tone.rules import TONES
from trustskin_core.tone.scales import PRESET_TITLES, PRESETS

_MEASURES = {"ita": "ITA (°)", "lightness": "L*", "hue": "Hue H* (°)", "chroma": "Chroma"}


def overrides(result: Audit) -> None:
    names = [each.name for each in result.rules.overrides]
    for at, each in enumerate(result.rules.overrides):
        caught = counted(result.groups.caught[each.name], "face")
        detail = f"sends {caught} to {each.group}" if each.enabled else "is switched off"
        with _row(f"{at + 1}. {each.name.capitalize()}", detail, f"override-{each.name}"):
            order = {"override_order": [*names[: max(at - 1, 0)], each.name]}
            _button("Move up", f"up-{each.name}", _update, order, disabled=at == 0)
            removal = {"override": {each.name: {"remove": True}}}
            _button("Remove", f"remove-override-{each.name}", _update, removal)
    with st.expander("Add an override"), st.form("new-override", border=False):
        left, right = st.columns(2, gap="medium")
        name = left.text_input("Name", placeholder="olive", key="new-override-name").strip()
        table: dict[str, Any] = {"group": right.selectbox("Sends faces to", TONES, 2)}
        for column, channel in zip((left, right, left), "rgb", strict=True):
            table[channel] = column.slider(channel.upper(), 0, 255, (0, 255))
        table["hue"] = right.slider(plain("Hue H* (°)"), 0, 120, (20, 50))
        if st.form_submit_button("Add override"):
            with _attempt():
                _check_new(name, names)
                _update({"override": {name: table}})


def scales(result: Audit) -> None:
    present = [each.name for each in result.rules.scales]
    for each in result.rules.scales:
        with _row(each.title, _sizes(result, each.name), f"scale-{each.name}"):
            _button("Remove", f"remove-scale-{each.name}", _update, {"scale": {each.name: False}})
    with st.container(horizontal=True):
        for name in PRESETS:
            if name not in present:
                label = f"Add {PRESET_TITLES[name]} ({len(PRESETS[name].groups)} groups)"
                _button(label, f"add-{name}", _update, {"scale": {name: True}})
    with st.expander("Add a scale of your own"), st.form("new-scale", border=False):
        left, right = st.columns(2, gap="medium")
        name = left.text_input("Name", placeholder="four", key="new-scale-name").strip()
        measure = right.selectbox("Measure", _MEASURES, 1, _MEASURES.__getitem__)
        cuts = left.text_input("Cuts, from the highest down", placeholder="70, 55, 40")
        groups = right.text_input(
            "Groups, from the highest down", placeholder="Lightest, Light, Dark, Darkest"
        )
        if st.form_submit_button("Add scale"):
            with _attempt():
                _check_new(name, [*present, *PRESETS])
                if not cuts.strip() or not groups.strip():
                    raise InputError("Give the cuts and the groups, with commas between them.")
                given = {"measure": measure, "cuts": cuts, "groups": groups}
                settings = [f"scale.{name}.{key}={value}" for key, value in given.items()]
                session.set_rules(session.rules().set(*settings))


def groupings(result: Audit) -> None:
    added = session.groupings()
    if result.unasked and result.by:
        columns = ", ".join(map(column_title, result.by))
        st.caption(plain(f"Until you add one, the audit goes by {columns}."))
    for name in added:
        title = result.methods[name].grouping.title
        with _row(title, _sizes(result, name), f"by-{name}"):
            _button("Remove", f"remove-by-{name}", _remove_grouping, name)
    tones = {name: each.title for name, each in result.groups.methods.items()}
    labels = result.cohort.study.labels
    values_of = remember(
        result.cohort, "values", None, lambda: labels.iloc[result.cohort.rows].nunique().to_dict()
    )
    attributes = [
        name
        for name in result.cohort.attributes
        if name not in tones and 1 < values_of[name] <= MOST_VALUES
    ]
    attributes += [name for name in numeric_columns(session.study()) if name not in labels]
    if not attributes:
        st.info(
            f"These faces have no attribute with 2 to {MOST_VALUES} values. Add columns such as "
            "gender on Data."
        )
        return
    attributes.sort(key=lambda name: name in ("split", "subject"))
    with (
        st.form("new-grouping", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        attribute = st.selectbox("Attribute", attributes, 0, column_title, width=240)
        other = st.selectbox(
            "Crossed with",
            [*tones, *attributes],
            None,
            lambda name: tones.get(name) or column_title(name),
            placeholder="nothing",
            width=240,
        )
        submitted = st.form_submit_button("Add grouping")
    if submitted:
        with _attempt():
            new = attribute if other is None else f"{other}{CROSS}{attribute}"
            session.set_groupings(list(dict.fromkeys([*added, new])))


@contextmanager
def _row(name: str, detail: str, key: str) -> Iterator[None]:
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"row-{key}"):
        st.markdown(f"**{plain(name)}** &nbsp; {plain(detail)}", width="stretch")
        yield


@contextmanager
def _attempt() -> Iterator[None]:
    """Say why a form was refused beside it, or else redraw the sidebar with the new rules."""
    try:
        yield
    except InputError as error:
        st.error(advice(error))
    else:
        st.rerun()


def _button(
    label: str, key: str, action: Callable[[Any], None], given: object, disabled: bool = False
) -> None:
    st.button(label, key=key, on_click=action, args=(given,), disabled=disabled)


def _update(changes: Mapping[str, Any]) -> None:
    session.set_rules(session.rules().update(changes))


def _remove_grouping(name: str) -> None:
    session.set_groupings([each for each in session.groupings() if each != name])


def _check_new(name: str, taken: list[str]) -> None:
    values.name("rule", name)
    if name in taken:
        raise InputError(f"The name {name!r} is taken. Choose another.")


def _sizes(result: Audit, method: str) -> str:
    sizes = result.methods[method].sizes
    return ", ".join(f"{group} ({n:,})" for group, n in sizes.items())


def summary(result: Audit) -> str:
    titles = [each.grouping.title for each in result.methods.values()]
    *others, last = titles or [""]
    names = f"{', '.join(others)} and {last}" if others else last
    now = f"The faces are grouped by {names}" if names else "The faces have no groups yet"
    return f"{now}, and what you add here applies to every page."


def command_line(result: Audit) -> str:
    command = ["trustskin", "audit", "STUDY", "--split", result.split]
    command += ["--target", target] if (target := session.study().target) else []
    command += ["--model-name", result.model] if result.model else []
    listed = {
        "--set": result.rules.changes(),
        "--by": session.groupings(),
        "--where": session.filters(),
    }
    for option, given in listed.items():
        command += [part for each in given for part in (option, each)]
    return shlex.join(command)


def _heading(title: str, meaning: str) -> None:
    st.subheader(title, anchor=False, help=plain(meaning))


result = session.audit()

st.title("Rules and groups", anchor=False)
headline(summary(result))

_heading("Groups by attribute", "A column of your table, alone or crossed with another grouping.")
groupings(result)
if result.cohort.study.has_colours:
    _heading("Other scales", "Each appears beside ITA and H*-L*. More groups mean smaller ones.")
    scales(result)
    _heading(
        "Overrides",
        "Under H*-L*, the first that matches a colour decides. Move their bounds on Tune.",
    )
    overrides(result)

with st.expander("The same on the command line", type="compact"):
    st.code(command_line(result), language=None, wrap_lines=True)
