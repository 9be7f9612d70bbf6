"""The entry point: the four pages and the bar that leads to them."""

from collections.abc import Callable
from importlib import import_module

import streamlit as st

# Streamlit's own margins would push the main charts below the fold of a laptop's screen.
_COMPACT = """<style>
[data-testid=stMainBlockContainer] {padding: 3.9rem 1.6rem 2rem}
[data-testid=stElementContainer][data-stale=true] {opacity: 1}
</style>"""


def _view(module: str) -> Callable[[], None]:
    """A page that is imported when it is first opened, so that the landing page does not wait for the others."""
    return lambda: import_module(f"dashboard.views.{module}").show()


def main() -> None:
    st.set_page_config(page_title="Learning to Aggregate", page_icon="∑", layout="wide")
    st.html(_COMPACT)
    pages = [
        st.Page(_view("bags"), title="Bags", url_path="bags", default=True),
        st.Page(_view("measures"), title="Measures", url_path="measures"),
        st.Page(_view("learn"), title="Learn", url_path="learn"),
        st.Page(_view("studies"), title="Studies", url_path="studies"),
    ]
    st.navigation(pages, position="top").run()


# Worker processes import this file too.
if __name__ == "__main__":
    main()
