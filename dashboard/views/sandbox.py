"""Could these data tell? Check plants a truth in the visitor's own rows, and lesson 4 in rows that are made by hand."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from dashboard import jobs
from dashboard.views.scene import Scene
from dashboard.widgets import COMPILING, show_grid
from ltacore.bags.model import BagModel
from ltacore.charts.power import power_charts
from ltacore.core import compiling
from ltacore.evaluation.planting import World
from ltacore.evaluation.power import PowerAnalysis, repeated, searched, world_of
from ltacore.reading.dataset import Dataset
from ltacore.workflow.fitting import row_arguments

_STAGES: dict[str, Callable[[PowerAnalysis], PowerAnalysis]] = {
    "Fitting one simulated table": partial(repeated, count=1),
    "Repeating that with new noise": repeated,
    "Trying other numbers of rows": searched,
}


def show(scene: Scene[Any], data: Dataset) -> None:
    if (auto := scene.auto) is None:
        st.write("This tries out Auto, with the scores and the noise that it learns. Choose Auto to go on.")
        return
    words, control = st.columns([3, 2], gap="large")
    words.caption(
        "We keep your rows, their members' scores and your noise, and simulate new outcomes under a truth that you "
        "choose. If Auto misses it there, then not seeing such a lean in your own outcomes says little."
    )
    label = "Truth to plant (orness): 0 the lowest score decides, 1 the highest"
    truth = control.slider(label, 0.0, 1.0, 0.3, 0.05, **scene.kept("planted"))
    slot, key = f"{scene.family.name}.fit.sandbox", (auto, truth)
    world = jobs.once(slot, key, partial(world_of, auto, data.X, data.outcomes, truth, **row_arguments(data)))
    show_sandbox(slot, key, world)


def show_sandbox(
    slot: str, key: Hashable, world: World, others: Mapping[str, BagModel] | None = None, type_size: int = 12
) -> None:
    """Each stage is drawn as soon as it is done, and the page never waits for one."""
    if st.session_state.get(f"{slot}.key") != key:
        st.session_state[f"{slot}.key"] = key
        jobs.drop(f"{slot}.stage.")
    analysis, sentences, waiting = PowerAnalysis(world), st.container(), st.container()
    for label, stage in _STAGES.items():
        lane: jobs.Lane = "fit" if analysis.trials.empty else "trials"
        job = jobs.start(f"{slot}.stage.{label}", key, partial(stage, analysis), lane=lane)
        with waiting:
            if not job.ready(label if compiling.is_ready() else COMPILING):
                break
        analysis = job.result()
    sentences.markdown(f"**{analysis}**")
    show_grid(power_charts(analysis, others, type_size), 2)
