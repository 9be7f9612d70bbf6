from itertools import combinations

import numpy as np
import pytest

from ltacore import DataWarning, InputError, LatentOWA
from ltacore.bags import proposals
from tests.bags.tables import garden, simulate


def sets(bags):
    return [frozenset(bag) for bag in bags]


@pytest.mark.parametrize("enumerated", [0, proposals._MOST_ENUMERATED])
@pytest.mark.parametrize("aim", ["best", "learn"])
def test_suggestions_are_untested_different_and_obey(aim, enumerated, monkeypatch):
    monkeypatch.setattr(proposals, "_MOST_ENUMERATED", enumerated)
    constraints = {"aim": aim, "sizes": [3, 5], "include": ["leek"], "exclude": ["maize"]}
    first = garden().suggest(6, **constraints)["members"]
    second = sets(garden().suggest(6, tested=first, **constraints)["members"])
    assert len({*sets(first), *second} - set(sets(garden().training.bags))) == 12
    assert all(len(bag) in (3, 5) and "leek" in bag and "maize" not in bag for bag in second)


def test_the_best_aim_goes_for_the_top_and_turns_where_lower_is_better():
    bags = [list(bag) for bag in combinations(garden().scores_.index, 4)]
    low, high = np.quantile(garden().predict(bags), [0.1, 0.9])
    batch = garden().suggest(5, bags)
    assert sets(batch["members"]) == sets(bags[position] for position in batch.index)
    assert batch["prediction"].min() > high
    turned = LatentOWA(lower_is_better=True)
    turned._state = garden()._state
    assert turned.suggest(5, bags)["prediction"].max() < low


def test_the_learning_aim_tests_each_member_of_whom_little_is_known():
    bags, y, _ = simulate(rows=80, names=8, sizes=(3,), noise=0.05, value=np.mean)
    rare = ["new", "newer", "newest"]
    model = LatentOWA().fit([*bags, *([name, "m000", "m001"] for name in rare)], np.r_[y, [y.mean()] * 3])
    batch = model.suggest(3, aim="learn")["members"]
    assert set(rare) <= {name for bag in batch for name in bag} and all(set(bag) & set(rare) for bag in batch)


def test_on_a_small_table_the_search_allows_for_pairs_and_size_unless_they_are_ruled_out():
    bags, y, _ = simulate(rows=30, names=12, sizes=(2, 3, 4), noise=0.1, value=np.mean)
    model = LatentOWA().for_folds().fit(bags, y)
    opened = LatentOWA(synergy=True, size_terms=True).for_folds().fit(bags, y)
    assert not model.settings_["synergy"] and sets(model.suggest(4)["members"]) == sets(opened.suggest(4)["members"])
    assert model.set_params(synergy=False)._with_all_terms().pairs is None


def test_too_few_candidates_are_all_returned_and_none_is_an_error():
    tested = list(garden().training.bags[0])
    candidates = [tested, ["leek"], ["leek"], ["dill", "stranger"]]
    with pytest.warns(DataWarning, match="only 2"):
        assert sorted(garden().suggest(3, candidates).index) == [1, 3]
    with pytest.raises(InputError, match="no bag left"):
        garden().suggest(1, [tested[::-1]])


def test_bad_wishes_and_a_fit_without_intervals_are_refused():
    for arguments, cause in [
        ({"n": 0}, "from 1"),
        ({"n": 1, "aim": "win"}, "aim"),
        ({"n": 1, "include": ["x"]}, "know"),
    ]:
        with pytest.raises(InputError, match=cause):
            garden().suggest(**arguments)
    with pytest.raises(InputError, match="no intervals"):
        LatentOWA(gamma=0.1).fit(*simulate(rows=20)[:2]).suggest(1)
