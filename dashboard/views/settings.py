"""Auto, Manual and Paper, and the sliders that they set."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from dashboard import jobs
from dashboard.widgets import switch

MODES = ("Auto", "Manual", "Paper")


@dataclass(frozen=True)
class Control:
    """One argument of an estimator. `values` are a range, a ladder of numbers, (False, True) or a few words."""

    parameter: str
    label: str
    help: str
    values: Sequence[Any]
    start: Any
    main: bool = True  # the others wait under "More settings"

    def nearest(self, value: Any) -> Any:
        if value in self.values:
            return self.values[self.values.index(value)]
        return min(self.values, key=lambda option: abs(option - value))

    def samples(self, present: Any) -> list[Any]:
        """About eight values across the slider, for a validation curve."""
        return sorted({*self.values[:: max(len(self.values) // 7, 1)], self.values[-1], present})


def ladder(lowest: int, highest: int) -> list[float]:
    """0, then 1, 2 and 5 times each power of ten."""
    steps = (float(f"{digit}e{power}") for power in range(lowest, highest) for digit in (1, 2, 5))
    return [0.0, *steps, float(f"1e{highest}")]


def mode_control(family: str) -> str:
    help = (
        "Auto learns the settings and gives intervals. Moving a slider switches to Manual, which is the quick "
        "penalised fit. Paper sets the published values and turns our additions off."
    )
    return switch("Settings", MODES, f"{family}.mode", label_visibility="visible", width="stretch", help=help)


def control_values(family: str, controls: Sequence[Control], shown: Mapping[str, Any]) -> dict[str, Any]:
    """Move the controls to the values in `shown`, and return where they all stand. Call this before drawing them."""
    values = {}
    for control in controls:
        key = _key(family, control)
        value = control.nearest(shown.get(control.parameter, st.session_state.get(key, control.start)))
        if st.session_state.get(key) != value:
            st.session_state[key] = value
        values[control.parameter] = value
    return values


def show_controls(family: str, controls: Iterable[Control]) -> None:
    def go_manual(key: str, drawn: Any) -> None:
        if st.session_state[key] != drawn:
            st.session_state[f"{family}.mode"] = "Manual"

    for control in controls:
        key = _key(family, control)
        moved = jobs.by_hand(partial(go_manual, key, st.session_state[key]))
        common: dict[str, Any] = {"key": key, "help": control.help, "on_change": moved, "persist_state": "session"}
        if isinstance(control.values, range):
            st.slider(control.label, control.values[0], control.values[-1], **common)
        elif isinstance(control.start, bool):
            st.toggle(control.label, **common)
        elif isinstance(control.start, str):
            st.selectbox(control.label, control.values, **common)
        else:
            st.select_slider(control.label, control.values, format_func="{:g}".format, **common)


def _key(family: str, control: Control) -> str:
    return f"{family}.setting.{control.parameter}"
