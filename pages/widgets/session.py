"""What the address means: a viewer's study, target, model, split, filters, rules and audit.

Any part of the address that does not fit the study is taken out with a notice. The page
therefore always shows what `trustskin audit` gives for its address.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import streamlit as st

from pages.widgets import access, address, moves, notices
from pages.widgets.memory import collect
from trustskin_core.cohorts.cohort import Cohort, select_cohort
from trustskin_core.compute import cached, remember
from trustskin_core.errors import InputError, joined, unknown
from trustskin_core.report.audit import Audit
from trustskin_core.runtime.bundle import DEMO
from trustskin_core.runtime.serving import STUDY_VARIABLE
from trustskin_core.study.ratings.store import ratings_of
from trustskin_core.study.runs import likely_pools, runs_named
from trustskin_core.study.study import EVERY_SPLIT, Study, stored_folder
from trustskin_core.study.targets import targets_of, under_target
from trustskin_core.study.tone_choice import under_tone
from trustskin_core.study.watched import watched
from trustskin_core.tables.names import split_name
from trustskin_core.tables.targets import EXPRESSION, target_name
from trustskin_core.tone.rules import AUTO, PAPER, Rules

# What a link's `pin` may name in place of settings, or as the rules that its settings change.
_NAMED_PINS = {PAPER: Rules.paper(), "defaults": Rules()}
_OPENED: set[str] = set()


def refresh(*, or_demo: bool = False) -> None:
    """Read the address and any changes to the study.

    Do this once a run, to see one consistent state.

    With `or_demo`, the demo stands in for a study that cannot be opened, and the address is left
    as it is for when the study is found again.
    """
    state = st.session_state
    try:
        state["stand_in"] = False
        _open(_study_path())
    except (InputError, OSError) as error:
        if not or_demo:
            raise InputError(str(error)) from error
        notices.say(joined(error, "Meanwhile the demo is open."))
        state["stand_in"] = True
        _open(str(DEMO))
    _fit_target()
    split = address.value("split") and split_name(address.value("split"))
    state["model"] = _fitting("model", address.value("model"), models(), _first_model())
    state["split"] = _fitting("split", split, splits(), _first_split())
    if address.value("faces") not in ("", "hidden"):
        notices.say(f"The link's faces={address.value('faces')} was taken as faces=hidden.")
        hide_faces(True)
    if not state["stand_in"]:
        _fit_tones()
        address.put("where", *_fitting_filters(filters()))
        audit()
        address.place().remember()


def _open(path: str) -> None:
    state, shared = st.session_state, watched(path)
    asked = state.pop("catch_up", False)
    if shared.due or (asked and shared.behind):
        with st.spinner("Opening the study"):
            shared.study(catch_up=asked)
    opened = shared.study()
    if "study" in state and state["study"] is not opened:
        if state["study"].folder != opened.folder:
            state["picked"] = None
        state["study"], state["view"], state["audit"] = opened, None, None
        collect()
    state["study"], state["opened"] = opened, path
    # A run that only delivers slow statistics keeps the old ratings, or they would start over.
    if not state.pop("following", False):
        state["ratings"] = ratings_of(opened)


def _study_path() -> str:
    named = address.value("study")
    if not named:
        return _served()
    if named == "demo":
        return str(DEMO)
    if not access.is_private():
        notices.say(f"The link's study was not opened. {access.why_not_private()}")
        address.put("study")
        return _served()
    # Windows would log in to the other machine just to look.
    if named.replace("\\", "/").startswith("//") and named not in _OPENED:
        raise InputError(f"A link cannot open {named}, on another machine. Open it on Data.")
    return named


def _served() -> str:
    return (access.has_token() and os.environ.get(STUDY_VARIABLE)) or str(DEMO)


def _fit_target() -> None:
    state = st.session_state
    state["view"] = stored_study()
    if not (given := address.value("target")) or state["stand_in"]:
        return
    try:
        if name := target_name(given):
            state["view"] = under_target(stored_study(), name)
    except InputError as error:
        notices.say(joined(error, "The page is about the expression instead."))
    address.put("target", *filter(None, [study().target]))


def _fitting(name: str, given: str, options: Sequence[str], default: str | None) -> str | None:
    if given in options:
        return given
    if given and not st.session_state["stand_in"]:
        if options:
            notices.say(f"{unknown(name, given, options)} The page shows {default!r} instead.")
        else:
            notices.say(f"The study has no predictions, so the {name} {given!r} was ignored.")
        address.put(name)
    return default


def _fit_tones() -> None:
    for chosen, put in ((rules(), set_rules), (pinned(), pin)):
        try:
            under_tone(study(), chosen.tone if chosen else AUTO)
        except InputError as error:
            notices.say(joined(error, "The best tone that the study supports is used."))
            put(replace(chosen or Rules(), tone=AUTO))


def _fitting_filters(where: tuple[str, ...]) -> tuple[str, ...]:
    """The filters as the study spells them, without any that it refuses or that leave no face."""
    if not where:
        return ()
    try:
        return _cohort(study(), model(), split(), where).under(rules().tone).where
    except InputError:
        earlier = _fitting_filters(where[:-1])
    try:
        return _cohort(study(), model(), split(), (*earlier, where[-1])).under(rules().tone).where
    except InputError as error:
        notices.say(joined(f"The filter {where[-1]} was taken out.", error))
        return earlier


def catch_up() -> None:
    st.session_state["catch_up"] = True


def study_path() -> str:
    return st.session_state["opened"]


def switch_study(path: str) -> None:
    """Show this viewer another study. The rules stay as they are, and the model if it has one."""
    if not access.is_private():
        raise InputError(access.why_not_private())
    opened = watched(path).study()
    folder = stored_folder(opened).path.resolve()
    name = "demo" if folder == DEMO.resolve() else str(folder)
    _OPENED.add(name)
    address.put("study", *([] if folder == Path(_served()).resolve() else [name]))
    _keep_what_fits(opened, address.value("target"))
    address.put("split")
    address.forget_pages()


def choose_target(chosen: str) -> None:
    _keep_what_fits(stored_study(), chosen)


def _keep_what_fits(opened: Study, target: str) -> None:
    """Choose this target if the study has it. The model stays if it predicts that."""
    if target in targets_of(opened):
        address.put("target", target)
        with suppress(InputError):  # the next run says what is wrong with its values
            opened = under_target(opened, target)
    else:
        address.put("target")
    if address.value("model") not in opened.models:
        address.put("model")


def targets() -> list[str]:
    return [EXPRESSION, *targets_of(stored_study())]


def study() -> Study:
    """The study with the chosen target's labels and predictions."""
    return st.session_state["view"]


