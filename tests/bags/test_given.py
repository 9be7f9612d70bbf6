import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

from ltacore import DataWarning, InputError, OWARegressor
from ltacore.bags.owa import owa
from tests.bags.tables import MIN_LIKE, slow_owa

MARKS = np.random.default_rng(0).integers(1, 11, (200, 4))
FINAL = owa(MARKS, MIN_LIKE)


def test_without_noise_the_weights_are_recovered():
    model = OWARegressor().fit(MARKS.tolist(), FINAL)
    np.testing.assert_allclose(model.weights(4), MIN_LIKE, atol=1e-4)
    assert model.scale_ == (0, 1) and model.predict([[7, 7, 7, 7]]) == pytest.approx(7)
    assert cross_val_score(OWARegressor(intervals=False), MARKS, FINAL, cv=3).min() > 0.999


def test_one_function_serves_bags_of_every_size():
    rng = np.random.default_rng(0)
    bags = [rng.normal(size=rng.integers(1, 9)).tolist() for _ in range(300)]
    model = OWARegressor(order=3).fit(bags, [slow_owa(bag, [1] * len(bag), lambda x: x**2) for bag in bags])
    np.testing.assert_allclose(model.weights(5), np.diff(np.linspace(0, 1, 6) ** 2), atol=1e-3)
    assert model.orness(2) == pytest.approx(0.75, abs=1e-3)


@pytest.mark.parametrize("slope", [30.0, -2.0])
def test_an_outcome_on_another_scale_is_followed(slope):
    model = OWARegressor().fit(MARKS, 5 + slope * FINAL)
    assert model.scale_ == pytest.approx((5, slope), abs=1e-2)
    np.testing.assert_allclose(model.weights(4), MIN_LIKE[:: int(np.sign(slope))], atol=1e-3)
    assert model.contributions([1, 9, 4, 4])["contribution"].sum() == pytest.approx(model.predict([[1, 9, 4, 4]])[0])


def test_intervals_cover_the_true_weights():
    covered = []
    for rng in map(np.random.default_rng, range(12)):
        span = OWARegressor().fit(MARKS, FINAL + rng.normal(0, 0.5, 200)).weight_intervals(4)
        covered.append((span["low"] <= MIN_LIKE) & (span["high"] >= MIN_LIKE))
    assert 0.75 <= np.mean(covered) <= 0.99


def test_a_weight_of_0_leaves_the_row_out_and_names_are_refused():
    model = OWARegressor().fit([[1, 99], *MARKS], [-50, *FINAL], [0] + [1] * 200)
    np.testing.assert_array_equal(model.weights(4), OWARegressor().fit(MARKS, FINAL).weights(4))
    with pytest.raises(InputError, match="must be numbers, but one is “ann”"):
        model.predict([[1, "ann"]])


def test_scores_far_outside_the_trained_range_are_flagged():
    model = OWARegressor().fit(MARKS, FINAL)
    assert model.flags([[1, 2, 3, 10.5], [30, 40, 5, 5]]) == ["", "scores outside 1 to 10"]
    with pytest.warns(DataWarning, match="scores of 1 to 10"):
        model.predict([[30, 40, 5, 5]])
