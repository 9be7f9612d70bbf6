"""A chosen operator, planted in what a model has learned, and the outcomes that it would give."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import logit, ndtr, softmax, stdtrit
from sklearn.base import clone

from ltacore import checks
from ltacore.bags import owa
from ltacore.bags.container import Bags
from ltacore.bags.model import BagModel
from ltacore.bags.prediction import NewBags
from ltacore.core import ordered
from ltacore.core.number import Noise
from ltacore.core.pins import shares
from ltacore.core.posterior import Posterior
from ltacore.core.splines import Basis
from ltacore.core.terms import Values
from ltacore.errors import InputError
from ltacore.evaluation.schedule import Schedule
from ltacore.matches.container import Matches
from ltacore.matches.contests import Contests, Places
from ltacore.matches.estimator import MatchOWA
from ltacore.matches.fit import MatchFit

_NAMED = {"min": 0.0, "mean": 0.5, "max": 1.0}
_PIECES = 240  # of a planted BUM function, so that it has a knot at each rank of most small bags
_STEEPEST = 1e4
_CLEARLY_ALIKE = 2.5  # standard errors
_IN_SCORES = ("scores", "typical", "role effects", "newcomer")  # the blocks that stretch with the scores
# Whatever would stop a fit from weighing a lean, or refuse simulated outcomes.
_AUTOMATIC: dict[str, Any] = dict.fromkeys(["gamma", "shrinkage", "intervals"], "auto")
_AUTOMATIC |= dict.fromkeys(["pinned_weights", "pinned_scores", "bounds"])


def automatic(model: BagModel) -> BagModel:
    """An unfitted copy that learns its operator, with intervals."""
    return clone(model).set_params(**{name: _AUTOMATIC[name] for name in _AUTOMATIC.keys() & model.get_params()})


def planted_increments(truth: Any, size: int) -> np.ndarray:
    """Of a BUM function in even straight pieces. For an orness, the weights are the most even ones that have it."""
    truth = _NAMED.get(truth, truth) if isinstance(truth, str) else truth
    if np.ndim(truth) == 1 and 0 < len(truth) <= _PIECES:
        return shares(truth, "planted")
    if not isinstance(truth, Real):
        raise InputError(f'The truth must be "min", "mean", "max", an orness, or up to {_PIECES} weights.')
    wanted, along = checks.real_number(truth, "The planted orness", 0, 1), np.linspace(0, 1, _PIECES)

    def miss(tilt: float) -> float:
        return float(owa.orness(owa.bum_weights(Basis.even(1, _PIECES + 1), softmax(tilt * along), size))) - wanted

    tilt = -_STEEPEST if miss(-_STEEPEST) >= 0 else _STEEPEST if miss(_STEEPEST) <= 0 else None
    return softmax((tilt or brentq(miss, -_STEEPEST, _STEEPEST)) * along)


class Trial(NamedTuple):
    """A simulated table, and the truth behind it as a model."""

    planted: BagModel
    schedule: Schedule
    outcomes: Any

    def fitted(self, model: BagModel) -> BagModel:
        return model.fit(self.schedule.X, self.outcomes, **self.schedule.for_fit())


@dataclass(frozen=True)
class World:
    """All but the operator is the `model`'s. Each trial takes another of its draws, since the data leave those open."""

    model: BagModel
    schedule: Schedule
    increments: np.ndarray
    seed: int = 0

    @property
    def size(self) -> int:
        """The one that the verdict speaks of."""
        return self.model.state.sizes.usual

    @property
    def basis(self) -> Basis:
        return Basis.even(1, len(self.increments) + 1)

    @property
    def orness(self) -> float:
        return float(owa.orness(owa.bum_weights(self.basis, self.increments, self.size)))

    @property
    def repeat_correlation(self) -> float:
        """A few repeats are often alike by chance. That hardly moves their fit, but it would a table of many."""
        X, correlation = self.schedule.X, self.model.diagnostics_.get("repeat_correlation", 0.0)
        repeats = 0 if isinstance(X, Contests) else len(X) - _repeats(X)[0].max() - 1
        return correlation if correlation * np.sqrt(repeats) > _CLEARLY_ALIKE else 0.0

    def trial(self, number: int, rows: int) -> Trial:
        rng = np.random.default_rng([self.seed, number])
        draws = list(self.model.state.draws or self.model.state.estimate)
        planted, schedule = self._planted(draws[rng.integers(len(draws))]), self.schedule.resized(rows, rng)
        return Trial(planted, schedule, _outcomes(planted, schedule, self.repeat_correlation, rng))

    def _planted(self, values: Values) -> BagModel:
        """Hidden scores are stretched and shifted, so that the members move the outcome as far as they were seen to.

        A minimum varies more than a mean of the same scores, so without that it would be planted with less noise.
        """
        state = replace(self.model.state, point=Posterior.of([values]), draws=None)
        seen, values = self._members_part(state), values | {"increments": self.increments}
        state = replace(state, basis=self.basis, point=Posterior.of([values]))
        if state.names and (planted := self._members_part(state)).std() > 0:
            stretch = seen.std() / planted.std()
            values |= {name: stretch * values[name] for name in _IN_SCORES if name in values}
            if not isinstance(state, MatchFit):
                values["intercept"] = values["intercept"] + seen.mean() - stretch * planted.mean()
            elif state.history:
                state = replace(state, history=replace(state.history, scores=stretch * state.history.scores))
        return self.model.with_state(replace(state, point=Posterior.of([values])))

    def _members_part(self, state: Any) -> np.ndarray:
        rows = _new_rows(self.model.with_state(state), self.schedule)
        return rows.term.at(next(rows.values(state.estimate))).parts[0].value


