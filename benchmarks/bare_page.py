"""The least that a Streamlit dashboard can be: one slider and one Plotly chart."""

import plotly.graph_objects as go
import streamlit as st

level = st.slider("Threshold", 0.0, 100.0, 67.0, 0.5, key="hl")
st.plotly_chart(go.Figure(go.Bar(x=["Light", "Dark"], y=[100 - level, level])))
