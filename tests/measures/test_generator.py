import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import pmean

from ltacore import CalibratedMean, InputError
from ltacore.core.response_curve import CentredPolyline, curve_shapes
from ltacore.measures.generator import starting_generator
from tests.measures.tables import WEIGHTS, curved

pytestmark = pytest.mark.filterwarnings("ignore:Values outside the trained range")


@pytest.mark.parametrize(("generator", "power"), [("geometric", 0), ("harmonic", -1), (2, 2), (1, 1)])
def test_a_known_generator_gives_that_mean_of_the_calibrated_measures(generator, power):
    table = curved(800, 0.002, 0, power)
    model = CalibratedMean(generator=generator).fit(table.X, table.y)
    predictions = model.predict(table.X)
    np.testing.assert_allclose(pmean(model.transform(table.X), power, axis=1, weights=model.weights_), predictions)
    np.testing.assert_allclose(model.contributions(table.X).sum(axis=1), predictions)
    np.testing.assert_allclose(predictions, table.clean, atol=0.015)
    assert model.power_ == power
    if power >= 0:
        np.testing.assert_allclose(model.weights_, WEIGHTS, atol=0.03)


@pytest.mark.parametrize(
    ("power", "words"), [(-1, "only in part"), (0, "only in part"), (1, "cannot tell"), (3, "more than makes up")]
)
def test_the_power_is_learned_and_put_in_words(power, words):
    table = curved(800, 0.01, 1, power)
    model = CalibratedMean(generator="power").fit(table.X, table.y)
    low, high = model.power_interval(0.99)
    assert power - 0.4 < low < power < high < power + 0.4
    assert words in model.compensation_
    assert "not identifiable" in model.identifiability_[-1]


def test_a_learned_spline_finds_a_geometric_mean():
    train, test = curved(800, 0.02, 0, power=0), curved(500, 0.0, 1, power=0)
    models = [CalibratedMean(generator=kind).fit(train.X, train.y) for kind in ("arithmetic", "spline")]
    straight, learned = (np.abs(model.predict(test.X) - test.y).mean() for model in models)
    assert learned < straight / 2
    curve = models[1].generator_curve()
    assert (np.diff(curve["value"]) > 0).all()
    assert curve["low"][50] > 0.55  # concave, as a logarithm is
    with pytest.raises(InputError, match="Only a learned power"):
        models[1].power_interval()


@pytest.mark.parametrize("generator", ["geometric", "harmonic", 0.5, 3])
@pytest.mark.parametrize("free_ends", [True, False])
def test_calibrated_values_stay_positive_when_outcomes_touch_zero(generator, free_ends):
    table = curved(200, 0.03, 0)
    model = CalibratedMean(generator=generator, free_ends=free_ends).fit(table.X, np.maximum(table.y - 0.35, 0))
    assert model.transform(table.X).min(axis=None) > 0


def test_a_target_without_a_natural_zero_is_measured_from_its_lowest_value():
    table = curved(200, 0.03, 0, power=0)
    model = CalibratedMean(generator="geometric").fit(table.X, table.y - 5)
    assert model.score(table.X, table.y - 5) > 0.9
    assert "measured from its lowest value" in model.warnings_[-1]


@pytest.mark.parametrize("kind", ["power", "spline", "centred polyline"])
def test_each_response_curve_has_the_derivatives_of_its_values(kind):
    rng = np.random.default_rng(0)
    eta, by_row = rng.normal(0.5, 0.5, 50), rng.normal(size=50)
    if kind == "centred polyline":
        curve, coefficients = CentredPolyline(np.linspace(-1, 2, 13), curve_shapes()), rng.normal(size=4)
    else:
        curve = starting_generator(kind, rng.uniform(2, 5, 100), np.ones(100), None)
        coefficients = rng.normal(0, 0.5, curve.n_learned)
    bend = curve.bend(eta, coefficients)
    numeric = approx_fprime(coefficients, lambda each: curve.bend(eta, each).values)
    np.testing.assert_allclose(bend.slopes, (curve.bend(eta + 1e-7, coefficients).values - bend.values) / 1e-7, 1e-4)
    np.testing.assert_allclose(bend.drift() * bend.slopes[:, None], numeric, atol=1e-5)
    np.testing.assert_allclose(bend.gradient(by_row), by_row @ numeric, atol=1e-4)