def stored_study() -> Study:
    """The study as it is on disk. Whatever changes a study starts from this."""
    return st.session_state["study"]


def model() -> str | None:
    return st.session_state["model"]


def models() -> list[str]:
    """Each model, then the runs that can be pooled, with any that the address names."""
    own, named = study().models, address.value("model")
    # Neither continuous values nor guided ratings can be pooled.
    if study().is_continuous or ratings_of(study()).for_groups.sample:
        return list(own)
    pools = likely_pools(own)
    with suppress(InputError):
        pools += [named] if runs_named(own, named)[1:] else []
    return list(dict.fromkeys([*own, *pools]))


def split() -> str:
    return st.session_state["split"]


def splits() -> list[str]:
    return list(dict.fromkeys([*study().splits, EVERY_SPLIT]))


def choose(name: str, chosen: str) -> None:
    """Choose the `model` or the `split`."""
    usual = _first_model() if name == "model" else _first_split()
    address.put(name, *([] if chosen == usual else [chosen]))


def rules() -> Rules:
    return replace(_rules("set"), tone=AUTO) if st.session_state["stand_in"] else _rules("set")


def set_rules(new: Rules) -> None:
    moves.take()
    _put_rules("set", new)


def change_rules(*settings: str) -> None:
    """Apply `KEY=VALUE` settings. If they are refused, the rules stay and a notice says why."""
    moves.take()
    try:
        changed = rules().set(*settings)
        under_tone(study(), changed.tone)
        set_rules(changed)
    except InputError as error:
        notices.refuse(str(error))


def _put_rules(name: str, new: Rules) -> None:
    named = [word for word, each in _NAMED_PINS.items() if each == new and name == "pin"]
    settings = named or new.changes()
    address.put(name, *settings)
    st.session_state[f"rules-{name}"] = settings, new


