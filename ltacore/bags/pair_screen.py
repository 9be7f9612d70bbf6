"""Which pairs get an effect of their own, and whether the data ask for pair effects at all."""

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from ltacore.bags.container import Bags
from ltacore.bags.pairs import Pairs, Synergy
from ltacore.core.penalised import Solution
from ltacore.core.terms import scale_rows

MOST_PAIRS = 2_000  # each costs a number in every stored draw
_MOST_ENTRIES = 2_000_000  # of the pairs' columns
_MOST_MEETINGS = 20_000_000  # Σ members², over the bags: the cost of counting the pairs
_TESTED_POWER = 0.8  # near where a pair adds the same to any bag, so that no small bag speaks for a pair alone
_SHUFFLES = 60
_CLIP = 4.0  # robust standard deviations, so that one odd row cannot speak for a pair
_FALSE_ALARM = 0.01
# With this β a bag's pairs together vary as much at every size. Under a lower one they would fit the smallest bags'
# own quirks, and carry those to other small bags. Shares may go down to Scheffé's model.
_LEVEL_POWER = 1.0


def seen_pairs(bags: Bags, residuals: np.ndarray | None = None) -> Pairs | None:
    """The pairs that share a bag. Of too many, those whose `residuals` stand out are kept, and then the commonest."""
    first_rows = np.unique(bags.identities, return_index=True)[1]
    held = _affordable((bags.matrix()[first_rows] > 0).astype(float))
    missed = np.zeros(len(first_rows))
    if residuals is not None:
        missed = _clipped(np.bincount(bags.identities, residuals) / np.bincount(bags.identities))
    # One product counts each pair's bags in its real part, and adds up their residuals in its imaginary part.
    together = (held.T.tocsr() @ scale_rows(held, 1 + 1j * missed / (missed.std() + 1e-300))).tocoo()
    upper = np.flatnonzero(together.row < together.col)
    if not len(upper):
        return None
    counts, sums = together.data.real[upper], together.data.imag[upper]
    clear = (np.abs(sums) > -ndtri(_FALSE_ALARM / (2 * len(upper))) * np.sqrt(counts)) & (counts > 2)
    priority = counts + clear * counts.max() * (len(upper) > MOST_PAIRS)
    kept = np.flatnonzero(priority >= np.sort(priority)[-MOST_PAIRS:][0])
    first, second, counts = together.row[upper[kept]], together.col[upper[kept]], counts[kept]
    kept = np.lexsort((second, first, -priority[kept]))[:MOST_PAIRS]
    entries = counts[kept].cumsum() * len(bags) / len(first_rows)
    kept = kept[: max(entries.searchsorted(_MOST_ENTRIES), 1)]
    kept = kept[np.lexsort((second[kept], first[kept]))]
    places = float(bags.effective_sizes.mean())
    lowest_power = _LEVEL_POWER if bags.whole else 0.0
    return Pairs(first[kept], second[kept], counts[kept].astype(int), places, len(upper), lowest_power)


def pair_signal(synergy: Synergy, fit: Solution, identities: np.ndarray) -> float:
    """How much more alike the `fit` misses bags that share a pair than shuffles of it do, in standard deviations.

    This is a score test, for many small effects and for one large one. Repeats of a bag count as one. Whatever the fit
    could still take up itself, such as more of a lean, is projected out of the real and the shuffled residuals alike.
    """
    first_rows, repeats = np.unique(identities, return_index=True, return_counts=True)[1:]
    shared = synergy.pairs.counts > 1
    if not shared.any():
        return 0.0
    mean = sparse.csr_array((1 / repeats[identities], (identities, np.arange(len(identities)))))
    problem, at = fit.problem, fit.at
    residuals = _clipped(mean @ plain_residuals(fit))
    # The noise may follow the size and the level, and a shuffle must keep that.
    trend = np.column_stack([np.ones(len(repeats)), synergy.log_size[first_rows], mean @ at.local.value, 1 / repeats])
    spread = np.maximum(trend @ np.linalg.lstsq(trend, np.abs(residuals))[0], np.abs(residuals).mean() / 3 + 1e-12)
    rng = np.random.default_rng(0)
    trials = np.column_stack([residuals / spread, *(rng.permutation(residuals / spread) for _ in range(_SHUFFLES))])

    roots = np.sqrt(problem.likelihood.weights)
    steepness = mean @ (np.sqrt(problem.likelihood.working(at.local.value, at.values).weights) / roots)
    robustness = 1 / (spread * np.maximum(steepness, 1e-9))
    taken_up = mean @ (problem.linearised(at).narrow / roots[:, None]) * (robustness * steepness.mean())[:, None]
    narrow = [block for block in problem.in_order if block not in problem.wide]
    ridge = np.concatenate([np.broadcast_to(_ridge(fit, b.name), len(at.values[b.name])) for b in narrow])
    gram = taken_up.T @ taken_up
    trials -= taken_up @ np.linalg.solve(gram + np.diag(ridge + 1e-9 * gram.diagonal() + 1e-9), taken_up.T @ trials)
    trials /= np.linalg.norm(trials, axis=0) + 1e-300

    columns = synergy.columns[first_rows][:, shared]
    weighted = columns * (synergy.gain({"pair power": np.array(_TESTED_POWER)})[first_rows] / spread)[:, None]
    sums = weighted.T @ trials
    # Each pair's variance is what the projection leaves of its column. The shuffles show that, if only roughly.
    lengths, shuffled = weighted.power(2).sum(axis=0), (sums[:, 1:] ** 2).mean(axis=1)
    squares = sums**2 / ((shuffled + lengths * np.median(shuffled / lengths)) / 2 + 1e-300)[:, None]
    return max(_excess(squares.sum(axis=0)), _excess(np.sqrt(squares.max(axis=0))))


def plain_residuals(fit: Solution) -> np.ndarray:
    """Without heavy tails, which would take the rows of a strong pair for odd ones."""
    return fit.problem.likelihood.without_tails().residuals(fit.at.local.value, fit.at.values)


def _ridge(fit: Solution, name: str) -> float:
    """The pilots hold the operator back more than the posterior will."""
    return len(fit.at.values[name]) if name == "increments" else fit.penalties.precisions[name]


def _excess(statistics: np.ndarray) -> float:
    """How far the first lies above the others, in their standard deviations."""
    return float((statistics[0] - statistics[1:].mean()) / (statistics[1:].std() + 1e-12))


def _clipped(residuals: np.ndarray) -> np.ndarray:
    reach = _CLIP * np.quantile(np.abs(residuals), 0.8) / 1.28
    return np.clip(residuals, -reach, reach)


def _affordable(held: sparse.csr_array) -> sparse.csr_array:
    """Where bags are very large, only the commonest members are paired."""
    commonest = np.argsort(-held.sum(axis=0), kind="stable")
    while (held.sum(axis=1) ** 2).sum() > _MOST_MEETINGS and len(commonest) > 2:
        commonest = commonest[: len(commonest) * 2 // 3]
        held = (held * np.isin(np.arange(held.shape[1]), commonest)).tocsr()
        held.eliminate_zeros()
    return held
