"""The grounds for the verdict: each claim with its evidence, and how well the chains have mixed."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard.views.scene import Scene
from dashboard.widgets import show_table
from ltacore.bags.learning import more_draws
from ltacore.evaluation.verdict import claims_table
from ltacore.reading.dataset import Dataset

_WATCHED = {"Orness": "", "The leading scores, at worst": "score_"}


def show(scene: Scene, data: Dataset) -> None:
    if "r_hat" not in (found := scene.model.diagnostics_):
        show_claims(scene)
        return
    left, right = st.columns([3, 2], gap="large")
    with left:
        show_claims(scene)
    with right:
        _chains(scene, found)


def show_claims(scene: Scene) -> None:
    st.markdown("**The claims**")
    if (table := claims_table(scene.verdict())).empty:
        st.write("This fit has no intervals, so it weighs no claims. Auto does.")
        return
    st.write("The verdict makes a claim only if its chance reaches the threshold, and nothing else speaks against it.")
    show_table(table, "claims")


def _chains(scene: Scene, found: dict[str, Any]) -> None:
    st.markdown("**How steady the fit is**")
    agree = "They agree."
    differ = "They still differ, so the numbers are rough. A claim is made only where each run supports it."
    runs = f"The fit was run {found['chains']} times from different starts."
    st.write(f"{runs} {agree if scene.model.converged_ else differ}")
    rows = [
        {
            "what": what,
            "disagreement (R-hat)": round(found[f"{own}r_hat"], 3),
            "independent samples": round(found[f"{own}effective_draws"]),
        }
        for what, own in _WATCHED.items()
        if f"{own}r_hat" in found
    ]
    st.dataframe(pd.DataFrame(rows), hide_index=True, width="content")
    st.caption("Disagreement is near 1 when the runs agree. More samples make the ends of an interval more exact.")
    if (wanted := more_draws(found)) > scene.source.choice("draws", 0):
        st.button(f"Run longer, for {wanted:,} samples", on_click=scene.source.choose, args=("draws", wanted))
