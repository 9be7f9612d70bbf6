"""The automatic fit's chains: their target, and the safeguards around them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_expit
from scipy.stats import gennorm

from ltacore import DataWarning, LatentOWA, progress, verdict
from ltacore.bags import learning
from ltacore.bags.operator_prior import OperatorPrior
from ltacore.core import gauss_newton, sampling
from ltacore.core.splines import Basis
from ltacore.core.stopping import Plan
from tests.bags.tables import bed, many_pairs, simulate

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


def exact_posterior(pairs, yes, rng, count=400_000):
    """Draws from the prior of three members in bags of two, and their weights: importance sampling, with no chain."""
    grid = np.geomspace(0.01, 60, 2000)
    belief = grid**3 / (2 + grid**2) ** 2
    spreads, powers = rng.choice(grid, count, p=belief / belief.sum()), rng.choice([2.0, 4.0, 8.0], count)
    scores = gennorm.rvs(powers[:, None], size=(count, 3), random_state=rng) * (spreads / gennorm.std(powers))[:, None]
    prior = OperatorPrior(Basis.even(1, 3))
    beliefs = np.exp(prior.log_weights) / np.sqrt(prior.precisions[:, 0])
    tilts = rng.normal(0, rng.choice(prior.precisions[:, 0] ** -0.5, count, p=beliefs / beliefs.sum()))
    orness = expit(np.sqrt(2) * tilts)
    levels = scores - scores.mean(axis=1, keepdims=True) + rng.uniform(-5, 5, (count, 1))
    log_weights = np.zeros(count)
    for (first, second), share in pd.Series(yes).groupby([pairs[:, 0], pairs[:, 1]]):
        low, high = np.minimum(levels[:, first], levels[:, second]), np.maximum(levels[:, first], levels[:, second])
        eta = low + orness * (high - low)
        log_weights += share.sum() * log_expit(eta) + (~share).sum() * log_expit(-eta)
    return np.column_stack([orness, expit(levels)]), np.exp(log_weights - log_weights.max())


def test_the_chains_agree_with_exact_sampling(monkeypatch):
    pairs = np.array([[0, 0], [1, 1], [2, 2], [0, 1], [0, 2], [1, 2]]).repeat(5, axis=0)
    yes = np.arange(30) % 5 < np.repeat([1, 3, 4, 1, 2, 3], 5)
    drawn, weights = exact_posterior(pairs, yes, np.random.default_rng(0))
    means = np.average(drawn, axis=0, weights=weights)
    deviations = np.sqrt(np.average((drawn - means) ** 2, axis=0, weights=weights))

    model = LatentOWA(draws=500).fit(pairs, yes)
    ours = np.column_stack([model.state.posterior["increments"][:, 1], model._drawn_scores(model.state.posterior)])
    assert model.converged_ and model.diagnostics_["repeat_correlation"] == 0
    assert np.abs((ours.mean(axis=0) - means) / deviations).max() < 0.15
    np.testing.assert_allclose(ours.std(axis=0), deviations, rtol=0.1)


def test_the_operators_coordinates_start_at_the_mean_and_can_be_inverted():
    basis = Basis.even(2, 6)
    prior, wanted = OperatorPrior(basis), np.random.default_rng(0).dirichlet(np.full(basis.size, 3))
    np.testing.assert_allclose(prior.value(np.zeros(basis.size - 1))[0], basis.diagonal)
    np.testing.assert_allclose(prior.value(prior.coordinates(wanted, 1e8))[0], wanted, atol=2e-3)


def test_the_chains_go_on_until_they_have_the_draws_that_were_asked_for():
    bags, y, _ = simulate(rows=60, names=20, sizes=(6,), noise=0.15)
    report = LatentOWA(draws=80).fit(bags, y).diagnostics_
    assert report["effective_draws"] >= 80 and report["rounds"] * report["chains"] > 120 and report["r_hat"] < 1.05


def test_one_seed_gives_one_result_on_any_number_of_cores(monkeypatch):
    drawn = []
    for cores, at_once in ((1, 2_000_000), (3, 20_000)):
        monkeypatch.setattr(sampling, "cpu_count", lambda cores=cores: cores)
        monkeypatch.setattr(sampling, "_WORK_AT_ONCE", at_once)
        drawn.append(LatentOWA().fit(*bed(0, "weak")[:2]).state.posterior["scores"])
    np.testing.assert_array_equal(*drawn)


def test_the_chains_can_be_cancelled_while_they_run():
    def listen(share):
        if share > 0.2:
            raise KeyboardInterrupt(share)

    with pytest.raises(KeyboardInterrupt) as stop, progress.watch(listen):
        LatentOWA(draws=10_000).fit(*bed(0)[:2])
    assert stop.value.args[0] < 0.5


def test_thinning_keeps_the_quantiles_of_all_draws():
    first = np.random.default_rng(0).exponential(size=4000)
    run = sampling._Run(None, None, 1000)
    run.watched, run._held, run._stride = [first[:, None]], list(range(0, 4000, 4)), 4
    rows = run.thinned(400)
    assert len(rows) == 400 and (np.diff(rows) >= 0).all() and len(set(rows)) > 360
    shares = (first[:, None] <= np.quantile(first[rows], [0.05, 0.25, 0.5, 0.75, 0.95])).mean(axis=0)
    assert shares == pytest.approx([0.05, 0.25, 0.5, 0.75, 0.95], abs=0.003)


def test_a_pinned_leader_settles_as_soon_as_a_free_one():
    bags, y, scores, _ = bed(0, "weak")
    leader = max(scores, key=scores.get)
    model = LatentOWA(pinned_scores={leader: scores[leader]}).fit(bags, y)
    assert model.converged_ and model.diagnostics_["score_r_hat"] < 1.1 and model.diagnostics_["rounds"] < 300
    assert verdict(model).claims["lean"] == "weaker"


def test_chains_that_agree_on_the_side_claim_the_lean_and_call_its_size_rough(monkeypatch):
    monkeypatch.setattr(learning, "plan", lambda design: Plan(4, 24, 20, 250, 100))
    with pytest.warns(DataWarning, match="intervals are rough"):
        model = LatentOWA().fit(*bed(0, "weak")[:2])
    found = verdict(model)
    assert not model.converged_ and found.claims["lean"] == "weaker" and "by how much is rough" in found.sentences[0]


def test_many_pairs_under_a_plain_mean_are_not_taken_for_a_lean():
    model = LatentOWA().fit(*many_pairs(0))
    assert len(model.synergies()) == 435 and verdict(model).claims["lean"] is None


def test_the_noise_model_finds_heavy_tails_and_a_scale_that_follows_the_size():
    bags, y, _ = simulate(rows=1200, sizes=(1, 2, 4, 8), value=np.mean)
    noise = 0.05 * np.random.default_rng(0).standard_t(3, 1200) / np.sqrt(list(map(len, bags)))
    _, by_size, _, log_tail = LatentOWA().fit(bags, y + noise).state.posterior.mean("noise")
    assert by_size == pytest.approx(-0.5, abs=0.11) and 2 + np.exp(log_tail) < 4


def test_on_noisy_data_the_default_beats_the_papers_weights():
    errors = []
    for seed in range(4):
        bags, y, _ = simulate(seed, names=40, sizes=(8,), noise=0.1, value=np.mean)
        models = LatentOWA().for_folds(), LatentOWA.paper()
        errors.append([np.abs(model.fit(bags, y.clip(0, 1)).weights(8) - 1 / 8).mean() for model in models])
    ours, papers = np.mean(errors, axis=0)
    assert ours < 0.4 * papers


def test_a_pilot_that_cannot_gain_on_the_one_before_has_penalties_for_its_own_blocks(monkeypatch):
    monkeypatch.setattr(gauss_newton, "_SHORTEST_SHARE", 1.0)
    assert not LatentOWA(draws=10).fit(*bed(0)[:2]).settings_["response"]
