"""Minimising many functions at once by BFGS, each at its own pace.

This is Algorithm 6.1 of Nocedal and Wright (2006), with a backtracking line search (their Algorithm 3.1).
The searches take their steps together, so that one call of the objective evaluates them all as a batch, and a
search that has finished is no longer evaluated. SciPy's solver runs one search at a time, and JAX's solvers
take longer to compile than a small study takes to fit.

In shapes, P counts the searches, R those that are still going, A the steps that each attempts at once, and k
the coordinates of a point.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ghbf.base.stopping import raise_if_stopped
from ghbf.base.work_done import report_done

Objective = Callable[[NDArray, NDArray], tuple[NDArray, NDArray]]
"""Takes points (R, k) and the index (R,) of the search that each is for. Gives values (R,) and gradients
(R, k). The value is +∞ where the function is undefined."""

MOST_EVALUATIONS = 400
"""A search ends after this number, whether or not it has converged."""
RELATIVE_TOLERANCE = 1e-12
"""A search ends when its next step promises to lower the value by less than this share of its size."""
SMALLEST_SCALE = 100
"""For that test a value counts as at least this large, so that a search near 0 can end."""
RECENT_PROPOSALS = 10
"""A search is blocked if the function was undefined at any of this number of its last proposals."""
SUFFICIENT_DECREASE = 0.1
"""Armijo's rule: a step is accepted if it gains this share of what the gradient promised."""
BACKTRACKING = 0.5
"""A step that is not accepted is tried again at this share of its length."""
_SHARE_LEFT_AFTER_A_STEP = 0.97
"""For showing progress: a guess at how the work that a search has left shrinks with each evaluation."""


class Minimum(NamedTuple):
    """Where each of P searches ended."""

    point: NDArray
    """(P, k)."""
    value: NDArray
    """(P,): +∞ for a search that started where the function is undefined."""
    gradient: NDArray
    """(P, k)."""
    evaluations: NDArray
    """(P,)."""
    blocked: NDArray
    """(P,): whether the search ended while pressing against a region where the function is undefined."""


class _Proposals(NamedTuple):
    """For each of R searches, A points along its direction, each at half the distance of the one before."""

    points: NDArray
    """(R, A, k)."""
    promised_decrease: NDArray
    """(R, A): what the gradient says that each would gain."""
    is_allowed: NDArray
    """(R, A): False from the first point at which the search would end instead."""


