import numpy as np
import pytest

from ltacore import InputError, limits
from ltacore.bags.container import as_bags


def test_lists_mappings_and_arrays_give_one_canonical_form():
    written = [["b", "a", "b"], ("c",), {"a": 2, "c": 0, "b": 1}, np.array(["c", "a"])]
    assert list(as_bags(written)) == [{"a": 1, "b": 2}, {"c": 1}, {"a": 2, "b": 1}, {"a": 1, "c": 1}]
    assert list(as_bags(np.array([[3, 1], [1, 1]]))) == [{1: 1, 3: 1}, {1: 2}]


def test_a_size_is_the_total_for_counts_and_the_number_of_members_for_shares():
    assert as_bags([{"a": 2, "b": 3}, ["a"]]).sizes().tolist() == [5, 1]
    assert as_bags([{"a": 0.5, "b": 3}, ["a"]]).sizes().tolist() == [2, 1]


def test_a_selection_keeps_only_its_own_names():
    taken = as_bags([["a", "b"], ["c"], ["d", "b"]]).take([2, 0])
    assert taken.names.tolist() == ["a", "b", "d"] and list(taken) == [{"b": 1, "d": 1}, {"a": 1, "b": 1}]


@pytest.mark.parametrize(
    ("bags", "cause"),
    [
        ([["a"], []], "position 1 is empty"),
        ([{"a": 0}], "position 0 is empty"),
        (["ab", "cd"], "not a list of members"),
        ("abc", "must be a list of bags"),
        ([["a", None]], "missing member"),
        ([{"a": -1}], "0 or more"),
        ([{"a": np.nan}], "0 or more"),
        ([{"a": "much", "b": 1}], "amounts must be numbers"),
        ([[["a"]]], "Members must be names"),
        ([list(range(limits.BAG_MEMBERS + 1))], "Too many members"),
    ],
)
def test_bad_bags_are_refused_with_the_cause(bags, cause):
    with pytest.raises(InputError, match=cause):
        as_bags(bags)
