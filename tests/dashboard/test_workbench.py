"""The Bags and Measures pages, driven without a browser."""

from concurrent.futures import CancelledError
from itertools import pairwise

import pandas as pd
import pytest

from dashboard.views import fitting
from ltacore import LatentOWA
from ltacore.progress import steps
from ltacore.reading.templates import template
from ltacore.studies.ensembles import SETS
from ltacore.studies.examples import EXAMPLES
from tests.dashboard.visit import BAGS, MEASURES, TEAMS, Visit, Y

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


def test_the_example_without_an_outcome_ranks_its_rows_and_can_be_downloaded():
    visit = Visit("measures").set("selectbox", "Data", "projects")
    assert visit.charts() and len(visit.run(tab="Use", use="Download").app.get("download_button")) >= 4
    assert not visit.run(tab="Data").app.error


@pytest.mark.parametrize("key", [key for key in EXAMPLES if key not in (*SETS, "projects")])
def test_every_example_shows_in_every_mode_and_can_be_used(key):
    visit = Visit(EXAMPLES[key].family).set("selectbox", "Data", key)
    modes = visit.widget("selectbox", "Settings").options
    seen = [visit.run(mode=mode, more=mode != "Auto").charts() for mode in modes]
    assert min(map(len, seen)) >= 2 and all(before != after for before, after in pairwise(seen))
    assert ("Paper" in modes) == (EXAMPLES[key].family != "matches")
    tried = "Chance of each place" if key == "regatta" else "How the prediction comes about"
    assert tried in visit.run(tab="Use").charts()
    assert len(visit.run(use="Download").app.get("download_button")) >= 4
    visit.run(tab="Data")
    if EXAMPLES[key].family != "matches":
        assert visit.widget("selectbox", "Outcome").value == EXAMPLES[key].roles["target"]
    assert not visit.app.error


@pytest.mark.parametrize(("family", "table"), [("bags", TEAMS), ("measures", MEASURES)])
def test_a_slider_goes_to_manual_from_autos_values_and_auto_comes_back(family, table):
    visit = Visit(family).upload(table)
    before, chosen = visit.charts(), [slider.value for slider in visit.app.select_slider]
    assert visit.set("slider", "Spline", 1).mode == "Manual" and visit.charts() != before
    assert [slider.value for slider in visit.app.select_slider] == chosen
    assert visit.run(mode="Auto").charts() == before and visit.widget("slider", "Spline").value != 1


def test_paper_mode_is_the_papers_preset():
    visit = Visit("bags").upload(TEAMS).run(mode="Paper")
    expected = LatentOWA.paper().fit(BAGS, TEAMS["result"]).scores_.sort_values(ascending=False)
    assert visit.charts()["Who is good"][0]["x"] == pytest.approx(expected.tolist())


def test_further_settings_hold_while_they_are_hidden_and_through_a_correction():
    visit = Visit("measures").upload(MEASURES).run(pins=True).set("selectbox", "Measure", "errors")
    assert "falls" not in visit.set("selectbox", "Shape", "rising").run(pins=False).run().words("info")
    visit.run(tab="Data").set("multiselect", "Measures", ["errors"])
    assert "falls" not in visit.words("info") and not visit.app.error
    assert "falls as “errors”" in Visit("measures").upload(MEASURES).words("info")


@pytest.mark.parametrize(("family", "table"), [("bags", TEAMS), ("measures", MEASURES)])
def test_the_checks_and_the_intervals_follow_in_the_background(family, table):
    visit = Visit(family).upload(table).run(tab="Check").finish()
    assert "This predicts" in visit.words("info") + visit.words("warning")
    assert {"Predicted against observed", "Against the baselines", "Residuals", "Reliability"} == set(visit.charts())
    assert len(visit.run(check="Validation curves").finish().charts()) == 4
    if family == "measures":
        assert "Confusion matrix" in visit.run(check="Classifier").finish().charts()
    plain = visit.run(tab="Model", mode="Manual", more=True).charts()
    assert visit.set("toggle", "Compute intervals", True).finish().charts() != plain


