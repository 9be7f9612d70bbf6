"""One trial of each experiment in the OWA paper (Melnikov and Hüllermeier), and of pruning, which is its motive."""

from itertools import product
from typing import Any

import numpy as np

import ltacore
from ltacore.studies.ensembles import SIZES, load_ensembles, load_table, majority_accuracy
from ltacore.studies.simulate import Simulation, simulate_owa

Rows = list[dict[str, Any]]

NOISES = (0.0, 0.1, 0.3, 0.5)
ORDERS, KNOTS = (1, 2, 3), (5, 10, 15, 20)
# The columns that hold the weights of an ensemble of 20, lowest score first.
WEIGHTS = [f"w{rank}" for rank in range(1, 21)]


def _default() -> "ltacore.LatentOWA":
    """No study needs intervals, so the default runs the short chains that it uses in a cross-validation."""
    return ltacore.LatentOWA().for_folds()


def _models() -> dict[str, Any]:
    return {"NLM": ltacore.NormalizedLinear(), "Paper": ltacore.LatentOWA.paper(), "Default": _default()}


def _recovery(model: "ltacore.LatentOWA | ltacore.NormalizedLinear", truth: Simulation) -> dict[str, float]:
    """Mean absolute errors against the truth, of a model that is trained on 500 bags and tested on 500."""
    model.fit(truth.bags[:500], truth.y[:500])
    return {
        "outcomes": np.abs(model.predict(truth.bags[500:]) - truth.clean[500:]).mean(),
        "scores": (model.scores_ - truth.scores).abs().mean(),
        "weights": np.abs(model.weights(len(truth.weights)) - truth.weights).mean(),
    }


def noise(sigma: float, seed: int) -> Rows:
    truth = simulate_owa(sigma, seed)
    return [{"method": method, **_recovery(model, truth)} for method, model in _models().items()]


def order(sigma: float, seed: int) -> Rows:
    truth = simulate_owa(sigma, seed)
    rows = [
        {"method": "Paper", "order": k, "knots": m, **_recovery(ltacore.LatentOWA.paper(k, m), truth)}
        for k, m in product(ORDERS, KNOTS)
    ]
    return [*rows, {"method": "Default", **_recovery(_default(), truth)}]


def ensembles(data: str, split: int) -> Rows:
    """Predict the accuracy of 500 ensembles from that of the other 500."""
    from scipy.stats import kendalltau

    bags, y = load_ensembles(data)
    alone = load_table(data, "members").set_index("member")["accuracy"]
    train, test = np.array_split(np.random.default_rng(split).permutation(len(y)), 2)
    rows = []
    for method, model in _models().items():
        predicted = model.fit([bags[i] for i in train], y[train]).predict([bags[i] for i in test])
        figures = {
            "mae": np.abs(predicted - y[test]).mean(),
            "tau": kendalltau(predicted, y[test]).statistic,
            "member_tau": kendalltau(model.scores_[alone.index], alone).statistic,
        }
        rows.append({"method": method, **figures, **dict(zip(WEIGHTS, model.weights(len(WEIGHTS)), strict=True))})
    return rows


def pruning(data: str, split: int) -> Rows:
    """Choose an ensemble on half of the voting rows, and judge it on the other half."""
    votes, (bags, _) = load_table(data, "votes"), load_ensembles(data)
    halves = np.array_split(np.random.default_rng(split).permutation(len(votes)), 2)
    choosing, judging = (votes.iloc[half] for half in halves)
    everyone = votes.columns.drop("label")
    ranked = everyone[np.argsort(-majority_accuracy(choosing, [[name] for name in everyone]), kind="stable")]
    tops = [ranked[:size] for size in SIZES]
    y = majority_accuracy(choosing, bags)
    picks = {
        "All 61": everyone,
        "Best member": ranked[:1],
        "Best members": tops[majority_accuracy(choosing, tops).argmax()],
        "Best seen": bags[y.argmax()],
    }
    for method, model in (_models() | {"No pairs": _default().set_params(synergy=False)}).items():
        best = model.fit(bags, y).best_bags(SIZES)
        picks[method] = best["members"][best["prediction"].idxmax()]
    accuracies = majority_accuracy(judging, list(picks.values()))
    return [
        {"method": method, "size": len(members), "accuracy": accuracy}
        for (method, members), accuracy in zip(picks.items(), accuracies, strict=True)
    ]
