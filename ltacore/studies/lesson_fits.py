"""The mathematics of the lessons that fit a model to simulated data with a known truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ltacore import CalibratedMean, LatentOWA
from ltacore.studies.lessons import UNIT
from ltacore.studies.simulate import Simulation, simulate_owa

MEMBERS, BAG_SIZE, NEW_BAGS = 20, 5, 500
AMOUNTS = (30, 40, 60, 100, 200, 400, 1000)
_DRAWS = 60  # effective ones: enough to draw a band, at a fraction of the default's time
# True weights, lowest score first, before rescaling.
TRUTHS = {
    "Min-like": (16, 8, 4, 2, 1),
    "Middle": (0, 1, 3, 1, 0),
    "Mean": (1, 1, 1, 1, 1),
    "Max-like": (1, 2, 4, 8, 16),
}


@dataclass(frozen=True)
class Recovery:
    """What one fit found. Errors are root mean squares against noisy outcomes, of its own bags and of new ones."""

    scores: pd.Series
    weights: np.ndarray
    weight_intervals: pd.DataFrame | None
    own_error: float
    new_error: float


def hidden_world(truth: str, noise: float, seed: int) -> Simulation:
    """Bags for every amount of training data, followed by the new bags."""
    return simulate_owa(noise, seed, TRUTHS[truth], max(AMOUNTS) + NEW_BAGS, MEMBERS, BAG_SIZE)


def recover(world: Simulation, n_bags: int, *, paper: bool) -> Recovery:
    """Fit the paper's estimator, with a knot at each rank, or the default to the first bags."""
    model = LatentOWA.paper(n_knots=BAG_SIZE + 1) if paper else LatentOWA(draws=_DRAWS)
    model.fit(world.bags[:n_bags], world.y[:n_bags])
    own, new = (_rmse(model.predict(world.bags[part]), world.y[part]) for part in np.s_[:n_bags, -NEW_BAGS:])
    intervals = model.weight_intervals(BAG_SIZE) if model.has_intervals_ else None
    return Recovery(model.scores_, model.weights(BAG_SIZE), intervals, own, new)


def noise_floor(world: Simulation) -> float:
    """The error of the truth itself on the new bags."""
    return _rmse(world.clean[-NEW_BAGS:], world.y[-NEW_BAGS:])


@dataclass(frozen=True)
class Repair:
    """Distorted measures of one quantity, and two fits to them. Tables of curves are indexed by `UNIT`."""

    quantity: np.ndarray
    measures: pd.DataFrame
    distortions: pd.DataFrame
    curves: pd.DataFrame
    weights: pd.DataFrame  # a column for each fit
    plain: np.ndarray
    calibrated: np.ndarray

    def error(self, fitted: np.ndarray) -> float:
        return _rmse(fitted, self.quantity)


def repair(bends: tuple[float, float, float], noise: float, degree: int, n_knots: int) -> Repair:
    """Measures A and B sag below the quantity, and C is an S-curve of it. A bend of 0 is no distortion."""

    def distorted(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> pd.DataFrame:
        halves = np.sign(c - 0.5) * _sag(np.abs(2 * c - 1), -bends[2])
        return pd.DataFrame({"A": _sag(a, bends[0]), "B": _sag(b, bends[1]), "C": (1 + halves) / 2})

    rng = np.random.default_rng(0)
    quantity = rng.random(2000)
    measures = distorted(*np.clip(quantity + noise * rng.standard_normal((3, len(quantity))), 0.0, 1.0))
    # A straight line without knots leaves a measure as it is, so this is the best plain weighted mean.
    plain = CalibratedMean.paper(degree=1, n_knots=0, lambda_w=0.0).fit(measures, quantity)
    # The measures repeat each other, so without a penalty one curve could do the work of all three.
    model = CalibratedMean.paper(degree=degree, n_knots=n_knots, lambda_w=5.0).fit(measures, quantity)
    curves = pd.DataFrame(np.asarray(model.transform(pd.DataFrame(dict.fromkeys(measures, UNIT)))), UNIT, list("ABC"))
    distortions = distorted(UNIT, UNIT, UNIT).set_index(UNIT)
    weights = pd.DataFrame({"plain": plain.weights_, "calibrated": model.weights_})
    return Repair(quantity, measures, distortions, curves, weights, plain.predict(measures), model.predict(measures))


def _sag(x: np.ndarray, bend: float) -> np.ndarray:
    """A rising curve from (0, 0) to (1, 1). Unlike a power it is nowhere flat, so a spline can undo it."""
    return x / (x + np.exp(bend) * (1 - x))


def _rmse(predicted: np.ndarray, observed: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predicted - observed) ** 2)))
