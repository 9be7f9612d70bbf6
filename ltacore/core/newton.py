"""One Gauss-Newton step: the exact minimum of the linearised, penalised loss under the blocks' constraints."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from ltacore.core.problem import Block, Evaluated, Linearised, Problem, slices
from ltacore.core.quadratic import solve_nnls, solve_partly_free
from ltacore.core.terms import Values

_ON_BOUND = 1e-9
_TRACE_OF_DAMPING = 1e-9  # makes directions that the data leave open stay where they are
# An entry that the rows hardly see, such as a score that holds only light ranks, would otherwise leap far past the
# point where the linearisation ends.
_WIDE_DAMPING = 1e-2
_CG_TOLERANCE, _CG_STEPS = 0.05, 30  # the next step linearises anew, so a rough solution is enough


@dataclass(frozen=True)
class Penalties:
    """½ Σ_blocks precision ‖value − centre‖², which is added to the loss."""

    precisions: dict[str, Any]
    centres: Mapping[str, Any] = field(default_factory=dict)

    def total(self, values: Values) -> float:
        return sum(float(self.gradient(name, values) @ self._offset(name, values)) for name in self.precisions) / 2

    def gradient(self, name: str, values: Values) -> np.ndarray:
        return self.precisions[name] * self._offset(name, values)

    def _offset(self, name: str, values: Values) -> np.ndarray:
        return values[name] - self.centres[name] if name in self.centres else values[name]


def step(problem: Problem, at: Evaluated, linear: Linearised, penalties: Penalties, damping: float = 0.0) -> Values:
    """Where a full step leads. `damping` is a precision that holds back the block on the simplex."""
    blocks, values, of_loss = problem.in_order, at.values, at.gradient()
    gradients = [of_loss[block.name] + penalties.gradient(block.name, values) for block in blocks]
    movable = np.concatenate([_can_move(b, values[b.name], g) for b, g in zip(blocks, gradients, strict=True)])
    ridge = np.concatenate([penalties.precisions[block.name] + np.zeros(len(values[block.name])) for block in blocks])
    simplex = values[blocks[-1].name] if blocks[-1].simplex else np.empty(0)
    ridge[len(ridge) - len(simplex) :] += damping
    descent, places = -np.concatenate(gradients), slices({block.name: len(values[block.name]) for block in blocks})

    if linear.wide is None:
        move = _minimum(linear.narrow.T @ linear.narrow + linear.extra, ridge, descent, movable, simplex)
    else:
        count = linear.wide.shape[1]
        newton = _conjugate_gradients(linear.wide, descent[:count], movable[:count], ridge[:count])
        directions = _directions(newton, [values[block.name] for block in problem.wide], movable[:count])
        few = directions.shape[1]
        jacobian = np.concatenate([linear.wide @ directions, linear.narrow], axis=1)
        normal = jacobian.T @ jacobian
        normal[:few, :few] += (directions.T * ridge[:count]) @ directions
        normal[few:, few:] += linear.extra
        reduced = _minimum(
            normal,
            np.concatenate([np.zeros(few), ridge[count:]]),
            np.concatenate([descent[:count] @ directions, descent[count:]]),
            np.concatenate([np.ones(few, bool), movable[count:]]),
            simplex,
        )
        move = np.concatenate([directions @ reduced[:few], reduced[few:]])
    return values | {block.name: inside(block, values[block.name] + move[places[block.name]]) for block in blocks}


def inside(block: Block, value: np.ndarray) -> np.ndarray:
    """The value cut to the block's box, or cleared of rounding below 0."""
    if block.box is not None:
        return np.minimum(np.maximum(value, block.box[0]), block.box[1])
    return np.maximum(value, 0.0) if block.simplex else value


def _can_move(block: Block, value: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """False where a value rests on a bound and is pushed outwards."""
    if block.box is None:
        return np.ones(len(value), bool)
    return np.where(gradient < 0, value < block.box[1] - _ON_BOUND, value > block.box[0] + _ON_BOUND)


def _minimum(
    normal: np.ndarray, ridge: np.ndarray, descent: np.ndarray, movable: np.ndarray, simplex: np.ndarray
) -> np.ndarray:
    """The move m that minimises mᵀ (normal + ridge) m − 2 descentᵀ m. The last entries stand on the simplex."""
    diagonal = np.einsum("ii->i", normal)
    typical = np.sort(diagonal)[len(diagonal) // 2]
    diagonal += ridge + _TRACE_OF_DAMPING * (diagonal + typical / 10 + 1)
    if not movable.all():
        normal = normal.compress(movable, axis=0).compress(movable, axis=1)

    def on_simplex(gram: np.ndarray, moment: np.ndarray) -> np.ndarray:
        return solve_nnls(gram, moment + gram @ simplex, simplex=True) - simplex

    move = np.zeros(len(movable))
    if len(normal):
        move[movable] = solve_partly_free(normal, descent[movable], len(normal) - len(simplex), on_simplex)
    return move


def _directions(newton: np.ndarray, wide_values: list[np.ndarray], movable: np.ndarray) -> np.ndarray:
    """Three orthonormal directions for each wide block: its Newton step with the narrow blocks held, and the shift
    and the stretch by which it trades against them.
    """
    directions, start = np.zeros((len(newton), 3 * len(wide_values))), 0
    for number, value in enumerate(wide_values):
        own = slice(start, start := start + len(value))
        spanned = np.column_stack([newton[own], movable[own], value * movable[own]])
        directions[own, 3 * number : 3 * number + 3] = np.linalg.qr(spanned)[0]
    return directions * movable[:, None]


def _conjugate_gradients(
    jacobian: sparse.csr_array, descent: np.ndarray, movable: np.ndarray, ridge: np.ndarray
) -> np.ndarray:
    diagonal = np.bincount(jacobian.indices, jacobian.data**2, len(descent)) + ridge
    damping = _WIDE_DAMPING * diagonal.mean() + 1e-12
    transposed, scale = jacobian.T, movable / np.sqrt(diagonal + damping)

    def scaled_normal(v: np.ndarray) -> np.ndarray:
        return scale * (transposed @ (jacobian @ (scale * v)) + (ridge + damping) * scale * v)

    operator = LinearOperator((len(scale), len(scale)), scaled_normal, dtype=float)
    return scale * cg(operator, scale * descent, rtol=_CG_TOLERANCE, maxiter=_CG_STEPS)[0]
