"""One table set up for fitting: blocks of parameters, a sum of terms, and a likelihood. Both solvers work on this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ltacore.core.design_matrix import end_to_end
from ltacore.core.likelihood import Likelihood, Loss
from ltacore.core.priors import Normal
from ltacore.core.terms import Local, Term, Values, scale_rows

# Up to here the solvers keep how the entries of a block trade against each other. Its cost grows with their square.
MOST_DENSE_ENTRIES = 300
_MOST_DENSE_CELLS = 10_000_000
_FEWEST_SPARSE_ENTRIES = 60


@dataclass(frozen=True)
class Block:
    """One named group of parameters. The penalised fit obeys the constraints, and the sampler the prior's map."""

    name: str
    prior: Normal = field(default_factory=Normal)
    box: tuple[float, float] | None = None
    simplex: bool = False
    by_level: bool = False  # whether each row reads only a few entries, so that its Jacobian is sparse


class Evaluated(NamedTuple):
    """A problem at one value of its blocks."""

    values: Values
    local: Local
    loss: Loss

    def gradient(self) -> Values:
        """Of the loss, by block."""
        return self.local.gradient(self.loss.by_eta) | self.loss.by_block


class Linearised(NamedTuple):
    """The loss's Gauss-Newton curvature is JᵀJ + `extra`, where J is `wide` beside `narrow`."""

    wide: sparse.csr_array | None  # the columns of the large blocks
    narrow: np.ndarray
    extra: np.ndarray  # among the narrow columns

    def diagonal(self) -> np.ndarray:
        narrow = np.einsum("ij,ij->j", self.narrow, self.narrow) + self.extra.diagonal()
        if self.wide is None:
            return narrow
        return np.concatenate([np.bincount(self.wide.indices, self.wide.data**2, self.wide.shape[1]), narrow])


@dataclass(frozen=True)
class Problem:
    """`start` holds a value for every name that the term and the likelihood read. Those without a block are fixed."""

    blocks: list[Block]
    term: Term
    likelihood: Likelihood
    start: Values

    @property
    def rows(self) -> float:
        """The total weight of the rows."""
        return float(self.likelihood.weights.sum())

    def holding(self, *names: str) -> "Problem":
        """The same with these blocks fixed."""
        return replace(self, blocks=[block for block in self.blocks if block.name not in names])

    def at(self, values: Values, local: Local | None = None) -> Evaluated:
        """`local` saves evaluating the terms again where only the likelihood's blocks have changed."""
        local = local or self.term.at(values)
        return Evaluated(values, local, self.likelihood.loss(local.value, values))

    @cached_property
    def wide(self) -> list[Block]:
        """The blocks that are too large for dense algebra."""
        most = np.clip(_MOST_DENSE_CELLS / len(self.likelihood.weights), _FEWEST_SPARSE_ENTRIES, MOST_DENSE_ENTRIES)
        return [block for block in self.blocks if block.by_level and len(self.start[block.name]) > most]

    @cached_property
    def in_order(self) -> list[Block]:
        """The blocks as they stand in a flat vector: the wide ones first, and one on the simplex last."""
        return sorted(self.blocks, key=lambda block: (block not in self.wide, block.simplex))

    def linearised(self, at: Evaluated, pull_backs: Mapping[str, Callable[[Any], Any]] | None = None) -> Linearised:
        """`pull_backs` take a block's columns from its values to other coordinates."""
        working = self.likelihood.working(at.local.value, at.values)
        columns, root = at.local.jacobian() | working.columns, np.sqrt(working.weights)
        wide, narrow = [], {}
        for block in self.in_order:
            matrix: Any = columns.get(block.name)
            if block in self.wide:
                wide.append(scale_rows(matrix if sparse.issparse(matrix) else sparse.csr_array(matrix), root))
            elif matrix is None:
                narrow[block.name] = np.zeros((len(root), len(at.values[block.name])))
            else:
                matrix = matrix.toarray() if sparse.issparse(matrix) else matrix
                narrow[block.name] = pull_backs[block.name](matrix) if pull_backs else matrix
        places = slices({name: matrix.shape[1] for name, matrix in narrow.items()})
        dense = np.concatenate([np.empty((len(root), 0)), *narrow.values()], axis=1)
        dense *= root[:, None]
        extra = np.zeros((dense.shape[1],) * 2)
        for name in working.extra.keys() & places.keys():
            extra[places[name], places[name]] = working.extra[name]
        joined = None if not wide else wide[0] if len(wide) == 1 else sparse.hstack(wide, format="csr")
        return Linearised(joined, dense, extra)


def slices(sizes: Mapping[str, int]) -> dict[str, slice]:
    """Where parts of these sizes stand when they are laid end to end."""
    return dict(zip(sizes, end_to_end(sizes.values()), strict=True))
