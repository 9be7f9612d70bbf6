from functools import cache
from itertools import combinations

import numpy as np
import pytest

from ltacore import InputError, MatchOWA
from ltacore.matches.splits import splits
from tests.matches.leagues import simulate_matches

pytestmark = pytest.mark.filterwarnings("ignore::ltacore.DataWarning")
LEAGUE = simulate_matches(0, lambda side: 2 * side.min() + side.sum(), 300, 9, (3, 4))
PLAYERS = LEAGUE.scores.index.tolist()


@cache
def model():
    return MatchOWA(advantage=False).fit(LEAGUE.matches, LEAGUE.y)


def test_the_best_lineup_is_the_best_of_all():
    opponent, free = PLAYERS[:3], PLAYERS[4:]
    sides = [list(side) for side in combinations(free, 3) if "p8" in side]
    found = model().best_lineups(opponent, include=["p8"], exclude=["p3"]).iloc[0]
    chances = model().predict([(side, opponent) for side in sides])
    assert sorted(found["members"]) == sides[chances.argmax()] and found["win"] == pytest.approx(chances.max())


def test_the_fairest_split_is_the_fairest_that_the_wishes_allow():
    players = PLAYERS[6::-1]
    allowed = [
        (list(first), sorted(set(players) - set(first)))
        for first in combinations(players, 3)
        if ("p0" in first) == ("p1" in first) != ("p2" in first)
    ]
    found = model().fair_sides(players, together=[("p0", "p1")], apart=[("p1", "p2")], n=100)
    np.testing.assert_allclose((found["prediction"] - 0.5).abs(), np.sort(np.abs(model().predict(allowed) - 0.5)))
    np.testing.assert_allclose(found["prediction"], model().predict(list(zip(found["first"], found["second"]))))  # noqa: B905


def test_the_advantage_is_left_out_of_a_split():
    home = MatchOWA(gamma=0.1).fit(LEAGUE.matches, LEAGUE.lead + 5)
    assert home.fair_sides(PLAYERS[:6], n=1)["prediction"].abs().item() < 1 < home.advantage_


def test_many_players_are_split_from_a_sample_that_keeps_the_wishes():
    first = splits(list(range(40)), [(0, 1, 2)], [(2, 3)])
    assert len(first) > 1000 and (first.sum(axis=1) == 20).all() and (first[:, :4] == [1, 1, 1, 0]).all()


@pytest.mark.parametrize(
    ("wishes", "cause"),
    [
        ({"apart": [("p0", "p1"), ("p1", "p2"), ("p0", "p2")]}, "contradict"),
        ({"together": [PLAYERS[:5]]}, "about the same size"),
        ({"together": [("p0", "p8")]}, "not among the players"),
        ({"together": ["p0", "p1"]}, "list of groups"),
        ({"apart": [PLAYERS[:3]]}, "exactly two"),
    ],
)
def test_impossible_wishes_are_refused(wishes, cause):
    with pytest.raises(InputError, match=cause):
        model().fair_sides(PLAYERS[:6], **wishes)
