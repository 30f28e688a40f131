"""Rules beyond the sidebar's: further overrides, other scales, and groups by attribute."""

import shlex

import streamlit as st

from pages.widgets import rule_editors, session
from pages.widgets.text import plain

result = session.audit()

st.title("Rules and groups", anchor=False)
st.caption(
    "What you add here applies to every page. Results under rules that nobody published are "
    "marked exploratory."
)

st.header("Overrides", anchor=False)
st.caption(
    plain("Under H*-L*, the first that matches a colour decides. Their bounds are in the sidebar.")
)
rule_editors.overrides(result)

st.header("Scales", anchor=False)
st.caption(plain("Each appears beside ITA and H*-L*. More groups mean fewer faces in each."))
rule_editors.scales(result)

st.header("Attributes", anchor=False)
st.caption("Group by a column of your table, alone or crossed with a tone.")
rule_editors.groupings(result)

st.header("The same on the command line", anchor=False)
command = ["trustskin", "audit", "STUDY", "--split", result.split]
command += ["--model-name", result.model] if result.model else []
for option, given in (("--set", result.rules.changes()), ("--by", session.groupings())):
    command += [part for each in given for part in (option, each)]
st.code(shlex.join(command), language=None, wrap_lines=True)
