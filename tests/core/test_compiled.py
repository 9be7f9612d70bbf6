"""The compiled sampler against its twin in NumPy, against finite differences, and against known distributions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from ltacore import LatentOWA, MatchOWA
from ltacore.core import flat, sampling
from ltacore.core.chain import Chain, Target
from ltacore.core.compiled import rounds
from ltacore.core.compiled.metric import Metric
from ltacore.core.orders import Orders, RankingLikelihood, Within
from ltacore.core.priors import Normal
from tests.bags.tables import KINDS, bed, in_roles, many_pairs, mixed_bags, spoiled
from tests.core.test_shapes import ALL, PRIOR, VALUES, log_density

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


class Caught(Exception):
    pass


def caught(fit):
    """The problem that this fit hands to the chains, and its start."""

    def catch(problem, starts, *_):
        raise Caught(problem, starts[0])

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Caught) as stop:
        patch.setattr(sampling, "sample", catch)
        fit()
    return stop.value.args


def of_bags(case, **settings):
    model = LatentOWA(**{"size_terms": True, "response": True} | settings)
    return lambda: model.fit(**spoiled(case, 0)[0], groups=np.arange(200) % 7)


def of_kind(kind, **settings):
    rng = np.random.default_rng(0)
    return lambda: LatentOWA(size_terms=True, **settings).fit(mixed_bags(kind, rng, 60), rng.normal(size=60))


def of_matches(results, **rows):
    rng = np.random.default_rng(0)
    sides = [[each[: rng.integers(1, 3)], each[2:]] for each in (rng.permutation(9)[:4].tolist() for _ in range(150))]
    return lambda: MatchOWA(size_terms=True).fit(sides, rng.choice(results, 150), **rows)


def of_orders(places, tail=0):
    """The rows of a problem with a gap, as the sides of contests of several sizes."""

    def fit():
        problem, start = caught(of_matches([0, 0.5, 1]))
        rng, contests = np.random.default_rng(0), np.repeat(np.arange(25), [1, 2, 3, 4, 20] * 5)
        likelihood = RankingLikelihood(Orders(contests, rng.choice(places, 150)), rng.uniform(0.5, 2, 25)[contests])
        likelihood = replace(likelihood, tail=tail)
        problem = replace(problem, term=Within(problem.term, contests), likelihood=likelihood)
        raise Caught(problem if likelihood.parameters else problem.holding("gaps"), start)

    return fit


PROPERTIES = pd.DataFrame({"height": np.arange(20.0) % 7}, [f"m{number:02}" for number in range(20)])
FITS = {
    **{case: of_bags(case) for case in ("as it is", "exp", "ceiling", "stars", "rare yes/no", "season shift")},
    "a floor": lambda: LatentOWA().fit(bed(0)[0], np.maximum(bed(0)[1], -0.2)),
    "labels": of_bags("stars", outcome="ordered"),
    "bounds and a pin": of_bags(
        "stars", response=False, bounds=(1, 5), pinned_scores={"m03": 4.2}, properties=PROPERTIES
    ),
    "pinned weights": of_bags("as it is", pinned_weights="max"),
    **{kind: of_kind(kind, synergy=True) for kind in KINDS},
    **{f"shares of order {order}": of_kind("shares", order=order, n_knots=4) for order in (1, 4)},
    "many pairs": lambda: LatentOWA(synergy=True).fit(*many_pairs(0, rows=200)),
    "roles": lambda: LatentOWA(role_effects=True, order=3).fit(*in_roles(0, rows=80, names=6)[:2]),
    "draws and form": of_matches([0, 0.5, 1], time=np.arange(150)),
    "orders with ties": of_orders([1, 2, 3, 4, np.nan]),
    **{f"orders with the tail {tail}": of_orders([*range(12), np.nan, np.nan], tail) for tail in (1, -1)},
    "orders of the first few": of_orders(np.r_[np.arange(10.0**5), [np.nan] * 10**5]),
    "margins": of_matches([-3, -1, 0, 2, 4]),
}


def standing_still(problem, start):
    """A chain that cannot move, so that a round only evaluates the posterior and draws the priors' parameters."""
    chain = Chain(Target(problem), start, np.random.default_rng(0))
    chain.particle.step[:], chain.density.priors.blocks["stretch"] = 0.0, 0.0
    return chain


