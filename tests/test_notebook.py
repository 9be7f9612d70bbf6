"""The shipped notebook runs in a kernel, and the server that it starts ends with that kernel."""

import re
import socket
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[1] / "docs" / "guide" / "tour.ipynb"


def test_the_tour_runs(tmp_path):
    notebook = NotebookClient(nbformat.read(NOTEBOOK, 4), timeout=600, startup_timeout=300).execute(cwd=tmp_path)
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("application/vnd.plotly.v1+json" in each for each in shown) >= 3
    html = " ".join(each.get("text/html", "") for each in shown)
    for words in (
        "120 bags",
        "as good as their weakest",
        "Errors on held-out rows",
        "no part in the choice",
        "After 30 calls",
    ):
        assert words in html
    assert (tmp_path / "teams.html").exists()
    port, deadline = int(re.search(r"127\.0\.0\.1:(\d+)/\?open=", html)[1]), time.monotonic() + 30
    while True:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)):
                break
        assert time.monotonic() < deadline, "the server outlived the kernel"
        time.sleep(0.1)
