"""Retakes the guide's pictures in Chromium: python -m tests.pictures [SCENE ...]

A scene drives one visitor's page, and yields each picture's name with the parts of the page that it shows.
"""

import sys
from io import BytesIO

from PIL import Image

from tests.browser.driver import chromium, new_page, option, send_file, server, settle, tab, visit
from tests.manual import ROOT

_MARGIN = 6  # pixels
_PATIENCE = 600_000  # milliseconds, since the sandbox takes some sixty fits


def charts(page, *titles):
    return [page.locator(".js-plotly-plot", has_text=title).first for title in titles]


def teams(page):
    visit(page, "/")
    yield "bags", []
    tab(page, "Use")
    views = page.get_by_test_id("stButtonGroup").filter(has_text="Try one bag")
    yield "use", [views, *charts(page, "How the prediction comes about")]
    tab(page, "Check")
    yield "check", charts(page, "Predicted against observed", "Against the baselines")


def question(page):
    page.goto("/matches")
    send_file(page, "votes.csv", "left,right,preferred\n" + "Ana,Bo,0\nBo,Cy,1\nCy,Ana,1\n" * 5)
    page.get_by_role("button", name="Ana beat Bo").wait_for()
    yield "question", [page.locator(".st-key-verdict")]


def pairs(page):
    visit(page, "/?example=gardens")
    yield "pairs", charts(page, "Who complements whom", "What explains the outcome")


def matches(page):
    visit(page, "/matches")
    yield "matches", charts(page, "Who is good", "Scores over time")


def measures(page):
    visit(page, "/measures")
    yield "measures", charts(page, "What counts most", "Rising")


def criteria(page):
    visit(page, "/criteria")
    yield "criteria", charts(page, "What counts most", "Which marks work in pairs")


def drag(page):
    visit(page, "/?example=teams&operator=mean")
    page.get_by_text("Drag the operator").click()
    yield "drag", [page.locator(".st-key-operator"), page.get_by_text("of the learned operator")]


def lesson(page):
    visit(page, "/learn?lesson=BUM+function")
    yield "lesson", [page.locator(".st-key-lesson")]


def sandbox(page):
    visit(page, "/")
    tab(page, "Check")
    option(page, "Could these data tell?").click()
    yield "sandbox", charts(page, "How often is a lean claimed?", "How many rows would it take?")


SCENES = {
    scene.__name__: scene for scene in (teams, question, pairs, matches, measures, criteria, drag, lesson, sandbox)
}


def take(page, parts):
    """The box around the parts, or without any the whole screen, in few colours."""
    settle(page)
    if parts:
        parts[0].evaluate("part => part.scrollIntoView({block: 'center'})")
    page.mouse.move(0, 0)
    picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
    if boxes := [part.bounding_box() for part in parts]:
        left, top = (max(min(box[axis] for box in boxes) - _MARGIN, 0) for axis in "xy")
        right = min(max(box["x"] + box["width"] for box in boxes) + _MARGIN, picture.width)
        bottom = min(max(box["y"] + box["height"] for box in boxes) + _MARGIN, picture.height)
        picture = picture.crop((left, top, right, bottom))
    return picture.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)


def main(names):
    with server() as (address, _), chromium() as browser:
        for scene in [SCENES[name] for name in names or SCENES]:
            page = new_page(browser, base_url=address)
            page.set_default_timeout(_PATIENCE)
            for name, parts in scene(page):
                take(page, parts).save(ROOT / "docs" / "guide" / "pictures" / f"{name}.png", optimize=True)
                print(name, flush=True)
            page.context.close()


if __name__ == "__main__":
    main(sys.argv[1:])
