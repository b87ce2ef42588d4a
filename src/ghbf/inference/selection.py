"""Random-effects model selection (Stephan et al. 2009), protected against chance (Rigoux et al. 2014)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from scipy.integrate import quad
from scipy.special import digamma, gammainc, gammaln, logsumexp, softmax

MOST_ROUNDS = 1_000_000


class Selection(NamedTuple):
    frequency: NDArray
    """(M,): each model's expected share of the population."""
    exceedance: NDArray
    """(M,): the probability that it is the most frequent."""
    protected_exceedance: NDArray
    omnibus_risk: float
    """The probability that all models are equally frequent."""


def exceedance(counts: NDArray) -> NDArray:
    """For a Dirichlet (M,), each share's chance of being the largest, as the largest of M gamma draws."""

    def density(x: float, model: int) -> float:
        own = np.exp((counts[model] - 1) * np.log(x) - x - gammaln(counts[model]))
        return own * gammainc(np.delete(counts, model), x).prod()

    ends = stats.gamma.ppf(1e-14, counts), stats.gamma.isf(1e-14, counts)
    return np.array([quad(density, *span, args=(m,))[0] for m, span in enumerate(zip(*ends, strict=True))])


def select(log_evidence: NDArray) -> Selection:
    """Variational Bayes on evidences (N, M), −∞ for a model ruled out, under a flat Dirichlet prior."""
    subjects, models = log_evidence.shape
    relative = log_evidence - logsumexp(log_evidence, axis=1, keepdims=True)
    counts = np.ones(models)
    for _ in range(MOST_ROUNDS):
        before, counts = counts, 1 + softmax(relative + digamma(counts), axis=1).sum(axis=0)
        if np.abs(counts - before).max() < 1e-11 * subjects:
            break
    else:
        raise ArithmeticError("Random-effects model selection did not converge.")
    log_share = digamma(counts) - digamma(counts.sum())
    divergence = gammaln(counts.sum()) - gammaln(counts).sum() - gammaln(models) + (counts - 1) @ log_share
    unequal = logsumexp(relative + log_share, axis=1).sum() - divergence
    risk = float(softmax([-subjects * np.log(models), unequal])[0])
    chances = exceedance(counts)
    return Selection(counts / counts.sum(), chances, chances * (1 - risk) + risk / models, risk)
