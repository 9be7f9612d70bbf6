"""What a fit expects of new contests."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtr

from ltacore import progress
from ltacore.core import ordered
from ltacore.core.new_rows import Oddity
from ltacore.core.number import Noise
from ltacore.core.terms import Linear, Sum, Values
from ltacore.matches.contests import Contests
from ltacore.matches.prediction import NewMatches

_RUNS_OF_SIDES = 4_000_000  # over all contests of a call
_FEWEST_RUNS, _MOST_RUNS = 1_000, 200_000
_MOST_HELD = 20_000_000  # draws × sides


@dataclass(frozen=True, kw_only=True)
class NewContests(NewMatches):
    """Each row is a side, with a context of its own. `time` has one entry a contest."""

    rows_are = "sides"

    matches: Contests  # type: ignore[assignment]

    @property
    def lacks_roles(self) -> np.ndarray:
        return self.fit.role_index.lacking(self.bags) if self.fit.role_index else np.zeros(len(self), bool)

    @cached_property
    def term(self) -> Sum:
        sides, size_columns = self._worth()
        return Sum([sides, *([] if size_columns is None else [Linear("size", size_columns)]), *self.context_terms])

    def pair_results(self, pairs: np.ndarray) -> np.ndarray:
        """The chance that the first side of each pair finishes above the second, with a tie as half."""

        def result(eta: np.ndarray, values: Values) -> np.ndarray:
            leads = eta[pairs[:, 0]] - eta[pairs[:, 1]]
            if self.fit.outcome.kind == "number":
                noise = Noise(*values["noise"])
                return stdtr(noise.tail, leads / self.fit.response.scale(leads, noise, None))
            shares = np.linspace(0, 1, len(self.fit.outcome.levels)).tolist()
            return ordered.expected(leads + ordered.half_gap(values), values, shares)

        return self.averaged(result)

    def place_chances(self) -> Iterator[np.ndarray]:
        """For each contest, one row a side and one column a place. Sides that tie share their places evenly."""
        fit, starts = self.fit, self.matches.sizes.cumsum() - self.matches.sizes
        estimate = fit.estimate.thinned(max(_MOST_HELD // len(self), 2))
        etas = np.array([eta for eta, _ in self.etas(estimate, guess=fit.point is None)])
        runs = int(np.clip(_RUNS_OF_SIDES // len(self), _FEWEST_RUNS, _MOST_RUNS))
        heads_up = self.pair_results(np.column_stack([starts, starts + 1]))
        for start, size, chance in progress.steps(list(zip(starts, self.matches.sizes, heads_up, strict=True))):
            if size == 2:
                yield np.array([[chance, 1 - chance], [1 - chance, chance]])
                continue
            shown = etas[np.arange(runs) % len(etas), start : start + size] + self.luck(
                runs, size, np.random.default_rng(0)
            )
            cells = (-shown).argsort(axis=1) * size + np.arange(size)
            yield np.bincount(cells.ravel(), minlength=size**2).reshape(size, size) / runs

    def luck(self, runs: int, size: int, rng: np.random.Generator) -> np.ndarray:
        """What each side adds to its η in each run, so that any two differ by the noise of a match."""
        fit = self.fit
        if fit.outcome.kind == "number":
            noise = Noise(*fit.estimate.mean("noise"))
            shared = np.sqrt(noise.tail / rng.chisquare(noise.tail, (runs, 1)))
            return rng.standard_normal((runs, size)) * shared * fit.response.scale(np.zeros(1), noise, None) / 2**0.5
        luck = rng.gumbel(size=(runs, size)) * (fit.tail or rng.choice([-1, 1], (runs, 1)))
        if "gaps" in fit.estimate:  # a tie goes either way, which brings every contest closer to even
            luck += rng.choice([-1, 1], luck.shape) * ordered.half_gap({"gaps": fit.estimate.mean("gaps")}) / 2**0.5
        return luck

    def _untrained(self) -> Iterator[Oddity]:
        yield self._odd_sizes()
