"""What the browser's Back button undoes: a move to another page, lesson or study, and nothing smaller."""

import streamlit as st

# Streamlit adds an entry to the browser's history for each new query, so Back would have to undo every slider's move.
_SHORT_HISTORY = """<script>
history.pushState = (state, title, url) => {
    const place = to => [to.pathname, ...["lesson", "paper", "study"].map(key => to.searchParams.get(key))].join()
    const stays = place(new URL(url, location)) === place(new URL(location))
    History.prototype[stays ? "replaceState" : "pushState"].call(history, state, title, url)
}
</script>"""


def keep_history_short() -> None:
    st.container(key="back_button").html(_SHORT_HISTORY, unsafe_allow_javascript=True)
