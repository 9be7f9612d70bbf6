"""Planting a truth in a user's rows, and the search for the rows that would show it."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr, ndtri

from ltacore import CalibratedMean, InputError, LatentOWA, MatchOWA, OWARegressor, plot, power_analysis
from ltacore.bags import owa
from ltacore.core.splines import Basis
from ltacore.evaluation import power
from ltacore.evaluation.planting import planted_increments
from ltacore.evaluation.power import PowerAnalysis, repeated, searched, world_of
from ltacore.evaluation.schedule import Schedule
from tests.bags.tables import KINDS, bed, in_roles, mixed_bags, spoiled
from tests.matches.leagues import simulate_heats, simulate_matches

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")


@cache
def world(case="as it is", truth="min"):
    return world_of(LatentOWA(), truth=truth, **spoiled(case, 0)[0])


def schedule(kind, X, y=None, **rows):
    return Schedule.of(kind, X, y, *map(rows.get, ("places", "sample_weight", "context", "groups", "time")))


@pytest.mark.parametrize("size", [2, 3, 7, 40])
def test_a_planted_orness_is_met_by_weights_that_fall_evenly(size):
    for truth, orness in {"min": 0, 0.1: 0.1, "mean": 0.5, 0.65: 0.65, "max": 1}.items():
        increments = planted_increments(truth, size)
        weights = owa.bum_weights(Basis.even(1, len(increments) + 1), increments, size)
        assert owa.orness(weights) == pytest.approx(orness, abs=1e-6)
        if 0 < orness < 1:  # the weights of greatest entropy are a geometric series
            assert np.ptp(np.diff(np.log(weights))) < 1e-3


@pytest.mark.parametrize("truth", ["median", 1.2, math.nan, [], [0, 0], [1, -1], None, [[1, 2]]])
def test_a_truth_that_is_none_is_refused(truth):
    with pytest.raises(InputError):
        planted_increments(truth, 4)


@pytest.mark.parametrize("kind", KINDS)
def test_further_bags_keep_the_own_ones_and_their_shapes(kind):
    rng = np.random.default_rng(0)
    own = schedule("bags", mixed_bags(kind, rng))
    longer = own.resized(2000, rng).X
    assert list(longer[:30]) == list(own.X)
    assert {tuple(sorted(bag.values())) for bag in longer} == {tuple(sorted(bag.values())) for bag in own.X}
    assert longer.identities.max() > 3 * own.X.identities.max()
    assert np.bincount(longer.members) / 2000 == pytest.approx(np.bincount(own.X.members) / 30, abs=0.12)
    assert all(bag in list(own.X) for bag in own.resized(10, rng).X)


def test_further_bags_keep_each_member_to_its_roles():
    bags = [{"keeper": f"k{row % 3}", "back": [f"b{row % 4}", f"b{4 + row % 5}"]} for row in range(12)]
    for bag in schedule("bags", bags).resized(200, np.random.default_rng(0)).X:
        assert sorted((role, name[0]) for name, role, _ in bag.seats) == [("back", "b"), ("back", "b"), ("keeper", "k")]


def test_nobody_meets_themselves_in_a_further_contest_and_each_side_keeps_its_context():
    contests = [list("abcdef"[: 3 + row % 4]) for row in range(8)]
    seats = pd.DataFrame({"seat": [seat for contest in contests for seat in range(len(contest))]})
    places = [range(len(contest)) for contest in contests]
    longer = schedule("matches", contests, places=places, context=seats).resized(300, np.random.default_rng(0))
    assert (longer.X.everyone.lengths == longer.X.sizes).all()
    assert longer.context["seat"].tolist() == [seat for size in longer.X.sizes for seat in range(size)]


@pytest.mark.parametrize("case", ["as it is", "exp", "ceiling", "rare yes/no", "season shift"])
def test_a_planted_minimum_gives_outcomes_like_the_tables_own(case):
    y = np.asarray(spoiled(case, 0)[0]["y"], float)
    drawn = np.concatenate([world(case).trial(number, 200).outcomes for number in range(10)])
    assert drawn.mean() == pytest.approx(y.mean(), abs=0.2 * y.std())
    assert drawn.std() == pytest.approx(y.std(), rel=0.25)
    assert np.mean(drawn >= y.max() - 1e-9) == pytest.approx(np.mean(y == y.max()), abs=0.08)


def test_the_outcomes_are_the_planted_operators_at_the_tables_own_noise():
    planted, rows, outcomes = world().trial(0, 2000)
    worst = np.array([planted.scores_[list(bag)].min() for bag in rows.X])
    assert np.std(outcomes - worst) == pytest.approx(0.2, rel=0.15)


def test_repeats_share_their_noise_only_where_the_table_clearly_shows_it():
    rows = world("five copies").trial(0, 1000)
    assert pd.Series(rows.outcomes).groupby(rows.schedule.X.identities).std().mean() < 0.2 / 4
    bags, y, *_ = bed(0, rows=100)
    twice = world_of(LatentOWA(), [*bags, bags[0]], [*y, y[0]], "min")
    assert twice.model.diagnostics_["repeat_correlation"] > 0.5 and twice.repeat_correlation == 0


def tables():
    bags, y, *_, rng = bed(1, rows=150)
    league, (heats, shown, _) = simulate_matches(0, np.sum, 600, 12), simulate_heats(0, heats=80, players=16, noise=0.3)
    marks, words = rng.random((60, 4)), pd.qcut(y, 3, ["poor", "fair", "good"])
    winners = [match if won else match[::-1] for match, won in zip(league.matches, league.y, strict=True)]
    podium = np.where((places := (-shown).argsort().argsort()) < 2, places, np.nan)
    return {
        "lower is better": (LatentOWA(lower_is_better=True), bags, y, {"groups": np.arange(150) % 5}),
        "labels": (LatentOWA(), bags, words, {"sample_weight": np.arange(150) % 20 > 0}),
        "a pinned, penalised fit": (LatentOWA(gamma=0.1, pinned_weights="max").fit(bags, y), bags, y, {}),
        "roles": (LatentOWA(), *in_roles(0, rows=150)[:2], {}),
        "given scores": (OWARegressor(), marks, marks.mean(axis=1) + rng.normal(0, 0.03, 60), {}),
        "winners and losers": (MatchOWA(), winners, np.ones(600), {"time": league.time}),
        "margins": (MatchOWA(), league.matches[:150], league.lead[:150] + rng.normal(0, 0.5, 150), {}),
        "a podium": (MatchOWA(), heats, None, {"places": podium}),
        "points": (MatchOWA(), heats, shown, {}),
    }


@pytest.mark.parametrize("name", tables())
def test_a_minimum_comes_back_from_every_kind_of_table(name):
    model, X, y, rows = tables()[name]
    planted = world_of(model, X, y, "min", **rows)
    analysis = power._with_trials(PowerAnalysis(planted), len(planted.schedule) + 50, 1)
    assert analysis.trials["found"].all() and analysis.recovered.orness(planted.size) < 0.25
    assert ("stronger" if name == "lower is better" else "weaker") in str(analysis)


@pytest.mark.parametrize(("own", "needed"), [(100, 100), (100, 3000), (5000, 60), (300, 10**6)])
def test_the_search_finds_the_rows_at_which_a_known_test_has_its_power(own, needed, monkeypatch):
    def trials(analysis, rows, count):
        """On few rows this z grows faster than their root, as the real one does."""
        z = np.clip((1.96 + ndtri(0.8)) * (rows / needed) ** 0.7 + rng.standard_normal(count), -2, 7)
        more = pd.DataFrame({"rows": rows, "z": z, "found": z > 1.96, "lean": np.where(z > 1.96, "weaker", None)})
        return replace(analysis, trials=pd.concat([analysis.trials, more], ignore_index=True))

    rng = np.random.default_rng(0)
    monkeypatch.setattr(power, "_with_trials", trials)
    start = PowerAnalysis(replace(world(), schedule=world().schedule.resized(own, rng)))
    results = [searched(repeated(start)) for _ in range(30)]
    ratios = np.array([each.rows_needed for each in results]) / needed
    if needed > 20_000:
        assert np.isinf(ratios).all() and "Even 20,000 rows would not" in str(results[0])
    else:
        chances = ndtr((1.96 + ndtri(0.8)) * ratios**0.7 - 1.96)
        assert chances.mean() == pytest.approx(0.8, abs=0.04) and np.mean((chances > 0.65) & (chances < 0.95)) >= 0.9


def test_the_whole_analysis_says_what_it_counted():
    rng = np.random.default_rng(0)
    marks = rng.random((60, 3))
    y = marks.mean(axis=1) + rng.normal(0, 0.1, 60)
    analysis, none = (power_analysis(OWARegressor(), marks, y, truth, n_trials=10) for truth in (0.4, "mean"))
    # Least squares, told that the orness moves the outcome by the marks' range, needs 2.8 standard errors.
    least = (2.8 * 0.1 / (0.5 - 0.4)) ** 2 / np.mean(np.ptp(marks, axis=1) ** 2)
    assert 0.7 * least < analysis.rows_needed < 2 * least
    assert f"found it in {analysis.own_trials['found'].sum()} of {len(analysis.own_trials)}" in str(analysis)
    assert list(plot(analysis)) == ["planted-weights", "trials", "rows-needed"]
    assert none.rows_needed is None and none.power <= 0.2 and "no lean" in str(none)


def test_what_has_no_operator_is_refused():
    with pytest.raises(InputError, match="bags or matches"):
        power_analysis(CalibratedMean(), np.eye(9), np.arange(9))
    with pytest.raises(InputError, match="partner"):
        power_analysis(LatentOWA(), [["a"], ["b"], ["c"]] * 5, np.arange(15))
