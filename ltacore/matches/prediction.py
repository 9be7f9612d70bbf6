"""What a fit expects of new matches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtr

from ltacore.bags.container import Bags
from ltacore.bags.prediction import NewBags
from ltacore.bags.roles import ranker_for
from ltacore.bags.terms import Aggregation
from ltacore.core.new_rows import Oddity, guesses, name_seeds
from ltacore.core.number import Noise
from ltacore.core.posterior import Posterior
from ltacore.core.terms import Linear, Sum, Values
from ltacore.matches.container import Matches
from ltacore.matches.drift import appearances
from ltacore.matches.fit import MatchFit
from ltacore.matches.ground import on_neutral_ground
from ltacore.matches.terms import Contest, match_predictor


@dataclass(frozen=True, kw_only=True)
class NewMatches(NewBags):
    """Matches to predict. `bags` holds all members of each. A time that is missing is the present."""

    rows_are = "matches"
    stranger = "a newcomer"

    fit: MatchFit
    matches: Matches
    time: np.ndarray
    neutral: np.ndarray  # whether each leaves the first side's advantage out

    @classmethod
    def of(
        cls,
        fit: MatchFit,
        matches: Matches,
        context: pd.DataFrame | None = None,
        time: np.ndarray | None = None,
        neutral: bool = False,
    ) -> "NewMatches":
        time = np.full(len(matches), np.nan) if time is None else time
        grounds = np.full(len(matches), neutral)
        if fit.grounds and context is not None:
            grounds, context = on_neutral_ground(context, fit.grounds)
        return cls(fit=fit, bags=matches.everyone, context=context, matches=matches, time=time, neutral=grounds)

    @cached_property
    def unknown_context(self) -> np.ndarray:
        """On neutral ground, a category is left out on purpose."""
        blanked = np.array([bool(each.categories) or each.name in self.fit.grounds for each in self.fit.context], bool)
        return super().unknown_context & ~np.outer(self.neutral, blanked)

    @cached_property
    def log_size(self) -> np.ndarray:
        """The noise of a margin does not follow the sides' sizes."""
        return np.zeros(len(self))

    @property
    def lacks_roles(self) -> np.ndarray:
        role_index = self.fit.role_index
        return role_index.lacking(self.matches.sides).reshape(-1, 2).max(axis=1) if role_index else super().lacks_roles

    @cached_property
    def appearances(self) -> tuple[Bags, np.ndarray, np.ndarray]:
        history = self.fit.history
        periods = history.periods.number(self.time) if history else np.zeros(len(self.time), int)
        return appearances(self.matches, periods)

    @cached_property
    def term(self) -> Sum:
        sides, size_columns = self._worth()
        further = [Linear("intercept", np.ones((len(self), 1))), Linear("advantage", -1.0 * self.neutral[:, None])]
        return match_predictor(Contest(sides), size_columns, [*further, *self.context_terms])

    def _worth(self) -> tuple[Aggregation, np.ndarray | None]:
        """Each side's members, and the columns of its size."""
        fit, heads, sized = self.fit, self.matches.heads, "size" in self.fit.estimate
        ranker = ranker_for(self.appearances[0], fit.basis, fit.role_index, self.positions[self.appearances[1]])
        sides = Aggregation(ranker, fit.sizes.log_ratio(heads) if sized else None)
        return sides, fit.sizes.columns(heads) if sized else None

    def values(self, draws: Posterior, guess: bool = False) -> Iterator[Values]:
        """Each draw, with a score for each appearance. With `guess`, newcomers and future form vary between draws."""
        _, member, period = self.appearances
        places, seeds = self.positions[member], name_seeds(self.bags.names)[member]
        unseen, shift, stretch, ahead = places < 0, 0.0, 1.0, np.zeros(len(member))
        if history := self.fit.history:
            # A past score is the present one, moved and scaled to the mean and the deviation that it had then.
            last = len(history.periods) - 1
            then, ahead = np.minimum(period, last), np.maximum(period - last, 0) / last
            stretch = history.deviations[then, places] / history.deviations[last, places]
            shift = history.scores[then, places] - stretch * history.scores[last, places]
        for row, values in enumerate(draws):
            scores = np.where(unseen, values["newcomer"], shift + stretch * values["scores"].take(places))
            if guess:
                variance = unseen * values["score spread"] ** 2 + ahead * values.get("drift", 0.0) ** 2
                # Guesses come in opposite pairs, so that they favour nobody.
                scores += np.sqrt(variance) * (-1) ** row * guesses(seeds, row // 2)
            yield values | {"scores": scores}

    def averaged(self, function: Callable[[np.ndarray, Values], np.ndarray]) -> np.ndarray:
        """Over the estimate, and over what is unknown: a match with strangers is closer to even."""
        estimate = self.fit.estimate
        drawn = (function(eta, values) for eta, values in self.etas(estimate, guess=self.fit.point is None))
        return np.divide(sum(drawn), len(estimate))

    def win_chances(self) -> pd.DataFrame:
        """The first side's chances, from the labels or from the distribution of the margin."""
        fit = self.fit
        if fit.outcome.kind != "number":
            chances = super().chances()
            win, loss = chances[:, -1], chances[:, 0]
        else:

            def beyond_a_draw(eta: np.ndarray, values: Values) -> np.ndarray:
                noise = Noise(*values["noise"])
                scale = np.hypot(fit.response.scale(eta, noise, None), values.get("group spread", 0.0))
                return stdtr(noise.tail, (np.array([eta, -eta]) - fit.draw_band / fit.response.unit) / scale)

            win, loss = self.averaged(beyond_a_draw)
        return pd.DataFrame({"win": win, "draw": np.maximum(1 - win - loss, 0.0) * fit.can_draw, "loss": loss})

    def chances(self) -> np.ndarray:
        """From a loss to a win."""
        return self.win_chances()[["loss", "draw", "win"] if self.fit.can_draw else ["loss", "win"]].to_numpy()

    def _odd_sizes(self) -> Oddity:
        """By side."""
        (low, high), heads = self.fit.sizes.span, self.matches.heads
        span = f"{low} to {high}" if low < high else f"{low}"
        return (
            (heads < low) | (heads > high),
            f"the model learned from sides of {span}, and takes other sizes to work alike",
            f"The model learned from sides of {span}. In # of these {self.rows_are} a side has another size, and "
            "counts as if it had the nearest of those.",
        )

    def _untrained(self) -> Iterator[Oddity]:
        odd, flag, caveat = self._odd_sizes()
        yield odd.reshape(-1, 2).max(axis=1), flag, caveat
        twice = self.bags.lengths < self.matches.sides.lengths.reshape(-1, 2).sum(axis=1)
        yield twice, "a member is on both sides", "In # of these matches, a member is on both sides."
