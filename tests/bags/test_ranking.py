import numpy as np
import pytest
from scipy.optimize import approx_fprime

from ltacore.bags.container import as_bags
from ltacore.bags.owa import bum_weights, dispersion, orness, owa
from ltacore.bags.ranking import Ranker
from ltacore.core.splines import Basis
from tests.bags.tables import KINDS, mixed_bags, slow_owa


def test_the_summaries_at_their_limits():
    low, even, high = np.eye(4)[0], np.full(4, 0.25), np.eye(4)[3]
    assert [owa([3, 9, 1, 7], weights) for weights in (low, even, high)] == [1, 5, 9]
    np.testing.assert_allclose(orness([low, even, high]), [0, 0.5, 1])
    np.testing.assert_allclose(dispersion([low, even, high]), [0, 1, 0])
    assert (orness([1.0]), dispersion([1.0])) == (0.5, 1.0)


def test_orness_tends_to_one_minus_the_area_under_q():
    basis = Basis.even(2, 5)
    increments = np.random.default_rng(0).dirichlet(np.ones(basis.size))
    area = basis.curve(increments, np.linspace(0, 1, 5001)).mean()
    assert orness(bum_weights(basis, increments, 2000)) == pytest.approx(1 - area, abs=1e-3)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("degree", [0, 1, 3])
def test_values_and_exact_derivatives(kind, degree):
    rng = np.random.default_rng(degree)
    bags, basis = as_bags(mixed_bags(kind, rng)), Basis.even(degree, 6)
    scores, increments = rng.normal(size=len(bags.names)), rng.dirichlet(np.ones(basis.size))
    ranker, per_bag = Ranker(bags, basis), rng.normal(size=len(bags))

    def values(scores, increments):
        ranked = ranker.rank(scores)
        return ranked.values(ranked.weights(increments))

    by_name = dict(zip(bags.names, scores, strict=True))
    slow = [slow_owa(map(by_name.get, b), b.values(), lambda x: basis.curve(increments, x)[0]) for b in bags]
    np.testing.assert_allclose(values(scores, increments), slow, atol=1e-10)

    ranked = ranker.rank(scores)
    weights = ranked.weights(increments)
    by_scores = approx_fprime(scores, values, 1e-7, increments)
    by_increments = approx_fprime(increments, lambda moved: values(scores, moved), 1e-7)
    np.testing.assert_allclose(
        ranked.by_scores(weights, per_bag) @ np.eye(len(scores)), per_bag[:, None] * by_scores, atol=1e-5
    )
    np.testing.assert_allclose(ranked.by_increments(), by_increments, atol=1e-6)
    np.testing.assert_allclose(ranked.score_gradient(weights, per_bag), per_bag @ by_scores, atol=1e-5)
    np.testing.assert_allclose(ranked.increment_gradient(per_bag), per_bag @ by_increments, atol=1e-5)
