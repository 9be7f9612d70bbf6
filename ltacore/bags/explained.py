"""How much of the outcome's variance each part of a model explains.

The parts overlap: a member who suits everyone is a good member, and a common synergy is an effect of size. So they
enter one after another, the simplest first, and each is credited with what it adds. The pairs get only what no other
part could have done.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsmr

from ltacore.bags.design import Design, Form
from ltacore.core import ordered
from ltacore.core.posterior import Posterior

EXPLAINED = "explained by "
PARTS = ("context", "size", "members", "operator", "pairs")
_DRAWS = 24
_TOLERANCE, _MOST_STEPS = 1e-4, 100


def explained_shares(design: Design, form: Form, estimate: Posterior) -> dict[str, float]:
    """By "explained by PART". They add up to the R² of the training rows, averaged over the draws."""
    training, term, draws = design.training, design.problem(form).term, estimate.thinned(_DRAWS)
    bags, roots = training.bags, np.sqrt(training.weights)
    etas = draws.map(lambda values: term.at(values).value)
    if training.outcome.kind == "number":
        log_size = getattr(form.likelihood, "log_size", None)
        fitted = [form.response.expected(eta, values, log_size) for eta, values in zip(etas, draws, strict=True)]
    else:
        fitted = [
            ordered.expected(eta, values, training.outcome.levels) for eta, values in zip(etas, draws, strict=True)
        ]
    constant = np.ones((len(bags), 1))
    total = 1 - np.mean((roots * (training.y - fitted)) ** 2) / _left_over(training.y, [constant], roots)

    gain = np.exp(estimate.mean("alpha") * design.log_size)
    parts: dict[str, list[Any]] = {
        "context": [design.context.columns] * bool(design.context.covariates),
        "size": [design.sizes.columns(design.sizes.measure(bags))] * design.sizes.vary,
        "members": [bags.matrix() * (gain / bags.totals)[:, None]],
        "operator": [draws.map(lambda values: term.at(values).parts[0].value).mean(axis=0)[:, None]],  # type: ignore[attr-defined]
    }
    if "group" in estimate:
        parts["context"].append(estimate.mean("group")[training.groups, None])
    eta, columns, shares = etas.mean(axis=0), [constant], {}
    whole = left = _left_over(eta, columns, roots) + 1e-300
    for part, more in parts.items():
        if more:
            columns += more
            before, left = left, min(_left_over(eta, columns, roots), left)
            shares[part] = before - left
    return {
        EXPLAINED + part: float(max(total, 0) * share / whole) for part, share in (shares | {"pairs": left}).items()
    }


def _left_over(target: np.ndarray, columns: list[Any], roots: np.ndarray) -> float:
    """The weighted mean square that a least-squares fit of these columns leaves."""
    matrix = sparse.hstack([sparse.csr_array(each) for each in columns]) * roots[:, None]
    matrix = (matrix * (1 / np.sqrt(matrix.power(2).sum(axis=0) + 1e-12))).tocsr()
    centred = roots * (target - np.average(target, weights=roots**2))
    return float(lsmr(matrix, centred, atol=_TOLERANCE, btol=_TOLERANCE, maxiter=_MOST_STEPS)[3] ** 2 / len(target))
