"""The entry point: the pages and the bar that leads to them."""

import warnings

import streamlit as st

from dashboard import jobs
from dashboard.history import keep_history_short
from dashboard.navigation import PAGES, page
from ltacore.errors import DataWarning

# Streamlit's own margins would push the main charts below the fold of a laptop's screen. Its fading of what is
# about to be redrawn slows a slider.
_COMPACT = """<style>
[data-testid=stMainBlockContainer] {padding: 3.9rem 1.6rem 2rem}
[data-testid=stElementContainer][data-stale=true] {opacity: 1; transition: none}
[data-testid=stFileUploaderDropzone] {padding: 0.4rem; min-height: 0}
[data-testid=stFileUploaderDropzoneInstructions] {display: none}
[data-testid=stLayoutWrapper]:has(> .st-key-unseen, > .st-key-back_button) {display: none}
@media (max-width: 640px) {
    .st-key-question {display: none}
    .st-key-sliders {display: grid; grid-template-columns: 1fr 1fr; column-gap: 1.2rem}
}
</style>"""
_NAME = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 196 24" fill="#2585cf">
<path d="M0 3h5v17H0zM7 10h5v10H7zM14 15h5v5h-5z"/>
<text x="26" y="18" textLength="166" style="font: 600 15px sans-serif">Learning to Aggregate</text>
</svg>"""


# Pages show the models' caveats themselves.
warnings.simplefilter("ignore", DataWarning)
jobs.make_way()
st.set_page_config(page_title="Learning to Aggregate", page_icon="⚖️", layout="wide")
st.html(_COMPACT)
keep_history_short()
st.logo(_NAME)
st.navigation([page(name) for name in PAGES], position="top").run()
