"""The Streamlit dashboard: widgets and layout over `ltacore`."""
