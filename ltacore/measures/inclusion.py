"""Which measures matter at all, and which way.

Curves that may only rise fit noise upwards, so every refit would give a useless measure some weight. Here each measure
is in the model or out of it, at even odds or less, and Gibbs sampling over those choices gives its chance of being in.
Of two twins either may be out, but never both. That a measure is missing may matter though its value does not, so the
two are in or out apart.

For this a curve is a straight line of either sign, plus bends under the prior that its smoothness stands for. So a
measure gains nothing from having been fitted to the noise, and when one drops out, the others bend to fill its place.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, ndtr

from ltacore.core.subsets import Subsets
from ltacore.measures.penalties import random_effects
from ltacore.measures.state import State
from ltacore.measures.terms import centred

SURE = 0.95  # the chance from which a measure is said to matter, or to have a direction
_RELATED = 0.7  # a correlation from which one measure can stand in for another
# The smoothness in force where the fit had none, and the most: curves that were held straight would leave their bends
# to be explained by any related measure.
_UNSMOOTHED, _SMOOTHEST = 1e-3, 0.1
# The smoothness is itself uncertain, and the best one for predicting flattens steep ends. So draws get less.
LOOSER = 1 / 3
_UNINFORMED = 0.1  # a bend on which the rows say less than this share of what its prior does is left out, for speed
# A line's prior variance if it is in: so many times that of its estimate, plus the estimate's square. A measure then
# reaches a chance of 95% at about three standard errors.
_SLAB = 9.0
_CERTAIN = 15.0  # log-odds from which a measure is not sampled


@dataclass(frozen=True)
class Inclusion:
    """`signs` has a row for each draw: 0 for a part that is out, 1 if it is in as fitted, and −1 if it is turned."""

    signs: np.ndarray
    # The chance of each of the `Layout.parts` being in, and of each measure having its fitted direction if it is.
    chances: np.ndarray
    direction_chances: np.ndarray
    stand_ins: list[list[int]]


def include(state: State, sweeps: int) -> Inclusion:
    layout, measures, rng = state.mean.layout, state.mean.measures, np.random.default_rng(state.settings.seed)
    chain, evidence = _starting_chain(state), state.evidence
    count, usable = len(measures), np.array([not each.constant for each in measures] + [True] * len(layout.gappy))
    log_odds, z = np.transpose([chain.weigh([index]) for index in range(len(usable))])
    doubtful = np.flatnonzero(usable & (log_odds < _CERTAIN)).tolist()
    chances, signs = np.tile(1.0 * usable, (2, sweeps, 1))
    z, kinds = np.tile(z, (sweeps, 1)), (np.flatnonzero(usable[:count]), np.arange(count, len(usable)))
    for sweep in range(sweeps):
        for index in doubtful:
            alike = kinds[index >= count]
            others = chain.present[alike].sum() - chain.present[index]
            # Where few measures matter, each is less likely to, or some of many would be taken in by chance.
            prior_odds = min((others + 1) / (len(alike) - others), 1.0)
            log_factor, z[sweep, index] = chain.weigh([index])
            chances[sweep, index] = expit(log_factor + np.log(prior_odds))
            chain.set(index, rng.random() < chances[sweep, index])
        signs[sweep] = chain.present & usable
    # A curve's first column is its line, whose z is positive in the fitted direction.
    agreeing = np.where([each.category for each in measures], 1.0, ndtr(z[:, :count]))
    direction_chances = np.average(agreeing, axis=0, weights=signs[:, :count] + 1e-9)
    turned = (rng.random(agreeing.shape) > agreeing) & np.array(state.turnable or False) & ~evidence.twins
    signs[:, :count][turned] *= -1
    chances = chances.mean(axis=0)
    stand_ins = _stand_ins(chain, evidence.correlations[:-1, :-1], (usable & (chances < SURE))[:count])
    return Inclusion(signs, chances, direction_chances, stand_ins)


def linked_groups(linked: np.ndarray) -> list[list[int]]:
    """The sets of two or more that a matrix of True and False links, directly or through others."""
    from scipy.sparse.csgraph import connected_components

    labels = connected_components(linked, directed=False)[1]
    return [np.flatnonzero(labels == label).tolist() for label in np.flatnonzero(np.bincount(labels) > 1)]


def _stand_ins(chain: Subsets, correlations: np.ndarray, doubtful: np.ndarray) -> list[list[int]]:
    """The sets of related measures that clearly matter together, though each could be spared."""
    found = []
    for group in linked_groups((np.abs(correlations) > _RELATED) & np.outer(doubtful, doubtful)):
        for index in np.flatnonzero(doubtful).tolist():
            chain.set(index, index not in group)
        # Against none of them: all together, or the best one alone, which pays for having been picked.
        best = max(chain.weigh([index])[0] for index in group) - np.log(len(group))
        if expit(max(chain.weigh(group)[0], best)) >= SURE:
            found.append(group)
    return found


def _starting_chain(state: State) -> Subsets:
    """With every measure in."""
    layout, variance = state.mean.layout, max(state.variance, 1e-10)
    products = centred(state.gram, layout)
    mix, owners, precision = _columns(state, products, variance)
    gram, moment = mix.T @ products[:-1, :-1] @ mix / variance, mix.T @ products[:-1, -1] / variance
    blocks = [np.flatnonzero(owners == index) for index in range(len(layout.measures) + len(layout.gappy))]
    covariance = np.linalg.inv(gram + np.diag(precision))
    standardising = covariance / np.sqrt(covariance.diagonal())
    inflation = _design_effects(state, mix @ standardising, moment @ standardising, blocks)
    curves = np.flatnonzero([not measure.category for measure in layout.measures])
    lines = slice(len(curves))
    slab = _SLAB * inflation[curves] * covariance.diagonal()[lines] + (covariance @ moment)[lines] ** 2
    precision[lines] = np.maximum(1 / slab, precision[lines])
    return Subsets(gram, moment, precision, blocks, inflation)


def _columns(state: State, products: np.ndarray, variance: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The map to the coefficients, and each column's measure and least prior precision. The curves' lines are first."""
    layout, weight = state.mean.layout, state.gram[0, 0]
    smoothness = min(state.settings.smoothness or _UNSMOOTHED, _SMOOTHEST) * LOOSER
    curves = [index for index, measure in enumerate(layout.measures) if not measure.category]
    lines, bends, bend_owners = [], [], []
    for index in curves:
        rises, line = layout.rises[index], layout.measures[index].basis.diagonal
        gram = products[rises, rises]
        lines.append(line[:, None] / np.sqrt(max(line @ gram @ line / weight, 1e-9)))
        bends.append(_bends(gram, smoothness * layout.measures[index].roughness, line))
        bend_owners += [index] * bends[-1].shape[1]
    shapes = np.hstack([block_diag(np.empty((0, 0)), *each) for each in (lines, bends)])
    mix = block_diag(shapes, np.eye(layout.size - layout.n_rises))
    # No single measure's effect spreads much more than the target does.
    vague = np.full(len(curves), weight / max(products[-1, -1], 1e-12) / 4)
    shrinkage = np.asarray(state.settings.shrinkage)[random_effects(layout)]
    owners = np.r_[curves, bend_owners, layout.parts[layout.n_rises :]].astype(int)
    return mix, owners, np.r_[vague, np.ones(len(bend_owners)) / variance, shrinkage / variance]


def _bends(gram: np.ndarray, penalty: np.ndarray, line: np.ndarray) -> np.ndarray:
    """A curve's departures from its line that the rows say anything about. Each has a penalty of 1 and no trend."""
    strengths, bends = np.linalg.eigh(penalty)
    bends = bends[:, 1:] / np.sqrt(np.abs(strengths[1:]))  # the first is the line itself
    bends -= np.outer(line, line @ gram @ bends) / (line @ gram @ line)
    information, turn = np.linalg.eigh(bends.T @ gram @ bends)
    return bends @ turn[:, information > _UNINFORMED]


def _design_effects(state: State, influence: np.ndarray, z: np.ndarray, blocks: list[np.ndarray]) -> np.ndarray:
    """For each measure, how many times its variance exceeds what independent rows with equal noise would leave.

    That is judged along its estimate, which is where the noisiest rows have pulled it.
    """
    robust, plain = state.variances_along(np.transpose([influence[:, block] @ z[block] for block in blocks]))
    return np.maximum(robust / np.maximum(plain, 1e-300), 1.0)
