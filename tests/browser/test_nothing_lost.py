"""Timers, other visitors, reloads, sleep and closed tabs. The races are forced, so that they happen every time."""

import os
import re
import sys
import time
import urllib.request

import pandas as pd
import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from tests.browser import driver, endless_server
from tests.browser.driver import (
    after,
    choose_mode,
    download,
    mode,
    option,
    send_file,
    settled,
    tab,
    teams,
    upload,
    visit,
)

pytestmark = pytest.mark.browser

SESSION_SECONDS = 1
ENDLESS = teams(rows=endless_server.ENDLESS_ROWS)
MINE = teams([f"mine{number}" for number in range(6)])
NOTE_SOCKETS = "WebSocket = class extends WebSocket { constructor(...all) { super(...all); window.socket = this } }"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def address(browser, folder):
    command = (sys.executable, endless_server.__file__, "serve", "--no-browser", "--port")
    environment = os.environ | {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": str(SESSION_SECONDS)}
    with driver.server(command, cwd=folder, env=environment) as (url, _):
        yield url


@pytest.fixture
def other(browser, address):
    """The page of a second visitor."""
    page = driver.new_page(browser, base_url=address)
    yield page
    page.context.close()


def start_endless_check(page):
    visit(page, "/")
    send_file(page, "endless.csv", ENDLESS)
    wait_in_charts(page, "m001")
    page.get_by_text("Checking on held-out rows").wait_for()


def wait_in_charts(page, text):
    page.wait_for_function(f"text => ({driver.CHART_DATA})().includes(text)", arg=text, timeout=40_000)


class Wire:
    """Stands between a page and the server. With `delay` set, two timers overtake the visitor's next message."""

    def __init__(self, page):
        self.own, self.delay, self.timers_ahead = None, False, 0
        page.route_web_socket(re.compile("_stcore/stream"), self.connect)

    def connect(self, socket):
        self.server = socket.connect_to_server()
        socket.on_message(self.send)

    def send(self, data):
        message = BackMsg.FromString(data)
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            self.own = data
            if self.delay:
                self.delay, self.timers_ahead = False, 2
                return
        self.server.send(data)
        if message.rerun_script.is_auto_rerun and self.timers_ahead:
            self.timers_ahead -= 1
            if not self.timers_ahead:
                self.server.send(self.own)


def test_an_upload_counts_though_the_timer_brings_it_first(page):
    wire = Wire(page)
    start_endless_check(page)
    wire.delay = True
    send_file(page, "mine.csv", MINE)
    wait_in_charts(page, "mine1")
    assert not wire.delay and "m001" not in settled(page)


def test_so_do_properties_and_a_slider(page):
    wire = Wire(page)
    start_endless_check(page)
    page.get_by_role("tab", name="Data").click()
    page.get_by_text("Members' properties").click()
    page.wait_for_timeout(1000)
    wire.delay = True
    send_file(page, "ages.csv", "name,age\n" + "".join(f"m00{n},{20 + n * n}\n" for n in range(6)), box=1)
    page.get_by_text("From ages.csv").wait_for()
    page.get_by_role("tab", name="Model").click()
    page.get_by_text("Checking on held-out rows").wait_for()
    page.wait_for_timeout(1000)
    wire.delay = True
    page.get_by_role("slider", name="Spline").press("ArrowLeft")
    expect(mode(page)).to_have_value("Manual", timeout=30_000)


def test_values_that_were_sent_before_the_page_moved_its_controls_undo_nothing(page):
    wire = Wire(page)
    visit(page, "/")
    slider = page.get_by_role("slider", name="Knots")
    for change in (
        lambda: slider.press("End"),
        lambda: choose_mode(page, "Paper"),
        lambda: send_file(page, "a.csv", MINE),
    ):
        shown = after(page, change)
        wire.server.send(wire.own)  # what a timer would have sent just after it
        assert settled(page) == shown


def test_a_download_waits_for_a_slow_browser_while_other_pages_run(page, other):
    start_endless_check(other)
    visit(page, "/")
    tab(page, "Use")
    option(page, "Download").click()
    settled(page)
    with page.expect_download() as started:
        page.get_by_test_id("stDownloadButton").get_by_text("Scores").click()
    tab(page, "Model")
    page.wait_for_timeout(2500)
    with urllib.request.urlopen(started.value.url) as late:
        assert len(pd.read_csv(late)) == len(pd.read_csv(started.value.path())) == 24


def test_a_reload_keeps_table_and_settings_for_this_browser_alone_until_it_forgets(page, other):
    visit(page, "/")
    upload(page, "mine.csv", MINE)
    moved = after(page, lambda: page.get_by_role("slider", name="Knots").press("ArrowLeft"))
    assert visit(page, page.url) == moved and mode(page).input_value() == "Manual"
    assert "?" not in page.url and "mine1" not in visit(other, page.url)
    tab(page, "Data")
    page.reload()
    page.get_by_text("The table as read").wait_for()
    assert "mine1" not in after(page, page.get_by_role("button", name="Forget my data").click)
    assert "mine1" not in visit(page, "/") and mode(page).input_value() == "Auto"


@pytest.mark.parametrize("at_once", [False, True])
def test_a_new_browser_that_began_on_learn_is_one_visitor_who_can_forget(page, at_once):
    second = page.context.new_page()
    second.set_default_timeout(90_000)
    if at_once:  # the second tab's session begins before the first has set the cookie
        held = []
        second.route_web_socket(re.compile("_stcore/stream"), lambda socket: hold(socket, held))
        second.goto("/")
        while not held:
            second.wait_for_timeout(50)
    visit(page, "/learn")
    if at_once:
        with second.expect_event("load"):
            held.pop()()
    else:
        second.goto("/")
    send_file(second, "mine.csv", MINE)
    wait_in_charts(second, "mine1")
    page.get_by_role("link", name="Measures").click()
    page.get_by_role("button", name="Forget my data").click()
    page.get_by_text("are forgotten").wait_for()
    second.reload()
    wait_in_charts(second, "Ada")


def hold(socket, held):
    """Connect, but let the page's first messages through only when the function put into `held` is called."""
    server, waiting = socket.connect_to_server(), []

    def release():
        socket.on_message(server.send)
        held.append(None)
        for message in waiting:
            server.send(message)

    def wait(message):
        waiting.append(message)
        held[:] = [release]

    if not held:
        socket.on_message(wait)


def test_an_example_and_its_knots_outlast_a_reload_on_another_page(page):
    page.goto("/")
    send_file(page, "mine.csv", MINE)
    wait_in_charts(page, "mine1")
    page.get_by_role("combobox", name="Data").click()
    page.get_by_role("option", name="Teams", exact=True).click()
    wait_in_charts(page, "Ada")
    page.get_by_role("slider", name="Knots").press("ArrowLeft")
    page.wait_for_url(re.compile("n_knots"))
    address = page.url
    page.get_by_role("link", name="Learn").click()
    page.wait_for_url("**/learn*")
    visit(page, page.url)
    page.get_by_role("link", name="Bags").click()
    wait_in_charts(page, "Ada")
    assert page.url == address


def test_a_sleep_that_outlasts_the_session_loses_nothing(page):
    page.add_init_script(NOTE_SOCKETS)
    visit(page, "/?example=reviews")
    upload(page, "mine.csv", MINE)
    moved = after(page, lambda: page.get_by_role("slider", name="Knots").press("ArrowLeft"))
    page.context.set_offline(True)
    page.evaluate("socket.close()")
    page.wait_for_timeout(3000 * SESSION_SECONDS)
    page.context.set_offline(False)
    page.wait_for_selector("[data-test-connection-state=CONNECTED]")
    assert settled(page) == moved
    assert "mine1" in after(page, lambda: page.get_by_role("slider", name="Knots").press("ArrowLeft"))
    tab(page, "Use")
    option(page, "Download").click()
    assert "mine1" in download(page, "Scores").read_text("utf-8")


def test_an_examples_address_carries_its_settings_and_adds_nothing_to_the_history(page, other):
    visit(page, "/?example=reviews")
    entries = page.evaluate("history.length")
    moved = after(page, lambda: page.get_by_role("slider", name="Knots").press("ArrowLeft"))
    assert visit(other, page.url) == moved and page.evaluate("history.length") == entries


def test_closing_the_tab_stops_its_work(page, other, folder):
    def beats():
        before = (folder / "pulse").stat().st_size
        time.sleep(2)
        return (folder / "pulse").stat().st_size - before

    start_endless_check(other)
    assert beats()
    other.close()
    assert any(not beats() for _ in range(15))


def test_finishing_the_label_order_stays_on_the_data_tab(page):
    table = pd.DataFrame(
        {"speed": [n**0.5 for n in range(60)], "grade": ["tin"] * 20 + ["copper"] * 20 + ["brass"] * 20}
    )
    visit(page, "/measures")
    send_file(page, "grades.csv", table.to_csv(index=False))
    page.get_by_text("Give their order").wait_for()
    for label in ("tin", "copper", "brass"):
        settled(page)
        page.get_by_role("combobox", name="The outcome's labels").fill(label)
        page.get_by_role("option", name=label, exact=True).click()
    expect(page.get_by_role("tab", name="Data")).to_have_attribute("aria-selected", "true", timeout=30_000)
    assert settled(page) == "[]" and page.get_by_text("The table as read").is_visible()
