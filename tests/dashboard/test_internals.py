"""What we lean on in Streamlit's runtime. The browser tests have what we lean on in its page."""

import re
import sys
from pathlib import Path
from unittest.mock import Mock

import streamlit
from streamlit import net_util
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.uploaded_file_manager import UploadedFileRec
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.util import patch_config_options
from streamlit.web import bootstrap, cli
from streamlit.web.server import server_util

from dashboard import internals
from ltacore.command.serve import serve

HOME = Path(internals.__file__)


def a_run():
    """The context of a real run of a page."""
    script = "import streamlit as st; from dashboard import internals; st.session_state.run = internals._run()"
    return AppTest.from_string(script, default_timeout=60).run().session_state.run


def test_no_other_module_reaches_below_streamlits_documented_names():
    sources = [path for folder in ("dashboard", "ltacore") for path in (HOME.parents[1] / folder).rglob("*.py")]
    reach = re.compile(r"from streamlit|import streamlit\.|data-testid|\bst\._")
    assert [path for path in sources if reach.search(path.read_text("utf-8"))] == [HOME]


def test_streamlits_page_has_every_element_that_we_restyle():
    scripts = b"".join(path.read_bytes() for path in (Path(streamlit.__file__).parent / "static").rglob("*.js"))
    names = set(re.findall(r"data-testid=(\w+)", HOME.read_text("utf-8")))
    assert names and [name for name in names if not re.search(rf"{name}\b".encode(), scripts)] == []


def test_a_visitor_counts_as_connected_while_their_own_session_is_active(monkeypatch):
    run, server = a_run(), Mock(spec=internals.runtime.Runtime)
    monkeypatch.setattr(internals, "_run", lambda: run)
    monkeypatch.setattr(internals.runtime, "get_instance", lambda: server)
    is_connected = internals.connection_test()
    for active in ({run.session_id}, {"another"}):
        server.is_active_session.side_effect = active.__contains__
        assert is_connected() == (run.session_id in active)


def test_an_upload_that_was_handed_over_leaves_streamlits_memory(monkeypatch):
    run = a_run()
    run.uploaded_file_mgr = files = MemoryUploadedFileManager("/upload")
    monkeypatch.setattr(internals, "_run", lambda: run)
    for name in ("taken", "other"):
        files.add_file(run.session_id, UploadedFileRec(name, "table.csv", "text/csv", b"a,b"))
    internals.release_upload("taken")
    assert [file.file_id for file in files.get_files(run.session_id, ["taken", "other"])] == ["other"]


def test_a_download_outlasts_other_runs_and_then_goes(monkeypatch):
    run, storage = a_run(), MemoryMediaFileStorage("/media")
    files = MediaFileManager(storage)
    monkeypatch.setattr(internals, "_run", lambda: run)
    monkeypatch.setattr(internals, "Timer", timer := Mock())
    monkeypatch.setattr(internals.runtime, "get_instance", lambda: Mock(media_file_mgr=files))

    def files_after_runs():
        for _ in range(3):
            files.clear_session_refs(run.session_id)
            files.remove_orphaned_files()
        return len(storage._files_by_id)

    assert internals.held_for_fetching(lambda: b"a,b", "text/csv", "table.csv")() == b"a,b"
    assert files_after_runs() == 1
    _, release, arguments = timer.call_args.args
    release(*arguments)
    assert files_after_runs() == 0


def test_serving_a_room_asks_no_outside_service_for_the_machines_address(monkeypatch, capsys):
    ask = Mock(return_value="192.0.2.1")
    monkeypatch.setattr(net_util, "_make_blocking_http_get", ask)
    monkeypatch.setattr(net_util, "get_internal_ip", lambda: "192.0.2.2")
    monkeypatch.setattr(net_util, "get_external_ip", net_util.get_external_ip.__wrapped__)  # without its cache
    monkeypatch.setattr(cli, "main", Mock())
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")

    def lookups():
        ask.reset_mock()
        with patch_config_options({"server.address": "0.0.0.0", "server.headless": True}):
            bootstrap._print_url(False)
            assert not server_util.is_url_from_allowed_origins("http://elsewhere.test")
        return ask.call_count

    assert lookups() == 2
    serve(address="0.0.0.0", open_browser=False)
    assert lookups() == 0 and "192.0.2.2" in capsys.readouterr().out
