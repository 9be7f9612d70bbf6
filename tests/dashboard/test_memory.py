"""What outlasts a switch of tab or mode, a new session and a copied address."""

import time

import pytest

from dashboard import memory
from dashboard.source import Source
from ltacore import CalibratedMean
from tests.dashboard.visit import MEASURES, TEAMS, Visit

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


def test_hand_set_sliders_come_back_after_paper_and_auto():
    visit = Visit("bags").upload(TEAMS).set("slider", "Knots", 5).set("slider", "Spline", 4)
    by_hand = visit.charts()
    for mode in ("Paper", "Auto"):
        assert visit.run(mode=mode).widget("slider", "Knots").value != 5
        assert visit.run(mode="Manual").charts() == by_hand


def test_amounts_outlast_a_switch_of_tab():
    visit = Visit("bags").upload(TEAMS).run(tab="Use").set("button_group", "Case", "Compose one")
    name = visit.set("toggle", "Set amounts", True).app.number_input[0].label
    plain, more = visit.app.metric[0].value, visit.set("number_input", name, 3.0).app.metric[0].value
    assert visit.run(tab="Model").run(tab="Use").app.metric[0].value == more != plain


def test_a_new_session_of_the_browser_gets_it_all_back_until_any_tab_forgets():
    first = Visit("measures").upload(MEASURES, "mine.csv").run(pins=True).set("selectbox", "Shape", "growing")
    first.set("slider", "Inner knots", 2)
    second = Visit("measures", after=first)
    assert second.source.name == "mine.csv" and second.widget("selectbox", "Shape").value == "growing"
    assert second.charts()["speed"] == first.charts()["speed"] and second.address == {}
    assert second.set("slider", "Inner knots", 4).source.sliders != first.run().source.sliders
    for visit in (second.press("Forget my data"), first.run(), Visit("measures", after=first)):
        assert "mine.csv" not in visit.widget("selectbox", "Data").options and visit.mode == "Auto"


def test_a_tab_on_an_example_does_not_erase_another_tabs_upload():
    looking = Visit("bags")
    Visit("bags", after=looking).upload(TEAMS, "mine.csv").set("slider", "Bag size", 7).set("slider", "Knots", 5)
    again = Visit("bags", after=looking.set("slider", "Knots", 9))
    assert again.source.name == "mine.csv"
    assert [again.widget("slider", label).value for label in ("Knots", "Bag size")] == [5, 7]


def test_a_model_that_another_tab_opens_displaces_no_table_pin_or_kept_fit():
    first = Visit("measures").upload(MEASURES, "mine.csv").run(pins=True).set("selectbox", "Shape", "growing")
    saved = CalibratedMean().fit(MEASURES[["speed"]], MEASURES["grade"]).file_bytes()
    second = Visit("measures", after=first.keep("Mine")).upload(saved, "saved.json")
    again = Visit("measures", first.address, after=first)
    assert (again.source.name, list(again.source.kept_fits)) == ("mine.csv", ["Mine"])
    assert again.widget("selectbox", "Shape").value == "growing"
    assert Visit("measures", second.address, after=first).source.name == "saved.json"
    assert list(second.set("selectbox", "Data", "upload").source.kept_fits) == ["Mine"]


def test_an_examples_address_opens_the_same_scene_for_anyone():
    visit = Visit("measures").run(more=True).set("selectbox", "Kind of mean", "geometric")
    visit.set("slider", "Inner knots", 2).set("toggle", "Free ends", False)
    visit.run(tab="Data").set("multiselect", "Measures", visit.widget("multiselect", "Measures").value[:2])
    other = Visit("measures", visit.run(tab="Model").finish().address).finish()
    assert other.mode == "Manual" and other.charts() == visit.charts() and other.address == visit.address


def test_an_address_wins_over_a_kept_upload_which_stays_on_offer():
    visit = Visit("bags", {"example": "reviews", "mode": "Paper"}, after=Visit("bags").upload(TEAMS, "mine.csv"))
    assert (visit.source.slot, visit.mode) == ("reviews", "Paper")
    assert visit.set("selectbox", "Data", "upload").source.name == "mine.csv"


def test_nonsense_in_an_address_is_passed_over():
    nonsense = {"degree": "nan", "n_knots": "1e99", "smoothness": "[1]", "knot_placement": "3", "free_ends": "x"}
    nonsense |= {"generator": "no", "power": "99", "rising": "7", "read.layout": "no", "read.columns": "1", "x.y": ""}
    visit = Visit("measures", {"example": "auto-mpg", "mode": "Manual"} | nonsense).run(more=True)
    assert "What counts most" in visit.charts() and not visit.app.error
    assert Visit("bags", {"example": "auto-mpg"}).source.slot == "teams"


def test_the_shelf_keeps_for_over_an_hour_and_within_its_bound(monkeypatch):
    monkeypatch.setattr(memory, "MOST_BYTES", 2_500_000)
    shelf = memory.Shelf()
    first, second, third = browsers = [shelf.find(name) for name in "abc"]
    for browser in browsers:
        source = Source("mine.csv", bytes(1_000_000), family="bags", slot="upload")
        shelf.put(browser, bags={"upload": source})
    shelf.put(first)
    second.seen = third.seen = time.time() - 3700
    shelf.sweep()
    assert [bool(browser.desks) for browser in browsers] == [True, False, True]
    third.seen = time.time() - memory.KEPT_SECONDS
    shelf.sweep()
    assert first.desks and not third.desks
