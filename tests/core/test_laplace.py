"""The Laplace solver against the closed forms of linear models, and against a general optimiser."""

import numpy as np
import pytest
from scipy.optimize import minimize

from ltacore.core import laplace
from ltacore.core.number import Noise, NumberLikelihood, Response
from ltacore.core.ordered import OrderedLikelihood
from ltacore.core.penalised import Request
from ltacore.core.priors import RandomEffects
from ltacore.core.problem import Block, Problem
from ltacore.core.terms import Levels, Linear, Sum

RNG = np.random.default_rng(0)
X, GROUPS = np.c_[np.ones(600), RNG.standard_normal((600, 3))], np.arange(600) % 100
ETA = X @ [0.5, 1.0, -0.5, 0.0]
Y = ETA + RNG.normal(0, 1.0, 100)[GROUPS] + RNG.normal(0, 0.5, 600)
NO_PENALTY = Request({"slopes": 0.0}, tolerance=1e-9)


def numbers(y, grouped):
    blocks, terms = [Block("slopes")], [Linear("slopes", X)]
    if grouped:
        blocks.append(Block("group", RandomEffects(1.0), by_level=True))
        terms.append(Levels("group", GROUPS, 100))
    start = {"slopes": np.zeros(4), "group": np.zeros(100), "noise": np.array(Noise.normal(1.0))}
    return laplace.mode(Problem(blocks, Sum(terms), NumberLikelihood(y, np.ones(600), Response()), start), NO_PENALTY)


def generalised_least_squares(rows, ridge):
    precision = np.linalg.inv(np.eye(len(rows)) + (GROUPS[rows, None] == GROUPS[rows]) / ridge)
    return np.linalg.solve(X[rows].T @ precision @ X[rows], X[rows].T @ precision @ Y[rows])


def test_groups_give_generalised_least_squares_and_their_variance():
    found = numbers(Y, grouped=True)
    ridge, held = found.ridges["group"], np.arange(0, 600, 7)
    assert ridge == pytest.approx(0.5**2, rel=0.3) and found.dispersion == pytest.approx(0.5**2, rel=0.15)
    np.testing.assert_allclose(found.at.values["slopes"], generalised_least_squares(np.arange(600), ridge), atol=1e-4)
    others = generalised_least_squares(np.setdiff1d(np.arange(600), held), ridge)
    np.testing.assert_allclose(found.held_out(held)[1]["slopes"], others, atol=1e-4)


def test_draws_have_the_covariance_of_the_sandwich():
    y = ETA + X[:, 1] * np.random.default_rng(1).standard_normal(600)
    found, bread = numbers(y, grouped=False), np.linalg.inv(X.T @ X)
    sandwich = bread @ (X.T * (y - X @ found.at.values["slopes"]) ** 2 @ X) @ bread
    drawn = [each["slopes"] for each in found.draws(np.arange(600), 2000, np.random.default_rng(0))]
    np.testing.assert_allclose(np.std(drawn, axis=0), np.sqrt(sandwich.diagonal()), rtol=0.08)


def test_the_constrained_mode_of_labels_is_that_of_a_general_optimiser():
    codes = np.digitize(ETA + np.random.default_rng(1).logistic(size=600), [0.0, 1.0, 2.5])
    likelihood, term = OrderedLikelihood(codes, np.ones(600), 4), Linear("slopes", X)
    blocks = [Block("gaps"), Block("slopes", box=laplace.NOT_NEGATIVE)]
    found = laplace.mode(Problem(blocks, term, likelihood, {"gaps": np.zeros(2), "slopes": np.ones(4)}), NO_PENALTY)
    best = minimize(
        lambda v: likelihood.loss(X @ v[2:], {"gaps": v[:2]}).total + v[:2] @ v[:2] / 2,
        np.ones(6),
        bounds=[(None, None)] * 2 + [(0, None)] * 4,
    )
    np.testing.assert_allclose(np.r_[found.at.values["gaps"], found.at.values["slopes"]], best.x, atol=1e-3)
    assert found.converged and found.at.values["slopes"][2] == 0
