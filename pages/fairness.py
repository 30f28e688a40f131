"""How well the model does for each group, the gaps between groups, and whether they are real."""

import streamlit as st

from pages.widgets import url_widgets
from pages.widgets.page_view import PageView
from pages.widgets.results import audit_or_stop, draw, headline, say, section, tabs
from trustskin_core.output.sections import Caveat, Level, Verdict
from trustskin_core.questions.answer.verdicts import verdicts_with_picture
from trustskin_core.questions.answer.warnings import main_warnings, warnings
from trustskin_core.questions.gaps.sections import gap_plots, tabs_for
from trustskin_core.questions.question import Maker
from trustskin_core.report.topics import topic_of

st.title("Where do the groups differ?", anchor=False)
result, view = audit_or_stop("answer"), PageView()
topic = topic_of(result)
found = next(iter(topic.answer(result, view)), "")
first, *rest = found.sentences if isinstance(found, Verdict) else [str(found)]
with st.container(key="finding", gap="xsmall"):
    headline(first)
    # It may give the reason for having no verdict, or take a gap back.
    say(" ".join(rest[:1]))

main = [each for each in main_warnings(result, view) if isinstance(each, Caveat)]
draw(each for each in main if each.level is Level.ERROR)


def warned(make: Maker) -> Maker:
    """The warnings stand under the picture, on every tab."""
    under = [each for each in main if each.level is not Level.ERROR]
    return lambda *asked: [*make(*asked), *under]


if result.overall.n:
    parts = tabs_for(result) | {title: {title: make} for title, make in topic.sections.items()}
    parts["Gaps"] = {"": verdicts_with_picture, "The paper's plots": gap_plots, **parts["Gaps"]}
    for sections in parts.values():
        opening = next(iter(sections))
        sections[opening] = warned(sections[opening])
    tabs(parts, result, view, "fairness-tab")
else:
    view.chosen["every_picture"] = True
    section(warned(next(iter(topic.sections.values()), topic.table)), result, view)

if notes := url_widgets.expander("notes", "The rest of the answer, and other warnings and notes"):
    with notes:
        say(" ".join(rest[1:]))
        draw(each for each in warnings(result, view) if each not in main)
view.finish()
