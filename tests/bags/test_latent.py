import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

from ltacore import DataWarning, InputError, LatentOWA, MatchOWA, NormalizedLinear, OWARegressor
from ltacore.bags.container import as_bags
from ltacore.bags.owa import owa
from ltacore.core import penalised, problem
from ltacore.studies.simulate import simulate_owa
from tests.bags.tables import MIN_LIKE, simulate, slow_owa

MANUAL = {"gamma": 1e-3, "shrinkage": 0.05}
BOTH_FITS = pytest.mark.parametrize("settings", [{}, MANUAL], ids=["automatic", "penalised"])


@pytest.fixture(scope="module")
def noisy():
    bags, y, scores = simulate(sizes=(2, 3, 4, 5), noise=0.03)
    return bags, y, pd.Series(scores), LatentOWA().fit(bags, y)


@pytest.mark.parametrize("model", [LatentOWA.paper(), LatentOWA()], ids=["paper", "default"])
@pytest.mark.parametrize("seed", range(3))
def test_without_noise_the_truth_is_recovered(model, seed):
    bags, y, scores = simulate(seed)
    model.fit(bags, y)
    assert model.converged_
    assert (model.scores_ - pd.Series(scores)).abs().mean() < 2e-3
    np.testing.assert_allclose(model.weights(4), MIN_LIKE, atol=2e-3)


@pytest.mark.parametrize(("value", "low", "high"), [(min, 0, 0.15), (np.median, 0.45, 0.55), (max, 0.85, 1)])
def test_the_classic_operators_are_found(value, low, high):
    bags, y, _ = simulate(sizes=(3,), noise=0.01, value=value)
    model = LatentOWA().fit(bags, y)
    assert low <= model.orness(3) <= high and model.weights(3).max() > 0.75


def test_a_second_solver_cannot_improve_on_the_papers_objective():
    bags, y, _ = simulate(noise=0.05)
    y, members = y.clip(0, 1), as_bags(bags).members.reshape(-1, 4)
    model = LatentOWA.paper(n_knots=5, gamma=1e-3).fit(bags, y)

    def loss(parameters):
        increments = parameters[15:] / parameters[15:].sum()
        return np.mean((owa(parameters[:15][members], increments) - y) ** 2) + 1e-3 * increments @ increments

    ours = np.r_[model.scores_, model.weights(4)]
    assert model.scores_.between(0, 1).all()
    for start in (ours, np.r_[np.full(15, 0.5), np.full(4, 0.25)]):
        assert loss(ours) < 1.01 * minimize(loss, start, bounds=[(0, 1)] * 19).fun


def test_conjugate_gradients_reach_the_dense_solution(monkeypatch):
    bags, y, _ = simulate(rows=600, names=40, sizes=(3, 4), noise=0.03)
    dense = LatentOWA(**MANUAL).fit(bags, y)
    monkeypatch.setattr(problem, "MOST_DENSE_ENTRIES", 10)
    np.testing.assert_allclose(LatentOWA(**MANUAL).fit(bags, y).predict(bags), dense.predict(bags), atol=0.01)


@pytest.mark.parametrize("order", [1, 2, 3, 6])
@pytest.mark.parametrize("n_knots", [2, 7])
def test_every_spline_gives_a_bum_function(order, n_knots, noisy):
    model = LatentOWA(order=order, n_knots=n_knots, **MANUAL).fit(*noisy[:2])
    q = model.bum(np.linspace(0, 1, 50))
    assert q[0] == 0 and q[-1] == pytest.approx(1) and np.diff(q).min() > -1e-12
    assert len(model.knots_) == n_knots and model.weights(9).sum() == pytest.approx(1)


def test_two_knots_without_shrinkage_are_the_nlm_and_that_is_least_squares(noisy):
    bags, y = noisy[:2]
    shares = as_bags(bags).matrix().toarray() / np.array([[len(bag)] for bag in bags])
    expected = np.linalg.lstsq(shares, y)[0]
    np.testing.assert_allclose(NormalizedLinear().fit(bags, y).scores_, expected, atol=1e-8)
    straight = LatentOWA(n_knots=2, gamma=0, shrinkage=0, size_terms=False).fit(bags, y)
    np.testing.assert_allclose(straight.scores_, expected, atol=1e-5)


