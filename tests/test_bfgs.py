"""The batched BFGS, on functions whose minima are known."""

import numpy as np
import pytest
from helpers import assert_allclose
from scipy.optimize import rosen, rosen_der

from ghbf.inference.bfgs import MOST_EVALUATIONS, _updated_inverse_hessians, minimise

STARTS = np.random.default_rng(0).normal(size=(40, 3))


def rosenbrock(points, searches):
    return rosen(points.T), rosen_der(points.T).T


def test_every_search_finds_the_minimum_of_rosenbrocks_valley():
    """In three dimensions it has the one minimum (1, 1, 1)."""
    assert_allclose(minimise(rosenbrock, STARTS).point, np.ones_like(STARTS), atol=1e-4)


def test_a_search_does_not_depend_on_the_others():
    together = minimise(rosenbrock, STARTS)
    alone = minimise(rosenbrock, STARTS[7:8])
    assert len(set(together.evaluations)) > 1
    assert (together.point[7] == alone.point[0]).all()
    assert together.evaluations[7] == alone.evaluations[0]


def walled_rosenbrock(points, searches):
    """Undefined beyond a wall that cuts off the minimum of every second search."""
    values, gradients = rosenbrock(points, searches)
    is_undefined = (points[:, 0] > 0.7) & (searches % 2 == 0)
    return np.where(is_undefined, np.inf, values), np.where(is_undefined[:, None], 0.0, gradients)


@pytest.mark.parametrize("batch_size", [3, 32, 200])
def test_trying_several_steps_at_once_saves_calls_and_changes_no_result(batch_size):
    sizes = []

    def counted(points, searches):
        sizes.append(len(points))
        return walled_rosenbrock(points, searches)

    one_at_a_time = minimise(counted, STARTS)
    assert np.isinf(one_at_a_time.value).any()
    assert 0 < one_at_a_time.blocked.sum() < len(STARTS)
    assert len(sizes) == one_at_a_time.evaluations.max() == MOST_EVALUATIONS

    sizes.clear()
    np.testing.assert_equal(minimise(counted, STARTS, batch_size), one_at_a_time)
    assert max(sizes) <= max(batch_size, len(STARTS))
    assert batch_size < 32 or len(sizes) < MOST_EVALUATIONS


def test_the_update_is_that_of_the_textbook_and_skips_a_step_that_curves_downward():
    """Nocedal and Wright (2006), Eq. 6.17: H ← (I − ρ s yᵀ) H (I − ρ y sᵀ) + ρ s sᵀ."""
    H = np.array([[2.0, 0.3], [0.3, 1.0]])
    s = np.array([0.5, -0.2])
    y = np.array([1.0, 0.4])
    rho = 1 / (y @ s)
    left = np.eye(2) - rho * np.outer(s, y)

    updated, skipped = _updated_inverse_hessians(np.stack([H, H]), np.stack([s, s]), np.stack([y, -y]))
    assert_allclose(updated, left @ H @ left.T + rho * np.outer(s, s), rtol=1e-13)
    assert (skipped == H).all()