def _rules(name: str) -> Rules:
    settings, read = st.session_state.get(f"rules-{name}", ([], Rules()))
    if settings != (given := address.values(name)):
        named = _NAMED_PINS if name == "pin" else {}
        start = next((named[each] for each in given if each in named), Rules())
        read = start.set(*_valid([each for each in given if each not in named]))
        _put_rules(name, read)
    return read


def _valid(settings: list[str]) -> list[str]:
    """The valid settings.

    Those of one rule are tried together, since thresholds depend on each other.
    """
    if not _refusal(settings):
        return settings

    def rule(setting: str) -> str:
        return setting.partition("=")[0].rpartition(".")[0] or "~"  # the overrides' order last

    valid: list[str] = []
    for _, together in groupby(sorted(settings, key=rule), rule):
        group = list(together)
        trials = [group, *(group[:at] + group[at + 1 :] for at in reversed(range(len(group))))]
        passed = next((each for each in trials if not _refusal([*valid, *each])), [])
        valid += passed
        for setting in (each for each in group if each not in passed):
            if why := _refusal([*valid, setting]):
                notices.say(joined(f"The link's {setting} was ignored.", why))
            else:
                valid.append(setting)
    return valid


def _refusal(settings: Iterable[str]) -> str:
    try:
        Rules().set(*settings)
    except InputError as error:
        return str(error)
    return ""


def pinned() -> Rules | None:
    return _rules("pin") if address.values("pin") else None


def pin(chosen: Rules | None) -> None:
    if chosen is None:
        address.put("pin")
    else:
        _put_rules("pin", chosen)


def pin_current() -> None:
    """Pin the rules in force, with any drag that came after the button was drawn."""
    moves.take()
    pin(rules())


def faces_hidden() -> bool:
    return bool(address.value("faces"))


def hide_faces(hidden: bool) -> None:
    address.put("faces", *(["hidden"] if hidden else []))


def groupings() -> tuple[str, ...]:
    """The attributes and crossings that this viewer has added, as `--by` names them."""
    return _listed("by")


def set_groupings(by: Sequence[str]) -> None:
    address.put("by", *_audit(cohort(), rules(), tuple(by)).by)


def filters() -> tuple[str, ...]:
    """This viewer's filters, in the form that `--where` takes."""
    return _listed("where")


def _listed(name: str) -> tuple[str, ...]:
    return () if st.session_state["stand_in"] else tuple(address.values(name))


def cohort() -> Cohort:
    """The faces of the chosen model, split, filters and tone."""
    return _cohort(study(), model(), split(), filters()).under(rules().tone)


def audit(under: Rules | None = None) -> Audit:
    """The same result that `trustskin audit` gives under the sidebar's rules, or under others."""
    if under is not None:
        return _audit(cohort(), under, ())
    # Held in the session, since other viewers could evict it from the cache while it is in use.
    state, asked = st.session_state, (cohort(), rules(), groupings())
    if not state.get("audit") or state["audit"][0] != (*asked, state["ratings"]):
        try:
            found = _audit(*asked)
        except InputError:
            found = _audit(cohort(), rules(), tuple(filter(_can_group_by, groupings())))
        if groupings():
            address.put("by", *found.by)  # as the study spells them
        state["audit"] = (cohort(), rules(), groupings(), state["ratings"]), found
    return state["audit"][1]


def _can_group_by(name: str) -> bool:
    """Another study, split or set of rules may lack the grouping. A notice then says so."""
    try:
        _audit(cohort(), rules(), (name,))
    except InputError as error:
        notices.say(joined(f"The grouping {name!r} was taken out.", error))
        return False
    return True


def _first_model() -> str | None:
    return next(iter(study().models), None)


def _first_split() -> str:
    try:
        return study().audit_split()
    except InputError:
        return EVERY_SPLIT


@cached(4)
def _cohort(opened: Study, of_model: str | None, of_split: str, where: tuple[str, ...]) -> Cohort:
    return select_cohort(opened, of_model, of_split, where=where)


def _audit(faces: Cohort, chosen: Rules, by: tuple[str, ...]) -> Audit:
    """The audit. All viewers of a study share one copy of it."""
    given = faces, chosen, by, st.session_state["ratings"]
    return remember(faces.study, "audit", given, lambda: Audit.of(faces, chosen, by=by), keep=6)
