"""What all bag models can do once fitted: show their operator, predict, and explain a prediction."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtrit

from ltacore import checks, limits, progress
from ltacore.bags import owa
from ltacore.bags.container import Bags, as_bags
from ltacore.bags.fit import BagFit, Draws
from ltacore.bags.posterior import independent_draws
from ltacore.bags.ranking import Ranker
from ltacore.errors import InputError
from ltacore.model import Model


class BagModel(Model[BagFit]):
    """A bag is a list of members or a mapping from member to amount. The two may be mixed in one call."""

    _state_type = BagFit

    @property
    def knots_(self) -> np.ndarray:
        """The BUM function's knots, both ends counted."""
        return self._fitted.basis.knots.copy()

    @property
    def typical_size_(self) -> float:
        """n̄, the mean size of the training bags."""
        return self._fitted.sizes.typical

    @property
    def size_range_(self) -> tuple[int, int]:
        """The smallest and the largest training bag."""
        knots = self._fitted.sizes.knots
        return int(knots[0]), int(knots[-1])

    @property
    def settings_(self) -> dict[str, Any]:
        """The settings in force, as arguments for a manual fit."""
        return dict(self._fitted.settings)

    @property
    def warnings_(self) -> list[str]:
        """What the training data cannot show."""
        return list(self._fitted.warnings)

    @property
    def converged_(self) -> bool:
        return self._fitted.converged

    @property
    def has_intervals_(self) -> bool:
        return self._fitted.draws is not None

    def bum(self, x: ArrayLike) -> np.ndarray:
        """q(x): the weight that goes to the lowest-scoring share x of a bag."""
        fit = self._fitted
        return fit.basis.curve(fit.estimate.increments.mean(axis=0), np.ravel(x)).reshape(np.shape(x))[()]

    def weights(self, n: int) -> np.ndarray:
        """The OWA weights in a bag of n, lowest score first."""
        return self._weights(self._fitted.estimate.increments.mean(axis=0), n)

    def orness(self, n: int) -> float:
        """0 if the weakest of n members decides, 0.5 for the mean, 1 if the best decides."""
        return float(owa.orness(self.weights(n)))

    def dispersion(self, n: int) -> float:
        """0 if one rank of n takes all the weight, 1 for equal weights."""
        return float(owa.dispersion(self.weights(n)))

    def bum_intervals(self, x: ArrayLike, level: float = 0.9) -> pd.DataFrame:
        return interval_frame(self._fitted.basis.curve(self._draws.increments, x), level)

    def weight_intervals(self, n: int, level: float = 0.9) -> pd.DataFrame:
        return interval_frame(self._weights(self._draws.increments, n), level)

    def orness_interval(self, n: int, level: float = 0.9) -> tuple[float, float]:
        low, high = interval_frame(owa.orness(self._weights(self._draws.increments, n))[:, None], level).iloc[0]
        return float(low), float(high)

    def predict_intervals(self, X: Any, level: float = 0.9, noise: bool = True) -> pd.DataFrame:
        """Where each bag's next outcome should fall, or with `noise=False` its expected outcome."""
        bags, fit, upper = as_bags(X), self._fitted, checks.tails(level)[1]
        with progress.part(0.0, 0.5):
            centre = self._predict(bags)
        with progress.part(0.5, 1.0):
            squares = sum((value - centre) ** 2 for value in self._values(bags, self._draws, guess_unseen=True))
        reach = ndtri(upper) * np.sqrt(squares / len(self._draws))
        if noise:
            by_size = np.exp(fit.noise.slope * fit.sizes.log_ratio(bags.sizes(fit.sizes.whole)))
            reach = np.hypot(reach, stdtrit(fit.noise.tail, upper) * fit.noise.scale * by_size)
        return pd.DataFrame({"low": centre - reach, "high": centre + reach})

    def contributions(self, bag: Any) -> pd.DataFrame:
        """One bag's prediction in parts that add up to it: a baseline, the members from the lowest up, the size.

        A member's contribution is its weight times how far its score lies from the baseline.
        """
        bags, fit = as_bags([bag]), self._fitted
        draws, ranker = fit.estimate, Ranker(bags, fit.basis)
        scores = np.array(list(self._scores(bags.names, draws)))
        weights = np.zeros_like(scores)
        for row, (drawn, increments) in enumerate(zip(scores, draws.increments, strict=True)):
            ranked = ranker.rank(drawn)
            # Members who tie share their ranks' weights by amount, whatever order their names gave them.
            tie = np.unique(drawn, return_inverse=True)[1]
            shared = np.bincount(tie[ranked.members], ranked.weights(increments)[ranked.slots])
            weights[row] = (shared / np.bincount(tie, bags.amounts))[tie] * bags.amounts
        gains = np.exp(draws.alpha * fit.sizes.log_ratio(bags.sizes(fit.sizes.whole)))
        parts = (gains[:, None] * weights * (scores - draws.typical[:, None])).mean(axis=0)
        members = pd.DataFrame({"part": "member", "name": bags.names.astype(object), "amount": bags.amounts})
        members = members.assign(score=scores.mean(axis=0), weight=weights.mean(axis=0), contribution=parts)
        baseline = draws.typical.mean()
        table = [pd.DataFrame({"part": ["baseline"], "contribution": baseline}), members.sort_values("score")]
        if draws.shift.any() or draws.alpha.any():
            size = self._predict(bags) - baseline - parts.sum()
            table.append(pd.DataFrame({"part": ["size"], "contribution": size}))
        return pd.concat(table, ignore_index=True)[members.columns]

    def flags(self, X: Any) -> list[str]:
        """For each bag, what makes its prediction less certain. Empty where nothing does."""
        bags = as_bags(X)
        low, high = self.size_range_
        notes = self._member_flags(bags)
        for position in np.flatnonzero(self._odd_sizes(bags)):
            notes[position] = "; ".join(filter(None, [notes[position], f"size outside {low} to {high}"]))
        return notes

    def _rows(self, X: Any) -> Bags:
        return as_bags(X)

    def _member_flags(self, bags: Bags) -> list[str]:
        return [""] * len(bags)

    def _caveats(self, bags: Bags) -> Iterator[str]:
        if odd := int(self._odd_sizes(bags).sum()):
            low, high = self.size_range_
            yield f"The model learned from bags of {low} to {high}, and {odd:,} of these bags had another size."

    def _odd_sizes(self, bags: Bags) -> np.ndarray:
        sizes, (low, high) = bags.sizes(self._fitted.sizes.whole and bags.whole), self.size_range_
        return (sizes < low) | (sizes > high)

    @property
    def _draws(self) -> Draws:
        if (draws := self._fitted.draws) is None:
            raise InputError("This model has no intervals. Fit it with automatic settings, or with intervals=True.")
        return draws

    def _weights(self, increments: np.ndarray, n: int) -> np.ndarray:
        return owa.bum_weights(self._fitted.basis, increments, checks.whole_number(n, "n", 1, limits.BAG_MEMBERS))

    def _scores(self, names: pd.Index, draws: Draws, guess_unseen: bool = False) -> Iterator[np.ndarray]:
        """The scores of these members under each draw. With `guess_unseen`, unknown ones vary between draws."""
        raise NotImplementedError

    def _values(self, bags: Bags, draws: Draws, guess_unseen: bool = False) -> Iterator[np.ndarray]:
        """The bags' outcomes under each draw."""
        if not len(bags):
            yield np.empty(0)
            return
        fit = self._fitted
        ranker = Ranker(bags, fit.basis)
        sizes, size_of = np.unique(bags.sizes(fit.sizes.whole), return_inverse=True)
        log_ratio = fit.sizes.log_ratio(sizes)
        for row, scores in enumerate(progress.steps(self._scores(bags.names, draws, guess_unseen), len(draws))):
            ranked = ranker.rank(scores)
            gain = np.exp(draws.alpha[row] * log_ratio)
            offset = fit.sizes.shift(draws.shift[row], sizes) + (1 - gain) * draws.pivot[row]
            yield offset[size_of] + gain[size_of] * ranked.values(ranked.weights(draws.increments[row]))

    def _predict(self, bags: Bags) -> np.ndarray:
        estimate = self._fitted.estimate
        return sum(self._values(bags, estimate), np.zeros(len(bags))) / len(estimate)


def interval_frame(drawn: np.ndarray, level: float, index: pd.Index | None = None) -> pd.DataFrame:
    """The central interval of each column of draws.

    Neighbouring draws of a chain are alike, so they span too little. The tails allow for that, as Student's t
    allows for a small sample.
    """
    independent = independent_draws(drawn)
    tails = ndtr(stdtrit(independent, checks.tails(level)) * np.sqrt(1 + 2 / independent))
    return pd.DataFrame(np.quantile(drawn, tails, axis=0).T, index=index, columns=["low", "high"])
