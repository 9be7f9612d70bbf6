"""One Gauss-Newton step: the exact minimum of the penalised loss while the order within the bags holds still."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dposv
from scipy.sparse.linalg import LinearOperator, cg

from ltacore.bags.problem import Evaluated, Point
from ltacore.core.quadratic import solve_nnls

_DENSE_WORK = 1e8  # bags × constituents², above which conjugate gradients beat the normal equations
_ON_BOUND = 1e-9


@dataclass(frozen=True)
class Penalties:
    """With N bags, the loss is

    (1/N) (Σ w residual² + shrinkage ‖own − towards‖² + ridge ‖size terms and effects‖²) + gamma ‖increments‖².
    """

    gamma: float
    shrinkage: float
    ridge: float
    box: tuple[float, float] | None = None  # on `own`; the intercept then stays 0
    towards: np.ndarray | float = 0.0

    def loss(self, at: Evaluated) -> float:
        point, pulled = at.point, at.point.own - self.towards
        small = point.offsets[1:] @ point.offsets[1:] + point.effects @ point.effects
        total = at.problem.weights @ at.residuals**2 + self.shrinkage * (pulled @ pulled) + self.ridge * small
        return float(total / len(at.residuals) + self.gamma * (point.increments @ point.increments))

    def downhill(self, at: Evaluated, ignore: float = 0.0) -> np.ndarray:
        """The loss's gradient in `own`, times −N/2, after `ignore` is taken off every residual."""
        pull = at.ranked.score_gradient(at.slot_weights, (at.residuals - ignore) * at.problem.weights * at.gain)
        return pull - self.shrinkage * (at.point.own - self.towards)

    def boxed(self, own: np.ndarray) -> np.ndarray:
        return own if self.box is None else np.minimum(np.maximum(own, self.box[0]), self.box[1])


def step(at: Evaluated, penalties: Penalties, move_own: bool = True, inertia: float = 0.0) -> Point:
    """The minimum of the linearised problem. `inertia` penalises the squared change of the increments."""
    problem, point = at.problem, at.point
    root_weights = np.sqrt(problem.weights)
    jacobian = at.by_rest(root_weights)
    rest = np.concatenate([point.offsets, point.effects, [point.alpha], point.increments])
    alpha_at = len(point.offsets) + len(point.effects)
    ridge = np.full(len(rest), penalties.ridge)
    ridge[0] = ridge[alpha_at] = 0.0
    ridge[alpha_at + 1 :] = penalties.gamma * len(problem.y)
    downhill = (at.residuals * root_weights) @ jacobian - ridge * rest
    ridge[alpha_at + 1 :] += inertia
    free = np.arange(len(rest)) < alpha_at
    free[0] = penalties.box is None
    free[alpha_at] = problem.sized and _can_move(point.alpha, downhill[alpha_at], 0.0, 1.0)

    if move_own:
        to_own, columns, own_downhill, movable = _own_directions(at, penalties, root_weights)
        jacobian, downhill = np.concatenate([columns, jacobian], axis=1), np.concatenate([own_downhill, downhill])
        ridge = np.concatenate([np.full(len(movable), penalties.shrinkage), ridge])
        free = np.concatenate([movable, free])
    normal = jacobian.T @ jacobian
    # The trace of damping makes directions that the data leave open stay where they are.
    normal.flat[:: len(normal) + 1] += ridge + 1e-9 * normal.diagonal() + 1e-10
    move = _minimise(normal, downhill, np.flatnonzero(free), point.increments)

    rest += move[-len(rest) :]
    return Point(
        penalties.boxed(point.own + to_own(move[: -len(rest)])) if move_own else point.own,
        rest[: len(point.offsets)],
        rest[len(point.offsets) : alpha_at],
        min(max(float(rest[alpha_at]), 0.0), 1.0),
        np.maximum(rest[alpha_at + 1 :], 0.0),
    )


def _own_directions(
    at: Evaluated, penalties: Penalties, root_weights: np.ndarray
) -> tuple[Callable[[np.ndarray], np.ndarray], np.ndarray, np.ndarray, np.ndarray]:
    """Orthonormal directions for the scores: the map from them, the Jacobian and slope along them, and the free ones.

    Few scores each get their own. Many get three: their Newton step with all else held, and the shift and the
    stretch by which they trade against the operator.
    """
    own, downhill = at.point.own, penalties.downhill(at)
    movable = np.ones(len(own), bool) if penalties.box is None else _can_move(own, downhill, *penalties.box)
    if len(root_weights) * len(own) ** 2 <= _DENSE_WORK:
        return np.asarray, at.by_own(root_weights, dense=True), downhill, movable
    by_own = at.by_own(root_weights)
    newton = _conjugate_gradients(by_own, downhill, movable, penalties.shrinkage)
    directions = np.linalg.qr(np.column_stack([newton, movable, own * movable]))[0] * movable[:, None]
    return directions.dot, by_own @ directions, downhill @ directions, np.ones(directions.shape[1], bool)


def _conjugate_gradients(
    by_own: sparse.csr_array, downhill: np.ndarray, movable: np.ndarray, shrinkage: float
) -> np.ndarray:
    diagonal = np.bincount(by_own.indices, by_own.data**2, len(downhill)) + shrinkage
    # A score that holds only light ranks would otherwise leap far past the point where its ranks change.
    damping = 1e-2 * diagonal.mean() + 1e-12
    transposed, scale = by_own.T, movable / np.sqrt(diagonal + damping)

    def scaled_normal(v: np.ndarray) -> np.ndarray:
        return scale * (transposed @ (by_own @ (scale * v)) + (shrinkage + damping) * scale * v)

    operator = LinearOperator((len(scale), len(scale)), scaled_normal, dtype=float)
    return scale * cg(operator, scale * downhill, rtol=0.05, maxiter=30)[0]


def _can_move(value: np.ndarray | float, downhill: np.ndarray, low: float, high: float) -> np.ndarray:
    """False where a value rests on a bound and is pushed outwards."""
    return np.where(downhill > 0, value < high - _ON_BOUND, value > low + _ON_BOUND)


def _minimise(normal: np.ndarray, downhill: np.ndarray, free: np.ndarray, increments: np.ndarray) -> np.ndarray:
    """The move m that minimises mᵀ normal m − 2 downhillᵀ m. Only `free` and the increments, which come last, move."""
    last = slice(len(normal) - len(increments), None)
    gram, moment = normal[last, last], downhill[last]
    move = np.zeros(len(normal))
    if len(free):
        # With the free parameters eliminated, what is left is a small programme on the simplex.
        rows = normal.take(free, axis=0)
        response = dposv(rows.take(free, axis=1), np.column_stack([downhill[free], rows[:, last]]))[1]
        eliminated = rows[:, last].T @ response
        gram, moment = gram - eliminated[:, 1:], moment - eliminated[:, 0]
    move[last] = solve_nnls(gram, moment + gram @ increments, simplex=True) - increments
    if len(free):
        move[free] = response[:, 0] - response[:, 1:] @ move[last]
    return move
