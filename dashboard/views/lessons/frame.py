"""What every lesson has: words, a formula, controls, charts, and a question."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator


def open_lesson(
    title: str, words: str, formula: str, question: str, answer: str
) -> tuple[DeltaGenerator, DeltaGenerator]:
    """Lay out a lesson, and return the places for its controls and its charts."""
    left, right = st.columns([5, 9], gap="medium")
    with left.container(key="lesson_words", gap="xsmall"):
        st.subheader(title, anchor=False)
        st.markdown(words)
        st.latex(formula)
    controls = left.container(gap="xsmall")
    with left.container(key="lesson_question", gap="xsmall"):
        st.markdown(f":primary[**Try it.**] {question}")
        st.expander("Answer", type="compact").markdown(answer)
    return controls, right.container(gap="xsmall")
