"""Charts: pure functions from results to Plotly figures."""