def minimise(objective: Objective, starts: NDArray, batch_size: int = 1) -> Minimum:
    """Run a search from each of the starts (P, k).

    The first inverse Hessian is the identity. The line search shortens a step that lands where the value is
    +∞, as it does any other step that gains too little.

    `batch_size` is the number of points that the objective evaluates in the time of one. When fewer searches
    are left, the spare places go to the shorter steps that each may need next. Those that it does not need
    are ignored and not counted, so the result is the same as if it had tried one step at a time.
    """
    count, size = starts.shape
    active = np.arange(count)

    # The best point so far of each search, and what the search knows there.
    points = starts.copy()
    values, gradients = objective(points, active)
    inverse_hessians = np.tile(np.eye(size), (count, 1, 1))
    step_lengths = np.ones(count)
    evaluations = np.ones(count, int)
    last_undefined = np.where(np.isinf(values), 1, -np.inf)  # The last evaluation that gave +∞.

    while True:
        raise_if_stopped()
        share_left_of_each = _SHARE_LEFT_AFTER_A_STEP ** evaluations.max()
        report_done(1 - len(active) / count * share_left_of_each)

        # Propose steps, and drop the searches that they would not improve.
        attempts = np.arange(max(batch_size // len(active), 1))
        directions = -np.matvec(inverse_hessians[active], gradients[active])
        lengths = step_lengths[active, None] * BACKTRACKING**attempts
        ordinals = evaluations[active, None] + 1 + attempts  # Which evaluation of its search each would be.
        proposals = _propose(points[active], values[active], gradients[active], directions, lengths, ordinals)
        goes_on = proposals.is_allowed[:, 0]
        if not goes_on.any():
            break
        if not goes_on.all():
            active = active[goes_on]
            continue

        # Try them. A search would have stopped trying at the first that is accepted.
        new_values, new_gradients = _evaluate(objective, proposals.points, active)
        decrease = values[active, None] - new_values
        is_enough = decrease >= SUFFICIENT_DECREASE * proposals.promised_decrease
        is_accepted = proposals.is_allowed & is_enough
        has_accepted = is_accepted.any(axis=1)
        last_needed = np.where(has_accepted, is_accepted.argmax(axis=1), proposals.is_allowed.sum(axis=1) - 1)

        # Count those that were needed.
        was_undefined = np.isinf(new_values) & (attempts <= last_needed[:, None])
        last_undefined[active] = np.where(was_undefined, ordinals, last_undefined[active, None]).max(axis=1)
        evaluations[active] += last_needed + 1
        next_lengths = step_lengths[active] * BACKTRACKING ** (last_needed + 1)
        step_lengths[active] = np.where(has_accepted, 1.0, next_lengths)

        # Take the steps that were accepted.
        moved = active[has_accepted]
        accepted = (has_accepted, last_needed[has_accepted])
        inverse_hessians[moved] = _updated_inverse_hessians(
            inverse_hessians[moved],
            s=proposals.points[accepted] - points[moved],
            y=new_gradients[accepted] - gradients[moved],
        )
        points[moved] = proposals.points[accepted]
        values[moved] = new_values[accepted]
        gradients[moved] = new_gradients[accepted]

    blocked = evaluations - last_undefined < RECENT_PROPOSALS
    return Minimum(points, values, gradients, evaluations, blocked)


def _propose(
    points: NDArray,
    values: NDArray,
    gradients: NDArray,
    directions: NDArray,
    lengths: NDArray,
    ordinals: NDArray,
) -> _Proposals:
    """Steps of these lengths (R, A) from the points (R, k). `ordinals` (R, A) counts them as evaluations."""
    proposed = points[:, None] + lengths[:, :, None] * directions[:, None]
    promised_decrease = np.vecdot(points[:, None] - proposed, gradients[:, None])

    scale = np.maximum(np.abs(values), SMALLEST_SCALE)  # It is +∞ where the function is undefined.
    is_worth_a_step = promised_decrease > RELATIVE_TOLERANCE * scale[:, None]
    is_allowed = is_worth_a_step & (ordinals <= MOST_EVALUATIONS)
    return _Proposals(proposed, promised_decrease, np.logical_and.accumulate(is_allowed, axis=1))


def _evaluate(objective: Objective, points: NDArray, searches: NDArray) -> tuple[NDArray, NDArray]:
    """The values (R, A) and gradients (R, A, k) at the points (R, A, k) of these searches (R,)."""
    count, n_attempts, size = points.shape
    values, gradients = objective(points.reshape(count * n_attempts, size), np.repeat(searches, n_attempts))
    return values.reshape(count, n_attempts), gradients.reshape(points.shape)


def _updated_inverse_hessians(H: NDArray, s: NDArray, y: NDArray) -> NDArray:
    """The inverse Hessians H (R, k, k), after steps s (R, k) that changed the gradients by y (R, k).

    This is Nocedal and Wright's Eq. 6.17, multiplied out. With ρ = 1 / yᵀs,

        H ← H + ρ (1 + ρ yᵀHy) s sᵀ − ρ (Hy sᵀ + s (Hy)ᵀ)
    """
    # Where the function did not curve upward along the step, ρ = 0 leaves H as it is, positive definite.
    curvature = np.vecdot(y, s)
    curves_upward = curvature > np.finfo(float).eps
    rho = np.divide(1.0, curvature, out=np.zeros_like(curvature), where=curves_upward)

    Hy = np.matvec(H, y)
    along_step = (rho * (1 + rho * np.vecdot(y, Hy)))[:, None, None] * _outer(s, s)
    across_step = rho[:, None, None] * (_outer(Hy, s) + _outer(s, Hy))
    return H + along_step - across_step


def _outer(a: NDArray, b: NDArray) -> NDArray:
    return a[:, :, None] * b[:, None, :]
