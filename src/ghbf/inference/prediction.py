"""How well a model that was fitted to earlier trials D predicts the later ones y.

The predictive density is p(y | D) = ∫ p(y | ξ) p(ξ | D) dξ. A learner carries its beliefs from the earlier
trials into the later ones, so p(y | ξ) is the likelihood of all trials over that of the earlier ones.

ξ is the vector of the model's k free parameters. A learner "breaks down" at a ξ where it gives an impossible
number, such as NaN. In shapes, N counts datasets and M models.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from ghbf.base.work_done import report_done
from ghbf.inference.discrete import MixtureFits, conditional_likelihoods
from ghbf.inference.fits import Fits
from ghbf.inference.likelihood import Likelihood


class Prediction(NamedTuple):
    """Predictions of the later trials. Each field is (N,), and NaN where the earlier fit is not `ok`."""

    at_map: NDArray
    """The log probability of all the later trials, at the posterior mode."""
    averaged: NDArray
    """The log of that probability's average over the posterior."""
    broken_draws: NDArray
    """The number of draws at which the learner broke down."""


class ModelAverage(NamedTuple):
    weights: NDArray
    """(N, M): each model's posterior probability."""
    log_prediction: NDArray
    """(N,): the log of the models' predictions, summed by those weights."""


def predict(
    whole: Likelihood, earlier: Likelihood, fits: Fits, draws: int, streams: Sequence[np.random.Generator]
) -> Prediction:
    """Predict each dataset's later trials, averaging over draws from the Laplace posterior.

    A draw that breaks down on the earlier trials lies outside the posterior, and is left out. One that breaks
    down later predicts with probability 0.

    Args:
        whole: The likelihood of all trials.
        earlier: The likelihood of the earlier trials.
        fits: The fits to the earlier trials.
        draws: The number of draws for each dataset.
        streams: Each dataset's random numbers.
    """
    if isinstance(fits, MixtureFits):
        return _predict_by_mixture(whole, earlier, fits, draws, streams)

    result = Prediction(
        at_map=np.full(len(whole), np.nan),
        averaged=np.full(len(whole), np.nan),
        broken_draws=np.full(len(whole), np.nan),
    )
    for dataset in np.flatnonzero(fits.ok).tolist():
        report_done(dataset / len(whole))
        points = _mode_then_draws(fits, dataset, draws, streams[dataset])
        log_whole, log_earlier = whole.on_one_dataset(points, dataset, earlier)

        in_posterior = np.isfinite(log_earlier)
        log_later = log_whole[in_posterior] - log_earlier[in_posterior]
        at_draws = log_later[1:]
        result.at_map[dataset] = log_later[0]
        result.averaged[dataset] = logsumexp(at_draws) - np.log(max(len(at_draws), 1))
        result.broken_draws[dataset] = np.isinf(log_whole[1:]).sum()
    return result


def _mode_then_draws(fits: Fits, dataset: int, draws: int, random: np.random.Generator) -> NDArray:
    """(1 + draws, k): a dataset's posterior mode, followed by draws from its Laplace posterior."""
    noise = random.standard_normal((1 + draws, len(fits.prior.mean)))
    noise[0] = 0
    return fits.mode[dataset] + noise @ np.linalg.cholesky(fits.covariance[dataset]).T


def _predict_by_mixture(
    whole: Likelihood,
    earlier: Likelihood,
    fits: MixtureFits,
    draws: int,
    streams: Sequence[np.random.Generator],
) -> Prediction:
    """Predict from each combination of discrete values, and sum by their posterior probabilities."""
    wholes = conditional_likelihoods(whole, fits.prior)
    earliers = conditional_likelihoods(earlier, fits.prior)
    predictions = [
        predict(wholes[index], earliers[index], component, draws, streams)
        for index, component in enumerate(fits.components)
    ]
    # Each of these is (N, combinations).
    at_map = np.column_stack([prediction.at_map for prediction in predictions])
    averaged = np.column_stack([prediction.averaged for prediction in predictions])
    broken_draws = np.column_stack([prediction.broken_draws for prediction in predictions])
    probabilities = np.nan_to_num(fits.probabilities)

    # A combination of probability 0 may have no prediction at all, and its NaN must not spread.
    possible = probabilities > 0
    log_probabilities = np.log(np.where(possible, probabilities, 1))
    log_terms = np.where(possible, averaged + log_probabilities, -np.inf)
    most_probable = probabilities.argmax(axis=1)
    return Prediction(
        at_map=np.where(fits.ok, at_map[np.arange(len(whole)), most_probable], np.nan),
        averaged=np.where(fits.ok, logsumexp(log_terms, axis=1), np.nan),
        broken_draws=np.where(fits.ok, np.nansum(broken_draws, axis=1), np.nan),
    )


def average_models(log_evidence: NDArray, log_predictions: NDArray) -> ModelAverage:
    """Bayesian model averaging of M models that are equally likely beforehand. Both arguments are (N, M).

    A model whose evidence is NaN gets weight 0. If no model has an evidence, the prediction is NaN.
    """
    has_evidence = np.isfinite(log_evidence)
    any_has_evidence = has_evidence.any(axis=1)
    log_weights = np.where(has_evidence, log_evidence, -np.inf)
    log_weights[any_has_evidence] -= logsumexp(log_weights[any_has_evidence], axis=1, keepdims=True)
    log_terms = log_weights + np.where(has_evidence, log_predictions, 0.0)
    log_prediction = np.where(any_has_evidence, logsumexp(log_terms, axis=1), np.nan)
    return ModelAverage(np.exp(log_weights), log_prediction)
