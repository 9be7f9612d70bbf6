"""Simulated tables of measures with a known truth, for tests and benchmarks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ltacore import CalibratedMean

WEIGHTS = np.array([0.4, 0.3, 0.2, 0.1])

# The true calibration curves. Each maps [0, 1] onto itself, and the second one falls.
CURVES = {
    "a": lambda x: x**2,
    "b": lambda x: 1 - np.log1p(9 * x) / np.log(10),
    "c": lambda x: 0.5 + np.tanh(6 * (x - 0.5)) / (2 * np.tanh(3)),
    "d": lambda x: x,
}


@dataclass(frozen=True)
class Table:
    X: pd.DataFrame
    y: np.ndarray
    clean: np.ndarray


def curved(n_rows, noise, seed, power=1.0):
    """A power mean of four independent measures, whose calibrated values run from 0.1 to 1."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n_rows, 4)), columns=list(CURVES))
    values = np.transpose([true_curve(name, X[name]) for name in CURVES])
    clean = (values**power @ WEIGHTS) ** (1 / power) if power else np.exp(np.log(values) @ WEIGHTS)
    return Table(X, clean + noise * rng.standard_normal(n_rows), clean)


def true_curve(name, x):
    return 0.1 + 0.9 * CURVES[name](np.asarray(x))


def skewed(n_rows, seed):
    """Correlated measures with long right tails and curved effects. The noise is a third of the signal."""
    rng = np.random.default_rng(seed)
    X = np.exp((0.85 * rng.standard_normal((n_rows, 4)) + 0.5 * rng.standard_normal((n_rows, 1))) * [1, 1.5, 1, 0.8])
    clean = np.log1p(X[:, 0]) + 0.25 * np.log(X[:, 1]) - 2 * X[:, 2] / (1 + X[:, 2]) + 0.3 * np.sqrt(X[:, 3])
    return Table(pd.DataFrame(X, columns=list(CURVES)), clean + clean.std() / 3 * rng.standard_normal(n_rows), clean)


def awkward_export(**settings):
    """A model with hostile names and mixed scales, and new rows with gaps, knots, corners and values out of range."""
    table = curved(300, 0.02, 0, power=0.0)
    names = ['x"); DROP TABLE data; --\nselect', "=1+1", "{=Score!A1} größe #", "score", "constant"]
    X = table.X.assign(a=1e6 * table.X["a"] ** 3, b=1e-4 * table.X["b"] - 1, d=(5 * table.X["d"]).astype(int), e=7)
    X.columns = names
    model = CalibratedMean(**{"n_knots": 4, "intervals": not settings} | settings).fit(X, 40 * table.y)
    down, up = X.min() - 1, X.max() + 1
    corners = [down.where(model.directions_ == way, up) for way in ("rising", "falling")]
    new = pd.concat([X.head(12), pd.DataFrame(corners)], ignore_index=True).astype({"score": int})
    new.iloc[0, 0], new.iloc[1, 4] = model.knots(names[0])["x"].iloc[1], 9
    new = new.astype({"constant": float})
    new.iloc[2, 1] = new.iloc[3, 4] = np.nan
    return model, new


EXPORTED = [
    {},
    {"degree": 1, "n_knots": 0},
    {"degree": 9, "n_knots": 2, "knot_placement": "even", "smoothness": 0.0},
    {"degree": 3, "free_ends": False, "generator": "harmonic"},
    {"generator": "geometric"},
    {"generator": "power"},
    {"generator": 6},
    {"generator": "spline"},
]
