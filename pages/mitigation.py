"""Accuracy against each gap, for the strategies that `trustskin mitigate` compared."""

from functools import partial

import streamlit as st

from pages.widgets import session
from pages.widgets.charts import chart
from pages.widgets.choices import choose_method_name
from pages.widgets.later import Later
from pages.widgets.results import bullets, choose_gap, show
from pages.widgets.text import plain
from trustskin_core.errors import InputError
from trustskin_core.memo import memoised
from trustskin_core.mitigation.mitigation import Mitigation
from trustskin_core.mitigation.plots import change_plot, trade_off_plot
from trustskin_core.mitigation.stored_runs import StoredRuns
from trustskin_core.report.mitigation_tables import gap_table, group_table
from trustskin_core.study.study import Study
from trustskin_core.tone.rules import Rules


# The study is kept with the result, so that no other can take its id.
@memoised()
def stored(study: Study) -> StoredRuns:
    return StoredRuns.read(study)


@memoised(8)
def compared(runs: StoredRuns, rules: Rules) -> Mitigation:
    return Mitigation(runs, rules)


st.title("Mitigation", anchor=False)
try:
    with st.spinner("Reading the runs"):
        runs = stored(session.study())
except InputError as absent:
    st.info(plain(str(absent)))
    st.stop()
result, later = compared(runs, session.rules()), Later()
st.caption(plain(f"{result.description} The sidebar's model and split play no part."))

with st.container(horizontal=True, gap="medium"):
    method = choose_method_name(session.audit(), list(result.groupings))
    gap = choose_gap()
# One job for each strategy, so that the next move of a slider need not wait for them all.
jobs = {f"{method} {name}": partial(result.outcome, method, name) for name in runs.predicted}
ready = all([later.ready(result, name, work) for name, work in jobs.items()])
answer, *reasons = result.verdicts(method, gap) if ready else ["Working out the intervals…"]

with st.container(border=True, key="verdict"):
    st.markdown(f"**{plain(answer)}**")
outcomes = result.outcomes(method, intervals=ready)
left, right = st.columns(2, gap="medium")
with left:
    chart(trade_off_plot(outcomes, gap, result.title(method)), "mitigation-trade-off")
with right:
    chart(change_plot(outcomes, gap), "mitigation-change")
with st.container(key="reasons"):
    st.markdown(bullets([*reasons, *result.caveats(method)]))
show(gap_table(result, method, gap, intervals=ready))
show(group_table(result, method, intervals=ready))
later.finish()
