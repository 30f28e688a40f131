"""The tuning view. It runs in the browser, because a Streamlit slider reports only on release."""

import secrets
from dataclasses import asdict
from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets import server, session
from trustskin_core.fairness.cohort import Cohort
from trustskin_core.memo import memoised
from trustskin_core.output.style import GROUP_COLOURS, OVERRIDE_COLOUR
from trustskin_core.output.table import THIN_CELL
from trustskin_core.thresholds.tuning import slider_steps, tuning_data
from trustskin_core.tone.groups import assign_groups
from trustskin_core.tone.rules import Rules

KEY = "tuner"
METHODS = ("ita", "hl")
_HERE = Path(__file__).parent
# Streamlit takes one module of JavaScript, so these files are joined and share one scope.
_SCRIPTS = ("numbers", "plots", "results", "panel", "tuner")

_component = st.components.v2.component(
    "trustskin_tuner",
    css=(_HERE / "tuner.css").read_text(encoding="utf-8"),
    js="\n".join((_HERE / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS),
)


def tuner(metric: str = "recall", plot_height: int = 300) -> None:
    """Moves reach the session's rules. What was clicked or lassoed is then in `picked()`."""
    cohort, rules, pinned = session.cohort(), session.rules(), session.pinned()
    steps = {method: slider_steps(cohort, rules, method) for method in METHODS}
    show_faces = cohort.study.manifest.settings is not None and not session.faces_hidden()
    data = _counts(cohort, rules.without_thresholds(), steps) | {
        "thresholds": _thresholds(rules),
        "pinned": pinned and _thresholds(pinned),
        "metric": metric,
        "lasso": (picked() or {}).get("polygon"),
        "plotHeight": plot_height,
        "thinCell": THIN_CELL,
        "colours": GROUP_COLOURS | {"override": OVERRIDE_COLOUR},
        "thumbnails": server.thumbnails_url(cohort.study) if show_faces else None,
    }
    _component(key=KEY, data=data, on_moved_change=_moved, on_picked_change=_picked)


def picked() -> dict[str, Any] | None:
    return st.session_state.get("picked")


def forget_picked() -> None:
    st.session_state.pop("picked", None)


def _thresholds(rules: Rules) -> dict[str, dict[str, float]]:
    both = {method: asdict(getattr(rules, method)) for method in METHODS}
    return {method: {end: rule[end] for end in ("dark", "light")} for method, rule in both.items()}


def _moved() -> None:
    if moved := st.session_state[KEY].get("moved"):
        session.change_rules(
            *(f"{name}.{end}={moved[name][end]}" for name in METHODS for end in ("dark", "light"))
        )


def _picked() -> None:
    if choice := st.session_state[KEY].get("picked"):
        st.session_state["picked"] = choice


@memoised(8)
def _counts(cohort: Cohort, rules: Rules, steps: dict[str, tuple[float, ...]]) -> dict[str, Any]:
    data = tuning_data(cohort, assign_groups(cohort.colours, rules), steps)
    return data | {"revision": secrets.token_hex(8)}
