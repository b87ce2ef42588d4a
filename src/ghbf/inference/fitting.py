"""Maximum a posteriori (MAP) fits, with Laplace's approximation to the evidence.

`fit` fits N datasets at once, each from P starting points. It estimates ξ, the vector of a model's k free
parameters on the unbounded scale on which their prior is Gaussian. A learner "survives" at a ξ if it gives no
impossible number there, such as NaN.

The search is on the standardised parameters z = L⁻¹(ξ − prior mean), where LLᵀ is the prior covariance. So
BFGS starts with that covariance as its inverse Hessian. The loss is −ln likelihood + |z|²/2, which is minus
the log joint J without the prior's normalising constant. L is the prior's standard deviations times R, the
Cholesky factor of its correlations, which for independent parameters is the identity.
"""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ghbf.base.status import AT_BOUNDARY, BREAKDOWN, INDEFINITE_HESSIAN, NOT_CONVERGED, OK
from ghbf.base.work_done import part_of_the_work
from ghbf.inference.bfgs import Minimum, minimise
from ghbf.inference.corners import is_peak_on_a_corner, without_jumps
from ghbf.inference.discrete import conditional_likelihoods, gaussian_part, mixture_of
from ghbf.inference.fits import Fits
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.priors import Prior

DIFFERENCE_STEP = 1e-4
"""The Hessian's finite-difference step, in units of ξ, or of the prior's sd where that is below 1."""
LARGEST_REMAINING_GAIN = 1e-6
"""A fit has converged when a Newton step would raise the log joint by less than this."""


class Differentiable(Protocol):
    """All that a fit under a Gaussian prior needs of a `Likelihood`."""

    @property
    def batch_size(self) -> int: ...

    def __len__(self) -> int: ...

    def value_and_gradient(self, points: NDArray, datasets: NDArray) -> tuple[NDArray, NDArray]: ...


class _Curvature(NamedTuple):
    """The curvature of the loss at N modes."""

    hessian: NDArray
    """(N, k, k), with respect to z. Where it is not `definite`, the identity holds its place."""
    measured: NDArray
    """(N,): whether the learner survived at all the points that the finite differences needed."""
    definite: NDArray
    """(N,): whether the Hessian was measured and is positive definite."""
    jump: NDArray
    """(N, k): how the loss's gradient by z changes across a corner at the mode, and 0 if there is none."""


def seeded_starts(prior: Prior, count: int, seed: int) -> NDArray:
    """Starting points (count, k): the prior mean, then draws from the prior. All datasets share them."""
    draws = prior.draw(np.random.default_rng(seed), count - 1)
    return np.vstack([prior.mean, draws])


def fit(likelihood: Likelihood, prior: Prior, starts: NDArray | None = None) -> Fits:
    """Fit each of the likelihood's N datasets. A fit that fails gets a status, and raises no error.

    Args:
        likelihood: The model's likelihood on the datasets.
        prior: The prior on ξ. If part of it is discrete, the result is a `MixtureFits`.
        starts: The values of ξ to search from: (P, k) for all datasets, or (N, P, k) for each. A dataset
            keeps the best of its P searches. The default is the prior mean alone.
    """
    if starts is None:
        starts = prior.mean[None]
    if prior.discrete:
        return _fit_each_combination(likelihood, prior, starts)
    return fit_under_gaussian(likelihood, prior, starts)


def fit_under_gaussian(likelihood: Differentiable, prior: Prior, starts: NDArray) -> Fits:
    """As `fit`, for a prior with no discrete part."""
    starts = np.broadcast_to(starts, (len(likelihood), *starts.shape[-2:]))
    best = _best_search(likelihood, prior, starts)
    mode = prior.from_standardised(best.point)
    survived = np.isfinite(best.value)

    curvature = _curvature(likelihood, prior, mode, survived)
    covariance_of_z = np.linalg.inv(curvature.hessian)
    status = _status(best, curvature, covariance_of_z)
    ok = status == OK

    root = prior.correlation_cholesky
    covariance = root @ covariance_of_z @ root.T * np.outer(prior.sd, prior.sd)
    log_joint = np.where(survived, prior.log_constant - best.value, np.nan)
    # Laplace's log evidence is J + (k/2) ln 2π − ½ ln|𝐇|, where 𝐇 is the Hessian of −J by ξ. The prior's
    # constant cancels both (k/2) ln 2π and the change from ξ to z.
    log_evidence = -best.value - np.linalg.slogdet(curvature.hessian).logabsdet / 2
    gradient_by_xi = best.gradient @ np.linalg.inv(root) / prior.sd
    largest_gradient = np.abs(gradient_by_xi).max(axis=1, initial=0.0)
    return Fits(
        prior=prior,
        status=status,
        mode=mode,
        covariance=np.where(ok[:, None, None], covariance, np.nan),
        log_likelihood=log_joint - prior.log_density(mode),
        log_joint=log_joint,
        log_evidence=np.where(ok, log_evidence, np.nan),
        largest_gradient=np.where(survived, largest_gradient, np.nan),
        evaluations=best.evaluations,
    )


