"""All that a match model has learned."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ltacore.bags.fit import BagFit
from ltacore.core.covariates import spans
from ltacore.core.new_rows import outcomes_at
from ltacore.core.posterior import Posterior
from ltacore.core.summaries import summary
from ltacore.matches.ground import Grounds, on_neutral_ground
from ltacore.matches.standing import Activity
from ltacore.matches.timeline import History


@dataclass(frozen=True)
class MatchFit(BagFit):
    """The scores are the present ones, and centred. Besides the blocks of a bag model, there are

    advantage   the first side's. "intercept" is the same, moved to the scale on which the first cutpoint is 0
    newcomer    the score expected of a member about whom nothing is known
    newcomers   the part of that which their lateness explains, if it was learned
    drift       with a `history`, the standard deviation of a score's change over its span
    """

    history: History | None = None
    draw_band: float = 0.0  # a margin nearer to 0 than this is a draw
    uneven: bool = False  # whether sides of different sizes met
    activity: Activity | None = None
    grounds: Grounds = field(default_factory=dict)
    most_sides: int = 0  # of a contest, where the fit is to contests. Its context then describes a side
    tail: int = 0  # of luck, as `RankingLikelihood` has it

    def __post_init__(self) -> None:
        super().__post_init__()
        needed = ["advantage", "newcomer", *["drift"] * bool(self.history)]
        complete = all(name in each for each in (self.point, self.draws) if each for name in needed)
        if history := self.history:
            shapes = set(map(np.shape, (history.scores, history.deviations, history.counts)))
            complete &= shapes == {(len(history.periods.centres), len(self.names))} and len(history.periods) > 1
        complete &= self.activity is None or self.activity.last.shape == (len(self.names),)
        if not complete or self.tail not in (-1, 0, 1):
            raise ValueError("its parts do not fit together")

    @property
    def can_draw(self) -> bool:
        return self.draw_band > 0 or len(self.outcome.levels) > 2

    def ground_effects(self, name: str, level: float) -> pd.DataFrame:
        """Of a column of the context that tells a neutral ground, like those of any other."""
        values = pd.Series(self.grounds[name] or np.arange(2.0))
        neutral, blanked = on_neutral_ground(values.to_frame(name), self.grounds)

        def moves(draws: Posterior) -> np.ndarray:
            shifts = -draws["advantage"] * neutral
            for each, own in zip(self.context, spans(self.context), strict=True):
                shifts = shifts + (draws["context"][:, own] @ each.columns(blanked[name]).T if each.name == name else 0)
            average = -draws["advantage"] * self.diagnostics["neutral_share"]
            return outcomes_at(self, draws, shifts) - outcomes_at(self, draws, average)

        return values.to_frame("value").join(summary(self, "effect", moves, level))

    def effects(self, draws: Posterior) -> pd.DataFrame:
        """What `match_effects` lists: one row a draw."""
        effects = {"advantage": draws["advantage"][:, 0]} if self.settings["advantage"] else {}
        if "size" in draws and self.uneven:
            below_typical = min(np.floor(self.sizes.typical), self.sizes.knots[-1] - 1)
            smaller, larger = self.sizes.columns(below_typical + np.arange(2))
            effects["extra member"] = draws["size"] @ (larger - smaller)
        if self.history:
            effects["drift"] = draws["drift"][:, 0]
        if "newcomers" in draws:
            effects["newcomer"] = draws["newcomer"][:, 0]
        return self.response.unit * pd.DataFrame(effects)
