"""What an experimenter asks of a model: who complements whom, and in what proportions. Methods of `LatentOWA`."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ltacore.bags import best, proportions
from ltacore.bags.choosing import described, in_average_context, with_measured
from ltacore.bags.container import as_bags
from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.bags.pairs import Pairs
from ltacore.bags.search import positions
from ltacore.bags.shares import share_bounds
from ltacore.core.new_rows import outcomes_at
from ltacore.core.posterior import Posterior, interval_frame
from ltacore.errors import InputError, quote

FALSE_ALARM = 0.05  # the chance that any pair is called clear where none has an effect
_MOST_MIXED = 100  # members among whom the best proportions are sought
_CURVE_POINTS, _SURFACE_STEPS = 51, 25


def synergies(self: LeaderboardModel, level: float = 0.9) -> pd.DataFrame:
    """The pairs, the clearest first. Empty if the model has none.

    `effect` is how far `first` and `second` move a typical bag's outcome by each having a place in it, beyond what
    their scores do. `bags` counts the different training bags that held both. With intervals there are also `low`,
    `high`, the `chance` that the sign is right, and whether the pair is `clear` among all that were looked at.
    """
    fit, pairs = self.state, self.state.pairs
    if pairs is None:
        columns = ["first", "second", "effect", "bags"]
        if self.has_intervals_:
            columns += ["low", "high", "chance", "clear"]
        return pd.DataFrame(columns=columns).astype({name: bool if name == "clear" else float for name in columns[2:]})

    def moves(draws: Posterior) -> np.ndarray:
        typical = draws["typical"]
        return outcomes_at(fit, draws, typical + draws["pairs"]) - outcomes_at(fit, draws, typical)

    table = pd.DataFrame({"first": self.state.index[pairs.first], "second": self.state.index[pairs.second]})
    table = table.assign(effect=moves(fit.estimate).mean(axis=0), bags=pairs.counts)
    clearness = np.abs(fit.estimate.mean("pairs"))
    if fit.draws:
        # By the normal approximation, since a few hundred draws cannot count so far into the tail.
        clearness /= fit.draws["pairs"].std(axis=0) + 1e-12
        table = table.join(interval_frame(moves(fit.draws), level)).assign(chance=ndtr(clearness))
        margins, sure = (fit.draws["pairs"] * np.sign(fit.draws.mean("pairs"))).T, sure_of_a_pair(pairs)
        table["clear"] = [
            chance >= sure and fit.supports(own, sure) for chance, own in zip(table["chance"], margins, strict=True)
        ]
    return table.iloc[np.argsort(-clearness, kind="stable")].reset_index(drop=True)


def best_shares(
    self: LeaderboardModel,
    members: Iterable[Any] | None = None,
    bounds: Mapping[Any, tuple[float, float]] | tuple[float, float] | None = None,
    lowest: bool | None = None,
    level: float = 0.9,
) -> pd.DataFrame:
    """The best proportions of these `members`, or of all, in the average context.

    `bounds` is the lowest and the highest share of every member, or maps members to their own. The one row has the
    columns of `best_bags`. Its `members` maps each one that is used to its amount, the largest first.
    """
    lowest, names = self.lower_is_better if lowest is None else lowest, self.state.index
    chosen = np.arange(len(names)) if members is None else np.array(positions(names, members), int)
    if not len(chosen):
        raise InputError("Give at least one member.")
    low, high = share_bounds(names[chosen], bounds)
    # Of very many, those who are required take part, and then the top scorers, as far as the bounds need them.
    order = np.lexsort((-best.Search(self.state, lowest).scores[chosen], high == 0, low == 0))
    kept = order[: max(_MOST_MIXED, (low > 0).sum(), high[order].cumsum().searchsorted(1.0) + 1)]
    shares = proportions.best_shares(self.state, chosen[kept], low[kept], high[kept], lowest)
    amounts = pd.Series(shares * self.state.sizes.total, names[chosen[kept]])
    return with_measured(
        self, described(self.state, [amounts[amounts > 0].sort_values(ascending=False).to_dict()], level)
    )


def share_curve(self: LeaderboardModel, bag: Any, member: Any, level: float = 0.9) -> pd.DataFrame:
    """The `prediction` as the `share` of one member goes from 0 to 1, while the bag's others keep their ratios."""
    (moving,), held = self.state.index[positions(self.state.index, [member])], as_bags([bag])[0]
    others = pd.Series({name: amount for name, amount in held.items() if name != moving}, dtype=float)
    if others.empty:
        raise InputError(f"The bag needs a member besides {quote(member)}, to take the rest.")
    total, shares = sum(held.values()), np.linspace(0, 1, _CURVE_POINTS)
    bags = [{moving: total * share, **(others * total * (1 - share) / others.sum())} for share in shares]
    return pd.DataFrame({"share": shares}).join(in_average_context(self.state, bags).expectations(level))


def share_surface(self: LeaderboardModel, members: Iterable[Any]) -> pd.Series:
    """The prediction over the mixtures of three members. The index holds their shares."""
    three = np.array(positions(self.state.index, members))
    if len(three) != 3:
        raise InputError(f"A surface needs three different members, not {len(three)}.")
    first, rest = np.triu_indices(_SURFACE_STEPS + 1)
    shares = np.column_stack([first, rest - first, _SURFACE_STEPS - rest]) / _SURFACE_STEPS
    index = pd.MultiIndex.from_arrays(shares.T, names=self.state.index[three].tolist())
    return pd.Series(proportions.mixtures(self.state, three, shares).predictions(), index, name="prediction")


def sure_of_a_pair(pairs: Pairs) -> float:
    """Bonferroni's threshold, for either sign of every pair that was looked at."""
    return 1 - FALSE_ALARM / (2 * pairs.looked_at)
