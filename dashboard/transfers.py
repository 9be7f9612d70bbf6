"""Files on their way in and out."""

import mimetypes
from collections.abc import Callable
from copy import copy
from threading import Thread, Timer
from typing import Any
from uuid import uuid4

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import ScriptRunContext, add_script_run_ctx, get_script_run_ctx

_FETCH_SECONDS = 60  # how long a browser has to start fetching a download


def on_upload(label: str, types: list[str], name: str, take: Callable[[str, bytes], None], **options: Any) -> None:
    """An upload box that hands over the file and empties itself. Its own memory would not survive a page switch."""
    key = st.session_state.setdefault(f"upload.{name}", f"box.{uuid4().hex}")
    if file := st.file_uploader(label, types, key=key, **options):
        take(file.name, file.getvalue())
        del st.session_state[f"upload.{name}"]
        # Streamlit would hold its own copy until the session ends.
        run: Any = get_script_run_ctx()
        run.uploaded_file_mgr.remove_file(run.session_id, file.file_id)
        st.rerun()


def download(label: str, name: str, make: Callable[[], bytes | str], **options: Any) -> None:
    """A file that is made only when its button is pressed."""
    run, mime = get_script_run_ctx(), mimetypes.guess_type(name)[0] or "application/octet-stream"

    def make_and_hold() -> bytes:
        made = make()
        content = made.encode() if isinstance(made, str) else made
        assert run is not None
        _hold(content, mime, name, run)
        return content

    st.download_button(
        label, make_and_hold, name, mime, f"download.{name}", on_click="ignore", icon=":material/download:", **options
    )


def _hold(content: bytes, mime: str, name: str, run: ScriptRunContext) -> None:
    """Keep a download on the server until the browser has had time to fetch it.

    A file made on demand belongs to no session, so Streamlit deletes it after two runs of anyone's page. Here the same
    file is given to a session of its own, which no run can clear. Streamlit takes the session from the calling thread.
    """
    files, owner = runtime.get_instance().media_file_mgr, copy(run)
    owner.session_id = uuid4().hex
    adding = add_script_run_ctx(Thread(target=files.add, args=(content, mime, name, name, True)), owner)
    adding.start()
    adding.join()
    release = Timer(_FETCH_SECONDS, files.clear_session_refs, [owner.session_id])
    release.daemon = True
    release.start()
