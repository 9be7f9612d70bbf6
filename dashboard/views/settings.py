"""Auto, Manual and Paper, and the sliders that they set."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import Any

import streamlit as st

from dashboard.source import Source
from dashboard.steering import steer

MODES = ("Auto", "Manual", "Paper")
MOST_DRAWS = 10_000


@dataclass(frozen=True)
class Control:
    """One argument of an estimator. `values` are a range, a ladder of numbers, (False, True) or a few words."""

    parameter: str
    label: str
    help: str
    values: Sequence[Any]
    start: Any
    main: bool = True  # the first three that are main stand in view, and all others wait under "More settings"
    titles: Mapping[Any, str] = field(default_factory=dict)  # of words that do not explain themselves
    lesson: str = "Regularization"
    is_idle: Callable[[Source], bool] = lambda source: False  # it is then not shown, and keeps its value

    def nearest(self, value: Any) -> Any:
        if value in self.values:
            return self.values[self.values.index(value)]
        if isinstance(self.start, str) or not isinstance(value, Real):
            return self.start
        return min(self.values, key=lambda option: abs(option - value))

    def samples(self, present: Any) -> list[Any]:
        """About eight values across the slider, for a validation curve."""
        return sorted({*self.values[:: max(len(self.values) // 7, 1)], self.values[-1], present})


def ladder(lowest: int, highest: int) -> list[float]:
    """0, then 1, 2 and 5 times each power of ten."""
    steps = (float(f"{digit}e{power}") for power in range(lowest, highest) for digit in (1, 2, 5))
    return [0.0, *steps, float(f"1e{highest}")]


def mode_control(source: Source, has_paper: bool) -> str:
    modes = MODES if has_paper else MODES[:-1]
    if source.settings.mode not in modes:  # an address may name any
        source.change(mode="Auto")
    now = source.settings.mode
    draw = partial(st.selectbox, "Settings", modes, modes.index(now))
    steer(f"{source.family}.mode", now, draw, lambda mode: source.change(mode=mode))
    return now


def place_controls(source: Source, controls: Sequence[Control], wanted: Mapping[str, Any]) -> None:
    """Move the controls to the values in `wanted`, and leave the others. Call this before drawing them."""
    values = source.sliders | dict(wanted)
    source.sliders = {
        control.parameter: control.nearest(values.get(control.parameter, control.start)) for control in controls
    }
    if source.settings.mode == "Manual":
        source.change(hand_set=source.sliders)


def show_controls(source: Source, controls: Iterable[Control], with_help: bool = True) -> None:
    """Moving one switches to Manual, from the values on screen."""

    def move(parameter: str, value: Any) -> None:
        source.sliders = source.sliders | {parameter: value}
        source.change(mode="Manual", hand_set=source.sliders)

    for control in controls:
        value = source.sliders[control.parameter]
        draw = partial(_draw, control, value, control.help if with_help else None)
        steer(f"{source.family}.setting.{control.parameter}", value, draw, partial(move, control.parameter))


def choice(source: Source, name: str, usual: Any, widget: Callable[..., Any], label: str, **more: Any) -> Any:
    """A toggle or a number input for one of the source's `choices`, whose value it returns."""
    now = source.choice(name, usual)
    steer(f"{source.family}.{name}", now, partial(widget, label, value=now, **more), partial(source.choose, name))
    return now


def choice_of(source: Source, name: str, usual: Any, titles: Mapping[Any, str], label: str, **more: Any) -> Any:
    """The same for one of a few options."""
    now = chosen_of(source, name, usual, titles)
    draw = partial(st.selectbox, label, list(titles), list(titles).index(now), titles.__getitem__, **more)
    steer(f"{source.family}.{name}.{list(titles)}", now, draw, partial(source.choose, name))
    return now


def chosen_of(source: Source, name: str, usual: Any, options: Iterable[Any]) -> Any:
    """An address may name anything, and a correction to the reading may take an option away."""
    return source.choice(name) if source.choice(name) in options else usual


def _draw(control: Control, value: Any, help: str | None, key: str) -> Any:
    label, values = control.label, control.values
    if isinstance(values, range):
        return st.slider(label, values[0], values[-1], value, key=key, help=help)
    if isinstance(control.start, bool):
        return st.toggle(label, value, key=key, help=help)
    if isinstance(control.start, str):
        return st.selectbox(
            label, values, values.index(value), lambda word: control.titles.get(word, word), key=key, help=help
        )
    return st.select_slider(label, values, value, "{:g}".format, key=key, help=help)
