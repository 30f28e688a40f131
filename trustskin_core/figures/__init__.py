"""Plotly figures and pictures, drawn from an audit. Nothing here knows about Streamlit."""
