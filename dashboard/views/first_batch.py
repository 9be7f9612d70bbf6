"""Planning the first tests, for a visitor who has members but no outcomes yet."""

import re

import streamlit as st

from dashboard.views.next_tests import MOST, listed
from dashboard.widgets import download, show_error
from ltacore.bags.latent import LatentOWA
from ltacore.errors import InputError
from ltacore.workflow.next_tests import first_sheet


def show_planner() -> None:
    options = {"icon": ":material/science:", "type": "tertiary", "key": "planning", "on_change": "rerun"}
    if (place := st.popover("No outcomes yet? Plan tests", **options)).open:  # type: ignore[arg-type]
        with place, st.container(width=640):
            left, right = st.columns([1, 1.3], gap="medium")
            with left, st.container(gap="xxsmall"):
                wishes = _wishes()
            with right:
                _batch(**wishes)


def _wishes() -> dict:
    def kept(name: str) -> dict:
        return {"key": f"plan.{name}", "persist_state": "session"}

    text = st.text_area("Members, with commas or one a line", height=90, **kept("members")).strip()
    members = list(dict.fromkeys(filter(None, map(str.strip, re.split("[\n\t]" if "\n" in text else "[,;\t]", text)))))
    count = st.number_input("Bags to test", 1, MOST, 20, **kept("count"))
    low, high = st.slider("Members in a bag", 1, 20, (2, 5), **kept("sizes"))
    bounds = None
    if st.toggle("Mix them in shares", **kept("mixed")):
        help = "A lowest share above 0 puts every member in every mixture."
        bounds = [end / 100 for end in st.slider("Each one's share (%)", 0, 100, (0, 100), help=help, **kept("shares"))]
    sizes = [len(members)] if bounds and bounds[0] else range(min(low, len(members)), min(high, len(members)) + 1)
    return {"count": count, "members": members, "sizes": sizes, "bounds": bounds}


def _batch(count: int, members: list[str], **wishes: object) -> None:
    if len(members) < 2:
        st.write("Name two members or more. Each will be tested about equally often, and with different partners.")
        return
    try:
        bags = LatentOWA().suggest(count, members=members, warn=False, **wishes)["members"]  # type: ignore[arg-type]
    except InputError as error:
        return show_error(error)
    st.dataframe(bags.map(listed), hide_index=True, height=215)
    download("Download the sheet", "first-tests.csv", lambda: first_sheet(bags), type="primary")
    st.caption(f"{'These are all the bags there are. ' * (len(bags) < count)}Fill in the outcomes, and upload it.")
