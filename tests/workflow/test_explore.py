from collections import Counter

import numpy as np
import pandas as pd
import pytest

from ltacore import DataWarning, InputError, explore

WORTH = dict(zip("abcdefghijklmnop", np.random.default_rng(0).normal(size=16), strict=True))
BEST = set(sorted(WORTH, key=WORTH.get)[-4:])


class Counted:
    """The sum of the members' worth. It raises what it is given at the calls with those numbers."""

    def __init__(self, raising=None):
        self.calls, self.raising = [], raising or {}

    def __call__(self, bag):
        self.calls.append(frozenset(bag))
        if error := self.raising.get(len(self.calls)):
            raise error
        return sum(map(WORTH.get, bag))


@pytest.mark.parametrize("sign", [1, -1])
def test_it_finds_the_best_of_2500_bags_in_36_calls(sign):
    function = Counted()
    run = explore(lambda bag: sign * function(bag), WORTH, 36, range(1, 5), lower_is_better=sign < 0)
    assert set(run.best) == BEST and run.outcome == sign * function(run.best) and run.finished
    assert list(map(frozenset, run.table["members"])) == function.calls[:-1] and len(set(function.calls)) == 36
    assert (sign * run.model.scores_).idxmax() in BEST


def test_few_bags_are_all_called_and_of_equals_the_smallest_wins():
    run = explore(lambda bag: float(7 in bag), np.array([3, 5, 7, 9]), 99)
    assert Counter(map(len, run.table["members"])) == {1: 4, 2: 6, 3: 4, 4: 1} and run.best == [7]


def test_members_that_are_numbers_stay_numbers():
    assert explore(sum, range(9), 20, [3]).best == [6, 7, 8]


@pytest.mark.parametrize("budget", [1, 2, 7, 14])
@pytest.mark.filterwarnings("ignore:No outcome says")
def test_outcomes_that_no_model_fits_still_spend_the_budget_on_different_bags(budget):
    assert len(set(map(frozenset, explore(lambda bag: 1, ["a", "b", "c", "d"], budget).table["members"]))) == budget


@pytest.mark.parametrize("kept", ["frame", "text", "file"])
def test_a_failure_and_an_interrupt_lose_nothing_and_the_run_goes_on(kept, tmp_path):
    odd = {"a": "it's, [a]", "b": 'say "b"\n=1'}
    members, plain = [odd.get(name, name) for name in WORTH], {text: name for name, text in odd.items()}
    counted, path = Counted({3: ZeroDivisionError("none"), 9: KeyboardInterrupt()}), tmp_path / "run.csv"

    def function(bag):
        return counted([plain.get(name, name) for name in bag])

    with pytest.warns(DataWarning, match="interrupted"):
        first = explore(function, members, 12, [4], table=path if kept == "file" else None)
    assert not first.finished and [*filter(None, first.table["error"])] == ["ZeroDivisionError: none", "interrupted"]
    if kept == "text":
        first.table.to_csv(path)
    table = {"frame": first.table, "text": pd.read_csv(path) if kept == "text" else None, "file": path}[kept]
    with pytest.warns(DataWarning, match="2 of the calls failed"):
        second = explore(function, members, 12, [4], table=table)
    pd.testing.assert_frame_equal(second.table.head(9), first.table)
    assert second.finished and len(counted.calls) == len(set(counted.calls)) == 12


def test_a_broken_function_does_not_use_up_the_budget():
    with pytest.warns(DataWarning, match="10 failures in a row.*TypeError"):
        run = explore(lambda bag: None, WORTH, 100)
    assert len(run.table) == 10 and run.best is None and "no best" in str(run)


def test_bad_arguments_cost_no_call_and_no_file(tmp_path):
    function, own = Counted(), tmp_path / "own.csv"
    own.write_text(content := "members,outcome,cost\n['a'],1,2\n")
    for changes, cause in [
        ({"members": "abc"}, "list of two"),
        ({"members": ["a", "a"]}, "once"),
        ({"budget": 0}, "budget"),
        ({"sizes": [17]}, "size"),
        ({"table": own}, "columns of its own"),
        ({"table": tmp_path / "nowhere" / "run.csv"}, "Cannot write"),
        ({"table": pd.DataFrame({"members": [["z"]], "outcome": [1]})}, "not among"),
    ]:
        with pytest.raises(InputError, match=cause):
            explore(function, **{"members": WORTH, "budget": 9} | changes)
    assert not function.calls and own.read_text() == content
