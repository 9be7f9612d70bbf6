"""Pure functions from results to Plotly figures. Nothing imports them until a chart is wanted."""
