"""The peer of the dashboard benchmark: one slider and some Plotly charts, with no computation."""

import plotly.graph_objects as go
import streamlit as st

st.set_page_config(layout="wide")
value, count = st.slider("Value", 0, 100, 50), int(st.query_params["charts"])
for column, chart in zip(st.columns(min(count, 4)) * count, range(count), strict=False):
    figure = go.Figure(go.Scatter(y=[(x * value + chart) % 101 for x in range(100)]), {"height": 250})
    column.plotly_chart(figure, key=f"chart-{chart}")
