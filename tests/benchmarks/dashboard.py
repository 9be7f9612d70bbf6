"""The dashboard in Chromium, beside a bare Streamlit page with as many charts and the same server settings."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from ltacore.paths import APP_ROOT, DATA
from tests.benchmarks.figure import Figure
from tests.browser import driver

BARE = (
    *(sys.executable, "-m", "streamlit", "run", str(Path(__file__).with_name("bare_page.py"))),
    *("--server.headless=true", "--server.port"),
)
# Each page's opening example, and the slider that is timed.
SLIDERS = {
    "/": ("teams.csv", "Pull to the mean"),
    "/matches": ("league.csv", "Pull to the mean"),
    "/measures": ("auto-mpg.csv", "Smoothness"),
    "/criteria": ("hotels.csv", "Pull to the mean"),
}

# From the key press to the frame after the last chart has been drawn again.
_REDRAW = """() => { window.redrawn = new Promise(resolve => document.addEventListener('keydown', async event => {
    const frame = () => new Promise(requestAnimationFrame);
    const drawn = () => [...document.querySelectorAll('.js-plotly-plot')].map(chart => chart._fullData);
    const running = () => document.querySelector('[data-testid=stApp]').dataset.testScriptState !== 'notRunning';
    let before = drawn(), last = null;
    while (last === null || running() || performance.now() - last < 400) {
        await frame();
        const now = drawn();
        if (now.some((data, i) => data !== before[i])) [before, last] = [now, performance.now()];
    }
    resolve(last - event.timeStamp);
}, {once: true, capture: true})) }"""


def run(data):
    with driver.chromium() as browser:
        yield from first_start(browser)
        with driver.server() as (url, _), bare_server() as (bare, _):
            yield from sliders(browser, url, bare)
        with driver.server() as (url, process):
            yield from visitors(browser, url, process)


def bare_server(**options):
    # Started from there, it reads the dashboard's own settings.
    return driver.server(BARE, cwd=APP_ROOT / "dashboard", **options)


def first_start(browser):
    def seconds(start, path, compiled):
        # An empty cache makes Python compile every module, as after an install that left that undone.
        with tempfile.TemporaryDirectory() as cache:
            page, began = driver.new_page(browser), time.perf_counter()
            with start(env=os.environ | ({} if compiled else {"PYTHONPYCACHEPREFIX": cache})) as (url, _):
                page.goto(url + path)
                page.wait_for_selector(".js-plotly-plot .trace")
                took = time.perf_counter() - began
                page.context.close()
        return took

    for compiled, name, target in ((True, "as installed", 2.5), (False, "with no bytecode", None)):
        pairs = [
            (seconds(driver.server, "/", compiled), seconds(bare_server, "/?charts=3", compiled)) for _ in range(3)
        ]
        ours, bare = np.median(pairs, axis=0)
        detail = f"{ours:.1f} s, {bare:.1f} s"
        yield Figure(f"Start to the first chart, {name} / bare page", ours / bare, at_most=target, detail=detail)


def press(page, slider, key):
    page.evaluate(_REDRAW)
    slider.press(key)
    return page.evaluate("() => window.redrawn")


def tenfold(name):
    """An example's rows ten times over, with fresh noise on its numbers."""
    table, rng = pd.concat([pd.read_csv(DATA / name)] * 10, ignore_index=True), np.random.default_rng(0)
    for column in table.select_dtypes("number"):
        table[column] += rng.normal(0, 0.05 * table[column].std(), len(table))
    return table.round(3).to_csv(index=False)


def sliders(browser, url, bare_url):
    for path, (example, label) in SLIDERS.items():
        for content, size, target in ((None, "", 1.5), (tenfold(example), ", ten times the rows", 3)):
            page, bare = driver.new_page(browser), driver.new_page(browser)
            driver.visit(page, url + path)
            if content:
                driver.upload(page, "large.csv", content)
            count = page.locator(".js-plotly-plot").count()
            driver.visit(bare, f"{bare_url}/?charts={count}")
            slider = page.get_by_role("slider", name=label)
            press(page, slider, "End")
            # Taking turns gives both pages the same machine.
            pairs = [
                (press(page, slider, "ArrowLeft"), press(bare, bare.get_by_role("slider"), "ArrowLeft"))
                for _ in range(15)
            ]
            ours, theirs = map(statistics.median, zip(*pairs, strict=True))
            detail = f"{ours:.0f} ms, {theirs:.0f} ms; {count} charts"
            yield Figure(f"Slider on {path}{size} / bare page", ours / theirs, at_most=target, detail=detail)
            page.context.close()
            bare.context.close()


def visitors(browser, url, process):
    teams, pages, memory = pd.read_csv(DATA / "teams.csv"), [driver.new_page(browser) for _ in range(10)], []
    for number, page in enumerate(pages):
        driver.visit(page, url)
        own = teams.assign(team=teams["team"].str.replace(r"(\w+)", rf"\1_v{number}x", regex=True))
        driver.upload(page, "teams.csv", own.to_csv(index=False))
    faults = 0
    for move in range(30):
        before = [driver.chart_data(page) for page in pages]
        label = ("Knots", "Spline order", "Pull to the mean")[move % 3]
        key = "ArrowLeft" if label == "Spline order" and move % 2 == 0 else "ArrowRight"  # it has only four steps
        for page in pages:
            page.get_by_role("slider", name=label).press(key)
        for number, page in enumerate(pages):
            driver.wait_for_other_charts(page, before[number])
            shown = driver.chart_data(page)
            faults += [other for other in range(10) if f"_v{other}x" in shown] != [number]
            faults += page.get_by_test_id("stException").count()
        memory.append(psutil.Process(process.pid).memory_info().rss / 1e6)
    yield Figure("Ten visitors, 30 moves each: errors, or another's data", faults, at_most=0)
    detail = "MB after 10, 20 and 30 moves: " + ", ".join(f"{megabytes:.0f}" for megabytes in memory[9::10])
    yield Figure("Ten visitors: memory after 30 moves / after 15", memory[-1] / memory[14], at_most=1.1, detail=detail)