def test_strong_penalties_give_the_mean_and_equal_scores(noisy):
    np.testing.assert_allclose(LatentOWA(gamma=1e5, shrinkage=0).fit(*noisy[:2]).weights(5), 0.2, atol=1e-3)
    assert LatentOWA(gamma=0, shrinkage=1e7).fit(*noisy[:2]).scores_.std() < 1e-4


def test_the_outcome_may_be_on_any_scale(noisy):
    bags, y = noisy[:2]
    model, scaled = LatentOWA(**MANUAL).fit(bags, y), LatentOWA(**MANUAL).fit(bags, 1e6 * y - 3e7)
    np.testing.assert_allclose((scaled.scores_ + 3e7) / 1e6, model.scores_, atol=1e-5)
    with pytest.raises(InputError, match=r"outside the bounds.*Use LatentOWA\(\)"):
        LatentOWA.paper().fit(bags, 10 * y)


@BOTH_FITS
def test_a_weight_of_0_leaves_the_row_out(settings, noisy):
    bags, y = noisy[:2]
    weighted = LatentOWA(**settings).fit([["stranger"] * 9, *bags], [99, *y], [0] + [1] * len(y))
    pd.testing.assert_series_equal(weighted.scores_, LatentOWA(**settings).fit(bags, y).scores_)


def test_a_weight_of_2_counts_a_row_twice(noisy):
    bags, y = noisy[:2]
    for model in (NormalizedLinear(), LatentOWA(gamma=1e-3, shrinkage=0, size_terms=False)):
        weighted = clone(model).fit(bags, y, [2] * 80 + [1] * 120)
        np.testing.assert_allclose(weighted.scores_, model.fit(bags[:80] + bags, [*y[:80], *y]).scores_, atol=5e-3)


def test_whole_amounts_are_repeats_whatever_else_is_in_the_call(noisy):
    model, repeats, amounts = noisy[3], ["m001", "m002", "m002", "m007"], {"m007": 1, "m002": 2, "m001": 1}
    alone = model.predict([repeats])[0]
    np.testing.assert_allclose(model.predict([repeats, amounts, {"m001": 0.3, "m004": 2}])[:2], alone, rtol=1e-12)


def test_shares_recover_their_truth():
    bags, _, scores = simulate(rows=300)
    rng = np.random.default_rng(0)
    blends = [dict(zip(bag, rng.dirichlet(np.ones(4)), strict=True)) for bag in bags]
    y = [slow_owa(map(scores.get, blend), blend.values(), lambda x: x**2) for blend in blends]
    model, x = LatentOWA().fit(blends, y + rng.normal(0, 0.003, 300)), np.linspace(0, 1, 11)
    np.testing.assert_allclose(model.bum(x), x**2, atol=0.02)
    np.testing.assert_allclose(model.scores_, list(scores.values()), atol=0.02)


@BOTH_FITS
def test_size_terms_span_mean_to_sum_and_vanish_unasked(settings):
    def fitted(value):
        return LatentOWA(**settings).fit(*simulate(sizes=(1, 2, 4, 7), noise=0.03, value=value)[:2])

    mean, total, bonus = fitted(np.mean), fitted(np.sum), fitted(lambda held: np.mean(held) + np.log(len(held)))
    assert not mean.settings_["size_terms"] and mean.alpha_ == 0 and np.ptp(mean.size_effect()["outcome"]) == 0
    assert total.alpha_ > 0.9 and bonus.alpha_ < 0.1
    assert np.ptp(bonus.size_effect()["outcome"]) == pytest.approx(np.log(7), abs=0.1)