def _fit_each_combination(likelihood: Likelihood, prior: Prior, starts: NDArray) -> Fits:
    """Fit the Gaussian parameters at each combination of the discrete ones, and mix the results."""
    gaussian_prior = gaussian_part(prior)
    gaussian_starts = starts[..., prior.gaussian]
    conditionals = list(conditional_likelihoods(likelihood, prior))
    components = []
    for conditional in conditionals:
        with part_of_the_work(1 / len(conditionals)):
            components.append(fit(conditional, gaussian_prior, gaussian_starts))
    return mixture_of(prior, components)


def _best_search(likelihood: Differentiable, prior: Prior, starts: NDArray) -> Minimum:
    """Minimise the loss from starts (N, P, k), and keep each dataset's lowest minimum, in terms of z."""
    n_datasets, n_starts, size = starts.shape
    cholesky = prior.cholesky

    def loss(z: NDArray, searches: NDArray) -> tuple[NDArray, NDArray]:
        datasets = searches // n_starts
        log_likelihood, gradient = likelihood.value_and_gradient(prior.from_standardised(z), datasets)
        return (z**2).sum(axis=1) / 2 - log_likelihood, z - gradient @ cholesky

    z_starts = prior.standardised(starts)
    minima = minimise(loss, z_starts.reshape(n_datasets * n_starts, size), likelihood.batch_size)

    best_start = minima.value.reshape(n_datasets, n_starts).argmin(axis=1)
    best = n_starts * np.arange(n_datasets) + best_start
    return Minimum(
        point=minima.point[best],
        value=minima.value[best],
        gradient=minima.gradient[best],
        evaluations=minima.evaluations.reshape(n_datasets, n_starts).sum(axis=1),
        blocked=minima.blocked[best],
    )


def _curvature(likelihood: Differentiable, prior: Prior, modes: NDArray, survived: NDArray) -> _Curvature:
    """The loss's Hessian at the modes (N, k), for the datasets on which the learner `survived`."""
    n_datasets, size = modes.shape
    identity = np.eye(size)
    hessian = np.tile(identity, (n_datasets, 1, 1))
    measured = survived.copy()
    jump = np.zeros(modes.shape)
    if size > 0 and survived.any():
        datasets = np.flatnonzero(survived)
        of_likelihood, finite, jump[datasets] = _likelihood_curvature(
            likelihood, prior, modes[datasets], datasets
        )
        hessian[datasets] = identity + of_likelihood
        measured[datasets] = finite
    definite = measured & (np.linalg.eigvalsh(hessian) > 0).all(axis=1)
    hessian[~definite] = identity
    return _Curvature(hessian, measured, definite, jump)


def _likelihood_curvature(
    likelihood: Differentiable, prior: Prior, modes: NDArray, datasets: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """−∇² ln likelihood with respect to z, (R, k, k), and whether the likelihood was finite nearby, (R,).

    R counts the `datasets`, each of which has a row in `modes`. The curvature comes from central
    differences of exact gradients, which spares compiling second derivatives. The third result is the
    `jump` (R, k) of `_Curvature`.
    """
    size = len(prior.mean)
    step = DIFFERENCE_STEP * np.minimum(prior.sd, 1.0)
    shifts = np.stack([np.diag(step), -np.diag(step)])
    probes = modes[:, None, None] + shifts  # (R, up or down, the entry that is shifted, k)
    values, gradients = likelihood.value_and_gradient(probes.reshape(-1, size), np.repeat(datasets, 2 * size))

    gradients = gradients.reshape(probes.shape)
    above = gradients[:, 0]
    below = gradients[:, 1]
    difference = below - above
    jump = np.zeros(modes.shape)
    if isinstance(likelihood, Likelihood) and likelihood.model.learner.has_corners:
        _, middle = likelihood.value_and_gradient(modes, datasets)
        difference, jump = without_jumps(above, below, middle)
    curvature = difference / (2 * step[:, None]) * np.outer(prior.sd, prior.sd)
    curvature = prior.correlation_cholesky.T @ curvature @ prior.correlation_cholesky
    symmetric = (curvature + curvature.mT) / 2
    finite = np.isfinite(values).reshape(-1, 2 * size).all(axis=1)
    return symmetric, finite, -(jump * prior.sd) @ prior.correlation_cholesky


def _status(best: Minimum, curvature: _Curvature, inverse_hessian: NDArray) -> NDArray:
    """How each fit ended, (N,). The first status whose condition holds is the one given."""
    newton_gain = np.einsum("ni,nij,nj->n", best.gradient, inverse_hessian, best.gradient) / 2
    converged = newton_gain < LARGEST_REMAINING_GAIN
    converged |= is_peak_on_a_corner(best.gradient, curvature.jump, inverse_hessian)
    conditions = {
        BREAKDOWN: ~np.isfinite(best.value),
        OK: curvature.definite & converged,
        AT_BOUNDARY: ~curvature.measured | best.blocked,
        INDEFINITE_HESSIAN: converged,
    }
    return np.select(list(conditions.values()), list(conditions), default=NOT_CONVERGED)
