"""Random-effects Bayesian model selection (Stephan et al. 2009; Rigoux et al. 2014).

Each subject may follow a different model. The models' frequencies in the population have a flat Dirichlet
prior, and variational Bayes gives their Dirichlet posterior from the subjects' evidences. In shapes, N counts
subjects and M models.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import quad
from scipy.special import digamma, gammainc, gammainccinv, gammaincinv, gammaln, logsumexp, softmax

MOST_ROUNDS = 1_000_000
TOLERANCE_PER_SUBJECT = 1e-11
"""The iteration ends when no count moves by more than this times the number of subjects."""
NEGLECTED_TAIL = 1e-14
"""The probability that an integral leaves out at each end."""


class Selection(NamedTuple):
    frequency: NDArray
    """(M,): each model's expected share of the population."""
    exceedance: NDArray
    """(M,): the probability that it is the most frequent model."""
    protected_exceedance: NDArray
    """(M,): the same, allowing that the models may all be equally frequent."""
    omnibus_risk: float
    """The probability that they are all equally frequent."""


def select(log_evidence: NDArray) -> Selection:
    """Compare M models by N subjects' log evidences (N, M). An evidence of −∞ rules a model out."""
    n_models = log_evidence.shape[1]
    # Only the differences within a subject matter, and removing the rest keeps the numbers small.
    log_evidence = log_evidence - logsumexp(log_evidence, axis=1, keepdims=True)
    counts = _dirichlet_counts(log_evidence)
    risk = _omnibus_risk(log_evidence, counts)
    unprotected = exceedance(counts)
    return Selection(
        frequency=counts / counts.sum(),
        exceedance=unprotected,
        protected_exceedance=unprotected * (1 - risk) + risk / n_models,
        omnibus_risk=risk,
    )


def exceedance(counts: NDArray) -> NDArray:
    """The probability (M,) that each share of a Dirichlet distribution with these counts is the largest.

    The shares are independent gamma variables divided by their sum, so this is the probability that one of
    those variables exceeds all the others.
    """

    def density_of_being_largest(x: float, model: int) -> float:
        count = counts[model]
        gamma_density = np.exp((count - 1) * np.log(x) - x - gammaln(count))
        others_are_smaller = gammainc(np.delete(counts, model), x).prod()
        return gamma_density * others_are_smaller

    probabilities = np.empty(len(counts))
    for model, count in enumerate(counts):
        low = gammaincinv(count, NEGLECTED_TAIL)
        high = gammainccinv(count, NEGLECTED_TAIL)
        probabilities[model], _ = quad(density_of_being_largest, low, high, args=(model,))
    return probabilities


def _dirichlet_counts(log_evidence: NDArray) -> NDArray:
    """The posterior's counts (M,): 1 from the prior, plus the expected number of subjects of each model."""
    n_subjects, n_models = log_evidence.shape
    counts = np.ones(n_models)
    for _ in range(MOST_ROUNDS):
        assignments = softmax(log_evidence + digamma(counts), axis=1)
        new_counts = 1 + assignments.sum(axis=0)
        if np.abs(new_counts - counts).max() < TOLERANCE_PER_SUBJECT * n_subjects:
            return new_counts
        counts = new_counts
    raise ArithmeticError("Random-effects model selection did not converge.")


def _omnibus_risk(log_evidence: NDArray, counts: NDArray) -> float:
    """The posterior probability of equal frequencies, against frequencies that are free to differ.

    Each subject's evidences must sum to 1.
    """
    n_subjects, n_models = log_evidence.shape
    log_evidence_if_equal = -n_subjects * np.log(n_models)

    # The free energy approximates the log evidence of the random-effects model.
    expected_log_frequency = digamma(counts) - digamma(counts.sum())
    log_constant_ratio = gammaln(counts.sum()) - gammaln(counts).sum() - gammaln(n_models)
    divergence_from_prior = log_constant_ratio + (counts - 1) @ expected_log_frequency
    free_energy = logsumexp(log_evidence + expected_log_frequency, axis=1).sum() - divergence_from_prior
    return float(softmax([log_evidence_if_equal, free_energy])[0])
