"""The automatic fit's chains: their gradient, their target, and the safeguards around them."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, log_expit
from scipy.stats import gennorm, norm

from ltacore import DataWarning, LatentOWA, verdict
from ltacore.bags import learning
from ltacore.bags.operator_prior import OperatorPrior
from ltacore.core import sampling
from ltacore.core.chain import Chain
from ltacore.core.splines import Basis
from tests.bags.tables import bed, many_pairs, simulate, spoiled

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


class Caught(Exception):
    pass


@pytest.mark.parametrize("case", ["as it is", "exp", "ceiling", "stars", "rare yes/no", "season shift", "labels"])
def test_the_chains_gradient_matches_finite_differences(case, monkeypatch):
    def catch(chain):
        raise Caught(chain)

    rows = spoiled("stars" if case == "labels" else case, 0)[0]
    model = LatentOWA(size_terms=True, response=True, outcome="ordered" if case == "labels" else "auto")
    monkeypatch.setattr(Chain, "advance", catch)
    with pytest.raises(Caught) as caught:
        model.fit(**rows, groups=np.arange(200) % 7)
    chain = caught.value.args[0]
    forward, backward = (approx_fprime(chain.position, lambda x: chain.energy(x)[0], h) for h in (1e-7, -1e-7))
    np.testing.assert_allclose(chain.energy(chain.position)[1], (forward + backward) / 2, atol=2e-3, rtol=1e-4)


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


def test_chains_that_disagree_have_not_settled_however_many_their_draws():
    watched, plan = np.random.default_rng(0).normal(size=(4, 400, 2)), sampling.Plan(4, 0, 400, 250, 100)
    assert sampling._Mixing.of(watched, plan).settled
    for quantity in (0, 1):
        apart = watched.copy()
        apart[0, :, quantity] += 3
        assert not sampling._Mixing.of(apart, plan).settled


@pytest.mark.parametrize(("scale", "settled"), [(0.015, True), (0.05, False)])
def test_long_chains_that_all_stay_near_one_end_have_settled(scale, settled):
    rng, plan = np.random.default_rng(0), sampling.Plan(4, 0, 400, 250, 100)
    watched = rng.normal(size=(4, 400, 2))
    watched[:, :, 0] = scale * np.repeat(rng.uniform(0, 3, (4, 10)), 40, axis=1)  # slow, so worth few draws
    assert not sampling._Mixing.of(watched, plan).settled
    assert sampling._Mixing.of(watched, plan, is_late=True).settled == settled


@pytest.mark.parametrize(("wider", "settled"), [(1.0, True), (1.8, False)])
def test_long_slow_chains_have_settled_if_they_agree_on_the_intervals_ends(wider, settled):
    rng, plan = np.random.default_rng(0), sampling.Plan(4, 0, 400, 250, 100)
    watched, levels = rng.normal(size=(4, 400, 2)), norm.ppf((np.arange(40) + 0.5) / 40)
    spreads = 0.03 * np.array([[wider], [1], [1], [1]])
    watched[:, :, 0] = 0.5 + spreads * np.repeat([rng.permutation(levels) for _ in range(4)], 10, axis=1)
    assert not sampling._Mixing.of(watched, plan).settled
    late = sampling._Mixing.of(watched, plan, is_late=True)
    assert late.settled == settled and not late.enough


@pytest.mark.parametrize(("enough", "spends_all"), [(True, False), (False, True)])
def test_settled_chains_run_on_until_their_draws_are_enough(monkeypatch, enough, spends_all):
    verdict = sampling._Mixing(np.ones(2), np.full(2, 60.0), 0.9, True, enough)
    monkeypatch.setattr(sampling._Mixing, "of", lambda *_: verdict)
    monkeypatch.setattr(learning, "plan", lambda design: sampling.Plan(2, 4, 20, 10, 100))
    model = LatentOWA().fit(*simulate(0, rows=30, names=4, sizes=(2, 3))[:2])
    assert model.converged_ and (model.diagnostics_["rounds"] == 20) == spends_all


@pytest.mark.parametrize(("tail", "enough"), [(1.0, True), (4.0, False)])
def test_a_long_tail_needs_more_draws_than_the_bulk_shows(tail, enough):
    rng = np.random.default_rng(0)
    watched = rng.normal(size=(4, 120, 2))
    watched[:, :, 0] = 1 - rng.uniform(size=(4, 120)) ** tail * (rng.pareto(2, (4, 120)) if tail > 1 else 1)
    mixed = sampling._Mixing.of(watched, sampling.Plan(4, 0, 400, 250, 100))
    assert mixed.settled and mixed.enough == enough


@pytest.mark.parametrize("stride", [1, 4])
def test_thinning_keeps_the_quantiles_of_all_draws(stride):
    first = np.random.default_rng(0).exponential(size=4000)
    draws = [(value, {} if row % stride else {"row": row}) for row, value in enumerate(first)]
    rows = [values["row"] for values in sampling._thinned(draws, 400)]
    assert len(rows) == 400 and rows == sorted(rows) and len(set(rows)) > 360
    shares = (first[:, None] <= np.quantile(first[rows], [0.05, 0.25, 0.5, 0.75, 0.95])).mean(axis=0)
    assert shares == pytest.approx([0.05, 0.25, 0.5, 0.75, 0.95], abs=0.003)


def test_draws_of_a_fixed_operator_are_thinned_evenly_in_time():
    kept = sampling._thinned([(0.5, {"row": row}) for row in range(300)], 100)
    assert [values["row"] for values in kept] == list(range(1, 300, 3))


@pytest.mark.parametrize(("rounds", "first"), [(100, 0), (500, 100)])
def test_only_a_long_chain_drops_its_first_draws(rounds, first):
    run = SimpleNamespace(watched=list(range(rounds)))
    assert sampling._Run.after_burn_in(run, run.watched)[0] == first
    assert sampling._Run.after_burn_in(run, run.watched[::2])[0] == first


def test_among_many_pairs_the_chains_start_from_fits_without_them(monkeypatch):
    def catch(problem, starts, *_):
        raise Caught(starts)

    monkeypatch.setattr(learning, "sample", catch)
    with pytest.raises(Caught) as caught:
        LatentOWA(synergy=True).fit(*many_pairs(0, rows=200))
    first = caught.value.args[0][0].at.values
    assert len(first["pairs"]) > 300 and not first["pairs"].any()


def test_a_spent_budget_is_reported_and_no_lean_is_claimed(monkeypatch):
    monkeypatch.setattr(learning, "plan", lambda design: sampling.Plan(2, 12, 20, 250, 100))
    with pytest.warns(DataWarning, match="unsettled"):
        model = LatentOWA().fit(*bed(0, "weak")[:2])
    assert not model.converged_ and model.orness(3) < 0.35 and verdict(model).claims["lean"] is None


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
