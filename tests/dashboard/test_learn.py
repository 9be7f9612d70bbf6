import json
import re

import pytest
from streamlit.testing.v1 import AppTest

from dashboard import jobs
from dashboard.views.learn import LESSONS
from dashboard.views.lessons import false_leans
from ltacore.studies.false_leans import leans


@pytest.fixture(autouse=True)
def background_work_runs(patient, monkeypatch):
    """The lessons wait for their slower charts, so those must run, and lesson 6 keeps to one table."""
    monkeypatch.setitem(jobs._lanes, "check", jobs._lanes["fit"])
    monkeypatch.setattr(false_leans, "leans", lambda *case: leans(*case[:3], range(3, 4)))


def opened(**address):
    app = AppTest.from_string("from dashboard.views import learn; learn.show()", default_timeout=60)
    app.query_params.update(address)
    return app.run()


def charts(app):
    assert not app.exception
    return [chart.proto.spec for chart in app.get("plotly_chart")]


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_stands_the_ends_of_all_its_sliders(lesson):
    app = opened(lesson=lesson)
    seen = [charts(app)]
    for end in ("min", "max"):
        for slider in app.slider:
            slider.set_value(type(slider.value)(getattr(slider, end)))
        seen.append(charts(app.run()))
    assert len(seen[0]) >= (2 if lesson == "Disaggregation" else 4) and seen[0] != seen[1] != seen[2]


@pytest.mark.parametrize("bad", ["nan", "1e99", "<b>x", ""])
def test_bad_values_in_the_address_give_the_opening_scene(bad):
    assert charts(opened(lesson=bad, a=bad, operator=bad, w1=bad)) == charts(opened())
    assert charts(opened(lesson="BUM function", n=bad, lean=bad, focus=bad)) == charts(opened(lesson="BUM function"))


def test_a_fraction_in_the_address_does_not_break_a_count():
    assert len(charts(opened(lesson="Splines", spline_degree="2.5", spline_knots="3.7", near="0.123"))) == 4


@pytest.mark.parametrize("address", [{}, {"w1": "1", "w2": "1", "w3": "1", "w4": "4", "w5": "0", "a": "1", "b": "9"}])
def test_the_sums_for_two_scores_can_be_worked_by_hand(address):
    app = opened(**address)
    for chart in charts(app)[3:]:
        note = json.loads(chart)["layout"]["title"]["subtitle"]["text"]
        first, a, second, b, total = map(float, re.findall(r"[\d.]+", note))
        assert first * a + second * b == pytest.approx(total, abs=1e-9)
    assert app.caption[0].value.endswith(f"{first:.3f}.")


@pytest.mark.parametrize("cause", ["Ceiling", "Repeats", "Unequal criteria"])
def test_the_switch_explains_a_false_lean_away(cause):
    app = opened(lesson="False leans", cause=cause)
    assert "It seems to lean" in charts(app)[2]
    assert "No lean shows" in charts(app.toggle[0].set_value(True).run())[2]


def test_the_sum_is_the_owa_of_the_scores_in_the_address():
    assert "3. Sum: 6.00" in charts(opened(operator="Median"))[2]
    assert "3. Sum: 7.00" in charts(opened(operator="Median", b="10"))[2]