def test_a_slow_auto_gives_way_to_a_quick_fit_and_a_newer_fit_cancels_an_older_one(monkeypatch):
    visit, stopped, fit = Visit("bags"), [], fitting.fit_for_page

    def endless(dataset, model):
        if model.gamma != "auto":
            return fit(dataset, model)
        try:
            while True:
                list(steps(range(10)))
        except CancelledError:
            stopped.append(dataset)
            raise

    monkeypatch.setattr(fitting, "_WAIT_FOR_AUTO", 0)
    monkeypatch.setattr(fitting, "fit_for_page", endless)
    assert (
        "How the weight adds up" in visit.upload(TEAMS).charts()
        and "Learning the settings" in visit.app.get("progress")[0].proto.text
    )
    assert visit.set("slider", "Spline", 3).mode == "Manual"
    (running,) = visit.app.session_state["jobs"]["bags.fit.auto"].values()
    visit.upload(TEAMS[:30])
    assert running.wait(60) and stopped


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TEAMS.assign(result=1), "constant"),
        (TEAMS[:3], "Too few rows"),
        (TEAMS.assign(result=[f"note {row}" for row in range(40)]), "holds text"),
        (b"\x00\x01\x02", "not text"),
    ],
)
def test_a_table_that_cannot_be_fitted_gets_its_cause_and_stays(table, cause):
    visit = Visit("bags").upload(table).run()
    slot = visit.widget("selectbox", "Data").value
    assert cause in visit.words("error") and visit.source.name == "table.csv"
    assert not visit.set("selectbox", "Data", "teams").app.error
    assert cause in visit.set("selectbox", "Data", slot).words("error")


def test_a_wrong_guess_and_unordered_labels_can_be_mended():
    grades = pd.cut(MEASURES["grade"], 3, labels=["tin", "copper", "brass"])
    visit = Visit("measures").upload(MEASURES.assign(grade=grades))
    assert "Give their order" in visit.words("error")
    visit.set("multiselect", "The outcome's labels", ["tin", "copper", "brass"])
    assert visit.source.chosen("tab") == "Data" and set(visit.run(tab="Model").charts()) == {
        "What counts most",
        "speed",
        "errors",
    }
    assert any(label in visit.run(tab="Use").app.metric[0].value for label in grades.cat.categories)
    assert "Undo" in visit.run(tab="Data").set("selectbox", "Decimal mark", ",").widget("button", "Undo my").label
    visit.set("selectbox", "Decimal mark", ".")
    visit.run(tab="Data").set("selectbox", "Outcome", "speed")
    assert "speed" not in visit.run(tab="Model").charts()


@pytest.mark.parametrize("layout", ["long", "slots", "indicators", "shares"])
def test_each_template_fits(layout):
    assert "How the weight adds up" in Visit("bags").upload(template(layout)).charts()


def test_the_best_bag_follows_the_wishes_and_new_rows_keep_their_places():
    visit = Visit("bags").upload(TEAMS).run(tab="Use", use="Best bag").set("multiselect", "Must be in", ["m003"])
    assert visit.app.dataframe[0].value["members"].str.contains("m003").all()
    assert "m003" not in visit.app.dataframe[1].value["out"].tolist()
    assert "Other sizes are guesses" in visit.set("slider", "Sizes", (2, 5)).words("warning")
    visit.run(use="Score a file").upload(b"id,team\n1,m001|Zed\n2,\n3,m002|m003\n", box=1)
    assert visit.app.dataframe[0].value["prediction"].isna().tolist() == [False, True, False]
    assert "“Zed”" in visit.words("warning")


def test_a_saved_model_opens_without_its_data():
    content = LatentOWA().fit(BAGS, Y).file_bytes()
    visit = Visit("bags").upload(content, "model.json")
    assert "How the weight adds up" in visit.charts() and "orness" in visit.words("info")
    assert (
        visit.run(tab="Use").app.metric and not visit.run(tab="Check").charts() and visit.run(tab="Data").app.dataframe
    )
    assert "damaged" in visit.upload(content[:-9], "model.json").words("error")


def test_two_visitors_with_one_file_name_see_their_own_members():
    first, second = (Visit("bags").upload(TEAMS.replace("m0", mark, regex=True)) for mark in ("first", "second"))
    assert "second" not in str(first.run().charts()) and "first" not in str(second.run().charts())
    assert "first01" in str(first.charts())
