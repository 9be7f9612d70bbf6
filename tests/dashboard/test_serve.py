"""The server's start, with the server itself and all of Streamlit's ways out replaced by mocks."""

import sys
from unittest.mock import Mock

from streamlit import net_util
from streamlit.testing.v1.util import patch_config_options
from streamlit.web import bootstrap, cli
from streamlit.web.server import server_util

from ltacore.command.serve import serve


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
