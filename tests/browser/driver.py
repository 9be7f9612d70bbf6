"""Starting the dashboard and driving it in Chromium. The browser tests and the benchmarks share this."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pandas as pd
from playwright.sync_api import sync_playwright

from tests.bags.tables import simulate

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
LTA = (sys.executable, "-c", "from ltacore.command.cli import main; main()", "serve", "--no-browser", "--port")


@contextmanager
def server(command=LTA, **options):
    """Run a command whose last word asks for a port. Yields the address, once it listens, and the process."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    process = subprocess.Popen([*command, str(port)], stdout=subprocess.DEVNULL, **options)
    try:
        deadline = time.monotonic() + 90
        while not _listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("The server did not start.")
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.terminate()
        process.wait(30)


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


def new_page(browser, width=1366, height=768, **options):
    """A page for a new visitor."""
    page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
    page.set_default_timeout(90_000)
    return page


def settle(page):
    """Wait until the script has ended and no work shows progress."""
    idle = """() => document.querySelector('[data-testid=stApp]')?.dataset.testScriptState === 'notRunning'
        && !document.querySelector('[data-testid=stProgress], [data-testid=stSkeleton], [data-stale=true]')"""
    for _ in range(2):
        page.wait_for_timeout(400)
        page.wait_for_function(idle)


CHART_DATA = "() => JSON.stringify([...document.querySelectorAll('.js-plotly-plot')].map(chart => chart.data))"


def chart_data(page):
    """The data of all charts on the page, as JSON."""
    return page.evaluate(CHART_DATA)


def wait_for_other_charts(page, before):
    page.wait_for_function(f"before => ({CHART_DATA})() !== before", arg=before)


def visit(page, address):
    """Open an address, and return its charts' data once they stand still."""
    page.goto(address)
    page.wait_for_selector(".js-plotly-plot")
    return settled(page)


def settled(page):
    settle(page)
    assert page.get_by_test_id("stException").count() == 0
    return chart_data(page)


def after(page, action):
    """The charts once an action has changed them."""
    before = chart_data(page)
    action()
    wait_for_other_charts(page, before)
    return settled(page)


def option(page, name):
    return page.get_by_test_id("stButtonGroup").get_by_text(name, exact=True)


def mode(page):
    return page.get_by_role("combobox", name="Settings")


def choose_mode(page, name):
    mode(page).click()
    page.get_by_role("option", name=name).click()


def tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()
    return settled(page)


def send_file(page, name, content, box=0):
    file = {"name": name, "mimeType": "text/plain", "buffer": content.encode() if isinstance(content, str) else content}
    page.locator("input[type=file]").nth(box).set_input_files(file)


def upload(page, name, content):
    return after(page, lambda: send_file(page, name, content))


def download(page, label):
    with page.expect_download() as started:
        page.get_by_test_id("stDownloadButton").get_by_role("button", name=label).click()
    return started.value.path()


def teams(names=None, target="result", rows=60):
    """A simulated table of six members, as CSV."""
    bags, y, scores = simulate(rows=rows, names=6, sizes=(2, 3), noise=0.1)
    named = dict(zip(scores, names or scores, strict=True))
    return pd.DataFrame({"team": ["|".join(map(named.get, bag)) for bag in bags], target: y}).to_csv(index=False)
