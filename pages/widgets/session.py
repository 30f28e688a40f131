"""One viewer's study, model, split and rules, and the audit that follows from them."""

import gc
import os
from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from pages.widgets import access
from pages.widgets.memory import hand_back
from trustskin_core.bundle import DEMO
from trustskin_core.errors import InputError
from trustskin_core.fairness.cohort import Cohort, select_cohort
from trustskin_core.memo import memo_of, memoised
from trustskin_core.report.audit import Audit
from trustskin_core.serving import STUDY_VARIABLE
from trustskin_core.study.study import EVERY_SPLIT, Study, stored_folder
from trustskin_core.study.tone_sources import under_tone
from trustskin_core.study.watched import watched
from trustskin_core.tone.rules import PHOTO, Rules

UNDO_STEPS = 100


def refresh() -> None:
    """Take in what was written to the study. Once a run, so that a page never mixes two states."""
    state, shared = st.session_state, watched(study_path())
    asked = state.pop("catch_up", False)
    if shared.due or (asked and shared.behind):
        with st.spinner("Opening the study"):
            shared.study(catch_up=asked)
    opened = shared.study()
    if "study" in state and state["study"] is not opened:
        if state["study"].folder != opened.folder:
            state["split"] = state["picked"] = None
        state["study"], state["audit"] = opened, None
        gc.collect()
        hand_back()
    state["study"] = opened
    if state.get("model") not in opened.models:
        state["model"] = next(iter(opened.models), None)
    if state.get("split") not in splits():
        state["split"] = _first_split(opened)
    _drop_what_the_study_lacks()


def _drop_what_the_study_lacks() -> None:
    """A link, or another study, may bring a tone or a filter that these faces cannot have."""
    state = st.session_state
    try:
        under_tone(study(), rules().tone)
    except InputError as error:
        state["rules"], state["rules_refused"] = replace(rules(), tone=PHOTO), str(error)
    try:
        state["where"] = cohort().where
    except InputError as error:
        if not filters():
            raise
        state["where"], state["rules_refused"] = (), f"The filters were removed. {error}"


def behind() -> bool:
    """Whether the study has grown since the copy that is shown was opened."""
    return watched(study_path()).behind


def catch_up() -> None:
    st.session_state["catch_up"] = True


def follow_link() -> None:
    """Begin with the settings in the address. It must come before anything clickable."""
    if "rules" in st.session_state:
        return
    link = st.query_params
    st.session_state.update(
        model=link.get("model"),
        split=link.get("split"),
        by=tuple(link.get_all("by")),
        where=tuple(link.get_all("where")),
        rules=Rules(),
        hide_faces=link.get("faces") == "hidden",
    )
    change_rules(*link.get_all("set"))
    st.session_state["undo"] = []


def update_link() -> None:
    """Keep in the address all that differs from the defaults, so that it can be shared."""
    model, split = st.session_state["model"], st.session_state["split"]
    wanted = {
        "set": rules().changes(),
        "by": list(groupings()),
        "where": list(filters()),
        "model": [model] if model in study().models[1:] else [],
        "split": [split] if split != _first_split(study()) else [],
        "faces": ["hidden"] if faces_hidden() else [],
    }
    for name, values in wanted.items():
        if st.query_params.get_all(name) != values:
            st.query_params[name] = values


def study_path() -> str:
    if not access.has_token():
        return str(DEMO)
    return st.session_state.get("study_path") or os.environ.get(STUDY_VARIABLE) or str(DEMO)


def switch_study(path: str) -> None:
    """Show this viewer another study. The rules stay as they are."""
    if not access.is_private():
        raise InputError(access.why_not_private())
    st.session_state["study_path"] = str(stored_folder(watched(path).study()).path)


def study() -> Study:
    return st.session_state["study"]


def splits() -> list[str]:
    return list(dict.fromkeys([*study().splits, EVERY_SPLIT]))


def rules() -> Rules:
    return st.session_state["rules"]


def set_rules(new: Rules) -> None:
    if new != rules():
        st.session_state["undo"] = [*st.session_state.get("undo", []), rules()][-UNDO_STEPS:]
        st.session_state["rules"] = new


def change_rules(*settings: str) -> None:
    """Apply `KEY=VALUE` settings. If they are refused, the rules stay and the sidebar says why."""
    try:
        changed = rules().set(*settings)
        if "study" in st.session_state:
            under_tone(study(), changed.tone)
        set_rules(changed)
    except InputError as error:
        st.session_state["rules_refused"] = str(error)


def can_undo() -> bool:
    return bool(st.session_state["undo"])


def undo() -> None:
    if can_undo():
        st.session_state["rules"] = st.session_state["undo"].pop()


def pinned() -> Rules | None:
    return st.session_state.get("pinned")


def pin(kept: Rules | None) -> None:
    st.session_state["pinned"] = kept


def faces_hidden() -> bool:
    return st.session_state["hide_faces"]


def hide_faces(hidden: bool) -> None:
    st.session_state["hide_faces"] = hidden


def groupings() -> tuple[str, ...]:
    """The attributes and crossings that this viewer has added, as `--by` names them."""
    return st.session_state["by"]


def set_groupings(by: Sequence[str]) -> None:
    _audit(cohort(), rules(), tuple(by))
    st.session_state["by"] = tuple(by)


def filters() -> tuple[str, ...]:
    """As `--where` takes them."""
    return st.session_state.get("where", ())


def set_filters(where: Sequence[str]) -> None:
    """If they are refused, the filters stay and the sidebar says why."""
    state = st.session_state
    try:
        state["where"] = _cohort(study(), state["model"], state["split"], tuple(where)).where
    except InputError as error:
        state["rules_refused"] = str(error)


def cohort(model: str | None = None) -> Cohort:
    """The faces of the chosen split, filters and tone, for the chosen model or another."""
    state = st.session_state
    return _cohort(study(), model or state["model"], state["split"], filters()).under(rules().tone)


def audit(under: Rules | None = None) -> Audit:
    """The same result that `trustskin audit` gives under the sidebar's rules, or under others."""
    if under is not None:
        return _audit(cohort(), under, ())
    # The viewer keeps it, or others' moves could push it out of the cache with its work half done.
    state = st.session_state
    asked = (study(), state["model"], state["split"], filters(), rules(), groupings())
    if not state.get("audit") or state["audit"][0] != asked:
        try:
            state["audit"] = asked, _audit(cohort(), rules(), groupings())
        except InputError:  # another study, split or set of rules lacks what a grouping names
            state["by"] = ()
            return _audit(cohort(), rules(), ())
        state["by"] = state["audit"][1].by  # as the study spells them
    return state["audit"][1]


def _first_split(opened: Study) -> str:
    try:
        return opened.audit_split()
    except InputError:
        return EVERY_SPLIT


@memoised(4)
def _cohort(opened: Study, model: str | None, split: str, where: tuple[str, ...]) -> Cohort:
    return select_cohort(opened, model, split, where=where)


def _audit(faces: Cohort, chosen: Rules, by: tuple[str, ...]) -> Audit:
    """All viewers of a study share one copy."""
    return memo_of(faces.study).get(
        "audit", (faces, chosen, by), lambda: Audit.of(faces, chosen, by=by), keep=6
    )
