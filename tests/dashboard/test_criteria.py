import pandas as pd

from ltacore.paths import DATA
from tests.dashboard.visit import Visit

HOTELS = pd.read_csv(DATA / "hotels.csv").head(150)


def test_the_page_opens_on_the_example_and_follows_its_controls():
    visit = Visit("criteria").finish()
    assert "“room” and “cleanliness” must both be good" in visit.words("info")
    shown = {
        "Which rule fits best",
        "What counts most",
        "Which marks work in pairs",
        "Do low or high marks count?",
        "Trading one mark for another",
        "How the weight adds up",
    }
    assert set(before := visit.charts()) == shown
    assert (
        visit.set("multiselect", "Contours of", ["pool", "location"]).charts()["Trading one mark for another"]
        != before["Trading one mark for another"]
    )
    visit.set("selectbox", "Operator", "mean")
    assert visit.mode == "Manual" and set(visit.charts()) == {
        "Which rule fits best",
        "What counts most",
        "Trading one mark for another",
    }
    assert len(visit.charts()["Which rule fits best"][0]["x"]) == 4
    assert Visit("criteria", visit.address).source.sliders["operator"] == "mean"
    assert "How the prediction comes about" in visit.run(tab="Use").charts()
    assert "one column of marks a criterion" in visit.run(tab="Data").words("text")


def test_marks_are_offered_as_criteria_on_the_measures_page_and_fitted_on_their_own():
    assert Visit("measures").upload(HOTELS).widget("button", "These look like marks")
    visit = Visit("criteria").upload(HOTELS).run("Paper")
    assert not visit.app.error and "Do low or high marks count?" in visit.charts()
