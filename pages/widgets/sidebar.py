"""The sidebar of every page. Where the tuning view draws a rule, it has no control for it."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets import address, moves, notices, session
from pages.widgets.advice import COLOUR_RULES, TARGET
from pages.widgets.face_filters import filter_faces
from pages.widgets.navigation import WHOLE_SCREEN
from pages.widgets.text import plain
from pages.widgets.url_widgets import mirroring
from trustskin_core.errors import InputError, Message, counted, joined
from trustskin_core.study.study import Study
from trustskin_core.study.tone_choice import best_tone
from trustskin_core.study.watched import watched
from trustskin_core.tables.targets import EXPRESSION
from trustskin_core.tone.fitzpatrick import groups_in_words
from trustskin_core.tone.rules import AUTO, TONE_TITLES, Override, Rules
from trustskin_core.tone.rules_text import read_rules_file
from trustskin_core.tone.scales import IMPLAUSIBLE
from trustskin_core.tone.swapped import SWAPPED

Bounds = tuple[float, float]


def draw() -> None:
    rules, study = session.rules(), session.study()
    with st.sidebar:
        note = plain(study.manifest.note) or None
        st.subheader(plain(f"Study: {study.name}"), anchor=False, help=note)
        moves.draw()
        _choose_faces()
        if not study.has_colours:
            filter_faces()
            _rated_cuts(rules)
            address.link("rules", "Choose the groups", icon=":material/add:")
            return
        _choose_tone(rules.tone)
        filter_faces()
        with st.container(gap="xsmall", key="switches"):
            _paper_switch(rules == Rules.paper())
            st.toggle(
                "Hide all faces",
                session.faces_hidden(),
                **mirroring("choose-hide_faces", session.faces_hidden(), session.hide_faces),
                help="Shows each face as its skin colour.",
            )
        with st.container(key="rules"):
            if session.cohort().swapped:
                st.warning(SWAPPED)
            if address.page() not in WHOLE_SCREEN:
                _thresholds(rules)
                _rated_cuts(rules)
                _odd_colours(rules)
        address.link("rules", "More rules and groups", icon=":material/add:")
        _rules_file(rules)


def _odd_colours(rules: Rules) -> None:
    with st.expander(COLOUR_RULES, type="compact"):
        for override in rules.overrides:
            _override(override)
        _plausibility(rules)


def _rules_file(rules: Rules) -> None:
    with st.popover("Rules file", icon=":material/description:", width="stretch"):
        st.download_button("Download these rules", rules.to_toml(), "rules.toml", on_click="ignore")
        st.file_uploader(
            "Load a rules file",
            key="rules-file",
            max_upload_size=1,
            on_change=_load,
            help="A TOML file, as “Download these rules” gives.",
        )


def _load() -> None:
    upload = st.session_state["rules-file"]
    notices.expire()
    if upload is None:
        return
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rules.toml")
        file.write_bytes(upload.getvalue())
        try:
            if not file.read_bytes().strip() or not read_rules_file(file):
                raise InputError(f"{file} holds no rules, so nothing was changed.")
            session.set_rules(Rules.load(file))
        except InputError as error:
            said = joined(error)
            notices.say(Message(said.cause.replace(str(file), upload.name), *said.remedies))


def _choose_faces() -> None:
    study = session.study()
    _say_if_growing(session.stored_study())
    if len(targets := session.targets()) > 1:
        chosen = study.target or EXPRESSION
        shown = mirroring("choose-target", chosen, session.choose_target)
        st.selectbox(TARGET, targets, targets.index(chosen), _capital, **shown)
    if study.models and len({*study.models, *session.stored_study().models}) > 1:
        _select("model", session.models(), str(session.model()))
    if study.splits:
        _select("split", session.splits(), session.split())


def _capital(name: str) -> str:
    return name[0].upper() + name[1:]


def _say_if_growing(study: Study) -> None:
    behind = watched(session.study_path()).behind
    # The place is kept when empty, so that the sliders below it are not rebuilt in mid-drag.
    place = st.empty()
    if not behind and not study.unfinished:
        return
    with place.container(border=True, gap="xsmall", key="growing"):
        if study.unfinished:
            total = counted(study.manifest.found, "image")
            st.caption(f"These pages cover {len(study):,} of {total}.")
        if behind:
            st.caption("More has been written to the study since it was opened.")
        st.button("Load what is new", on_click=session.catch_up, width="stretch")


def _select(name: str, options: Sequence[str], chosen: str) -> None:
    shown = mirroring(f"choose-{name}", chosen, partial(session.choose, name))
    st.selectbox(name.capitalize(), options, options.index(chosen), **shown)


def _paper_switch(on: bool) -> None:
    def switch(wanted: bool) -> None:
        session.set_rules(Rules.paper() if wanted else Rules())

    st.toggle(
        "The paper's method",
        on,
        **mirroring("choose-paper", on, switch),
        help="Replaces every rule with the paper's, on each photo's own colour. Turning it off "
        "gives the defaults, and Undo brings back the rules that you had.",
    )


def _choose_tone(tone: str) -> None:
    tones = list(TONE_TITLES)
    with st.container(gap="xsmall", key="tone"):
        st.selectbox(
            "Tone",
            tones,
            tones.index(tone),
            TONE_TITLES.__getitem__,
            help="The colour that every rule sees.",
            **mirroring("choose-tone", tone, partial(_apply, "tone")),
        )
        if tone == AUTO:
            best = best_tone(session.study().as_photographed)
            st.caption(
                f"In use: {TONE_TITLES[best.source].lower()}",
                help=f"It was chosen without the predictions, because {best.reason}.",
            )


def _thresholds(rules: Rules) -> None:
    hint = "Dark below the left handle, Light above the right one, Medium on or between them."
    for method, label, track in (("ita", "ITA (°)", (-90, 90)), ("hl", "L*", (0, 100))):
        rule, move = getattr(rules, method), partial(_move, method)
        _slider(f"{label} thresholds", method, (rule.dark, rule.light), track, move, help=hint)


def _rated_cuts(rules: Rules) -> None:
    if rated := session.audit().rated:
        types = rated.ratings.is_fitzpatrick
        _slider(
            "Rated cuts (Fitzpatrick)" if types else "Rated cuts (Monk steps)",
            "rated",
            (rules.rated.light, rules.rated.dark),
            (1, 10),
            lambda cuts: _move("rated", cuts[::-1]),
            help="Light below the left handle, Dark above the right one."
            + f" {groups_in_words(rules.rated)}." * types,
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
                _bound(channel.upper(), f"{prefix}.{channel}", bounds, (0, 255), off)
            _bound("Hue H* (°)", f"{prefix}.hue", override.hue, (0, 360), off)
            _bound("R − G below", f"{prefix}.max_r_minus_g", override.max_r_minus_g, (0, 256), off)
            _bound("G − B below", f"{prefix}.max_g_minus_b", override.max_g_minus_b, (0, 256), off)
            _switch("R > G > B", f"{prefix}.descending", override.descending, off)


def _plausibility(rules: Rules) -> None:
    rule = rules.plausible
    with st.container(border=True, gap="xsmall", key="plausible.box"):
        _switch("Plausibility filter", "plausible.enabled", rule.enabled)
        _switch("Apply it to ITA too", "ita.plausible", rules.ita.plausible, not rule.enabled)
        aside = session.audit().groups.methods["hl"].sizes[IMPLAUSIBLE]
        also = " and ITA" if rules.ita.plausible else ". ITA keeps them" if aside else ""
        st.caption(plain(f"Sets aside {counted(aside, 'face')} under H*-L*{also}"))
        with st.expander("Bounds", type="compact"):
            _bound("Skin hue H* (°)", "plausible.hue", rule.hue, (0, 360), not rule.enabled)
            _bound(
                "Least chroma", "plausible.min_chroma", rule.min_chroma, (0, 30), not rule.enabled
            )


def _bound(label: str, rule: str, value: float | Bounds, track: Bounds, disabled: bool) -> None:
    _slider(label, rule, value, track, partial(_apply, rule), step=1.0, disabled=disabled)


def _slider(
    label: str,
    key: str,
    value: float | Bounds,
    track: Bounds,
    on_change: Callable[[Any], None],
    step: float = 0.5,
    **more: Any,
) -> None:
    """The track widens if a rules file or a link puts the value outside its usual range."""
    values = tuple(map(float, value)) if isinstance(value, tuple) else (float(value),)
    shown: Any = values if isinstance(value, tuple) else values[0]
    low, high = float(min(track[0], *values)), float(max(track[1], *values))

    def moved(new: Any) -> None:
        if isinstance(value, tuple):  # Streamlit also rounds the handle that stayed to a step
            ends = zip(values, new, strict=True)
            new = tuple(sorted(was if abs(now - was) <= step / 2 else now for was, now in ends))
        on_change(new)

    st.slider(plain(label), low, high, shown, step, "%g", **mirroring(key, shown, moved), **more)


def _switch(label: str, rule: str, value: bool, disabled: bool = False) -> None:
    st.toggle(
        plain(label), value, **mirroring(rule, value, partial(_apply, rule)), disabled=disabled
    )


def _apply(rule: str, value: object) -> None:
    session.change_rules(
        f"{rule}={','.join(map(str, value)) if isinstance(value, tuple) else value}"
    )


def _move(method: str, thresholds: Bounds) -> None:
    dark, light = thresholds
    session.change_rules(f"{method}.dark={dark}", f"{method}.light={light}")
