"""Shapes, bounds on weights, and pins on curves."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from ltacore import CalibratedMean, InputError
from tests.measures.tables import curved, mixed

TABLE = curved(300, 0.03, 0)
X, Y = TABLE.X, TABLE.y


def fitted(X=X, y=Y, **settings):
    return CalibratedMean(**{"n_knots": 4, "intervals": False} | settings).fit(X, y)


def value_at(model, X, name, x):
    return model.transform(X.dropna().head(1).assign(**{name: x}))[name].item()


@pytest.mark.parametrize("name", ["a", "b", "c"])
@pytest.mark.parametrize(("shape", "sign"), [("diminishing", -1), ("growing", 1)])
def test_returns_diminish_or_grow_whatever_the_data_say(name, shape, sign):
    grid = pd.DataFrame(np.linspace(X.min(), X.max(), 60), columns=X.columns)
    steps = np.abs(np.diff(fitted(shapes={name: shape}, response=False).transform(grid)[name]))
    assert (sign * np.diff(steps) > -1e-9).all()


@pytest.mark.parametrize(("shape", "sign"), [("peak", 1), ("valley", -1)])
def test_the_shape_that_is_offered_finds_the_top(shape, sign):
    y = Y - sign * 2 * (X["d"] - 0.6) ** 2
    assert fitted(y=y).diagnostics_["suggested_shapes"] == {"d": shape}
    model = fitted(y=y, shapes={"d": shape}, n_knots=12)
    curve = sign * model.curve("d").set_index("x")["value"]
    assert curve.idxmax() == pytest.approx(0.6 + sign * 0.09 / 4, abs=0.08) and model.warnings_ == []
    assert curve[: curve.idxmax()].is_monotonic_increasing and curve[curve.idxmax() :].is_monotonic_decreasing


def test_a_bound_that_holds_anyway_changes_nothing():
    np.testing.assert_allclose(fitted(weight_bounds={"a": (0.1, 0.9)}).predict(X), fitted().predict(X), atol=1e-5)


def test_bounds_and_a_pin_give_the_optimum_of_a_general_solver():
    unit = ((X - X.min()) / (X.max() - X.min())).assign(b=lambda table: 1 - table["b"]).to_numpy()
    straight = {"degree": 1, "n_knots": 0, "smoothness": 0.0, "lambda_w": 0.0}
    middle = (X["c"].min() + X["c"].max()) / 2
    model = fitted(weight_bounds={"a": 0.2, "d": (0.25, None)}, curve_pins={"c": {middle: 0.6}}, **straight)
    constraints = [
        {"type": "eq", "fun": lambda v: [v[1] - 0.2 * v[1:].sum(), v[0] + v[1:].sum() / 2 - 0.6]},
        {"type": "ineq", "fun": lambda v: v[4] - 0.25 * v[1:].sum()},
    ]
    best = minimize(lambda v: np.sum((v[0] + unit @ v[1:] - Y) ** 2), np.full(5, 0.2), constraints=constraints).x
    np.testing.assert_allclose(model.predict(X), best[0] + unit @ best[1:], atol=2e-3)


@pytest.mark.parametrize("pins", [{0.5: 0.6}, {0.1: 0.85, 0.9: 0.95}])
def test_a_pinned_curve_gets_the_weight_that_fits_best(pins):
    def error(**more):
        return np.std(fitted(curve_pins={"d": pins}, smoothness=1e-3, lambda_w=0.0, **more).predict(X) - Y)

    assert error() < 1.01 * min(error(weight_bounds={"d": weight}) for weight in (0.01, 0.05, 0.1, 0.2))


@pytest.mark.parametrize("outcome", ["straight", "multiplying", "binary"])
def test_pins_hold_in_the_fit_beside_gaps_peaks_and_categories(outcome):
    table = mixed(300, 0)
    y = {"straight": table.y, "multiplying": np.exp(table.y), "binary": table.y + X["a"] > 1.8}[outcome]
    low, high = (0.3, 0.7) if outcome == "binary" else np.quantile(y, [0.3, 0.7])
    pins = {"income": {0.2: low, 0.5: high}, "city": {"oslo": low}, "service": {"fair": high}}
    model = fitted(table.X, y, shapes={"heat": "peak"}, curve_pins=pins, weight_bounds={"heat": (None, 0.1)})
    for name, points in pins.items():
        assert [value_at(model, table.X, name, x) for x in points] == pytest.approx(list(points.values()), rel=1e-4)
    assert model.weights_["heat"] < 0.1 + 1e-6 and model.converged_ and len(model.pins_) == 6


def test_a_pin_that_the_data_pull_hard_against_still_holds():
    model = fitted(curve_pins={"d": {X["d"].max(): 0.2}}, shapes={"d": "diminishing"})
    assert value_at(model, X, "d", X["d"].max()) == pytest.approx(0.2, abs=1e-5) and model.converged_


def test_intervals_keep_the_pins_and_settings_repeat_them():
    model = fitted(weight_bounds={"a": 0.5}, curve_pins={"c": {0.5: 0.4}}, intervals=True)
    np.testing.assert_allclose(model.weight_intervals().loc["a"], 0.5, atol=1e-5)
    np.testing.assert_allclose(CalibratedMean(**model.settings_).fit(X, Y).predict(X), model.predict(X), atol=1e-4)
    assert model.pins_ == ["The weight of “a” is 50%", "“c” at 0.5 is 0.4"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"weight_bounds": {"a": 0.7, "b": (0.4, 1)}}, "“a” and “b” must add up to 110%"),
        ({"weight_bounds": dict.fromkeys("abcd", (0, 0.2))}, "only 80%"),
        ({"weight_bounds": {"a": 0.5}, "fixed_weights": [1, 1, 1, 1]}, "cannot be combined"),
        ({"weight_bounds": {"a": 0}, "curve_pins": {"a": {0.5: 0.5}}}, "“a” at 0.5 = 0.5 is on a curve without weight"),
        ({"curve_pins": {"a": {7: 0.5}}}, "“a” at 7 = 0.5 lies outside the trained range"),
        ({"curve_pins": {"a": {0.1: 0.2, 0.4: 0.6, 0.6: 0.5}}}, "0.4 = 0.6 and “a” at 0.6 = 0.5, as no rising curve"),
        ({"curve_pins": {"a": {0.1: 0.2, 0.5: 0.3, 0.9: 0.9}}, "shapes": {"a": "diminishing"}}, "diminishing returns"),
        ({"curve_pins": {"a": {X["a"].max(): 0.6}, "c": {0.5: 0.8}}}, "share their lowest and their highest"),
        ({"shapes": {"a": "falling"}, "directions": {"a": "rising"}}, "both rising and falling"),
        ({"shapes": {"a": "wavy"}}, "shape must be one of"),
    ],
)
def test_contradictions_are_refused_by_name(settings, words):
    with pytest.raises(InputError, match=words):
        fitted(**settings)
