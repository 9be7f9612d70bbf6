import pytest
from streamlit.testing.v1 import AppTest

from dashboard.views.learn import LESSONS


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
    assert len(seen[0]) >= 4 and seen[0] != seen[1] != seen[2]


@pytest.mark.parametrize("bad", ["nan", "1e99", "<b>x", ""])
def test_bad_values_in_the_address_give_the_opening_scene(bad):
    assert charts(opened(lesson=bad, a=bad, operator=bad, w1=bad)) == charts(opened())
    assert charts(opened(lesson="BUM function", n=bad, lean=bad, focus=bad)) == charts(opened(lesson="BUM function"))


def test_a_fraction_in_the_address_does_not_break_a_count():
    assert len(charts(opened(lesson="Splines", spline_degree="2.5", spline_knots="3.7", near="0.123"))) == 4


def test_the_sum_is_the_owa_of_the_scores_in_the_address():
    assert "3. Sum: 6.00" in charts(opened(operator="Median"))[2]
    assert "3. Sum: 7.00" in charts(opened(operator="Median", b="10"))[2]
