"""Simulated tables of measures with a known truth, for tests and benchmarks."""

from dataclasses import dataclass
from functools import cache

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


REAL_EFFECTS = {"a": lambda x: 2 * np.sqrt(x), "b": lambda x: -(x**2)}


def half_useless(n_rows, seed):
    """Two measures that matter, and two that are pure noise."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n_rows, 4)), columns=[*REAL_EFFECTS, "noise", "more noise"])
    clean = sum(effect(X[name].to_numpy()) for name, effect in REAL_EFFECTS.items())
    return Table(X, clean + 0.2 * rng.standard_normal(n_rows), clean)


def crowded(n_rows, seed):
    """Twenty measures, each with three quarters of the effect of the one before."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n_rows, 20)))
    clean = X.to_numpy() @ 0.75 ** np.arange(20)
    return Table(X, clean + 0.2 * rng.standard_normal(n_rows), clean)


WORDS = ["poor", "fair", "good", "excellent"]
CITIES = {"Oslo": 0.0, "oslo": 0.6, "O'Fallon": 0.3, "=A*": 1.0}


def mixed(n_rows, seed):
    """A number whose gaps are low, a number with one peak, a category and ordered words."""
    rng = np.random.default_rng(seed)
    income, heat, city, service = *rng.random((2, n_rows)), *rng.integers(4, size=(2, n_rows))
    gap = rng.random(n_rows) < 0.2
    clean = 2 * np.where(gap, 0.1, income) - 4 * (heat - 0.6) ** 2
    clean += np.take(list(CITIES.values()), city) + np.take([0, 0.1, 0.2, 1], service)
    X = pd.DataFrame({"income": np.where(gap, np.nan, income), "heat": heat, "city": np.take(list(CITIES), city)})
    X["service"] = pd.Categorical.from_codes(service, WORDS, ordered=True)
    return Table(X, clean + 0.1 * rng.standard_normal(n_rows), clean)


@cache
def whole_export(outcome):
    """A model with all that a table can hold, and new rows with their context that try each case."""
    table, rng = mixed(200, 0), np.random.default_rng(1)
    context = pd.DataFrame({"batch": rng.choice(["a", "b"], 200), "age": rng.random(200)})
    y = table.y + (context["batch"] == "a") + context["age"] + 0.3 * rng.standard_normal(200)
    y = {
        "capped": np.minimum(y, np.quantile(y, 0.7)),
        "multiplying": np.exp(y),
        "binary": np.where(y > np.median(y), "yes", "no"),
        "ordered": pd.qcut(y, 3, labels=["low", "it's ok", "high"]),
    }[outcome]
    X = table.X.assign(code=pd.Categorical(rng.choice([10, 20, 30], 200)))
    opinions = {"shapes": {"heat": "peak"}, "weight_bounds": {"code": 0.05}, "missing_codes": {"income": [-999]}}
    model = CalibratedMean(n_knots=3, intervals=outcome == "binary", **opinions).fit(X, y, context=context)
    new = X.join(context).head(20).astype({"service": object, "code": int})
    new.loc[0, "income"], new.loc[1, "city"], new.loc[2, "heat"], new.loc[3, "service"] = -999, "Rome", np.nan, None
    new.loc[4, "batch"], new.loc[5, "age"], new.loc[6, "age"], new.loc[7, "code"] = "c", np.nan, 3.0, 40
    new.loc[8, "income"], new.loc[9, "batch"], new.loc[10, "service"] = 50.0, None, "superb"
    return model, new


WHOLE = ["capped", "multiplying", "binary", "ordered"]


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
