"""The log likelihood of one trial: of the response, or of the outcomes.

Usually a model is scored on the response, which is what the person did, such as a choice among m options. It
can instead be scored on how well its learner predicted the task's outcomes. `values` holds the parameters by
name, and `prospects` what the learner expects of each option.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from ghbf.models.checked_calls import call_distribution, call_log_prob
from ghbf.models.distributions import Softmax, log_choice_probabilities
from ghbf.models.effects import values_on_trial
from ghbf.models.learner import Prediction
from ghbf.models.model import Model
from ghbf.models.parameters import Values
from ghbf.models.response import Prospects, Response
from ghbf.models.trial import Trial
from ghbf.task.outcomes import SUM_TOLERANCE


class ResponseScore(NamedTuple):
    log_likelihood: jax.Array
    """0 on a trial that lacks any of the columns that the response observes."""
    choice_probabilities: jax.Array
    """(m), for a response that observes a choice alone. Otherwise it is empty."""
    is_a_number: jax.Array
    """False if the response gave NaN, which counts as a breakdown of the model."""
    sums_to_one: jax.Array
    """False if the options' probabilities do not sum to 1, which counts as one too."""


def without_gradient_unless(is_counted: Any, tree: Any) -> Any:
    """The same values, through which no derivative passes unless `is_counted` is true or None.

    A trial that does not count may well compute NaN. Masking its result is not enough, since the gradient
    would then hold 0 × NaN, so its arguments are cut off instead.
    """
    if is_counted is None:
        return tree
    return jax.tree.map(lambda leaf: jnp.where(is_counted, leaf, jax.lax.stop_gradient(leaf)), tree)


def has_response(response: Response, trial: Trial) -> Any:
    """Whether a trial holds all the columns that the response observes. It may have leading axes."""
    complete: Any = True
    for name in response.observes:
        value = trial.observed[name]
        complete = complete & (value == value)  # Only NaN differs from itself, in NumPy and JAX alike.
    return complete


def score_response(
    model: Model, values: Values, prospects: Prospects, trial: Trial, row: Any
) -> ResponseScore:
    """Score one trial's response. If parameters vary by trial, `row` is its row of the design matrix."""
    response = model.response
    true = jnp.array(True)
    if response is None:
        return ResponseScore(jnp.zeros(()), jnp.zeros(0), is_a_number=true, sums_to_one=true)

    is_counted = has_response(response, trial)
    values, prospects = without_gradient_unless(is_counted, (values, prospects))
    if row is not None:
        values = values_on_trial(model.effects, model.parameters, values, row)
    distribution = call_distribution(response, values, prospects)
    log_likelihood = jnp.where(is_counted, call_log_prob(response, distribution, trial), 0.0)
    if not response.observes_only_a_choice:
        return ResponseScore(log_likelihood, jnp.zeros(0), ~jnp.isnan(log_likelihood), sums_to_one=true)

    log_probabilities = log_choice_probabilities(distribution, model.options.count)
    probabilities = jnp.exp(log_probabilities)
    if isinstance(distribution, Softmax):  # It sums to 1, and a NaN in it spreads to every option.
        return ResponseScore(log_likelihood, probabilities, ~jnp.isnan(log_likelihood), sums_to_one=true)

    sums_to_one = ~is_counted | (jnp.abs(probabilities @ trial.available - 1) <= SUM_TOLERANCE)
    is_a_number = ~is_counted | ~jnp.isnan(log_probabilities).any()
    return ResponseScore(log_likelihood, probabilities, is_a_number, sums_to_one)


def score_outcomes(model: Model, prediction: Prediction, trial: Trial) -> jax.Array:
    """The log probability of one trial's seen outcomes, with each arm predicted on its own."""
    prediction = without_gradient_unless(trial.seen.any(), prediction)
    probability = jnp.where(trial.outcomes == 1, prediction.probability, prediction.complement)
    is_scored = model.options.outcome_kind.scored_arms(trial.outcomes, trial.seen) == 1
    return jnp.log(jnp.where(is_scored, probability, 1.0)).sum()