@pytest.mark.parametrize("case", FITS)
def test_the_loss_is_numpys_and_its_gradient_matches_finite_differences(case):
    problem, start = caught(FITS[case])
    chain, rng = standing_still(problem, start), np.random.default_rng(0)
    position, priors = chain.particle.position, chain.density.priors
    position += rng.normal(0, 0.1, len(position))
    precisions = priors.precisions.copy()

    def loss(at):
        mapped = {b.name: b.prior.value(at[chain.target.coordinates[b.name]])[0] for b in problem.blocks}
        return problem.at(problem.start | start.at.values | mapped).loss.total

    def energy(at):
        return loss(at) + precisions @ (at - priors.centres) ** 2 / 2

    # Without curvature from the rows, the force is the gradient over the root of the priors' precision.
    size, drawn = len(position), np.empty((1, len(chain.density.values) + len(priors.blocks)))
    metric = Metric.of(np.zeros((size, size)), np.empty((size, 0)), flat.numbers(), precisions)
    found = rounds.advance(chain.density, metric, chain.particle, rng, np.zeros(1), drawn)
    assert found == pytest.approx(loss(position), rel=1e-9)
    gradient = chain.particle.spare[2] * np.sqrt(precisions)
    for own in chain.target.coordinates.values():
        direction = np.zeros(size)
        direction[own] = rng.normal(0, 1e-7, own.stop - own.start)
        slope = (energy(position + direction) - energy(position - direction)) / 2
        assert 1e7 * gradient @ direction == pytest.approx(1e7 * slope, rel=1e-4, abs=1e-3)


def test_the_shape_and_the_spread_are_drawn_from_their_posterior():
    problem, start = caught(lambda: LatentOWA().fit([[name] for name in range(12)] * 2, np.arange(24.0) % 5))
    blocks = [replace(block, prior=PRIOR) if block.name == "scores" else block for block in problem.blocks]
    chain = standing_still(replace(problem, blocks=blocks), start)
    chain.particle.position[chain.target.coordinates["scores"]] = VALUES
    drawn = np.array(
        [(chain.advance(1), *chain.density.priors.blocks[0][["shape", "spread"]])[1:] for _ in range(4000)]
    )

    grid = np.geomspace(0.1, 20, 60)
    logs = [[log_density(VALUES, shape, spread) + shape["log_weight"] for spread in grid] for shape in ALL]
    exact = special.softmax(logs + PRIOR.log_belief(grid))
    np.testing.assert_allclose(np.bincount(drawn[:, 0].astype(int), minlength=18) / 4000, exact.sum(axis=1), atol=0.025)
    assert np.log(drawn[:, 1]).mean() == pytest.approx(exact.sum(axis=0) @ np.log(grid), abs=0.02)


def test_without_rows_the_pairs_follow_their_prior():
    problem, start = caught(of_kind("sizes", synergy=True, response=False))
    likelihood = replace(problem.likelihood, weights=np.full(60, 1e-30))
    held = replace(problem, likelihood=likelihood).holding(*{block.name for block in problem.blocks} - {"pairs"})
    chain = Chain(Target(held), start, np.random.default_rng(0))
    chain.advance(200, tune=True)
    drawn = chain.target.blocks(chain.advance(20_000))

    rng, count, levels = np.random.default_rng(0), 100_000, [0.1, 0.5, 0.9]
    exact = stats.t.rvs(3, size=count, random_state=rng) / np.sqrt(rng.exponential(size=(2, count)).prod(axis=0))
    found = np.quantile(np.abs(drawn["pairs"] / drawn["pairs spread"]), levels)
    np.testing.assert_allclose(found, np.quantile(np.abs(exact), levels), rtol=0.15)
    np.testing.assert_allclose(np.quantile(drawn["pairs spread"], levels), stats.halfcauchy.ppf(levels, scale=0.1), 0.2)


@pytest.mark.parametrize("groups", [5, 320], ids=["dense", "bordered"])
def test_the_dynamics_sample_a_known_normal_posterior(groups):
    """It is that of the groups' effects and the intercept, with all else fixed."""
    rng = np.random.default_rng(0)
    codes = np.arange(4 * 320) % groups
    y = rng.normal(size=groups)[codes] + rng.normal(size=len(codes))
    problem, start = caught(lambda: LatentOWA(response=False).fit([["a"], ["b"]] * 640, y, groups=codes))
    blocks = [replace(b, prior=Normal(0.7)) if b.name == "group" else b for b in problem.blocks]
    problem = replace(problem, blocks=blocks).holding("scores", "increments", "noise")
    fixed = {"scores": np.zeros(2), "noise": np.array([0.0, 0.0, 0.0, 20.0])}
    chain = Chain(Target(problem), start._replace(at=problem.at(start.at.values | fixed)), rng)
    chain.advance(50, tune=True)
    drawn = chain.target.blocks(chain.advance(3000))

    columns, weights = np.c_[np.eye(groups)[codes], np.ones(len(y))], problem.likelihood.weights
    weights = weights / problem.likelihood.dispersion(fixed)
    covariance = np.linalg.inv(columns.T * weights @ columns + np.diag(np.r_[np.full(groups, 0.7**-2), 1e-4]))
    errors = np.c_[drawn["group"], drawn["intercept"]] - covariance @ (columns.T @ (weights * problem.likelihood.y))
    errors /= np.sqrt(covariance.diagonal())
    assert np.abs(errors.mean(axis=0)).max() < 0.1 and np.abs(errors.std(axis=0) - 1).max() < 0.08
