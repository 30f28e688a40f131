"""The face that a reviewer has opened, with its buttons and keys."""

import getpass
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from starlette.routing import Route

from pages.widgets import access, address, posting
from pages.widgets.advice import reworded
from pages.widgets.marker.evidence import answers_html, description, pictures
from trustskin_core.errors import InputError
from trustskin_core.questions.review.marks import (
    add_mark,
    add_note,
    filed_as,
    kinds_under,
    known_classes,
    own_marks,
    said,
    withdraw_fault,
)
from trustskin_core.report.audit import Audit
from trustskin_core.study.study import Study
from trustskin_core.study.ties import rows_named

_KEY = "open-face"
# How many faces a held arrow key can run ahead of the page.
_AHEAD = 30


def marker(
    result: Audit,
    row: int,
    queue: np.ndarray,
    marks: pd.DataFrame,
    opacity: float,
    on_move: Callable[[int], None],
    order: str,
) -> None:
    """`order` changes whenever the queue is chosen or sorted in another way."""
    study = result.cohort.study
    model = filed_as(result.model, study.target)
    views, view, html = pictures(result, row, address.value("view"), opacity)
    here = marks[marks["row"] == row]
    face = {
        **study.keys(np.array([row]))[0],
        "model": result.model,
        "target": study.target,
        "label": str(study.labels["label"][row]),
        "about": description(result, row),
        "pictures": html,
        "answers": answers_html(result, row),
        "views": views,
        "view": view,
        "kinds": kinds_under(study.target),
        "classes": [] if study.target else _other_classes(study, row, marks),
        "order": order,
        "own": {name: own_marks(here, row, name, model) for name in set(here["reviewer"])},
        "others": [
            {
                "reviewer": each["reviewer"],
                "under": each["model"] if each["model"] != model else "",
                "said": ": ".join(filter(None, (said(each), each["note"]))),
            }
            for each in here.fillna("").to_dict("records")
        ],
        # Others on the network are not the user who started the server.
        "account": getpass.getuser() if access.is_private() else "",
    }

    def moved() -> None:
        if wanted := st.session_state[_KEY].get("moved"):
            on_move(wanted["row"])
            if wanted["view"]:
                address.put("view", wanted["view"])

    # A mark names its own target, since one that was not sent may arrive under another.
    stored = study.for_expression
    line = posting.connection(stored, stored) if access.may_mark() else {}
    posting.component("marker")(
        key=_KEY,
        data=face | _place(row, queue) | line,
        on_moved_change=moved,
        on_lost_change=lambda: None,
    )


def _other_classes(study: Study, row: int, marks: pd.DataFrame) -> list[str]:
    """Those that reviewers typed come last, so that the others keep their keys."""
    names = dict.fromkeys([*known_classes(study), *marks["right_label"].dropna()])
    return [each for each in names if each != study.labels["label"][row]]


def _place(row: int, queue: np.ndarray) -> dict[str, Any]:
    """The face's position in the queue. A face outside the queue takes the last position shown."""
    found = np.flatnonzero(queue == row)
    at = int(found[0]) if len(found) else min(st.session_state.get("review-place", 0), len(queue))
    st.session_state["review-place"] = at
    before, after = queue[max(0, at - _AHEAD) : at], queue[at + len(found) : at + _AHEAD]
    return {
        "row": row,
        "near": [*before.tolist(), row, *after.tolist()],
        "place": f"{at + 1:,} of {len(queue):,}" if len(found) else "Not in this list",
    }


def routes() -> list[Route]:
    return [posting.posted("marks", Study, _save)]


def _save(study: Study, sent: list[dict[str, Any]]) -> object:
    """Save marks. Each holds only what changed, so that one tab cannot undo another tab's work.

    One that can never be saved is reported, and does not hold up the others.
    """
    refused = ""
    for each in sent:
        row, who = int(rows_named(study, [str(each["image"])])[0]), str(each["reviewer"])
        try:
            if row < 0 or study.keys(np.array([row]))[0]["digest"] != each["digest"]:
                raise InputError("The photo has changed.")
            model, target = each["model"], each.get("target")
            if each.get("withdraw"):
                besides, kinds = filed_as(model, target), kinds_under(target)
                withdraw_fault(study, row, reviewer=who, besides=besides, kinds=kinds)
            if "note" in each:
                note, was = str(each["note"]), str(each.get("was", ""))
                add_note(study, row, note, was=was, reviewer=who, model=model, target=target)
            if "kind" in each:
                kind, label = each["kind"] or None, each["right_label"]
                add_mark(
                    study, row, kind, reviewer=who, model=model, target=target, right_label=label
                )
        except InputError as error:
            refused = f"The mark on {each['image']} was not saved. {reworded(error)}"
    return {"refused": refused}
