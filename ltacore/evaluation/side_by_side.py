"""What changes between two fits."""

import pandas as pd


def rank_moves(before: pd.Series, after: pd.Series, lower_is_better: bool = False) -> pd.DataFrame:
    """From two scores of each row or member: its rank `before` and `after`, and the `move` up, the largest first.

    Rank 1 is the best. Only those that have both scores are ranked, so that one that drops out moves no other.
    """
    scores = pd.DataFrame({"before": before, "after": after}).dropna()
    ranks = scores.rank(method="min", ascending=lower_is_better).astype(int)
    ranks["move"] = ranks["before"] - ranks["after"]
    return ranks.sort_values("move", key=abs, ascending=False, kind="stable")
