import numpy as np
import pytest
from scipy.stats import multivariate_normal

from ltacore.core.subsets import Subsets


def test_bayes_factors_are_still_exact_after_many_steps():
    rng = np.random.default_rng(0)
    design, y, prior = rng.standard_normal((12, 30)), rng.standard_normal(12), 10 ** rng.uniform(-3, 1, 30)
    chain = Subsets(design.T @ design, design.T @ y, prior, np.split(np.arange(30), 10), np.ones(10))
    for _ in range(3000):
        chain.set(rng.integers(10), rng.random() < 0.5)

    def log_evidence(index, present):
        used = np.where(np.arange(10) == index, present, chain.present).repeat(3)
        return multivariate_normal(cov=np.eye(12) + design * used / prior @ design.T).logpdf(y)

    exact = [log_evidence(index, True) - log_evidence(index, False) for index in range(10)]
    assert [chain.weigh([index])[0] for index in range(10)] == pytest.approx(exact, abs=1e-5)
    assert 0 < chain.present.sum() < 10
