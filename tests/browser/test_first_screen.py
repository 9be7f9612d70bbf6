"""What a newcomer meets on the fitting pages before scrolling."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.browser.driver import after, mode, settled, upload, visit
from tests.browser.first_screen import first_screen

pytestmark = pytest.mark.browser

TERMS_OF_ART = (
    "BUM|OWA|orness|dispersion|interval|latent|log-odds|spline|knots|shrinkage|smoothness|pull to the mean|operator|"
    "Choquet|Shapley|interaction|importance|influence|calibration|response curve|regression|ridge|RMSE|held-out|"
    r"\bbag\b|\bform\b|Auto\b|[αγλ]"
)


def test_the_counter_sees_what_is_in_view_and_nothing_else(page):
    page.set_content(
        '<p>one two, 3 = <a href="#">link</a></p><input placeholder="type here"><p hidden>no</p><p class="xtick">0</p>'
        '<details><summary>open</summary><button>shut</button></details><button style="margin: 900px">far</button>'
    )
    words, controls = first_screen(page)
    assert words[3:] == ["one", "two,", "3", "link", "open", "type", "here"] and len(controls) == 3


@pytest.mark.parametrize(("path", "charts"), [("/", 3), ("/matches", 3), ("/measures", 5), ("/criteria", 4)])
def test_a_first_screen_is_short_explains_its_terms_and_follows_a_slider(page, path, charts):
    visit(page, path)
    words, controls = first_screen(page)
    assert 100 < len(words) <= 170 and 20 < len(controls) <= 28
    text = " ".join(words)
    assert "This predicts" in text and "Line 2:" in text and "The outcome is" in text

    def in_view(selector):
        return [
            each for each in page.locator(selector).all() if sum(map(each.bounding_box().get, ("y", "height"))) <= 768
        ]

    assert [chart.locator("a").count() for chart in in_view(".js-plotly-plot")] == [1] * charts
    assert len(in_view(".st-key-sliders > *")) == (2 if path == "/criteria" else 3)
    page.get_by_role("button", name="Explain the terms").click()
    glossary = page.get_by_test_id("stPopoverBody").inner_text().lower()
    assert [term for term in re.findall(TERMS_OF_ART, text, re.IGNORECASE) if term.lower() not in glossary] == []
    page.keyboard.press("Escape")
    after(page, lambda: page.get_by_role("slider").first.press("ArrowLeft"))
    assert mode(page).input_value() == "Manual"

    page.set_viewport_size({"width": 390, "height": 800})
    settled(page)
    order = (page.get_by_test_id("stAlert"), page.locator(".js-plotly-plot"), page.get_by_role("slider"))
    verdict, chart, slider = (each.first.bounding_box()["y"] for each in order)
    assert verdict < chart < slider < chart + 800


def test_long_names_wrap_and_a_charts_lesson_opens_beside_the_work(page):
    names = ["Life Expectancy at Birth", "Gross National Income per Head of the Population"]
    rows = pd.DataFrame(np.random.default_rng(0).random((60, 2)).round(3), columns=names)
    page.goto("/measures")
    page.wait_for_selector(".js-plotly-plot")
    mine = upload(page, "mine.csv", rows.assign(score=rows @ [2, 1]).to_csv(index=False))
    ticks = page.locator(".st-key-weights .ytick").all_text_contents()
    assert [tick.replace(" ", "") for tick in ticks] == [name.replace(" ", "") for name in names]
    with page.context.expect_page() as opened:
        page.locator(".st-key-weights a", has_text="Influence").click(force=True)  # Playwright takes it for covered
    opened.value.wait_for_selector(".js-plotly-plot")
    assert opened.value.url.endswith("/learn?lesson=Idempotization") and settled(page) == mine


def test_the_figures_of_criteria_are_light_on_a_dark_page(page):
    page.emulate_media(color_scheme="dark")
    page.goto("/criteria")
    page.wait_for_selector(".heatmap-label text")
    fills = page.locator(".bartext, .heatmap-label text").evaluate_all("all => all.map(e => getComputedStyle(e).fill)")
    assert len(fills) > 4 and all(min(map(int, re.findall(r"\d+", fill))) > 200 for fill in fills)
