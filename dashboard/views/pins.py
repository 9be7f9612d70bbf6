"""The place where an expert overrules the model. Each family brings its own controls."""

import streamlit as st

from dashboard.views.scene import Scene


def show_pins(scene: Scene) -> None:
    source, pins = scene.source, scene.pins
    if pins is None or not (place := st.expander(pins.title, **scene.kept("pins", on_change="rerun"))).open:
        return

    def remove() -> None:
        source.change(
            choices={name: value for name, value in source.settings.choices.items() if name not in pins.choices}
        )

    with place:
        if scene.mode == "Paper":
            st.write("Paper fits the published objective, which has no pins. Choose Auto or Manual.")
            return
        pins.controls(scene)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("The rest is fitted around the pins. To see what they cost, keep the fit before you set them.")
            if pins.are_set(source):
                st.button("Remove all pins", on_click=remove)
