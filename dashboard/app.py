"""The entry point: the pages and the bar that leads to them."""

import warnings

import streamlit as st

from dashboard import internals, jobs, memory
from dashboard.navigation import PAGES, page
from ltacore.errors import DataWarning

_NAME = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 196 24" fill="#2585cf">
<path d="M0 3h5v17H0zM7 10h5v10H7zM14 15h5v5h-5z"/>
<text x="26" y="18" textLength="166" style="font: 600 15px sans-serif">Learning to Aggregate</text>
</svg>"""


# Pages show the models' caveats themselves.
warnings.simplefilter("ignore", DataWarning)
jobs.make_way()
st.set_page_config(page_title="Learning to Aggregate", page_icon="⚖️", layout="wide")
internals.adapt_page(memory.cookie_script())
st.logo(_NAME)
opened = st.navigation([page(name) for name in PAGES], position="top")
st.session_state.setdefault("first_page", opened.title.lower())
opened.run()
