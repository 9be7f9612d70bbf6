"""The fits against independent solutions of the same objectives."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import BSpline
from scipy.optimize import minimize

from ltacore import CalibratedMean, InputError
from ltacore.studies.simulate import simulate_plagiarism
from tests.measures.tables import curved

X, Y = simulate_plagiarism(1500, 0)


def published_objective(weights, increments, lambda_w, lambda_c):
    """The paper's formula for degree 2 and one knot, in its own weights and control points."""
    controls = np.c_[np.zeros(4), np.cumsum(increments, axis=1)]
    curves = [BSpline([0, 0, 0, 0.5, 1, 1, 1], c, 2)(x) for c, x in zip(controls, X.to_numpy().T, strict=True)]
    return np.sum((weights @ curves - Y) ** 2) + lambda_w * weights @ weights + lambda_c * np.sum(increments**2)


def reached(model):
    increments = np.array([model.state.mean.increments(index) for index in range(4)])
    return published_objective(model.weights_.to_numpy(), increments, model.lambda_w, model.lambda_c)


@pytest.mark.parametrize(
    ("lambda_w", "lambda_c", "solvers"),
    [(3.0, 0.0, ["convex", "nnls", "cma"]), (-0.2, 0.0, ["nnls", "cma"]), (1.0, 0.5, ["nnls", "auto"])],
)
def test_each_solver_reaches_the_optimum_of_the_published_objective(lambda_w, lambda_c, solvers):
    direct = minimize(
        lambda v: published_objective(v[:4], v[4:].reshape(4, 3), lambda_w, lambda_c),
        np.r_[np.full(4, 1 / 4), np.full(12, 1 / 3)],
        method="SLSQP",
        bounds=[(0, 1)] * 16,
        constraints={"type": "eq", "fun": lambda v: np.r_[v[:4].sum(), v[4:].reshape(4, 3).sum(axis=1)] - 1},
        options={"ftol": 1e-10, "maxiter": 500},
    )
    for solver in solvers:
        model = CalibratedMean.paper(2, 1, lambda_w, lambda_c=lambda_c, solver=solver).fit(X, Y)
        assert reached(model) == pytest.approx(direct.fun, abs=1e-4)
        assert model.converged_


def test_the_solvers_agree_with_free_ends():
    table = curved(200, 0.05, 0)
    first, *others = (
        CalibratedMean(n_knots=2, lambda_w=2.0, solver=solver).fit(table.X, table.y).predict(table.X)
        for solver in ("nnls", "convex", "cma")
    )
    np.testing.assert_allclose(others, [first, first], atol=1e-4)


def test_the_paper_pins_both_ends_and_rises_strictly():
    model = CalibratedMean.paper().fit(X, Y)
    for name in X:
        curve = model.curve(name)
        np.testing.assert_allclose(curve.iloc[[0, -1]], [[0, 0], [1, 1]], atol=1e-12)
        assert (np.diff(curve["value"]) > 0).all()


def test_the_paper_refuses_other_scales_unless_it_may_rescale():
    for table, y, culprit in ((X * 2, Y, "dependence graph"), (X, Y - 1, "the target")):
        with pytest.raises(InputError, match=rf"\[0, 1\].*{culprit}.*CalibratedMean\(\)"):
            CalibratedMean.paper().fit(table, y)
    unit = (X - X.min()) / (X.max() - X.min())
    rescaled = CalibratedMean.paper(rescale=True).fit(5 - 9 * X, 10 * Y + 3)
    np.testing.assert_allclose(
        rescaled.predict(5 - 9 * X), 10 * CalibratedMean.paper().fit(unit, Y).predict(unit) + 3, atol=1e-5
    )


def test_straight_curves_give_the_uncalibrated_weighted_mean():
    model = CalibratedMean.paper(1, 0, 0.0).fit(X, X @ [0.5, 0.3, 0.2, 0.0])
    np.testing.assert_allclose(model.weights_, [0.5, 0.3, 0.2, 0.0], atol=1e-5)
    np.testing.assert_allclose(model.transform(X), X, atol=1e-12)


@pytest.mark.parametrize("free_ends", [False, True])
def test_fixed_weights_are_kept_and_one_measure_alone_ignores_the_rest(free_ends):
    given = CalibratedMean.paper(free_ends=free_ends, fixed_weights=[4, 3, 2, 1]).fit(X, Y)
    np.testing.assert_allclose(given.weights_, [0.4, 0.3, 0.2, 0.1])
    name = X.columns[1]
    alone = CalibratedMean.paper(free_ends=free_ends, fixed_weights={name: 1}).fit(X, Y)
    only = CalibratedMean.paper(free_ends=free_ends).fit(X[[name]], Y)
    np.testing.assert_allclose(alone.predict(X), only.predict(X), atol=1e-3)


def test_strong_penalties_reach_their_limits():
    table = curved(200, 0.02, 0)
    design = np.c_[np.ones(200), table.X]
    straight = CalibratedMean(smoothness=1e4, lambda_w=0.0).fit(table.X, table.y)
    np.testing.assert_allclose(straight.predict(table.X), design @ np.linalg.lstsq(design, table.y)[0], atol=1e-3)
    np.testing.assert_allclose(CalibratedMean.paper(lambda_w=1e7).fit(X, Y).weights_, 0.25, atol=1e-4)
    assert CalibratedMean.paper(lambda_w=-1e4, solver="nnls").fit(X, Y).weights_.max() == 1


def test_the_gram_matrix_is_that_of_the_weighted_splines():
    table, weights = curved(9000, 0.05, 0), np.random.default_rng(0).random(9000)
    state, columns = CalibratedMean(response=False).fit(table.X, table.y, weights).state, list(table.X.to_numpy().T)
    mean, weights = state.mean, weights / weights.mean()
    parts = [m.basis.rising(m.unit(x)) for m, x in zip(mean.measures, columns, strict=True)]
    design = np.c_[np.ones(9000), parts[0], 1 - parts[1], parts[2], parts[3], mean.generator(table.y)]
    np.testing.assert_allclose(state.gram, design.T * weights @ design, atol=1e-7)


@pytest.mark.parametrize("generator", ["geometric", "harmonic", 2.5, "power"])
def test_a_curved_generator_minimises_the_true_squared_error(generator):
    table = curved(300, 0.05, 1, power=0.0)
    model = CalibratedMean(n_knots=1, smoothness=0.0, lambda_w=0.0, generator=generator).fit(table.X, table.y)
    mean, rows = model.state.mean, model.new_rows(table.X).term

    def error(v):
        moved = replace(
            mean, generator=mean.generator.with_shape(mean.generator.shape + v[:1]), base=v[1], coefficients=v[2:]
        )
        return np.sum((moved.expected(rows.pooled(moved)) - table.y) ** 2)

    start = np.r_[0.0, mean.base, mean.coefficients]
    bounds = [(None, None), (mean.base if generator == 2.5 else None, None), *[(0, None)] * len(mean.coefficients)]
    assert minimize(error, start, bounds=bounds, options={"maxiter": 8}).fun > error(start) * (1 - 1e-3)


def test_only_the_solvers_that_are_asked_for_are_imported(monkeypatch):
    for slow in ("cvxpy", "cma"):
        monkeypatch.setitem(sys.modules, slow, None)  # an import of it now fails
    assert CalibratedMean(n_knots=2).fit(X, Y).weight_intervals().shape == (4, 2)
    assert CalibratedMean.paper(lambda_c=1, solver="nnls").fit(X, Y).converged_
    with pytest.raises(ImportError):
        CalibratedMean.paper(lambda_c=1).fit(X, Y)
