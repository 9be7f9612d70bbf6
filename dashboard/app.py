"""The entry point: the four pages and the bar that leads to them."""

import warnings

import streamlit as st

from dashboard import jobs
from dashboard.navigation import PAGES, page
from ltacore.errors import DataWarning

# Streamlit's own margins would push the main charts below the fold of a laptop's screen.
_COMPACT = """<style>
[data-testid=stMainBlockContainer] {padding: 3.9rem 1.6rem 2rem}
[data-testid=stElementContainer][data-stale=true] {opacity: 1}
</style>"""


# Pages show the models' caveats themselves.
warnings.simplefilter("ignore", DataWarning)
jobs.make_way()
st.set_page_config(page_title="Learning to Aggregate", page_icon="⚖️", layout="wide")
st.html(_COMPACT)
st.navigation([page(name) for name in PAGES], position="top").run()
