"""A problem as flat arrays, which is all that the compiled sampler sees of it.

Each term, likelihood and prior describes itself in these tuples. Their types are the same for every table, so one
compilation serves all. An `int` is the place of a block's first entry in the vector of all values.
"""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

ABSENT = -1  # the place of a block that the problem does not have


def numbers(entries: Any = ()) -> np.ndarray:
    return np.array(entries, float, order="C")


def positions(entries: Any = ()) -> np.ndarray:
    """Unsigned, which spares compiled code a test for negative indices."""
    return np.array(entries, np.uint32)


@dataclass(frozen=True)
class Places:
    """Where each block stands in the vector of all values."""

    slices: dict[str, slice]
    derived: dict[str, sparse.csr_array] = field(default_factory=dict)  # blocks that are linear in the others

    @property
    def size(self) -> int:
        return max(place.stop for place in self.slices.values())

    def __getitem__(self, name: str) -> int:
        return self.slices[name].start if name in self.slices else ABSENT

    def matrix(self, name: str) -> sparse.csr_array:
        """What takes all values to those of one block."""
        if name in self.derived:
            return self.derived[name]
        place = self.slices[name]
        return sparse.eye_array(place.stop - place.start, self.size, k=place.start, format="csr")

    def deriving(self, name: str, matrix: sparse.csr_array) -> "Places":
        return replace(self, derived=self.derived | {name: matrix})


class Sparse(NamedTuple):
    """A matrix by compressed rows. Where each row holds one number throughout, `entries` has it only once."""

    starts: np.ndarray = positions([0])
    columns: np.ndarray = positions()
    entries: np.ndarray = numbers()

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "Sparse":
        matrix = matrix.tocsr().sorted_indices()
        lengths, entries = np.diff(matrix.indptr), matrix.data
        firsts = np.append(entries, 0.0)[matrix.indptr[:-1]]
        if len(firsts) < len(entries) and lengths.max() < matrix.shape[1] and (entries == firsts.repeat(lengths)).all():
            entries = firsts
        return cls(positions(matrix.indptr), positions(matrix.indices), numbers(entries))


class Ranking(NamedTuple):
    """The bags, listed by *holder*: a member or, where roles count, a member in one role.

    `table` takes the increments to the OWA weight of each slot, where a bag's ranks take the slots from its first on.
    With unequal amounts there are no slots, and it takes them to q's coefficients on each piece between `breaks`.
    """

    starts: np.ndarray = positions([0])  # of each holder's entries
    bags: np.ndarray = positions()  # of each entry
    amounts: np.ndarray = numbers()
    first_slots: np.ndarray = positions()
    breaks: np.ndarray = numbers()
    table: np.ndarray = numbers([[]])
    roles: np.ndarray = positions()  # the place of each holder's log importance


class Aggregation(NamedTuple):
    """Each bag adds its sign × (n/n̄)^α × OWA to its row. A holder scores its clipped `scores` plus its effect."""

    ranking: Ranking = Ranking()
    scores: Sparse = Sparse()
    low: np.ndarray = numbers()
    high: np.ndarray = numbers()
    effects: np.ndarray = positions()  # places
    increments: int = ABSENT
    alpha: int = ABSENT
    log_size: np.ndarray = numbers()
    rows: np.ndarray = positions()
    signs: np.ndarray = numbers()


class Pairs(NamedTuple):
    """(n/n̄)^β × `columns` × the block at `effects`, where β = `lowest` + `span` × the block at `power`."""

    columns: Sparse = Sparse()
    log_size: np.ndarray = numbers()
    effects: int = ABSENT
    power: int = ABSENT
    lowest: float = 0.0
    span: float = 0.0


class Parts(NamedTuple):
    """What a term adds to η. `linear` has one column for each of all values."""

    linear: Any = 0
    aggregation: Aggregation | None = None
    pairs: Pairs | None = None

    def plus(self, other: "Parts") -> "Parts":
        return Parts(self.linear + other.linear, self.aggregation or other.aggregation, self.pairs or other.pairs)


class Curve(NamedTuple):
    """The response curve of `response_curve.py`, with the shares of a normal η on and beyond each piece."""

    coefficients: int = ABSENT
    knots: np.ndarray = numbers()
    shapes: np.ndarray = numbers([[]])
    within: np.ndarray = numbers()
    beyond: np.ndarray = numbers()


class Numbers(NamedTuple):
    """Outcomes that lie between `low` and `high`. Those are equal where a number is seen as it is."""

    low: np.ndarray = numbers()
    high: np.ndarray = numbers()
    spans: np.ndarray = positions()  # the rows where they are not
    stretch: float = 0.0  # of logistic noise. It is 0 under Student's t
    noise: int = ABSENT
    least_noise: float = 0.0
    least_tail: float = 0.0
    log_size: np.ndarray = numbers()
    middle: float = 0.0
    reach: float = 0.0  # the level is reach × tanh(steepness × (η − middle))
    steepness: float = 0.0
    curve: Curve = Curve()


class Labels(NamedTuple):
    codes: np.ndarray = positions()
    classes: int = 0
    gaps: int = ABSENT
    centred: bool = False  # whether the first two cutpoints lie around 0, and not from 0 up


class Orders(NamedTuple):
    """The rows of each contest from first to last. A placed one ties with the positions from `ties` up to `below`."""

    rows: np.ndarray = positions()
    starts: np.ndarray = positions([0])
    unplaced: np.ndarray = positions()  # where they begin in each contest
    ties: np.ndarray = positions()
    below: np.ndarray = positions()
    weights: np.ndarray = numbers()  # of each contest or, without a tail, of its pairs
    gaps: int = ABSENT
    tail: float = 0.0  # with −1, the rows run from last to first


class Outcomes(NamedTuple):
    """The rows' weights, and the one kind of outcome that is not empty."""

    weights: np.ndarray
    numbers: Numbers = Numbers()
    labels: Labels = Labels()
    orders: Orders = Orders()


# How a block's coordinates map to its values, and which of its prior's parameters are drawn.
NORMAL, LOGIT_NORMAL, EFFECTS, PAIR_EFFECTS, OPERATOR = range(5)

# One shape of random effects with the spread τ: exp(−|s/a|^power) or, without a power, a skewed Student's t of scale a.
# `reach` is a/τ, `log_weight` the log of its prior chance, and `log_peak` that of its density at 0 where a is 1.
# `bend` is its mean curvature where τ is 1, and `information` what one effect tells of ln τ.
SHAPE = np.dtype(
    [(name, float) for name in ("power", "tail", "skew", "reach", "log_weight", "log_peak", "bend", "information")]
)


class OperatorPrior(NamedTuple):
    """See `bags/operator_prior.py`. `precisions` has a column for each setting of the strengths."""

    diagonal: np.ndarray = numbers()
    sharpness: float = 0.0
    tilts: np.ndarray = numbers([[]])
    waves: np.ndarray = numbers([[]])
    precisions: np.ndarray = numbers([[]])
    log_weights: np.ndarray = numbers()


class PairPrior(NamedTuple):
    """See `bags/pair_prior.py`. `partners` has a row for each member with a scale of its own, and a column a pair."""

    partners: Sparse = Sparse()
    pair_tail: float = 0.0
    member_tail: float = 0.0


class Prior(NamedTuple):
    """What one block's prior hands over. The spread's own prior has a `scale`, and vanishes at 0 to some `order`."""

    kind: int
    precision: Any
    centre: Any = 0.0
    shapes: np.ndarray = np.empty(0, SHAPE)
    scale: float = 0.0
    order: float = 0.0
    operator: OperatorPrior | None = None
    pairs: PairPrior | None = None
