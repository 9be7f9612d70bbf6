from itertools import combinations

import cvxpy
import numpy as np
import pytest

from ltacore import CriteriaRegressor
from ltacore.criteria.operators import TITLES, WeightedOWA, mobius, operator_of
from ltacore.criteria.terms import operator_term, plain_weights
from tests.criteria.tables import choquet, marked, shapley

for_each_operator = pytest.mark.parametrize("name", TITLES)


def random_case(name, gaps=0.0):
    rng = np.random.default_rng(1)
    values = {"weights": rng.random(len(plain_weights(name, 5, 7))), "shares": rng.dirichlet(np.ones(5))}
    marks = rng.integers(1, 6, (30, 5)).astype(float)
    marks[:, 1:][rng.random((30, 4)) < gaps] = np.nan
    return marks, values, operator_of(name, values, 5)


def as_capacity(operator):
    return lambda chosen: operator.capacity(np.isin(np.arange(5), list(chosen))[None] * 1.0)[0]


@for_each_operator
def test_the_term_and_the_row_weights_give_the_choquet_integral_of_the_capacity(name):
    marks, values, operator = random_case(name)
    expected = choquet(marks, as_capacity(operator))
    value = operator_term(name, marks, 7).at(values).value / values["weights"].sum()
    np.testing.assert_allclose(value, expected, atol=1e-7)
    np.testing.assert_allclose((operator.row_weights(marks) * marks).sum(axis=1), expected, atol=1e-7)


@for_each_operator
def test_with_gaps_the_row_weights_still_give_the_term_and_the_derivatives_hold(name):
    marks, values, operator = random_case(name, gaps=0.3)
    term, weights = operator_term(name, marks, 7), operator.row_weights(marks)
    local = term.at(values)
    assert weights.min() > -1e-12 and not weights[np.isnan(marks)].any()
    np.testing.assert_allclose(np.nansum(weights * marks, axis=1) * values["weights"].sum(), local.value, atol=1e-6)
    for block, columns in local.jacobian().items():
        nudged = [term.at(values | {block: values[block] + 1e-7 * unit}).value for unit in np.eye(columns.shape[1])]
        np.testing.assert_allclose(columns.T, (np.array(nudged) - local.value) / 1e-7, atol=1e-4)


@for_each_operator
def test_the_indices_follow_from_the_mobius_coefficients(name):
    operator = random_case(name)[2]
    coefficients, capacity = mobius(operator, 5), as_capacity(operator)
    for chosen in ({0, 3}, {1, 2, 4}, set(range(5))):
        assert sum(m for own, m in coefficients.items() if set(own) <= chosen) == pytest.approx(capacity(chosen))
    np.testing.assert_allclose(operator.importance(), shapley(capacity), atol=1e-12)
    for i, j in combinations(range(5), 2):
        index = sum(m / (len(own) - 1) for own, m in coefficients.items() if i in own and j in own)
        assert operator.interactions()[i, j] == pytest.approx(index, abs=1e-10)


def test_sampled_coalitions_give_the_shapley_values_of_many_criteria():
    shares = np.random.default_rng(0).dirichlet(np.ones(25))
    # Under a quadratic BUM function they are the shares themselves.
    np.testing.assert_allclose(WeightedOWA(shares, np.linspace(0, 1, 201) ** 2).importance(), shares, atol=0.003)


@pytest.mark.parametrize("name", ["mean", "owa", "choquet"])
def test_the_convex_operators_match_cvxpy(name):
    marks, y, *_ = marked("wowa", 3, rows=60, noise=0.15)
    X, weights, pairs = marks.to_numpy(), np.linspace(0.5, 1.5, 60), list(combinations(range(5), 2))
    m, offset = cvxpy.Variable(15 if name == "choquet" else 5), cvxpy.Variable()
    columns, monotone = np.sort(X) if name == "owa" else X, [m >= 0]
    if name == "choquet":
        columns = np.column_stack([X, *(X[:, pair].min(axis=1) for pair in pairs)])
        own = [[5 + k for k, pair in enumerate(pairs) if i in pair] for i in range(5)]
        monotone = [m[i] >= cvxpy.sum(cvxpy.neg(m[own[i]])) for i in range(5)]
    cvxpy.Problem(cvxpy.Minimize(weights @ (columns @ m + offset - y) ** 2), monotone).solve(solver="CLARABEL")
    model = CriteriaRegressor(name, gamma=0.0, response=False).fit(marks, y, weights)
    np.testing.assert_allclose(model.predict(marks), columns @ m.value + offset.value, atol=1e-4)
    assert model.scale_ == pytest.approx((float(offset.value), m.value.sum()), abs=1e-3)
