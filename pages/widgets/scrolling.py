"""Bringing something into view when a control elsewhere on the page has changed it."""

import streamlit as st

_scroller = st.components.v2.component(
    "trustskin_scroller",
    js="""
    export default function ({ data }) {
      if (window.trustskinScrolledFor === data) return;
      window.trustskinScrolledFor = data;
      document.querySelector("[data-testid=stMain]").scrollTo({ top: 0 });
    }
    """,
)


def scroll_to_top(occasion: str) -> None:
    """It happens once for each occasion, however often the page is drawn."""
    _scroller(data=occasion, height=0)
