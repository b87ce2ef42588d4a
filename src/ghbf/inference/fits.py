"""What fitting gives."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ghbf.base.status import BREAKDOWN, OK
from ghbf.inference.priors import Prior


@dataclass(frozen=True)
class Fits:
    """N fits of k free parameters. A number that its fit's status leaves undefined is NaN."""

    prior: Prior
    status: NDArray
    mode: NDArray
    """(N, k): ξ where the search ended, or the first start after a breakdown."""
    covariance: NDArray
    """(N, k, k): 𝐇⁻¹, for `ok` fits."""
    log_likelihood: NDArray
    log_joint: NDArray
    log_evidence: NDArray
    """(N,): F = J + (k/2) ln 2π − ½ ln|𝐇|, for `ok` fits."""
    largest_gradient: NDArray
    evaluations: NDArray

    @property
    def ok(self) -> NDArray:
        return self.status == OK

    @property
    def sd(self) -> NDArray:
        """(N, k): posterior deviations of ξ."""
        return np.sqrt(np.diagonal(self.covariance, axis1=1, axis2=2))

    @property
    def mean(self) -> NDArray:
        """(N, k): posterior means of ξ. Laplace's are the modes."""
        return self.mode

    def failing(self, which: NDArray, status: str) -> "Fits":
        """These fits, with the chosen ones (N,) given a failure that was found afterwards."""
        return replace(
            self,
            status=np.where(which, status, self.status),
            covariance=np.where(which[:, None, None], np.nan, self.covariance),
            log_evidence=np.where(which, np.nan, self.log_evidence),
        )

    def intervals(self) -> tuple[NDArray, NDArray, NDArray]:
        """Estimates and the ends of their 95% intervals, each (N, k), in natural units."""
        mode = np.where((self.status == BREAKDOWN)[:, None], np.nan, self.mode)
        reach = ndtri(0.975) * self.sd
        natural = self.prior.layout.natural
        return natural(mode), natural(mode - reach), natural(mode + reach)
