"""The rows that a model explains worst are named, and those of clean tables are not."""

import numpy as np
import pytest

from ltacore import LatentOWA, MatchOWA, OWARegressor
from ltacore.studies.ensembles import load_ensembles
from tests.bags.tables import bed, spoiled

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")
QUICK = {"gamma": 0.01, "shrinkage": 0.1}


def named(model):
    return next((warning for warning in model.warnings_ if "far worse than the rest" in warning), "")


@pytest.mark.parametrize("rows", [60, 200])
def test_one_low_outcome_is_named_though_it_makes_the_noise_look_uneven(rows):
    bags, y = load_ensembles("segment")
    y = y[:rows].copy()
    y[row := np.abs(y - 0.74).argmin()] = 0.35
    model = LatentOWA().for_folds().fit(bags[:rows], y)
    # Among 200 rows, the scores of this bag's few members can move far enough to explain it.
    is_missed = model.predict([bags[row]])[0] > 0.5
    assert (f"position {row} (0.35, where it expects 0." in named(model)) == is_missed and (is_missed or rows > 60)


def test_positions_count_the_rows_that_were_left_out():
    bags, y, scores, _ = bed(0)
    y[50] -= 2
    weights, numbers = np.arange(len(y)) >= 10, [[scores[name] for name in bag] for bag in bags]
    for model in (LatentOWA(**QUICK).fit(bags, y, weights), OWARegressor(gamma=0.01).fit(numbers, y, weights)):
        assert "1 row far worse than the rest: position 50 (" in named(model)


def test_a_result_that_was_entered_the_wrong_way_round_is_named():
    rng = np.random.default_rng(0)
    duels = np.array([rng.choice(30, 2, replace=False) for _ in range(1500)])
    margins = duels @ [1, -1] + rng.normal(0, 1, len(duels))
    margins[row := margins.argmax()] *= -1
    for y in (margins, margins > 0):
        model = MatchOWA(gamma=1, shrinkage=0.01).fit(duels[..., None], y)
        assert f"1 row far worse than the rest: position {row} (" in named(model)


@pytest.mark.parametrize("case", ["as it is", "ceiling", "stars", "rare yes/no", "pure noise", "five copies"])
def test_clean_tables_name_none(case):
    assert not any(named(LatentOWA(size_terms=False, **QUICK).fit(**spoiled(case, seed)[0])) for seed in range(8))


def test_neither_a_near_perfect_fit_nor_noise_that_multiplies_names_any():
    bags, y, _, _ = bed(0, noise=0.0)
    assert not named(LatentOWA(**QUICK).fit(bags, y))
    assert not named(LatentOWA().for_folds().fit(**spoiled("exp", 0)[0]))
