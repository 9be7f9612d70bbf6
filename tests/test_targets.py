import numpy as np
import pandas as pd
import pytest

from ltacore import InputError
from ltacore.targets import training_target


@pytest.mark.parametrize(
    ("y", "asked", "kind", "classes", "numbers"),
    [
        ([1, 2, 3], "auto", "number", [], [1, 2, 3]),
        ([1, 2, 5], "ordered", "ordered", [1, 2, 5], [1, 2, 5]),
        ([1, -1, 1], "auto", "binary", [-1, 1], [1, -1, 1]),
        ([True, False, True], "auto", "binary", [False, True], [1, 0, 1]),
        ([0, 1, 1], "number", "number", [], [0, 1, 1]),
        (["pass", "fail", "pass"], "auto", "binary", ["fail", "pass"], [1, 0, 1]),
        (["high", "low", "medium"], "auto", "ordered", ["low", "medium", "high"], [1, 0, 0.5]),
    ],
)
def test_the_kind_is_found_and_can_be_overridden(y, asked, kind, classes, numbers):
    target = training_target(y * 2, None, 6, asked)
    assert (target.outcome.kind, target.outcome.classes, target.y.tolist()) == (kind, classes, numbers * 2)


def test_an_order_of_ones_own_is_kept_and_an_unknown_one_is_asked_for():
    words = ["tin", "gold", "iron"] * 2
    ordered = pd.Series(pd.Categorical(words, ["tin", "iron", "gold"], ordered=True))
    assert training_target(ordered, None, 6).y.tolist() == [0, 1, 0.5] * 2
    with pytest.raises(InputError, match="order is not known"):
        training_target(words, None, 6)
    with pytest.raises(InputError, match="at most 2 values"):
        training_target(np.arange(6), None, 6, "binary")
