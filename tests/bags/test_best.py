from itertools import combinations

import numpy as np
import pytest

from ltacore import InputError, LatentOWA
from ltacore.bags import best
from tests.bags.tables import garden, simulate


@pytest.fixture(scope="module")
def model():
    return LatentOWA().fit(*simulate(rows=60, names=9, sizes=(2, 3, 4), noise=0.1)[:2])


@pytest.mark.parametrize("lowest", [False, True])
def test_the_best_bag_is_what_trying_every_bag_finds(model, lowest):
    found = model.best_bags([2, 3, 4], include=["m000"], exclude=["m004"], lowest=lowest)
    pool = model.scores_.index.drop(["m000", "m004"])
    for row in found.itertuples():
        values = model.predict([["m000", *others] for others in combinations(pool, row.size - 1)])
        assert row.prediction == pytest.approx(values.min() if lowest else values.max())
        assert "m000" in row.members and "m004" not in row.members and row.low < row.prediction < row.high


def test_a_swaps_gain_is_the_change_in_the_prediction(model):
    bag = model.scores_.nsmallest(3).index.tolist()
    top = model.swaps(bag).iloc[0]
    before, after = model.predict([bag, [*np.setdiff1d(bag, [top["out"]]), top["in"]]])
    assert top["in"] == model.scores_.idxmax() and top["gain"] == pytest.approx(after - before)
    assert model.swaps(model.scores_.index).empty


def test_a_size_outside_the_data_is_noted(model):
    assert model.best_bags([4, 5])["note"].tolist() == ["", "size outside 2 to 4"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"sizes": [10]}, "from 1 to 9"),
        ({"sizes": [1], "include": ["m000", "m001"]}, "from 2 to 9"),
        ({"sizes": [2], "include": ["zed"]}, "does not know “zed”"),
        ({"sizes": [2], "include": ["m000"], "exclude": ["m000"]}, "both in the bag and out"),
        ({"sizes": []}, "at least one size"),
    ],
)
def test_an_impossible_wish_is_refused(model, arguments, cause):
    with pytest.raises(InputError, match=cause):
        model.best_bags(**arguments)


def best_of_all(model, size, lowest=False, costs=None, budget=np.inf):
    bags = [list(bag) for bag in combinations(model.scores_.index, size)]
    values = model.new_rows([bag for bag in bags if costs is None or costs[bag].sum() <= budget]).predictions()
    return values.min() if lowest else values.max()


@pytest.mark.parametrize("enumerated", [0, best._MOST_ENUMERATED])
@pytest.mark.parametrize("lowest", [False, True])
def test_with_pairs_the_search_finds_what_trying_every_bag_finds(enumerated, lowest, monkeypatch):
    monkeypatch.setattr(best, "_MOST_ENUMERATED", enumerated)
    found = garden().best_bags([2, 4, 6], lowest=lowest)
    assert found["prediction"].tolist() == pytest.approx([best_of_all(garden(), n, lowest) for n in (2, 4, 6)])
    assert set(found["members"][1]) != set(garden().scores_.sort_values(ascending=lowest).index[:4])


@pytest.mark.parametrize("seed", range(3))
def test_a_budget_is_kept_and_spent_as_well_as_can_be(model, seed, monkeypatch):
    monkeypatch.setattr(best, "_MOST_ENUMERATED", 0)
    for each in (model, garden()):
        scores = each.scores_
        costs = scores.rank() + np.random.default_rng(seed).uniform(0, 4, len(scores))
        budget = 3.3 * costs.mean()
        found = each.best_bags([3, 4, 9], costs=costs.to_dict(), budget=budget)
        assert found["size"].tolist() == [3, 4] and (found["cost"] <= budget).all()
        assert found["prediction"].tolist() == pytest.approx(
            [best_of_all(each, n, False, costs, budget) for n in (3, 4)]
        )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"budget": 3}, "needs costs"),
        ({"costs": {"m000": 1}}, "none for “m001”"),
        ({"costs": [1] * 9}, "must be a mapping"),
        ({"costs": {f"m00{number}": 2 for number in range(9)}, "budget": 3}, "cheapest such bag costs 4"),
    ],
)
def test_unusable_costs_are_refused(model, arguments, cause):
    with pytest.raises(InputError, match=cause):
        model.best_bags([2], **arguments)


def test_with_pairs_each_member_meets_the_best_newcomer_in_its_place():
    bag = ["beans", "fennel", "carrot"]
    outside = garden().scores_.index.difference(bag)
    for row in garden().swaps(bag).itertuples():
        tried = garden().predict([bag, *(best.swapped(bag, row.out, newcomer) for newcomer in outside)])
        assert row.gain == pytest.approx(tried[1:].max() - tried[0])


def test_of_a_large_bag_only_the_most_promising_swaps_are_tried():
    model = LatentOWA(gamma=0.1).fit(*simulate(rows=400, names=150, noise=0.01)[:2])
    bag = model.scores_.nsmallest(140).index.tolist()
    swaps = model.swaps(bag[::-1])
    assert set(swaps["out"]) == set(bag[: best.MOST_LISTED_SWAPS]) and swaps["out"][0] == bag[0]
