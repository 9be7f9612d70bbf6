"""All that leans on what Streamlit does not document: its runtime, its page's markup and its way with the history.

tests/dashboard/test_internals.py has a test for each use, and the browser tests cover the history. Run both before you
raise the upper bound on Streamlit's version.
"""

from collections.abc import Callable, Sequence
from copy import copy
from threading import Thread, Timer
from typing import Any, TypeAlias
from uuid import uuid4

import streamlit as st
from streamlit import net_util, runtime
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import add_script_run_ctx, get_script_run_ctx

Place: TypeAlias = DeltaGenerator  # what `st.container` and its kin return

_FETCH_SECONDS = 60  # how long a browser has to start fetching a download
# Streamlit's own margins would push the main charts below the fold of a laptop's screen. Its fading of what is
# about to be redrawn slows a slider. Plotly picks the colour of a label as if its bar were opaque. On a phone, the
# boxes around the first chart dissolve, so that the controls can stand right under it.
_STYLE = """<style>
[data-testid=stMainBlockContainer] {padding: 3.9rem 1.6rem 2rem}
[data-testid=stElementContainer][data-stale=true] {opacity: 1; transition: none}
[data-testid=stFileUploaderDropzone] {padding: 0.4rem; min-height: 0}
[data-testid=stFileUploaderDropzoneInstructions] {display: none}
[data-testid=stLayoutWrapper]:has(> .st-key-scripts, > .st-key-timer) {display: none}
.st-key-frame :is(.bartext, .heatmap-label text) {fill: currentColor !important}
.st-key-frame .gtitle-subtitle {opacity: 1 !important; fill-opacity: 0.8 !important}
.gtitle-subtitle a {fill: #2585cf !important; fill-opacity: 1; text-decoration: underline !important}
.gtitle-subtitle a, .gtitle-subtitle a * {pointer-events: all !important}
@media (max-width: 640px) {
    .st-key-question {display: none}
    .st-key-verdict [data-testid=stHorizontalBlock] {flex-wrap: wrap; row-gap: 0}
    .st-key-verdict [data-testid=stHorizontalBlock] > :first-child {flex-basis: 100%}
    .st-key-frame :has(.st-key-first-chart) {display: contents}
    .st-key-frame [data-testid=stColumn]:has(.st-key-question) {order: 1}
    .st-key-frame :has(> .st-key-settings) {order: -1}
    .st-key-frame :has(.st-key-first-chart) ~ * {order: 2}
    .st-key-frame:has(.st-key-first-chart) [data-testid=stColumn] {flex: none; width: 100%}
    .st-key-lesson_controls [data-testid=stCaptionContainer] {font-size: 0.75rem}
}
</style>"""
# Streamlit adds an entry to the browser's history for each new query, so Back would have to undo every slider's move.
_SHORT_HISTORY = """<script>
history.pushState = (state, title, url) => {
    const place = to => [to.pathname, ...["lesson", "paper", "study"].map(key => to.searchParams.get(key))].join()
    const stays = place(new URL(url, location)) === place(new URL(location))
    History.prototype[stays ? "replaceState" : "pushState"].call(history, state, title, url)
}
</script>"""


def run_server(script: str, flags: Sequence[str]) -> None:
    from streamlit.web import cli

    # Streamlit would ask an outside service for this machine's address, for its welcome message and whenever a page
    # of another origin connects. No option turns off both.
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
    cli.main(["run", script, *flags], prog_name="lta")


def adapt_page(script: str) -> None:
    """Tighten the layout, shorten the history, and run a script of ours. None of it takes any room."""
    st.html(_STYLE)
    st.container(key="scripts").html(_SHORT_HISTORY + script, unsafe_allow_javascript=True)


def connection_test() -> Callable[[], bool]:
    """A test of whether this run's visitor is still connected, which another thread can make later."""
    server, session = runtime.get_instance(), _run().session_id
    return lambda: server.is_active_session(session)


def release_upload(file_id: str) -> None:
    """Streamlit would hold its own copy of an upload until the session ends."""
    run = _run()
    run.uploaded_file_mgr.remove_file(run.session_id, file_id)


def held_for_fetching(make: Callable[[], bytes], mime: str, name: str) -> Callable[[], bytes]:
    """`make`, whose file stays on the server until the browser has had time to fetch it.

    A file made on demand belongs to no session, so Streamlit deletes it after two runs of anyone's page. Here the same
    file is given to a session of its own, which no run can clear. Streamlit takes the session from the calling thread.
    """
    run = _run()

    def make_and_hold() -> bytes:
        content, files, owner = make(), runtime.get_instance().media_file_mgr, copy(run)
        owner.session_id = uuid4().hex
        adding = add_script_run_ctx(Thread(target=files.add, args=(content, mime, name, name, True)), owner)
        adding.start()
        adding.join()
        release = Timer(_FETCH_SECONDS, files.clear_session_refs, [owner.session_id])
        release.daemon = True
        release.start()
        return content

    return make_and_hold


def _run() -> Any:
    return get_script_run_ctx()
