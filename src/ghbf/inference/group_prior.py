"""The group's prior, by expectation–maximisation with Laplace posteriors."""

from dataclasses import replace

import numpy as np

from ghbf.inference.fits import Fits
from ghbf.inference.fitting import fit
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.listed import SummedFits
from ghbf.inference.priors import Listed, Prior

FEWEST_SUBJECTS = 3
MOST_ROUNDS = 500
SETTLED = 5e-4
"""EM has converged when no mean or deviation moves by more than this share of its first deviation."""


def _reweighted(fits: Fits) -> dict[int, Listed]:
    """Each list of values with the group's mean posterior weights, which the entries of a vector share."""
    if not isinstance(fits, SummedFits):
        return {}
    result = {}
    for block in (block for block in fits.prior.layout.blocks if block.listed):
        places = [place for place in block.places if place is not None]
        for place in places:
            weights = (
                np.mean([fits.marginal(one)[fits.ok] for one in places], axis=(0, 1)) + np.finfo(float).tiny
            )
            result[place] = fits.prior.listed[place]._replace(weights=weights)
    return result


def estimate_group_prior(likelihood: Likelihood, fits: Fits) -> tuple[Prior, bool]:
    """From fits under the first prior, to the group's, and whether EM converged.

    Each round gives the prior the moments of the mixture of the posteriors of the fits that are `ok`.
    """
    scale = fits.prior.sd
    for _ in range(MOST_ROUNDS):
        prior, modes = fits.prior, fits.mean[fits.ok]
        if len(modes) < FEWEST_SUBJECTS:
            return prior, False
        variance = modes.var(axis=0) + (fits.sd[fits.ok] ** 2).mean(axis=0)
        group = replace(prior, mean=modes.mean(axis=0), variance=variance, listed=_reweighted(fits))
        if (np.abs([group.mean - prior.mean, group.sd - prior.sd]) < SETTLED * scale).all():
            return group, True
        fits = fit(likelihood, group, np.where(fits.ok[:, None], fits.mode, group.mean)[:, None])
    return fits.prior, False
