"""The mathematics of the lessons that fit a model to simulated data with a known truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ltacore import CalibratedMean, LatentOWA
from ltacore.bags.container import as_bags
from ltacore.bags.fit import BagFit
from ltacore.bags.model import BagModel
from ltacore.bags.size import Sizes
from ltacore.core.number import Noise, Response
from ltacore.core.posterior import Posterior
from ltacore.core.splines import Basis
from ltacore.evaluation.planting import World, planted_increments
from ltacore.evaluation.schedule import Schedule
from ltacore.studies.lessons import UNIT
from ltacore.studies.simulate import simulate_owa

AMOUNTS = (30, 40, 60, 100, 200, 400, 1000)
# True weights, lowest score first, before rescaling.
TRUTHS = {
    "Min-like": (16, 8, 4, 2, 1),
    "Slight lean": (6, 5, 4, 3, 2),
    "Middle": (0, 1, 3, 1, 0),
    "Mean": (1, 1, 1, 1, 1),
    "Max-like": (1, 2, 4, 8, 16),
}


def hand_made_world(truth: str, noise: float, seed: int, n_bags: int, members: int, size: int) -> World:
    """The OWA paper's simulation, in which scores and outcomes lie from 0 to 1."""
    simulation = simulate_owa(0.0, seed, None, n_bags, members, size)
    bags, increments = as_bags(simulation.bags), planted_increments(TRUTHS[truth], size)
    scores = simulation.scores[bags.names].to_numpy()
    values = {"increments": increments, "scores": scores, "noise": Noise.normal(max(noise, 1e-9))}
    values |= {"intercept": [0.0], "typical": [scores.mean()], "score spread": [scores.std()]}
    state = BagFit(
        basis=Basis.even(1, len(increments) + 1),
        names=bags.names.tolist(),
        counts=np.bincount(bags.members),
        sizes=Sizes.of(bags, np.ones(n_bags)),
        point=Posterior.of([values]),
        draws=None,
        settings={},
        warnings=[],
        converged=True,
        response=Response(floor=0.0, ceiling=1.0),
    )
    return World(LatentOWA().with_state(state), Schedule(bags, np.ones(n_bags)), increments, seed)


def paper_fit(world: World) -> BagModel:
    """To the first trial's table, with a knot at each rank."""
    return world.trial(0, len(world.schedule)).fitted(LatentOWA.paper(n_knots=world.size + 1))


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