def test_properties_score_members_that_were_never_seen():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.random(120), "kind": rng.choice(["x", "y"], 120), "idle": rng.random(120)})
    scores = (table["age"] ** 2 + 0.4 * (table["kind"] == "y")).to_numpy()
    seen, unseen = (rng.integers(first, first + 60, (300, 4)) for first in (0, 60))
    model = LatentOWA(properties=table).fit(seen, owa(scores[seen], MIN_LIKE) + rng.normal(0, 0.01, 300))
    assert model.score(unseen, owa(scores[unseen], MIN_LIKE)) > 0.95
    effects = {name: np.ptp(effect["effect"]) for name, effect in model.property_effects().items()}
    assert effects["kind"] == pytest.approx(0.4, abs=0.05) and effects["idle"] < 0.05 < 0.8 < effects["age"]
    assert "known only by properties" in model.flags(unseen)[0]


@pytest.mark.parametrize("settings", [{}, MANUAL | {"intervals": True}], ids=["automatic", "penalised"])
def test_intervals_cover_the_truth_and_new_outcomes(settings):
    covered = []
    for seed in range(4):
        bags, y, scores = simulate(seed, rows=500, names=25, noise=0.05)
        model = LatentOWA(**settings).fit(bags[:200], y[:200])
        pairs = (model.score_intervals(), list(scores.values())), (model.predict_intervals(bags[200:]), y[200:])
        covered.append([np.mean((span["low"] <= truth) & (truth <= span["high"])) for span, truth in pairs])
    assert np.all(np.abs(np.mean(covered, axis=0) - 0.87) < 0.11)


def test_wider_levels_give_wider_intervals_and_a_manual_fit_has_none(noisy):
    model = noisy[3]
    narrow, wide = model.orness_interval(4, 0.5), model.orness_interval(4, 0.99)
    assert wide[0] < narrow[0] < model.orness(4) < narrow[1] < wide[1]
    with pytest.raises(InputError, match="level must lie"):
        model.weight_intervals(4, 90)
    with pytest.raises(InputError, match="no intervals"):
        LatentOWA(**MANUAL).fit(*noisy[:2]).score_intervals()


@BOTH_FITS
def test_a_breakdown_adds_up_to_its_prediction(settings):
    model = LatentOWA(**settings).fit(*simulate(sizes=(2, 3, 6), noise=0.05, value=np.sum)[:2])
    for bag in (["m001", "m003", "m003"], {"m002": 0.5, "m009": 2.0}, ["m004", "new", "newer"]):
        parts = model.contributions(bag)
        assert parts["contribution"].sum() == pytest.approx(model.new_rows([bag]).predictions()[0])
        assert parts["weight"].sum() == pytest.approx(1)


def test_unseen_names_and_sizes_are_flagged_and_less_certain(noisy):
    model, bags = noisy[3], [["m001", "m002"], ["zed", "yan"], ["m001"] * 9]
    with pytest.warns(DataWarning) as caught:
        assert np.isfinite(model.predict(bags)).all()
    assert "“yan” and “zed”" in str(caught[0].message) and "another size" in str(caught[1].message)
    assert model.flags(bags) == ["", "unseen: “yan” and “zed”", "size outside 2 to 5"]
    widths = model.predict_intervals(bags, noise=False).diff(axis=1)["high"]
    assert widths[1] > 5 * widths[0]


def test_it_works_with_scikit_learn_and_is_seeded(noisy):
    bags, y, _, model = noisy
    pd.testing.assert_series_equal(clone(model).fit([bag[::-1] for bag in bags], y).scores_, model.scores_)
    assert not LatentOWA(random_state=1).fit(bags, y).scores_.equals(model.scores_)
    assert cross_val_score(LatentOWA(**MANUAL), bags, y, cv=3).min() > 0.9
    search = GridSearchCV(LatentOWA(shrinkage=0.05), {"gamma": [1e-3, 1e3]}, cv=3).fit(bags, y)
    assert search.best_params_ == {"gamma": 1e-3}
    with pytest.raises(NotFittedError):
        LatentOWA().predict(bags)


def test_a_warm_start_crosses_to_another_basis_and_to_other_names(noisy):
    bags, y = noisy[:2]
    warm = LatentOWA(warm_start=True, **MANUAL).fit(bags, y).set_params(order=3, n_knots=4).fit(bags, y)
    np.testing.assert_allclose(warm.predict(bags), clone(warm).fit(bags, y).predict(bags), atol=0.01)
    assert len(warm.fit(*simulate(names=8)[:2]).scores_) == 8


