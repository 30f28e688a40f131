"""Showing a figure."""

import plotly.graph_objects as go
import streamlit as st

_CONFIG = {
    "displaylogo": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
}


def chart(figure: go.Figure, key: str) -> None:
    """With a stable key, the browser updates the chart in place when a slider moves."""
    st.plotly_chart(figure, key=key, config=_CONFIG | {"toImageButtonOptions": {"filename": key}})