def _new_rows(model: BagModel, schedule: Schedule) -> NewBags:
    if not isinstance(model, MatchOWA):
        return model.new_rows(schedule.X, schedule.context)
    make = model.new_contests if isinstance(schedule.X, Contests) else model.new_rows
    return make(schedule.X, schedule.context, schedule.time)


def _outcomes(planted: BagModel, schedule: Schedule, repeat_correlation: float, rng: np.random.Generator) -> Any:
    """Drawn from the model's own likelihood, with its groups, repeats, response curve, floor and ceiling."""
    fit, rows, X = planted.state, _new_rows(planted, schedule), schedule.X
    eta, values = next(rows.etas(fit.estimate))
    if isinstance(X, Contests):
        return _standings(rows, eta, schedule, rng)
    if schedule.groups is not None and "group spread" in values:
        eta = eta + values["group spread"] * rng.standard_normal(schedule.groups.max() + 1)[schedule.groups]
    luck = _luck(X, repeat_correlation, rng)
    if fit.outcome.kind != "number":
        return np.take(fit.outcome.levels, ordered.cutpoints(values).searchsorted(eta + logit(luck)))
    noise, response = Noise(*values["noise"]), fit.response
    errors = response.scale(eta, noise, rows.log_size) * stdtrit(noise.tail, luck) / np.sqrt(schedule.weights)
    return response.centre + response.unit * np.clip(
        response.location(eta, values) + errors, response.floor, response.ceiling
    )


def _repeats(X: Bags | Matches) -> tuple[np.ndarray, Any]:
    """A number that each row shares with its repeats, and a sign that turns where the sides have changed places."""
    return X.pairings if isinstance(X, Matches) else (X.identities, 1.0)


def _luck(X: Bags | Matches, correlation: float, rng: np.random.Generator) -> np.ndarray:
    """Each row's quantile of the noise. Repeats share so much of theirs."""
    sets, signs = _repeats(X)
    shared, own = rng.standard_normal((2, len(X)))
    return ndtr(np.sqrt(correlation) * signs * shared[sets] + np.sqrt(1 - correlation) * own)


def _standings(rows: Any, eta: np.ndarray, schedule: Schedule, rng: np.random.Generator) -> Any:
    """Each contest's points, or its own places handed out in the order of the day."""
    contests, fit = rows.matches, rows.fit
    luck = rows.luck(len(contests), contests.sizes.max(), rng)
    shown = eta + luck[np.arange(contests.sizes.max()) < contests.sizes[:, None]]
    if fit.outcome.kind == "number":
        return contests.by_contest(fit.response.unit * shown)
    assert schedule.places is not None
    places = np.empty(len(shown))
    places[np.lexsort((-shown, contests.owners))] = schedule.places[np.lexsort((schedule.places, contests.owners))]
    return Places(contests.by_contest(places))
