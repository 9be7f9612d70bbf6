from urllib.parse import urlencode

import pytest

from dashboard.views.learn import LESSONS
from dashboard.views.studies import PAPERS
from tests.browser.driver import after, option, visit

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_fits_the_screen_follows_a_slider_and_reopens_from_its_link(page, lesson):
    visit(page, "/learn")
    if lesson != "OWA":
        after(page, option(page, lesson).click)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollHeight <= main.clientHeight")
    moved = after(page, lambda: page.get_by_role("slider").first.press("ArrowLeft"))
    # Loading the address starts a new session, which knows only what the link says.
    assert visit(page, page.url) == moved


@pytest.mark.parametrize("paper", PAPERS)
def test_every_study_opens_follows_its_control_and_reopens_from_its_link(page, paper):
    visit(page, f"/studies?{urlencode({'paper': paper})}")
    for position, (name, exhibit) in enumerate(PAPERS[paper].items()):
        if position:
            after(page, option(page, name).click)
        assert page.get_by_text(exhibit.question).is_visible()
        assert page.locator(".js-plotly-plot").first.bounding_box()["y"] < 400
        if exhibit.by:
            unchosen = page.locator(f".st-key-{exhibit.by}").get_by_role("radio", checked=False)
            moved = after(page, unchosen.last.click)
            link = page.url
    assert visit(page, link) == moved


def test_a_study_reruns_live(page):
    visit(page, "/studies?paper=Idempotization+paper&study=Ablation")
    after(page, page.get_by_text("Rerun a small version").click)
    assert page.get_by_text("Computed here").is_visible()
