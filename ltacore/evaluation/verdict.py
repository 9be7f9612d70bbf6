"""What a fit and its cross-validation amount to, in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ltacore.bags import owa
from ltacore.bags.latent import LatentOWA
from ltacore.bags.model import BagModel
from ltacore.evaluation.baselines import AVERAGE, GUESS, LINEAR, LOGISTIC, MODEL
from ltacore.evaluation.compare import Comparison
from ltacore.evaluation.measure_claims import measure_claims

_LARGE_GAP = 0.1  # worth stating even where the folds leave it in doubt


@dataclass(frozen=True)
class Verdict:
    sentences: list[str]
    doubtful: bool  # whether the model did not converge, or held-out rows speak against it

    def __str__(self) -> str:
        return " ".join(self.sentences)


def verdict(model: Any, comparison: Comparison | None = None) -> Verdict:
    """What the model found and, given its `comparison`, how well that holds on held-out rows."""
    bags = isinstance(model, BagModel)
    found = list(_operator(model) if bags else measure_claims(model).sentences)
    if not model.converged_:
        found.append("The solver did not converge.")
    if comparison is None:
        return Verdict(found, not model.converged_)
    metric, peer, plain = ("MAE", AVERAGE, "a plain average") if bags else ("RMSE", LINEAR, "linear regression")
    # By absolute error, any guess near the median of a skewed outcome would beat its mean.
    gain, clear = comparison.advantage(GUESS, "RMSE")
    if gain <= 0 or not clear:
        caution = "On held-out rows this does not clearly beat guessing the mean outcome, so do not rely on it."
        return Verdict([caution, *found], True)
    gain, clear = comparison.advantage(peer, metric)
    lead = f"{abs(gain):.0%} {'better' if gain > 0 else 'worse'} than {plain}"
    if not clear:
        lead = f"{lead}, though the folds disagree" if abs(gain) >= _LARGE_GAP else f"about as well as {plain}"
    found.append(f"This predicts {lead}.")
    doubtful = not model.converged_ or (gain < 0 and (clear or gain <= -_LARGE_GAP))
    best = comparison.summary()[metric].drop([MODEL, LOGISTIC], errors="ignore").idxmin()
    gain, clear = comparison.advantage(best, metric)
    if clear and gain < 0 and best != peer:
        found.append(f"{best} does better, with {-gain / (1 - gain):.0%} less error.")
        doubtful = True
    return Verdict(found, bool(doubtful))


def usual_size(model: BagModel) -> int:
    """The bag size that the verdict speaks of."""
    return max(round(model.typical_size_), 2)


def _operator(model: BagModel) -> Iterator[str]:
    if model.size_range_[1] == 1:
        yield "Every group has one member, so the data cannot show how members combine."
        return
    n = usual_size(model)
    orness, weights = model.orness(n), model.weights(n)
    low, high = model.orness_interval(n) if model.has_intervals_ else (orness - 0.03, orness + 0.03)
    shown = "{:.3f}".format if high - low < 0.02 else "{:.2f}".format
    figure = f"orness {shown(orness)}" + f", 90% interval {shown(low)} to {shown(high)}" * model.has_intervals_
    inner = 1 - abs(2 * np.linspace(0, 1, n) - 1)
    uneven = bool(owa.dispersion(weights) < 0.9)
    if model.has_intervals_:
        intervals = model.weight_intervals(n, level=0.98)
        uneven = bool(((intervals["low"] > 1.2 / n) | (intervals["high"] < 0.8 / n)).any())
    if (high < 0.5 or low > 0.5) and abs(orness - 0.5) > 0.03:
        end = "weak" if orness < 0.5 else "strong"
        lean = f"are about as good as their {end}est" if abs(orness - 0.5) > 0.28 else f"lean towards their {end}er"
        yield f"Groups here {lean} members ({figure})."
    elif uneven:
        middle = weights @ inner - inner.mean()
        where = "the middle ranks" if middle > 0.05 else "both extremes" if middle < -0.05 else "some ranks"
        yield f"Groups here lean neither way ({figure}), but {where} count for more than in a mean."
    elif high - low > 0.15 or not model.has_intervals_:
        opening = "The data cannot tell this operator from" if model.has_intervals_ else "This fit is close to"
        yield f"{opening} a plain mean ({figure})."
    else:
        yield (
            "Groups here are about as good as their average member: "
            f"the data cannot tell the operator from a plain mean ({figure})."
        )
    if isinstance(model, LatentOWA) and model.settings_["size_terms"]:
        outcome = model.size_effect()["outcome"]
        trend = "higher" if outcome.iloc[-1] > outcome.iloc[0] else "lower"
        adding = " and their members' effects add up" if model.alpha_ > 0.6 else ""
        yield f"Size matters too: the largest groups score {trend} than the smallest{adding}."
