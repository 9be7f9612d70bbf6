"""What an experimenter asks of a model: who complements whom, in what proportions, and what to test next."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ltacore import checks
from ltacore.bags import best, prediction, proportions
from ltacore.bags.container import Bags, as_bags
from ltacore.bags.fit import BagFit
from ltacore.bags.prediction import NewBags
from ltacore.bags.proposals import GeneticSearch, fingerprints
from ltacore.bags.scored import ScoredModel
from ltacore.bags.search import Constraints, positions
from ltacore.bags.suggest import AIMS, Acquisition
from ltacore.bags.training import Training
from ltacore.core.posterior import Posterior, interval_frame
from ltacore.errors import DataWarning, InputError, quote

MOST_SUGGESTIONS = 1_000
FALSE_ALARM = 0.05  # the chance that any pair is called clear where none has an effect
_MOST_MIXED = 100  # members among whom the best proportions are sought
_CURVE_POINTS, _SURFACE_STEPS = 51, 25
_MOST_DRAWN_OUTCOMES, _FEWEST_DRAWS = 4_000_000, 40  # candidates times draws
_SEEDED_SIZES = 6


class MixtureModel(ScoredModel):
    _has_mixtures = True
    _training: Training | None = None  # the rows, which a model file does not hold
    random_state: int | None

    def synergies(self, level: float = 0.9) -> pd.DataFrame:
        """The pairs, the clearest first. Empty if the model has none.

        `effect` is how far `first` and `second` move a typical bag's outcome by each having a place in it, beyond what
        their scores do. `bags` counts the different training bags that held both. With intervals there are also `low`,
        `high`, the `chance` that the sign is right, and whether the pair is `clear` among all that were looked at.
        """
        fit, pairs = self._fitted, self._fitted.pairs
        if pairs is None:
            columns = ["first", "second", "effect", "bags", *["low", "high", "chance", "clear"] * self.has_intervals_]
            return pd.DataFrame(columns=columns).astype(
                {name: bool if name == "clear" else float for name in columns[2:]}
            )

        def moves(draws: Posterior) -> np.ndarray:
            typical = draws["typical"]
            return prediction.outcomes_at(fit, draws, typical + draws["pairs"]) - prediction.outcomes_at(
                fit, draws, typical
            )

        table = pd.DataFrame({"first": self._names[pairs.first], "second": self._names[pairs.second]})
        table = table.assign(effect=moves(fit.estimate).mean(axis=0), bags=pairs.counts)
        clearness = np.abs(fit.estimate.mean("pairs"))
        if fit.draws:
            # By the normal approximation, since a few hundred draws cannot count so far into the tail.
            clearness /= fit.draws["pairs"].std(axis=0) + 1e-12
            table = table.join(interval_frame(moves(fit.draws), level)).assign(chance=ndtr(clearness))
            table["clear"] = table["chance"] >= self._sure_of_a_pair
        return table.iloc[np.argsort(-clearness, kind="stable")].reset_index(drop=True)

    def best_shares(
        self,
        members: Iterable[Any] | None = None,
        bounds: Mapping[Any, tuple[float, float]] | tuple[float, float] | None = None,
        lowest: bool | None = None,
        level: float = 0.9,
    ) -> pd.DataFrame:
        """The best proportions of these `members`, or of all, in the average context.

        `bounds` is the lowest and the highest share of every member, or maps members to their own. The one row has the
        columns of `best_bags`. Its `members` maps each one that is used to its amount, the largest first.
        """
        lowest, names = self._seeks_lowest(lowest), self._names
        chosen = np.arange(len(names)) if members is None else np.array(positions(names, members), int)
        if not len(chosen):
            raise InputError("Give at least one member.")
        low, high = proportions.share_bounds(names[chosen], bounds)
        # Of very many, those who are required take part, and then the top scorers, as far as the bounds need them.
        order = np.lexsort((-best.Search(self._fitted, lowest).scores[chosen], high == 0, low == 0))
        kept = order[: max(_MOST_MIXED, (low > 0).sum(), high[order].cumsum().searchsorted(1.0) + 1)]
        shares = proportions.best_shares(self._fitted, chosen[kept], low[kept], high[kept], lowest)
        amounts = pd.Series(shares * self._fitted.sizes.total, names[chosen[kept]])
        return self._described([amounts[amounts > 0].sort_values(ascending=False).to_dict()], level)

    def share_curve(self, bag: Any, member: Any, level: float = 0.9) -> pd.DataFrame:
        """The `prediction` as the `share` of one member goes from 0 to 1, while the bag's others keep their ratios."""
        (moving,), held = self._names[positions(self._names, [member])], as_bags([bag])[0]
        others = pd.Series({name: amount for name, amount in held.items() if name != moving}, dtype=float)
        if others.empty:
            raise InputError(f"The bag needs a member besides {quote(member)}, to take the rest.")
        total, shares = sum(held.values()), np.linspace(0, 1, _CURVE_POINTS)
        bags = [{moving: total * share, **(others * total * (1 - share) / others.sum())} for share in shares]
        return pd.DataFrame({"share": shares}).join(self._expectations(bags, level))

    def share_surface(self, members: Iterable[Any]) -> pd.Series:
        """The prediction over the mixtures of three members. The index holds their shares."""
        three = np.array(positions(self._names, members))
        if len(three) != 3:
            raise InputError(f"A surface needs three different members, not {len(three)}.")
        first, rest = np.triu_indices(_SURFACE_STEPS + 1)
        shares = np.column_stack([first, rest - first, _SURFACE_STEPS - rest]) / _SURFACE_STEPS
        index = pd.MultiIndex.from_arrays(shares.T, names=self._names[three].tolist())
        return pd.Series(self._predict(proportions.mixtures(self._fitted, three, shares)), index, name="prediction")

    def suggest(
        self,
        n: int,
        candidates: Any = None,
        tested: Any = None,
        *,
        aim: str = "best",
        sizes: Iterable[int] | None = None,
        include: Iterable[Any] = (),
        exclude: Iterable[Any] = (),
        level: float = 0.9,
    ) -> pd.DataFrame:
        """A varied batch of `n` untested bags, the most useful first, with the columns of `best_bags`.

        The `aim` "best" looks for the best bag, and "learn" learns the most about the scores and the operator. With
        `candidates`, the batch is taken from those, and the index is their position. The training bags count as
        tested, and so do those in `tested`. A model from a file knows only the latter.
        """
        if self._fitted.role_index and candidates is None:
            raise InputError("A model with roles suggests only among candidates. Pass those, with their roles.")
        batch = self._suggestions(n, candidates, tested, aim, sizes, include, exclude, level)
        if len(batch) < n:
            caveat = f"Of the {n:,} bags asked for, only {len(batch):,} are allowed and untested."
            warnings.warn(caveat, DataWarning, stacklevel=2)
        return batch

    def _suggestions(
        self,
        n: int,
        candidates: Any,
        tested: Any,
        aim: str,
        sizes: Iterable[int] | None,
        include: Iterable[Any],
        exclude: Iterable[Any],
        level: float = 0.9,
    ) -> pd.DataFrame:
        n, draws = checks.whole_number(n, "The number of suggestions", 1, MOST_SUGGESTIONS), self._draws
        if aim not in AIMS:
            raise InputError(f'The aim must be "best" or "learn", not {aim!r}.')
        fit = self._with_all_terms() if aim == "best" else self._fitted
        draws, trained = fit.draws or draws, self._training and self._training.bags
        done = [fingerprints(fit, as_bags(each)) for each in (trained, tested) if each is not None]
        known, required = np.concatenate([[], *done]), self._names[positions(self._names, include)]
        barred = self._names[positions(self._names, exclude)]
        if candidates is None:
            constraints = Constraints.of(
                self._names, self._usual_sizes(len(required), len(barred)) if sizes is None else sizes, required, barred
            )
            pool = self._proposed(
                Acquisition(fit, draws.thinned(2 * _FEWEST_DRAWS), aim, self.lower_is_better), constraints, known, n
            )
            allowed = np.ones(len(pool), bool)
        else:
            pool = as_bags(candidates)
            allowed = _obey(pool, sizes, required, barred)
        marks = fingerprints(fit, pool)
        fresh = np.flatnonzero(allowed & ~np.isin(marks, known) & ~pd.Index(marks).duplicated())
        if not len(fresh):
            raise InputError("There is no bag left to suggest: each one that is allowed has been tested.")
        draws = draws.thinned(max(_MOST_DRAWN_OUTCOMES // len(fresh), _FEWEST_DRAWS))
        chosen = fresh[Acquisition(fit, draws, aim, self.lower_is_better).batch(NewBags(fit, pool.take(fresh)), n)]
        plain = bool((pool.amounts == 1).all()) and not self._portioned
        table = self._described([list(pool[each]) if plain else pool[each] for each in chosen], level)
        return table if candidates is None else table.set_axis(chosen)

    @property
    def _sure_of_a_pair(self) -> float:
        """Bonferroni's threshold, for either sign of every pair that was looked at."""
        pairs = self._fitted.pairs
        return 1 - FALSE_ALARM / (2 * (pairs.looked_at if pairs else 1))

    @property
    def _portioned(self) -> bool:
        """Whether the training bags were mixtures in proportions, as shares or as counts such as percentages."""
        sizes = self._fitted.sizes
        return not sizes.whole or sizes.knots[0] > len(self._names)

    def _usual_sizes(self, required: int, barred: int) -> list[int]:
        """The training bags' sizes, as far as so many required and barred members allow."""
        smallest, largest = (1, len(self._names)) if self._portioned and self._fitted.sizes.whole else self.size_range_
        most = max(len(self._names) - barred, 1)
        return np.unique(np.clip(np.arange(smallest, largest + 1), max(required, 1), most)).tolist()

    def _with_all_terms(self) -> BagFit:
        """The fit under which the best bag is sought."""
        return self._fitted

    def _proposed(self, acquisition: Acquisition, constraints: Constraints, known: np.ndarray, n: int) -> Bags:
        fit, aim = acquisition.fit, acquisition.aim
        genetic = GeneticSearch(fit, constraints, self._portioned, np.random.default_rng(self.random_state))
        seeds = best.Search(fit, self.lower_is_better).promising(constraints, _SEEDED_SIZES) if aim == "best" else []
        return genetic.as_bags(
            genetic.population(acquisition.appeal, seeds, n + min(len(known), MOST_SUGGESTIONS))
        ).bags

    def _summaries(self) -> dict[str, pd.DataFrame]:
        sheets = super()._summaries()
        return sheets | {"Pairs (summary)": self.synergies()} if self._fitted.pairs else sheets


def _obey(bags: Bags, sizes: Iterable[int] | None, required: pd.Index, barred: pd.Index) -> np.ndarray:
    """Which candidates have an allowed number of members, all the required ones and no barred one."""

    def held(names: pd.Index) -> np.ndarray:
        return np.bincount(bags.owners, bags.names.isin(names)[bags.members], len(bags))

    sized = True if sizes is None else np.isin(bags.lengths, list(sizes))
    return sized & (held(required) == len(required)) & (held(barred) == 0)
