import re
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from dashboard.views.learn import LESSONS
from dashboard.views.studies import PAPERS
from tests.browser.driver import after, option, settled, visit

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
    visit(page, f"/studies?{urlencode({'paper': paper, 'study': next(iter(PAPERS[paper]))})}")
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


def query(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def test_back_leads_to_the_lesson_before_as_it_was_left(page):
    first = visit(page, "/learn")
    splines = after(page, option(page, "Splines").click)
    for _ in range(2):
        moved = after(page, lambda: page.get_by_role("slider").first.press("ArrowLeft"))
    last = after(page, option(page, "BUM function").click)
    assert query(page) == {"lesson": "BUM function"}
    assert after(page, page.go_back) == moved != splines
    assert after(page, page.go_back) == first
    after(page, page.go_forward)
    assert after(page, page.go_forward) == last


def test_an_open_answer_does_not_carry_over(page):
    visit(page, "/learn")
    answer = page.get_by_test_id("stExpander").locator("details")
    for lesson in ("BUM function", "Splines", "OWA"):
        answer.get_by_text("Answer", exact=True).click()
        settled(page)
        assert answer.evaluate("details => details.open")
        after(page, option(page, lesson).click)
        assert not answer.evaluate("details => details.open")


def test_a_phone_shows_every_slider_with_any_chart(page):
    page.set_viewport_size({"width": 390, "height": 844})
    for lesson in LESSONS:
        visit(page, f"/learn?{urlencode({'lesson': lesson})}")
        charts = page.locator(".js-plotly-plot")
        for chart in (charts.first, charts.last):
            chart.evaluate("chart => chart.scrollIntoView({block: 'end'})")
            controls = page.locator(".st-key-lesson_controls").bounding_box()
            assert 0 < controls["y"] < controls["y"] + controls["height"] <= chart.bounding_box()["y"], lesson


def test_the_address_names_the_study_on_screen(page):
    visit(page, "/studies?study=Pruning")
    after(page, option(page, "Idempotization paper").click)
    shown = after(page, option(page, "OWA paper").click)
    assert query(page) == {"paper": "OWA paper"}
    assert visit(page, page.url) == shown
    after(page, page.go_back)
    after(page, page.go_back)
    assert page.get_by_text(PAPERS["OWA paper"]["Pruning"].question).is_visible()


def test_a_rerun_outlasts_a_visit_to_another_page(page):
    visit(page, "/studies")
    after(page, option(page, "Idempotization paper").click)
    after(page, option(page, "Ablation").click)
    page.get_by_text("Rerun a small version").click()
    sign = page.get_by_text(re.compile("Running a small version|Computed here"))
    sign.wait_for()
    page.get_by_role("link", name="Learn", exact=True).click()
    page.get_by_text("What an OWA is").wait_for()
    page.go_back()
    page.get_by_text(PAPERS["Idempotization paper"]["Ablation"].question).wait_for()
    sign.wait_for()
    page.get_by_text("Computed here").wait_for()
