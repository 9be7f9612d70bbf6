"""One trial of each experiment in the idempotization paper (Bartoszuk, Beliakov, Gagolewski and James)."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import ltacore
from ltacore.studies.examples import EXAMPLES
from ltacore.studies.simulate import simulate_plagiarism

Rows = list[dict[str, Any]]

DATA_SETS = ("plagiarism", "auto-mpg")
PAPER_ROWS = 30_628
PENALTIES = (0, 1, 3, 10, 20, 30, 33, 50, 100, 300, 1000)
WEIGHT_OF = "weight of "  # starts the name of the column that holds a measure's weight
ONE_TO_FIVE = range(1, 6)
# The degree, internal knots and λ_w that the paper found best for F (a) and for the squared error (b).
PRESETS = {"Paper (a)": (3, 1, 33), "Paper (b)": (1, 4, 30)}


def _default() -> "ltacore.CalibratedMean":
    """No study needs intervals, so the default leaves them out, as it does in a cross-validation."""
    return ltacore.CalibratedMean().for_folds()


@dataclass(frozen=True)
class _Split:
    """A table with 80% of its rows marked for training. Outcomes from `cutoff` up are the positive class."""

    X: pd.DataFrame
    y: np.ndarray
    cutoff: float
    train: np.ndarray

    @classmethod
    def of(cls, data: str, split: int) -> "_Split":
        if data == "plagiarism":
            (X, y), cutoff = simulate_plagiarism(PAPER_ROWS, seed=0), 0.5
        else:
            X = pd.read_csv(EXAMPLES[data].file).select_dtypes("number")
            y, cutoff = X.pop("miles per gallon").to_numpy(), 30.0
        train = np.random.default_rng(split).permutation(len(y)) < 0.8 * len(y)
        # The calibrated mean clamps new values to the trained range. Doing it here treats all methods alike.
        return cls(X.clip(X[train].min(), X[train].max(), axis=1), y, cutoff, train)

    def paper(self, degree: int, n_knots: int, lambda_w: float, **changes: Any) -> "ltacore.CalibratedMean":
        """The published model. λ_w competes with a sum over rows, so it shrinks with the table."""
        rescale = bool(self.y.max() > 1)
        return ltacore.CalibratedMean.paper(
            degree, n_knots, lambda_w * len(self.y) / PAPER_ROWS, rescale=rescale, **changes
        )

    def fit(self, model: Any) -> Any:
        return model.fit(self.X[self.train], self.y[self.train])

    def regress(self, model: Any) -> dict[str, float]:
        """Test figures of a regressor, with the threshold that has the best F on the training rows."""
        from ltacore.measures.threshold import best_threshold

        predicted = self.fit(model).predict(self.X)
        threshold = best_threshold(predicted[self.train], self.y[self.train] >= self.cutoff)
        return self._rates(predicted, threshold) | {"sse": np.sum((predicted - self.y)[~self.train] ** 2)}

    def classify(self, model: Any) -> dict[str, float]:
        """Test figures of a classifier. It gets the same choice of threshold as the regressors."""
        from ltacore.measures.threshold import best_threshold

        positive = self.y[self.train] >= self.cutoff
        chance = model.fit(self.X[self.train], positive).predict_proba(self.X)[:, 1]
        # A forest knows its training rows by heart, so its threshold comes from the trees that did not see each row.
        own = model.oob_decision_function_[:, 1] if hasattr(model, "oob_score_") else chance[self.train]
        return self._rates(chance, best_threshold(own, positive))

    def _rates(self, predicted: np.ndarray, threshold: float) -> dict[str, float]:
        from ltacore.measures.threshold import confusion

        counts = confusion(predicted[~self.train], self.y[~self.train] >= self.cutoff, threshold)
        return {name: getattr(counts, name) for name in ("accuracy", "precision", "recall", "f")}

    def weigh(self, model: "ltacore.CalibratedMean") -> dict[str, float]:
        """The same as `regress` for a calibrated mean, with its weights, which the paper's tables print."""
        return self.regress(model) | model.weights_.add_prefix(WEIGHT_OF).to_dict()

    def default(self) -> dict[str, Any]:
        return {"method": "Default", **self.regress(_default())}


def curves(data: str, split: int) -> Rows:
    """Each measure's curve at each degree, with the knots and penalty of the paper's setting (b)."""
    table = _Split.of(data, split)
    points = pd.DataFrame(np.linspace(table.X.min(), table.X.max(), 41), columns=table.X.columns)
    models = {f"Degree {degree}": table.paper(degree, *PRESETS["Paper (b)"][1:]) for degree in ONE_TO_FIVE}
    return [
        {"method": method, "measure": measure, "weight": model.weights_[measure], "x": x, "value": value}
        for method, model in (models | {"Default": _default()}).items()
        for measure, values in table.fit(model).transform(points).items()
        for x, value in zip(points[measure], values, strict=True)
    ]


def penalty(data: str, split: int) -> Rows:
    table = _Split.of(data, split)
    rows = [
        {"method": method, "lambda_w": lambda_w, **table.regress(table.paper(degree, n_knots, lambda_w))}
        for (method, (degree, n_knots, _)), lambda_w in product(PRESETS.items(), PENALTIES)
    ]
    return [*rows, table.default()]


def grid(data: str, split: int) -> Rows:
    table = _Split.of(data, split)
    rows = [
        {"method": "Paper", "degree": degree, "knots": n_knots, **table.regress(table.paper(degree, n_knots, 0))}
        for degree, n_knots in product(ONE_TO_FIVE, repeat=2)
    ]
    return [*rows, table.default()]


def baselines(data: str, split: int) -> Rows:
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LinearRegression, LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    table = _Split.of(data, split)
    figures = {method: table.weigh(table.paper(*preset)) for method, preset in PRESETS.items()} | {
        "Linear regression": table.regress(LinearRegression()),
        "Logistic regression": table.classify(make_pipeline(StandardScaler(), LogisticRegression())),
        "Random forest": table.classify(RandomForestClassifier(oob_score=True, random_state=split)),
        "Default": table.weigh(_default()),
    }
    return [{"method": method, **row} for method, row in figures.items()]


def ablation(data: str, split: int) -> Rows:
    """Curves without weights, weights without curves, and both."""
    table = _Split.of(data, split)
    alone = zip(table.X, np.eye(table.X.shape[1]).tolist(), strict=True)
    models = {f"Only {name}": table.paper(3, 1, 0, fixed_weights=weights) for name, weights in alone}
    # A straight line without knots leaves a measure as it is.
    models |= {"Weights only": table.paper(1, 0, 0), "Weights and curves": table.paper(3, 1, 0)}
    return [{"method": method, **table.weigh(model)} for method, model in (models | {"Default": _default()}).items()]
