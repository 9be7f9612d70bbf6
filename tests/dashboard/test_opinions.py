"""Shapes and pins, what they cost, and taking them back."""

import json
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from tests.dashboard.test_use import report_of
from tests.dashboard.visit import MEASURES, TEAMS, Visit

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


def pinning(table=MEASURES):
    return Visit("measures").upload(table).run(pins=True)


def weights(visit):
    bars = visit.charts()["What counts most"][-1]
    return dict(zip(bars["hovertext"], bars["x"], strict=True))


def test_a_bound_holds_in_auto_and_manual_is_reported_and_is_undone_in_one_click(monkeypatch):
    visit = pinning()
    free = weights(visit)
    assert weights(visit.set("slider", "Weight between", (20.0, 20.0)))["speed"] == pytest.approx(0.2, abs=1e-4)
    assert weights(visit.set("slider", "Inner knots", 2))["speed"] == pytest.approx(0.2, abs=1e-4)
    assert "The weight of “speed” is 20%" in report_of(visit, monkeypatch)
    assert visit.run(tab="Model").press("Undo").mode == "Auto" and weights(visit) != free
    assert weights(visit.press("Undo")) == free and "Undo" not in [each.label for each in visit.app.button]


def test_a_curve_passes_through_its_pins_and_a_contradiction_leaves_them_on_screen():
    visit = pinning().edit(["At", "Value"], added_rows=[{"At": 0.4, "Value": 3.0}, {"At": 0.5}])
    assert "“speed” at 0.4 is 3" in visit.finish().verdict() and not visit.app.error
    visit.set("selectbox", "Shape", "rising")
    visit.edit(["At", "Value"], added_rows=[{"At": 0.4, "Value": 3.0}, {"At": 0.5, "Value": 2.0}])
    assert "“speed” at 0.5 = 2" in visit.words("error") and "What counts most" in visit.charts()
    assert not visit.press("Remove all pins").app.error


def test_a_measure_that_turns_is_offered_its_peak():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((200, 2)), columns=["heat", "size"])
    visit = Visit("measures").upload(
        table.assign(grade=table["size"] - 8 * (table["heat"] - 0.5) ** 2 + rng.normal(0, 0.05, 200))
    )
    assert "highest where “heat” is near 0.5" in visit.press("“heat” is clearly not monotone").words("info")


def test_a_kept_fit_shows_the_price_of_a_change_and_comes_back_even_after_a_reload():
    visit = pinning(MEASURES.assign(name=[f"run {row}" for row in range(40)]))
    free = weights(visit)
    visit.keep("mine").set("slider", "Weight between", (0.0, 10.0))
    for each in (visit, Visit("measures", after=visit)):
        assert "higher than that of “mine”" in each.run(tab="Compare").finish().words("markdown")
        assert {"The price of the change", "The ranks that move most", "speed"} <= set(each.charts())
    assert "still “mine”" in visit.press("Go back to it").words("markdown")
    assert weights(visit.run(tab="Model")) == free


def test_a_kept_fit_outlasts_a_change_of_measures():
    visit = Visit("measures").upload(MEASURES).keep("both").run(tab="Data").set("multiselect", "Measures", ["errors"])
    assert "higher than that of “both”" in visit.run(tab="Compare").finish().words("markdown")
    assert "another target" in visit.run(tab="Data").set("selectbox", "Outcome", "speed").run(tab="Compare").words(
        "error"
    )


def test_a_score_and_the_operator_can_be_pinned():
    visit = Visit("bags").upload(TEAMS).run(pins=True, mode="Manual").keep("free").set("selectbox", "Operator", "max")
    charts = visit.edit(["Member", "Score"], added_rows=[{"Member": "m002", "Score": 2.0}]).charts()
    assert charts["Who is good"][0]["x"][0] == pytest.approx(2.0)
    assert next(data for title, data in charts.items() if "Who counts" in title)[0]["y"][-1] == pytest.approx(
        1, abs=1e-3
    )
    assert "higher than that of “free”" in visit.run(tab="Compare").finish().words("markdown")


@pytest.mark.parametrize("mode", ["Auto", "Manual"])
def test_a_dragged_operator_is_priced_against_the_learned_one_even_after_a_reload(mode):
    def dragged(visit):
        return json.loads(visit.app.get("bidi_component")[0].proto.json)

    visit = Visit("bags").upload(TEAMS).run(pins=True, mode=mode).finish()
    learned, key = dragged(visit), visit.app.session_state["steered"]["bags.operator"].key
    visit.app.session_state[key] = {"heights": [0.0] * len(learned["handles"]["x"])}
    for each in (visit.run(), Visit("bags", after=visit)):
        assert "higher than that of the learned operator" in each.run(pins=True).finish().words("markdown")
        *_, behind, pinned = dragged(each)["lines"]
        assert max(pinned["y"][:60]) == 0
        first = learned["lines"][-1]
        assert behind["y"] == pytest.approx(np.interp(behind["x"], first["x"], first["y"]), abs=0.01)
    assert dragged(visit.press("Undo").finish()) == learned


def test_pins_go_into_an_examples_address():
    visit = Visit("measures").run(pins=True).set("slider", "Weight between", (30.0, 40.0))
    assert weights(Visit("measures", visit.address)) == weights(visit)


@pytest.mark.parametrize(("shape", "bend"), [("diminishing", -1), ("growing", 1)])
def test_behind_a_logit_a_shape_and_a_pin_can_be_seen_to_hold(shape, bend):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((300, 2)).round(3), columns=["dose", "age"])
    odds = 6 * table["dose"] ** 2.0**bend + 2 * table["age"] - 4
    table["cured"] = np.where(rng.logistic(size=300) < odds, "yes", "no")
    visit = Visit("measures").upload(table).run(pins=True).set("selectbox", "Shape", shape)
    visit.set("select_slider", "Smoothness", 1e-6)  # on so few rows, Auto draws a straight line

    def curves():
        """That of the Model tab, and that beside the pins."""
        charts = [json.loads(chart.proto.spec) for chart in visit.app.get("plotly_chart")]
        first, second = (chart for chart in charts if chart["layout"]["title"]["text"] == "dose")
        for chart in (first, second):
            line = [trace for trace in chart["data"] if trace["mode"] == "lines"][-1]
            yield chart, *(np.frombuffer(b64decode(line[axis]["bdata"])) for axis in "xy")

    for _, x, y in curves():
        slopes = np.diff(y) / np.diff(x)
        assert (bend * np.diff(slopes) > -1e-4 * slopes.max()).all() and np.ptp(slopes) > 0.3 * slopes.max()
    visit.edit(["At", "Value"], added_rows=[{"At": 0.5, "Value": 0.6}])
    for chart, x, y in curves():
        (pin,), axis = chart["data"][-1]["y"], chart["layout"]["yaxis"]
        assert np.interp(0.5, x, y) == pytest.approx(pin, abs=0.01)
        offsets = np.array(axis["tickvals"]) - logit(np.array(axis["ticktext"], float))
        assert offsets == pytest.approx(pin - logit(0.6), abs=1e-6)
