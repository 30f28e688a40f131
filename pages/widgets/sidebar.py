"""The sidebar of every page. The session's rules are the truth, and each widget mirrors one."""

import streamlit as st

from pages.widgets import session
from pages.widgets.rules_actions import rules_actions
from pages.widgets.text import plain
from trustskin_core.errors import counted
from trustskin_core.tone.rules import IMPLAUSIBLE, Override, Rules

Bounds = tuple[float, float]


def draw() -> None:
    session.refresh()
    rules = session.rules()
    with st.sidebar:
        _choose_faces()
        if refused := st.session_state.pop("rules_refused", None):
            st.error(plain(refused))
        _thresholds(rules)
        for override in rules.overrides:
            _override(override)
        _plausibility(rules)
        rules_actions(rules)
        st.toggle("Hide all faces", key="hide_faces", help="Shows each face as its skin colour.")
    session.update_link()


def _choose_faces() -> None:
    study = session.study()
    st.subheader(plain(f"Study: {study.name}"), anchor=False)
    if len(study.models) > 1:
        st.selectbox("Model", study.models, key="model")
    if study.splits:
        st.selectbox("Split", session.splits(), key="split")


def _thresholds(rules: Rules) -> None:
    hint = "Dark below the left handle, Light above the right one, Medium on or between them."
    for method, label, limits in (("ita", "ITA (°)", (-90, 90)), ("hl", "L*", (0, 100))):
        rule = getattr(rules, method)
        key = _mirror(method, (float(rule.dark), float(rule.light)))
        st.slider(
            plain(f"{label} thresholds"),
            float(min(limits[0], rule.dark)),
            float(max(limits[1], rule.light)),
            step=0.5,
            format="%g",
            key=key,
            help=hint,
            on_change=_move_thresholds,
            args=(method, key),
        )


def _override(override: Override) -> None:
    prefix, off = f"override.{override.name}", not override.enabled
    with st.container(border=True, gap="xsmall", key=f"{prefix}.box"):
        _switch(f"{override.name.capitalize()} override", f"{prefix}.enabled", override.enabled)
        caught = session.audit().groups.caught[override.name]
        st.caption(plain(f"Catches {counted(caught, 'face')} as {override.group} under H*-L*"))
        with st.expander("Bounds", type="compact"):
            for channel in "rgb":
                bounds = getattr(override, channel)
                _slider(channel.upper(), f"{prefix}.{channel}", bounds, (0, 255), off)
            _slider("Hue H* (°)", f"{prefix}.hue", override.hue, (0, 120), off)
            _slider("R − G below", f"{prefix}.max_r_minus_g", override.max_r_minus_g, (0, 120), off)
            _slider("G − B below", f"{prefix}.max_g_minus_b", override.max_g_minus_b, (0, 120), off)
            _switch("R > G > B", f"{prefix}.descending", override.descending, off)


def _plausibility(rules: Rules) -> None:
    rule = rules.plausible
    with st.container(border=True, gap="xsmall", key="plausible.box"):
        _switch("Plausibility filter", "plausible.enabled", rule.enabled)
        aside = session.audit().groups.methods["hl"].sizes[IMPLAUSIBLE]
        st.caption(plain(f"Sets aside {counted(aside, 'face')} under H*-L*"))
        with st.expander("Bounds", type="compact"):
            _slider("Skin hue H* (°)", "plausible.hue", rule.hue, (0, 180), not rule.enabled)
            _slider(
                "Least chroma", "plausible.min_chroma", rule.min_chroma, (0, 30), not rule.enabled
            )


def _slider(label: str, rule: str, value: float | Bounds, usual: Bounds, disabled: bool) -> None:
    """The track widens if a rules file or a link puts the value outside its usual range."""
    values = tuple(map(float, value)) if isinstance(value, tuple) else (float(value),)
    st.slider(
        plain(label),
        float(min(usual[0], *values)),
        float(max(usual[1], *values)),
        step=1.0,
        format="%g",
        key=_mirror(rule, values if isinstance(value, tuple) else values[0]),
        disabled=disabled,
        on_change=_apply,
        args=(rule,),
    )


def _switch(label: str, rule: str, value: bool, disabled: bool = False) -> None:
    st.toggle(
        plain(label), key=_mirror(rule, value), disabled=disabled, on_change=_apply, args=(rule,)
    )


def _mirror(key: str, value: object) -> str:
    """Make a widget show this value. Writing it every run would undo a drag in progress."""
    if st.session_state.get(key) != value:
        st.session_state[key] = value
    return key


def _apply(rule: str) -> None:
    value = st.session_state[rule]
    session.change_rules(
        f"{rule}={','.join(map(str, value)) if isinstance(value, tuple) else value}"
    )


def _move_thresholds(method: str, key: str) -> None:
    dark, light = st.session_state[key]
    session.change_rules(f"{method}.dark={dark}", f"{method}.light={light}")
