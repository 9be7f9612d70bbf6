"""Where only some chains find a lean: what the others explain the data with instead."""

import numpy as np

from ltacore.bags.fit import BagFit

_CLEAR_GAP = 1.0  # standard deviations within a chain


def rival_of_a_lean(fit: BagFit, leaning: np.ndarray) -> str:
    """The part that does most clearly more in the chains that are not `leaning`, in plain words."""
    gaps = {"a plain mean of other scores": _CLEAR_GAP}
    for words, strength in _strengths(fit).items():
        by_chain = fit.by_chain(strength)
        gaps[words] = (by_chain[~leaning].mean() - by_chain[leaning].mean()) / (by_chain.std(axis=1).mean() + 1e-12)
    return max(gaps, key=gaps.__getitem__)


def _strengths(fit: BagFit) -> dict[str, np.ndarray]:
    """How much each part does, in each draw."""
    draws = fit.posterior
    parts = {"pairs": "pairs", "curve": "a curved scale of the outcome", "size": "an effect of size"}
    strengths = {words: np.linalg.norm(draws[name], axis=1) for name, words in parts.items() if name in draws}
    centred = draws["scores"] - draws["scores"].mean(axis=1, keepdims=True)
    farthest = np.abs(centred).max(axis=1) / (centred.std(axis=1) + 1e-12)
    return strengths | {"a few members far from the rest": farthest}