def test_a_solver_that_stops_early_says_so(monkeypatch, noisy):
    monkeypatch.setattr(penalised, "MOST_STEPS", 1)
    with pytest.warns(DataWarning, match="did not converge"):
        model = LatentOWA(gamma="auto", shrinkage=0).fit(*noisy[:2])
    assert not model.converged_ and "did not converge" in model.warnings_[0]


@pytest.mark.parametrize(
    ("settings", "change", "cause"),
    [
        ({"order": 0}, {}, "order must be"),
        ({"n_knots": 1}, {}, "n_knots must be"),
        ({"gamma": -1}, {}, "gamma"),
        ({"size_terms": "yes"}, {}, "size_terms must be"),
        ({"properties": pd.DataFrame({"a": [1, 2]})}, {}, "not indexed by any"),
        ({}, {"y": [1.0] * 200}, "constant"),
        ({}, {"y": [np.nan, *range(199)]}, "position 0 is missing"),
        ({}, {"y": range(3)}, "one outcome for each"),
        ({}, {"sample_weight": [1] * 3 + [0] * 197}, "Too few rows"),
        ({}, {"sample_weight": [-1] * 200}, "negative"),
    ],
)
def test_bad_input_is_refused_with_the_cause(settings, change, cause, noisy):
    with pytest.raises(InputError, match=cause):
        LatentOWA(**settings).fit(**{"X": noisy[0], "y": noisy[1]} | change)


@pytest.mark.filterwarnings("ignore::ltacore.DataWarning")
@pytest.mark.parametrize("seed", range(12))
def test_any_small_table_gives_finite_results(seed):
    rng = np.random.default_rng(seed)
    names, largest = rng.choice([1, 2, 5, 60]), rng.choice([1, 2, 9])
    bags = [rng.integers(names, size=rng.integers(1, largest + 1)).tolist() for _ in range(rng.choice([5, 40]))]
    y = np.r_[0, 1, rng.choice([0, 1, rng.random()], len(bags) - 2)]
    for model in (LatentOWA(), LatentOWA.paper(), LatentOWA(gamma=0, shrinkage=0), NormalizedLinear()):
        assert np.isfinite(model.fit(bags, y).predict(bags)).all() and model.weights(3).sum() == pytest.approx(1)


def test_a_staircase_may_start_with_a_member_on_ranks_without_weight():
    truth = simulate_owa(0.1, seed=0)
    model = LatentOWA.paper(order=1, n_knots=5).fit(truth.bags[:500], truth.y[:500])
    assert model.scores_.corr(truth.scores) > 0.5


def test_a_descent_that_runs_away_from_peaked_weights_is_dropped():
    truth = simulate_owa(0.0, 19)
    model = LatentOWA().for_folds().fit(truth.bags[:500], truth.y[:500])
    np.testing.assert_allclose(model.weights(10), truth.weights, atol=1e-3)


@pytest.mark.parametrize("order", [2, 3, 4])
def test_the_strongest_pull_gives_the_mean_at_any_order(order):
    bags, y, scores = simulate(sizes=(5,), noise=0.03)
    settings = {"order": order, "n_knots": 4, "gamma": 1e4, "intervals": True}
    numbers = [[scores[name] for name in bag] for bag in bags]
    pairs = list(zip(bags[:100], bags[100:], strict=True))
    for model in (
        LatentOWA(shrinkage=0.05, **settings).fit(bags, y),
        OWARegressor(rescale=False, **settings).fit(numbers, y),
        MatchOWA(shrinkage=0.05, **settings | {"intervals": False}).fit(pairs, y[:100] - y[100:]),
    ):
        np.testing.assert_allclose(model.weights(5), 0.2, atol=0.002)
        if model.has_intervals_:
            assert model.weight_intervals(5).eval("low - 0.002 < 0.2 < high + 0.002").all()


def test_the_papers_penalty_evens_out_the_increments():
    bags, y, _ = simulate(sizes=(5,))
    model = clone(LatentOWA.paper(order=3, n_knots=4, gamma=1e4)).fit(bags, y)
    np.testing.assert_allclose(model.state.estimate.mean("increments"), 0.25, atol=0.001)
