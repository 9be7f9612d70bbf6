import numpy as np
import pandas as pd

from ltacore.evaluation.side_by_side import rank_moves


def test_the_largest_move_comes_first_and_a_row_without_a_score_moves_no_other():
    names = ["gone", "a", "b", "twin", "twin"]
    before, after = pd.Series([9, 4, 3, 2, 1], names), pd.Series([np.nan, 4, 3, 2, 5], names)
    moves = rank_moves(before, after)
    assert moves.index[0] == "twin" and moves.to_numpy().tolist() == [[4, 1, 3], [1, 2, -1], [2, 3, -1], [3, 4, -1]]
    assert rank_moves(before, after, lower_is_better=True)["move"].tolist() == [-3, 1, 1, 1]


def test_members_are_matched_by_name():
    moves = rank_moves(pd.Series({"a": 1, "b": 2}), pd.Series({"c": 7, "b": 1, "a": 3}))
    assert moves["move"].to_dict() == {"a": 1, "b": -1}
