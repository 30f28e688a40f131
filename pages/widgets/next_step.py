"""What to do where a study's photos cannot tell skin from light."""

import streamlit as st

from pages.widgets import access, address
from pages.widgets.advice import advice
from pages.widgets.results import say
from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.questions.answer.basis import ON_RATE_PAGE, PHOTOS, basis_of, step_towards_skin
from trustskin_core.study.ratings.store import GUIDED
from trustskin_core.tone.rules import RATED


def take_step(step: str) -> None:
    """A button if the step is to rate faces, and else the step in words."""
    if not (step.endswith(ON_RATE_PAGE) and access.may_mark()):
        st.markdown(f"**{advice(step)}**")
    elif st.button(step.removesuffix(ON_RATE_PAGE), "rate-next", type="primary"):
        address.go("rate", queue=GUIDED)


def towards_skin(result: CohortAudit) -> bool:
    """Offer the step that makes an answer about photos one about skin. False if there is none."""
    basis = basis_of(result)
    if basis.about == PHOTOS:
        take_step(step_towards_skin(result))
    elif basis.by == RATED:
        say("The answer on Start is about skin all the same, because it uses people's ratings.")
    return basis.about == PHOTOS
