"""The pages. Their addresses are part of the public interface."""

from importlib import import_module

import streamlit as st

FAMILIES = ("bags", "matches", "measures", "criteria")
PAGES = (*FAMILIES, "learn", "studies")


def page(name: str) -> st.Page:
    """A page's code is imported when it is first opened, so that the landing page does not wait for the others."""
    return st.Page(
        lambda: import_module(f"dashboard.views.{name}").show(),
        title=name.capitalize(),
        url_path=name,
        default=name == PAGES[0],
    )
