"""A first batch, bounds on the shares of suggestions, and what was measured of a best bag."""

from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from ltacore import DataWarning, InputError, LatentOWA, verdict
from ltacore.bags.shares import measured_out

NAMES = list("abcdefghijkl")


def test_a_first_batch_uses_members_evenly_and_spreads_their_pairs():
    bags = LatentOWA().suggest(12, members=NAMES, sizes=[3])["members"]
    assert set(Counter(name for bag in bags for name in bag).values()) == {3}
    # Twelve random bags of three hold about 28 different pairs.
    assert len({pair for bag in bags for pair in combinations(bag, 2)}) >= 34


def test_a_first_batch_obeys_and_ends_where_the_bags_do():
    wishes = {"members": NAMES[:6], "sizes": [2, 3], "include": ["a"], "exclude": ["b"], "tested": [["c", "a"]]}
    with pytest.warns(DataWarning, match="only 9"):
        bags = LatentOWA().suggest(20, **wishes)["members"]
    assert set(map("".join, bags)) == {"ad", "ae", "af", *("a" + "".join(two) for two in combinations("cdef", 2))}


def test_a_first_batch_of_candidates_takes_those_that_differ():
    candidates = [["a", "b", "c"], ["a", "b", "d"], ["c", "b", "a"], ["e", "f", "g"], ["h", "i", "j"]]
    assert LatentOWA().suggest(2, candidates, tested=[["h", "i", "j"]]).index.tolist() == [0, 3]


def test_measured_shares_keep_to_any_bounds():
    rng = np.random.default_rng(0)
    for _ in range(300):
        inside, digits = rng.dirichlet(np.full(rng.integers(1, 14), 9)), rng.integers(1, 6)
        low = np.floor(inside * rng.random(len(inside)) * 10**digits) / 10**digits
        high = np.minimum(np.ceil(inside * (1 + rng.random(len(inside))) * 10**digits) / 10**digits, 1)
        shares = measured_out(rng.exponential(size=len(inside)), low, high)
        assert shares.sum() == pytest.approx(1) and (shares > 0).all()
        assert (low - 1e-8 <= shares).all() and (shares <= high + 1e-8).all()


@cache
def blends():
    planned = LatentOWA().suggest(30, members=NAMES[:3], bounds=(0.1, 0.7))["members"].tolist()
    y = pd.DataFrame(planned).to_numpy() @ [1, 2, 6] + np.random.default_rng(0).normal(0, 0.1, 30)
    return planned, LatentOWA().for_folds().fit(planned, y)


def test_planned_and_suggested_mixtures_keep_to_their_bounds():
    planned, model = blends()
    for bags in (planned, model.suggest(8, bounds=(0.1, 0.7))["members"].tolist()):
        shares = pd.DataFrame(bags).fillna(0).round(9)
        assert shares.stack().between(0.1, 0.7).all() and np.allclose(shares.sum(axis=1), 1)
        assert not shares.duplicated().any() and shares["c"].max() == 0.7
    assert max(bag["c"] for bag in model.suggest(3)["members"]) > 0.7
    candidates = [{"a": 1, "c": 1}, {"a": 1, "b": 1, "c": 8}, {"a": 1, "b": 1, "c": 1}]
    assert model.suggest(3, candidates, bounds=(0.1, 0.7), warn=False).index.tolist() == [2]


def test_bounds_that_no_mixture_meets_are_refused():
    with pytest.raises(InputError, match="add up to only"):
        blends()[1].suggest(1, bounds=(0, 0.3))
    with pytest.raises(InputError, match="takes 3 members"):
        blends()[1].suggest(1, bounds=(0, 0.4), sizes=[2])


@cache
def beds():
    """Together, a and f do 2 better than their mean, and still 2 worse than f alone."""
    worth = dict(zip(NAMES, [1, 3, 4, 5, 6, 9], strict=False))
    bags = [list(bag) for size in (1, 2, 3) for bag in combinations(worth, size)] * 3
    y = np.array([np.mean([*map(worth.get, bag)]) + 2 * ({"a", "f"} <= set(bag)) for bag in bags])
    y += np.random.default_rng(0).normal(0, 0.2, len(y))
    return bags, y, LatentOWA(synergy=True).fit(bags, y)


def test_a_best_bag_that_was_measured_says_so():
    bags, y, model = beds()
    alone, four = model.best_bags([1, 4]).itertuples()
    assert (alone.times, four.times) == (3, 0) and np.isnan(four.measured)
    assert alone.measured == pytest.approx(y[[bag == ["f"] for bag in bags]].mean())
    assert "measured" not in model.best_bags([4])


def test_a_good_pair_that_loses_to_its_own_member_is_said_to():
    said = str(verdict(beds()[2]))
    assert "Better together than their scores suggest: “a” with “f”" in said
    assert "Even so, a better outcome is expected of “f” alone than with “a”." in said
