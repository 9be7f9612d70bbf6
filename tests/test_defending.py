"""Other weights, the firmness of ranks, and the difference of two rows."""

import numpy as np
import pandas as pd
import pytest

from ltacore import CalibratedMean, CriteriaRegressor, InputError, plot, verdict
from ltacore.charts.measures import measure_charts
from ltacore.charts.subject import Subject
from ltacore.criteria import operators
from ltacore.evaluation.defence import firmness_in_words, lead_in_words
from ltacore.paths import DATA
from tests.experts import of_criteria, of_measures

FRAME, WORTH, _, _ = of_measures(2)
MEAN = CalibratedMean().fit(FRAME, WORTH)
MARKS, OVERALL, _ = of_criteria(0, True)


def test_other_weights_hold_the_curves_still():
    weights = (MEAN.weights_ * 0.6 / (1 - MEAN.weights_["m0"])).mask(lambda each: each.index == "m0", 0.4)
    straight = CalibratedMean(response=False).fit(FRAME, WORTH)
    found = straight.what_if(FRAME, weights.to_dict())
    assert np.allclose(found["score"][FRAME.index], straight.transform(FRAME) @ weights)
    pd.testing.assert_frame_equal(MEAN.what_if(FRAME, {"m0": 0.4}), MEAN.what_if(FRAME, (3 * weights).to_dict()))
    with pytest.raises(InputError, match="add up to 120%"):
        MEAN.what_if(FRAME, {"m0": 0.6, "m1": 0.6})


@pytest.mark.parametrize("operator", list(operators.TITLES))
def test_an_operator_keeps_its_scores_under_its_own_weights_and_follows_others(operator):
    model = CriteriaRegressor(operator, intervals=False).fit(MARKS, OVERALL)
    assert np.allclose(model.what_if(MARKS, {})["score"].sort_index(), model.predict(MARKS), atol=1e-4)
    assert model.what_if(MARKS, {"d": 1}).index[0] == MARKS["d"].idxmax()
    parts = model.difference(MARKS, 3, 7)["part"]
    assert parts.sum() == pytest.approx(-np.diff(model.predict(MARKS.loc[[3, 7]])).item())


def test_a_choquet_integral_takes_the_importances_that_it_is_given():
    point, wanted = CriteriaRegressor("choquet").fit(MARKS, OVERALL).state.point, np.array([0.5, 0.2, 0.1, 0.2])
    other = operators.operator_of("choquet", operators.reweighed("choquet", point, wanted), 4)
    assert np.allclose(other.importance(), wanted, atol=1e-4) and other.interactions()[0, 1] > 0.2


@pytest.mark.parametrize("count", [5, 14])
def test_no_weights_within_the_amount_give_another_leader(count):
    frame, worth, _, rng = of_measures(3, count=count)
    model = CalibratedMean(intervals=False, response=False).fit(frame, worth)
    parts = model.transform(frame) * model.weights_
    for amount in (0.0, 0.1, 0.3, 0.6):
        table = model.firmness(frame, amount)
        leads = parts - parts.loc[table.index[0]]
        can_be_passed = (leads.sum(axis=1) + amount * leads.abs().sum(axis=1) > 1e-9).any()
        assert (table["worst"].iloc[0] > 1) == can_be_passed == ("stays first" not in firmness_in_words(table, amount))
        for _ in range(10):
            other = model.what_if(frame, (model.weights_ * (1 + amount * rng.uniform(-1, 1, count))).to_dict())
            assert other["rank"][table.index].between(table["best"], table["worst"]).all()


def test_a_lead_is_parted_by_measure():
    model = CalibratedMean(response=False).fit(FRAME, WORTH)
    parts = model.contributions(FRAME)
    assert np.allclose(model.difference(FRAME, "row 1", "row 2")["part"], parts.loc["row 1"] - parts.loc["row 2"])
    best, worst = WORTH.idxmax(), WORTH.idxmin()
    assert lead_in_words(model, FRAME, worst, best).startswith(f"“{best}” is ahead of “{worst}”")
    with pytest.raises(InputError, match="no such row"):
        model.difference(FRAME, "row 1", "nobody")


def test_charts_lead_with_the_verdicts_number_and_effects_show_what_does_little():
    cars = pd.read_csv(DATA / "auto-mpg.csv").select_dtypes("number")
    model = CalibratedMean().fit(cars.drop(columns="miles per gallon"), cars["miles per gallon"])
    charts, leader = plot(model), model.influence_.max()
    assert f"{leader:.0%}" in str(verdict(model)) and f"Influence {leader:.0%}, falling" in charts["curve-1"].to_json()
    assert "cylinders" not in [chart.layout.title.text for chart in charts.values()]
    effects = measure_charts(Subject(model), ["cylinders", model.influence_.idxmax()], effects=True)
    large, small = (np.ptp(effects[key].data[-1].y) for key in ("curve-1", "curve-2"))
    assert small < large / 5 and effects["curve-1"].layout.yaxis.range == effects["curve-2"].layout.yaxis.range
