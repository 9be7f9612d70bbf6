import json
import re
from base64 import b64decode
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from dashboard import jobs
from dashboard.views.bags import OPERATOR
from dashboard.views.learn import LESSONS
from dashboard.views.lessons import false_leans, regularization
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
    fixed = [chart.proto.spec for chart in app.get("plotly_chart")]
    return [chart.proto.json for chart in app.get("bidi_component")] + fixed


def heights(app):
    return json.loads(charts(app)[0])["handles"]["y"]


def has_dots_off_its_axes(chart):
    spec = json.loads(chart)
    for trace, axis in product(spec.get("data", ()), "xy"):
        if trace.get("mode") == "markers" and (span := spec["layout"][f"{axis}axis"].get("range")):
            values = np.frombuffer(b64decode(trace[axis]["bdata"])) if "bdata" in trace[axis] else trace[axis]
            if min(values) < min(span) or max(values) > max(span):
                return True
    return False


def labels(chart):
    return [float(Fraction(text)) for text in json.loads(chart)["data"][0]["text"]]


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_stands_the_ends_of_all_its_sliders(lesson):
    app = opened(lesson=lesson)
    seen = [charts(app)]
    for end in ("min", "max"):
        for slider in app.slider:
            slider.set_value(type(slider.value)(getattr(slider, end)))
        for slider in app.select_slider:
            slider.set_value(type(slider.value)(slider.options[-(end == "max")]))
        seen.append(charts(app.run()))
    assert len(seen[0]) >= (2 if lesson == "Disaggregation" else 4) and seen[0] != seen[1] != seen[2]
    assert not any(map(has_dots_off_its_axes, [*seen[0], *seen[1], *seen[2]]))


@pytest.mark.parametrize(
    "address", [{"cause": "Unequal criteria", "importance": "85"}, *({"cause": "Repeats", "table": n} for n in "1459")]
)
def test_the_dots_of_false_leans_stay_on_their_axes(address):
    assert not any(map(has_dots_off_its_axes, charts(opened(lesson="False leans", **address))))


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


@pytest.mark.parametrize("address", [{"w1": "10"}, {"operator": "Trimmed"}, {"w1": "3", "w2": "3", "w5": "0"}])
def test_the_first_lesson_adds_up(address):
    _, weights, sums = charts(opened(**address))[:3]
    *parts, total = labels(sums)
    assert sum(labels(weights)) == pytest.approx(1) and sum(parts) == pytest.approx(total)
    assert parts == pytest.approx(np.multiply(labels(weights), [2, 4, 6, 7, 9]), abs=0.007)


def test_shown_weights_and_steps_sum_to_one():
    assert sum(labels(charts(opened(lesson="BUM function"))[1])) == pytest.approx(1)
    assert labels(charts(opened(lesson="BUM function", n="7", lean="0.5", focus="2"))[1]) == [1 / 7] * 7
    assert sum(labels(charts(opened(lesson="Splines", shape="Early"))[3])) == pytest.approx(1)


@pytest.mark.parametrize("bad", ["0.5", "0.5_nan", "nan_0.5", "0.5_7", "0.5_-1", "0.5_0.2_1", "<b>_x", "0.5_0.6 _"])
@pytest.mark.parametrize("lesson", ["BUM function", "Splines"])
def test_a_bad_drag_in_the_address_gives_the_opening_scene(lesson, bad):
    assert charts(opened(lesson=lesson, drag=bad, shift="nan", near="x")) == charts(opened(lesson=lesson))


def test_a_link_moves_a_control_point_but_cannot_make_a_bum_function_fall():
    assert heights(opened(lesson="BUM function", drag="0.5_0.1")) == heights(opened(lesson="BUM function"))
    for link in ({"drag": "0.5_0.15"}, {"shift": "-0.35"}):
        cubic, line = (opened(lesson="Splines", spline_degree=degree, **link) for degree in "31")
        assert heights(cubic)[4] == heights(line)[3] == pytest.approx(0.15)
        assert "never falls" in charts(cubic)[0] and "falls where it is red" in charts(line)[0]
        assert heights(cubic.button[0].click().run())[4] == pytest.approx(0.5)


@pytest.mark.parametrize(
    "sent", [None, "high", [0.5], [0.5] * 8 + ["x"], [0.5] * 8 + [2], [0.5] * 8 + [0.1], [[1]] * 9]
)
def test_what_a_browser_sends_is_checked(sent):
    app = opened(lesson="BUM function")

    def send(value):
        app.session_state[app.session_state["steered"]["lesson.bum"].key] = {"heights": value}
        return heights(app.run())

    assert heights(app) == send(sent) and "drag" not in app.query_params
    assert send([0.5] * 9) == [0.5] * 9


def test_the_lesson_on_regularization_names_the_sliders_as_the_pages_do():
    labels = {control.parameter: control.label.partition(" (")[0] for control in OPERATOR}
    assert (labels["n_knots"], labels["gamma"]) == (regularization.KNOTS_LABEL, regularization.PULL_LABEL)
    assert charts(opened(lesson="Regularization", gamma="7", knots="nan")) == charts(opened(lesson="Regularization"))
