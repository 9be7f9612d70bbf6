from itertools import combinations

import numpy as np
import pytest

from ltacore import InputError, LatentOWA
from tests.bags.tables import simulate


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
    best = model.swaps(bag).iloc[0]
    before, after = model.predict([bag, [*np.setdiff1d(bag, [best["out"]]), best["in"]]])
    assert best["in"] == model.scores_.idxmax() and best["gain"] == pytest.approx(after - before)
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
