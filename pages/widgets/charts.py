"""Showing a figure."""

import re
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import plotly.io
import streamlit as st

from pages.widgets.server import PLOTLY_ADDRESS
from trustskin_core.compute import remember
from trustskin_core.output.sections import Plot
from trustskin_core.output.style import as_text

_USUAL_HEIGHT = 450

# The browser applies the page's theme. A template would be copied into every figure for nothing.
plotly.io.templates.default = None

_component = st.components.v2.component(
    "trustskin_chart",
    html='<div class="chart" role="figure" aria-busy="true"><b></b><span></span><div></div></div>',
    css="""
    .chart { color: var(--st-text-color); background: var(--st-background-color);
             font-family: var(--st-font); transition: color 1ms; contain: size layout;
             display: flex; flex-direction: column; }
    .chart > b:not(:empty) { line-height: 1.3; padding-top: 0.4rem; }
    .chart > span { font-size: 0.87rem; line-height: 1.3; opacity: 0.8; }
    .chart > div { flex: 1; contain: size; }
    """,
    js=Path(__file__).with_name("chart.js").read_text(encoding="utf-8"),
    isolate_styles=False,
)


def chart(figure: go.Figure, key: str) -> None:
    """Draw a figure. With a stable key, the browser updates it in place when a slider moves."""
    _show(_packed(figure), key)


def show_plot(plot: Plot) -> None:
    owner = plot if plot.owner is None else plot.owner
    _show(remember(owner, ("chart", plot.name), None, lambda: _packed(plot.draw())), plot.name)


def _packed(figure: go.Figure) -> dict[str, Any]:
    title = figure.layout.title
    return {
        "figure": figure.to_json(),
        "height": figure.layout.height or _USUAL_HEIGHT,
        "title": as_text(title.text or ""),
        "subtitle": as_text(title.subtitle.text or ""),
    }


def _show(packed: dict[str, Any], key: str) -> None:
    data = packed | {"name": key, "library": PLOTLY_ADDRESS}
    # Streamlit refuses a double underscore in a component's key, and keys hold users' names.
    _component(key=re.sub("_(?=_)", "_-", key), data=data, height=packed["height"])
