"""Drag the thresholds and bounds, and watch the groups, gaps and faces follow."""

import numpy as np
import pandas as pd
import streamlit as st

from pages.widgets import address, session, url_widgets
from pages.widgets.advice import advice
from pages.widgets.faces import tone_tiles
from pages.widgets.gallery import gallery, group_heading
from pages.widgets.page_view import PageView
from pages.widgets.results import audit_or_stop
from pages.widgets.text import plain
from pages.widgets.tuner import tuner
from trustskin_core.output.units import in_points
from trustskin_core.questions.continuous.figures import TITLES
from trustskin_core.questions.gaps.caveats import nothing_to_audit
from trustskin_core.questions.thresholds.suggested import Suggestion, suggestions
from trustskin_core.report.audit import Audit
from trustskin_core.report.topics import no_answer
from trustskin_core.report.tuner import Choice, choices, shown_gaps
from trustskin_core.stats.gaps import GAP_TITLES
from trustskin_core.tone.groups import METHOD_TITLES, SWEPT_MEASURES, measure_of
from trustskin_core.tone.rules import Rules

BESIDE = 5
# Streamlit's theme has no setting for the margins at the sides.
WHOLE_SCREEN = """<style>
[data-testid=stMainBlockContainer] { padding-inline: 1.75rem !important; }
[data-testid=stMainBlockContainer] > [data-testid=stVerticalBlock] { gap: 0.5rem; }
[data-testid=stMain] h1 { padding: 0 0 0.9rem; }
/* The suggestions take the gallery's place, so that the plots that they change stay as they are. */
.st-key-tuning { position: relative; }
.st-key-tuning:has(.st-key-suggestions) { --lower: hidden; }
.st-key-tuning > :has(> .st-key-suggestions) {
  position: absolute; inset: auto 0 0; overflow: hidden auto;
  height: calc(min(18.8vh, 60px + 12vh) + 5.5rem);
}
</style>"""


def boundary_faces(result: Audit, method: str) -> None:
    grouping, rule = result.methods[method].grouping, getattr(result.rules, method)
    values = measure_of(result.cohort.colours, SWEPT_MEASURES[method], result.rules)
    free = ~result.groups.held(method)
    unit = "ITA {:g}°" if method == "ita" else "L* {:g}"
    for threshold, sides in ((rule.dark, ("Dark", "Medium")), (rule.light, ("Medium", "Light"))):
        for column, group, side in zip(
            st.columns(2, gap="medium"), sides, ("under", "over"), strict=True
        ):
            members = np.flatnonzero(grouping.members(group) & free)
            if len(members) > BESIDE:
                members = members[
                    np.argpartition(np.abs(values[members] - threshold), BESIDE)[:BESIDE]
                ]
            with column.container(gap="xsmall", key=f"{group}-{side}"):
                group_heading(group, f"just {side} {unit.format(threshold)}")
                nearest = members[np.argsort(values[members])]
                gallery(tone_tiles(result, nearest, ring_overrides=False, places=2), BESIDE)


def suggest(result: Audit, beside: str) -> None:
    """Each method's suggestions, under its plot."""
    for column, (method, title) in zip(st.columns(2), METHOD_TITLES.items(), strict=True):
        rows = column.container(gap="xxsmall")
        for name, each in suggestions(result, method).items():
            with rows.container(horizontal=True, vertical_alignment="center", gap="xxsmall"):
                label, key = plain(f"Set {title} to {each.aim}"), f"suggest-{method}-{name}"
                st.button(label, key, on_click=_follow, args=(each, beside), size="small")
                st.caption(plain(each.detail), width="content")
    st.caption("None of these looks at the predictions. Choose one before you see the gaps.")


def _follow(suggestion: Suggestion, beside: str) -> None:
    session.change_rules(*suggestion.settings)
    if suggestion.method not in ("hl", beside):  # its plot comes into view
        address.put("beside", suggestion.method)


def choose(offered: dict[str, Choice]) -> dict[str, str]:
    """The plot on the left, and in a menu what the heatmaps show."""
    left, chosen = offered.pop("beside"), {}
    if len(left.options) > 1:
        chosen["beside"] = url_widgets.buttons(
            "beside", *left, label_visibility="collapsed", size="small"
        )
    if offered:
        with st.popover("Heatmaps", type="tertiary"):
            chosen |= {name: url_widgets.buttons(name, *each) for name, each in offered.items()}
    return chosen


def compare_with_pinned(result: Audit) -> None:
    """With nothing pinned, exploratory rules stand beside the published ones, on the same tone."""
    rules = session.pinned()
    if rules is None and not result.exploratory:
        return
    both = {"Pinned": session.audit(rules)} if rules else {"Published": result.untuned}
    both["Current"] = result
    with st.container(border=True, key="pinned-rules"):
        if rules:
            _heading(rules)
        rows = [
            {"Method": audit.methods[name].grouping.title, "Rules": which}
            | {
                group: f"{audit.methods[name].sizes[group]:,}"
                for group in ("Light", "Medium", "Dark")
            }
            | dict(_gap_cell(*each) for each in shown_gaps(audit, name).items())
            for name in result.swept
            for which, audit in both.items()
        ]
        st.table(pd.DataFrame(rows).map(plain), hide_index=True, border="horizontal")


def _gap_cell(gap: str, value: float | None) -> tuple[str, str]:
    heading = f"{(GAP_TITLES | TITLES)[gap]} gap"
    if value is None:
        return heading, "undefined"
    return heading, in_points(value) if gap in GAP_TITLES else f"{value:.3f}"


def _heading(rules: Rules) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Pinned against current", anchor=False)
        st.button("Go back to the pinned rules", on_click=session.set_rules, args=(rules,))
    described = " ".join(rules.changes()) or "the default rules"
    if rules == Rules.paper():
        described = "the paper's method"
    st.caption(plain(f"Pinned (dotted lines): {described}"))


result, view = session.audit(), PageView()

st.html(WHOLE_SCREEN)
with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
    st.title(
        "Tune",
        anchor=False,
        width="content",
        help="Drag a threshold or a bound, or tab to it and use the arrow keys. Click a point, a "
        "bar, a cell or a count, or lasso points, to see those faces. Click a face to open it. An "
        "orange cell is worse than everyone's value, and a blue one better.",
    )
    address.link("rules", "Rules and groups")
    address.link("thresholds", "Threshold sensitivity")
    st.space("stretch")
    chosen = choose(choices(result))
    suggesting = url_widgets.toggle("suggest", "Suggest")
    if session.pinned():
        st.button("Unpin", type="tertiary", on_click=session.pin, args=(None,), width=95)
    else:
        st.button("Pin these rules", type="tertiary", on_click=session.pin_current, width=95)
audit_or_stop("colours")

with st.container(key="tuning", gap=None):
    tuner(result, view, 0.3, **chosen)
    if suggesting:
        with st.container(key="suggestions", gap="xxsmall"):
            suggest(result, chosen.get("beside", "ita"))
if reason := no_answer(result) if result.model else nothing_to_audit(result.cohort):
    st.info(advice(reason))
if result.exploratory:
    st.warning(
        "These rules are exploratory. Moving thresholds can tune a gap into being: test it under "
        "Threshold sensitivity."
    )
compare_with_pinned(result)

st.header("Either side of each boundary", anchor=False)
boundary_faces(result, result.shown(view, SWEPT_MEASURES)[0])
view.finish()
