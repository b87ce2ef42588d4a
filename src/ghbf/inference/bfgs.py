"""Minimising many functions at once by BFGS, each at its own pace.

This is Algorithm 6.1 of Nocedal and Wright (2006), with a backtracking line search (their Algorithm 3.1).
The searches take their steps together, so that one call of the objective evaluates them all as a batch, and a
search that has finished is no longer evaluated. SciPy's solver runs one search at a time, and JAX's solvers
take longer to compile than a small study takes to fit.

In shapes, P counts the searches, R those that are still going, and k the coordinates of a point.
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
"""A search ends after so many, whether or not it has converged."""
RELATIVE_TOLERANCE = 1e-12
"""A search ends when its next step promises to lower the value by less than this share of its size."""
SMALLEST_SCALE = 100
"""For that test a value counts as at least this large, so that a search near 0 can end."""
RECENT_PROPOSALS = 10
"""A search is blocked if the function was undefined at any of its last proposals, of which so many count."""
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


def minimise(objective: Objective, starts: NDArray) -> Minimum:
    """Run a search from each of the starts (P, k).

    The first inverse Hessian is the identity. The line search shortens a step that lands where the value is
    +∞, as it does any other step that gains too little.
    """
    count, size = starts.shape
    active = np.arange(count)

    # The best point so far of each search, and what the search knows there.
    points = starts.copy()
    values, gradients = objective(points, active)
    inverse_hessians = np.tile(np.eye(size), (count, 1, 1))
    step_lengths = np.ones(count)
    evaluations = np.ones(count, int)
    last_undefined = np.where(np.isinf(values), 1, -np.inf)  # The number of that evaluation, if any.

    for evaluation in range(2, MOST_EVALUATIONS + 1):
        raise_if_stopped()
        report_done(1 - len(active) / count * _SHARE_LEFT_AFTER_A_STEP**evaluation)

        # Propose a step, and drop the searches that it would not improve.
        directions = -np.matvec(inverse_hessians[active], gradients[active])
        proposals = points[active] + step_lengths[active, None] * directions
        promised_decrease = np.vecdot(points[active] - proposals, gradients[active])
        goes_on = _is_worth_a_step(values[active], promised_decrease)
        if not goes_on.any():
            break
        active = active[goes_on]
        proposals = proposals[goes_on]
        promised_decrease = promised_decrease[goes_on]

        # Try it.
        new_values, new_gradients = objective(proposals, active)
        evaluations[active] = evaluation
        last_undefined[active[np.isinf(new_values)]] = evaluation
        is_accepted = values[active] - new_values >= SUFFICIENT_DECREASE * promised_decrease
        step_lengths[active] = np.where(is_accepted, 1.0, BACKTRACKING * step_lengths[active])

        # Take it, where it was accepted.
        moved = active[is_accepted]
        inverse_hessians[moved] = _updated_inverse_hessians(
            inverse_hessians[moved],
            s=proposals[is_accepted] - points[moved],
            y=new_gradients[is_accepted] - gradients[moved],
        )
        points[moved] = proposals[is_accepted]
        values[moved] = new_values[is_accepted]
        gradients[moved] = new_gradients[is_accepted]

    blocked = evaluations - last_undefined < RECENT_PROPOSALS
    return Minimum(points, values, gradients, evaluations, blocked)


def _is_worth_a_step(values: NDArray, promised_decrease: NDArray) -> NDArray:
    scale = np.maximum(np.abs(values), SMALLEST_SCALE)
    return np.isfinite(values) & (promised_decrease > RELATIVE_TOLERANCE * scale)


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
