"""The fitting pages in Chromium. The `page` fixture also fails a test that shows a traceback or leaves the server."""

import io
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from ltacore import load_model
from tests.browser.driver import (
    after,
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
from tests.dashboard.test_door import TREES, singles

pytestmark = pytest.mark.browser

MARKUP = ["<a href=//x.test>a</a>", "**b** $c$", "![d](//x.test/d)", "=1+1", ":red[e] :smile:", "www.x.test %{y}"]
HAS_MARKUP = """place => place.querySelectorAll('a[*|href*="x.test"], img').length"""


def test_an_upload_and_its_settings_survive_a_page_switch(page):
    visit(page, "/")
    upload(page, "mine.csv", teams())
    moved = after(page, lambda: page.get_by_role("slider", name="Knots").press("ArrowLeft"))
    after(page, page.get_by_role("link", name="Measures").click)
    assert after(page, page.get_by_role("link", name="Bags").click) == moved and "m001" in moved


def test_names_like_markup_stay_text(page, tmp_path):
    visit(page, "/")
    upload(page, "<b>file**.csv", teams(MARKUP, target="[go](//x.test) <i>"))
    ticks = page.locator(".st-key-scores .ytick").all_text_contents()
    assert {tick.rpartition(" (")[0] for tick in ticks} >= {name for name in MARKUP if len(name) < 20}
    main = page.get_by_test_id("stMain")
    for name in ("Model", "Check", "Data", "Use"):
        tab(page, name)
        assert not main.evaluate(HAS_MARKUP)
    after(page, option(page, "Best bag").click)
    assert main.get_by_text("The best bag holds").locator("*").count() == 0

    page.get_by_test_id("stDataFrame").first.hover()
    assert page.get_by_role("button", name="Download as CSV").count() == 0
    option(page, "Download").click()
    assert "'=1+1" in pd.read_csv(download(page, "Scores"))["name"].tolist()
    page.goto(download(page, "Report").rename(tmp_path / "report.html").as_uri())
    page.wait_for_selector(".js-plotly-plot .trace")
    assert not page.locator("body").evaluate(HAS_MARKUP)
    assert all(page.get_by_role("cell", name=name, exact=True).count() for name in MARKUP)


def test_measures_go_from_the_wrong_page_to_a_query_and_a_model_file(page):
    rows = pd.DataFrame(np.random.default_rng(0).random((80, 2)).round(3), columns=["speed", "cost"])
    page.goto("/")
    send_file(page, "mine.csv", rows.assign(grade=rows["speed"] ** 2 - rows["cost"]).to_csv(index=False, sep=";"))
    page.get_by_text("falls as “cost”").wait_for()
    settled(page)
    assert page.url.endswith("/measures")
    assert "falls as “cost”" in page.get_by_test_id("stAlert").first.inner_text()
    tab(page, "Use")
    option(page, "Download").click()
    saved = download(page, "Model file")
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("data", database)
        scored = pd.read_sql(download(page, "SQL query").read_text("utf-8"), database)["prediction"]
    np.testing.assert_allclose(scored, load_model(saved).predict(rows), atol=1e-6)
    assert "Score" in load_workbook(io.BytesIO(download(page, "Excel workbook").read_bytes())).sheetnames


def test_a_misreadable_sheet_gets_a_question_and_its_answer_the_right_leaderboard(page):
    table = singles()
    page.goto("/")
    send_file(page, "ladder.csv", table.to_csv(index=False))
    page.get_by_text("The table as read").wait_for()
    assert page.url.endswith("/matches") and settled(page) == "[]" and not page.get_by_test_id("stAlert").count()
    winner, loser = table.iloc[0, [table["winner"][0], 1 - table["winner"][0]]]
    after(page, page.get_by_role("button", name=f"Line 2: {winner} beat {loser}").click)
    leaders = [tick.partition(" (")[0] for tick in page.locator(".st-key-scores .ytick").all_text_contents()]
    assert leaders == TREES and page.get_by_text(f"Line 2: {winner} beat {loser}").is_visible()


def test_pasted_rows_open_on_their_page(page):
    page.goto("/measures")
    page.get_by_role("button", name="Paste").first.click()
    page.get_by_label("Rows copied").fill(teams().replace(",", "\t"))
    page.get_by_role("button", name="Use these rows").click()
    page.get_by_text("m001 (").wait_for()
    assert "measures" not in page.url and not page.get_by_label("Rows copied").is_visible()


def test_a_pin_typed_into_its_table_shows_its_price_and_is_undone(page):
    free = visit(page, "/measures")
    page.get_by_role("button", name="Keep").first.click()
    page.get_by_role("button", name="Keep this fit").click()
    page.get_by_text("Shapes and pins").click()
    settled(page)
    table = page.get_by_test_id("stDataFrame")
    table.click(position={"x": 70, "y": 52}, force=True)
    for x, text in ((80, "6"), (table.bounding_box()["width"] - 40, "35")):
        settled(page)
        table.dblclick(position={"x": x, "y": 52}, force=True)
        page.locator("#portal input").fill(text)
        page.keyboard.press("Enter")
    page.get_by_text("Set by hand, and not learned: “cylinders” at 6 is 35").wait_for()
    tab(page, "Compare")
    assert page.get_by_text("The price of the change").is_visible()
    after(page, page.get_by_role("button", name="Undo").click)
    assert page.get_by_text("This is still “Fit 1”").is_visible() and tab(page, "Model").startswith(free[:-1])


def test_a_chart_saves_in_the_chosen_format(page):
    visit(page, "/")
    tab(page, "Use")
    option(page, "Download").click()
    page.get_by_text("SVG", exact=True).click()
    settled(page)
    tab(page, "Model")
    page.locator(".st-key-bum").hover()
    with page.expect_download() as started:
        page.locator(".st-key-bum .modebar-btn").first.click()
    assert "BUM function" in started.value.path().read_text("utf-8")


@pytest.mark.parametrize("path", ["/", "/matches", "/measures", "/criteria", "/learn", "/studies"])
def test_nothing_is_wider_than_a_phone(page, path):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, path)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_a_slow_upload_is_not_undone_by_the_progress_bars_timer(page):
    rng = np.random.default_rng(0)
    scores, members = rng.random(3000), rng.integers(3000, size=(70_000, 10))
    table = pd.DataFrame({"team": map("|".join, np.char.add("c", members.astype(str)))})
    table["result"] = np.median(scores[members], axis=1) + rng.normal(0, 0.05, len(table))
    page.goto("/")
    page.get_by_text("Checking on held-out rows").wait_for()
    file = {"name": "large.csv", "mimeType": "text/csv", "buffer": table.to_csv(index=False).encode()}
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_text("Find members").wait_for()
    assert mode(page).input_value() == "Auto" and "more" in page.locator(".st-key-scores").inner_text()
