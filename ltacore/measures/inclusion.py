"""Which measures matter at all, and which way.

Curves that may only rise fit noise upwards, so every refit would give a useless measure some weight. Here each measure
is in the model or out of it, at even odds or less, and Gibbs sampling over those choices gives its chance of being in.
Of two twins either may be out, but never both.

For this a curve is a straight line of either sign, plus bends under the prior that its smoothness stands for. So a
measure gains nothing from having been fitted to the noise, and when one drops out, the others bend to fill its place.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.linalg.blas import dgemm
from scipy.special import expit, ndtr

from ltacore.measures.gram import centred
from ltacore.measures.penalties import random_effects
from ltacore.measures.state import State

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
    """`signs` has a row for each draw: 0 for a measure that is out, 1 if it is in as fitted, and −1 if it is turned."""

    signs: np.ndarray
    # Each measure's chance of being in, and of having its fitted direction if it is.
    chances: np.ndarray
    direction_chances: np.ndarray
    stand_ins: list[list[int]]


def include(state: State, sweeps: int) -> Inclusion:
    measures, rng = state.mean.measures, np.random.default_rng(state.settings.seed)
    chain, evidence = _starting_chain(state), state.evidence
    usable = np.array([not each.constant for each in measures])
    log_odds, z = np.transpose([chain.weigh([index]) for index in range(len(measures))])
    doubtful = np.flatnonzero(usable & (log_odds < _CERTAIN)).tolist()
    chances, signs = np.tile(1.0 * usable, (2, sweeps, 1))
    z = np.tile(z, (sweeps, 1))
    for sweep in range(sweeps):
        for index in doubtful:
            others = chain.present[usable].sum() - chain.present[index]
            # Where few measures matter, each is less likely to, or some of many would be taken in by chance.
            prior_odds = min((others + 1) / (usable.sum() - others), 1.0)
            log_factor, z[sweep, index] = chain.weigh([index])
            chances[sweep, index] = expit(log_factor + np.log(prior_odds))
            chain.set(index, rng.random() < chances[sweep, index])
        signs[sweep] = chain.present & usable
    # A curve's first column is its line, whose z is positive in the fitted direction.
    agreeing = np.where([each.category for each in measures], 1.0, ndtr(z))
    direction_chances = np.average(agreeing, axis=0, weights=signs + 1e-9)
    turned = (rng.random(signs.shape) > agreeing) & np.array(state.turnable or False) & ~evidence.twins
    chances = chances.mean(axis=0)
    stand_ins = _stand_ins(chain, evidence.correlations[:-1, :-1], usable & (chances < SURE))
    return Inclusion(np.where(turned, -signs, signs), chances, direction_chances, stand_ins)


def linked_groups(linked: np.ndarray) -> list[list[int]]:
    """The sets of two or more that a matrix of True and False links, directly or through others."""
    from scipy.sparse.csgraph import connected_components

    labels = connected_components(linked, directed=False)[1]
    return [np.flatnonzero(labels == label).tolist() for label in np.flatnonzero(np.bincount(labels) > 1)]


def _stand_ins(chain: "_Chain", correlations: np.ndarray, doubtful: np.ndarray) -> list[list[int]]:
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


def _starting_chain(state: State) -> "_Chain":
    """With every measure in."""
    layout, variance = state.mean.layout, max(state.variance, 1e-10)
    products = centred(state.gram, layout)
    mix, owners, precision = _columns(state, products, variance)
    gram, moment = mix.T @ products[:-1, :-1] @ mix / variance, mix.T @ products[:-1, -1] / variance
    blocks = [np.flatnonzero(owners == index) for index in range(len(layout.measures))]
    covariance = np.linalg.inv(gram + np.diag(precision))
    standardising = covariance / np.sqrt(covariance.diagonal())
    inflation = _design_effects(state, mix @ standardising, moment @ standardising, blocks)
    curves = np.flatnonzero([not measure.category for measure in layout.measures])
    lines = slice(len(curves))
    slab = _SLAB * inflation[curves] * covariance.diagonal()[lines] + (covariance @ moment)[lines] ** 2
    precision[lines] = np.maximum(1 / slab, precision[lines])
    return _Chain(gram, moment, precision, blocks, inflation)


class _Chain:
    """A normal posterior, kept by Goodnight's sweep operator as measures come in and go out.

    The matrix starts as the posterior precision, bordered by the products with the target. For a measure that is out
    it holds these given all that are in. For one that is in, it holds minus its covariance, and its estimate.
    """

    def __init__(
        self, gram: np.ndarray, moment: np.ndarray, prior: np.ndarray, blocks: list[np.ndarray], inflation: np.ndarray
    ) -> None:
        """It starts with all in. `blocks` are each measure's columns, and `inflation` multiplies its variance."""
        covariance = np.linalg.inv(gram + np.diag(prior))
        self.swept = np.block([[-covariance, covariance @ moment[:, None]], [moment @ covariance, 0.0]])
        self.swept = (self.swept + self.swept.T) / 2
        self.prior, self.blocks, self.inflation = prior, blocks, inflation
        self.present = np.ones(len(blocks), bool)

    def weigh(self, measures: list[int]) -> tuple[float, float]:
        """The log Bayes factor for these measures being in, given the others, and the z of their first column."""
        block, inflation = np.concatenate([self.blocks[index] for index in measures]), self.inflation[measures].max()
        precision, score, prior = self.swept[block[:, None], block], self.swept[block, -1], self.prior[block]
        if self.present[measures[0]]:
            precision = np.linalg.inv(-precision)
            score = precision @ score
        precision, score = (precision - np.diag(prior)) / inflation + np.diag(prior), score / inflation
        covariance, occam = np.linalg.inv(precision), np.linalg.slogdet(precision / prior)[1]
        return (score @ covariance @ score - occam) / 2, covariance[0] @ score / np.sqrt(abs(covariance[0, 0]))

    def set(self, measure: int, present: bool) -> None:
        if self.present[measure] == present:
            return
        block, sign = self.blocks[measure], 1.0 if present else -1.0
        values, vectors = np.linalg.eigh(self.swept[block[:, None], block])
        root = vectors / np.sqrt(np.abs(values))
        rows = root.T @ self.swept[block]
        # An update that is not exactly symmetric would let rounding errors grow with each step.
        self.swept = dgemm(-sign, rows, rows, 1.0, self.swept.T, trans_a=True, overwrite_c=True).T
        self.swept[block], self.swept[:, block] = root @ rows, (root @ rows).T
        self.swept[block[:, None], block] = -sign * (root @ root.T)
        self.present[measure] = present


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
    owners = np.r_[curves, bend_owners, layout.owners[layout.n_rises :]].astype(int)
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
